//! Builds programs.

use super::answer::Answer;
use super::api::{
    CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_KERNEL_NAMES,
    cl_int, cl_program, cl_program_info,
};
use super::owned::Owned;
use super::session::DeviceSession;
use super::status::check;
use crate::support::error::{Error, Result};
use std::ffi::{CStr, CString};
use std::ptr::{null, null_mut};
use std::rc::Rc;

/// A build log of up to this many lines is shown whole. Of a longer one, this many errors are.
const MAX_LOG_LINES: usize = 20;

/// A program that has been built.
pub(crate) struct Program {
    pub(super) object: Owned<cl_program>,
    /// `None` if it is from a binary.
    pub recipe: Option<Rc<ProgramRecipe>>,
}

/// All that it takes to build a program again.
#[derive(PartialEq, Eq)]
pub(crate) struct ProgramRecipe {
    pub source: Vec<u8>,
    pub options: String,
}

/// What a program is built from.
#[derive(Clone, Copy)]
pub(crate) enum ProgramCode<'a> {
    Source(&'a [u8]),
    Binary(&'a [u8]),
}

impl DeviceSession {
    /// Builds `code` for this device. If that fails, the error holds the build log.
    pub(crate) fn build_program(&self, code: ProgramCode, options: &str) -> Result<Program> {
        let mut program = self.load_program(code)?;
        if let ProgramCode::Source(source) = code {
            program.recipe = Some(Rc::new(ProgramRecipe {
                source: source.into(),
                options: options.into(),
            }));
        }
        let status = self.build(&program, &c_string(options)?)?;
        if let Err(error) = check(status, "build the program") {
            let log = shortened(&self.build_log(&program));
            return Err(Error::failed(format!("{error}\n{log}")));
        }
        Ok(program)
    }

    fn load_program(&self, code: ProgramCode) -> Result<Program> {
        let (ProgramCode::Source(bytes) | ProgramCode::Binary(bytes)) = code;
        // The driver would take a length of 0 to mean that a NUL ends the source.
        if bytes.is_empty() {
            return Err(Error::failed("the program is empty"));
        }

        let cl = self.cl;
        let context = self.context.handle();
        let devices = [self.device.handle];
        let lengths = [bytes.len()];
        let mut starts = [bytes.as_ptr()];
        // SAFETY: the handles are alive, and each list has one item, which describes `bytes`.
        let program = unsafe {
            Owned::create(cl, "load the program", |errcode_ret| match code {
                ProgramCode::Source(_) => {
                    let strings = starts.as_mut_ptr().cast();
                    cl.clCreateProgramWithSource(context, 1, strings, lengths.as_ptr(), errcode_ret)
                }
                ProgramCode::Binary(_) => cl.clCreateProgramWithBinary(
                    context,
                    1,
                    devices.as_ptr(),
                    lengths.as_ptr(),
                    starts.as_mut_ptr(),
                    null_mut(),
                    errcode_ret,
                ),
            })
        }?;
        Ok(Program {
            object: program,
            recipe: None,
        })
    }

    fn build(&self, program: &Program, options: &CStr) -> Result<cl_int> {
        let cl = self.cl;
        let devices = &raw const self.device.handle;
        let options = if options.is_empty() {
            null()
        } else {
            options.as_ptr()
        };
        // SAFETY: the program is alive, the list has one device, and there is no callback.
        unsafe {
            cl.clBuildProgram(
                program.object.handle(),
                1,
                devices,
                options,
                null(),
                null_mut(),
            )
        }
    }

    fn build_log(&self, program: &Program) -> String {
        let cl = self.cl;
        let program = program.object.handle();
        let device = self.device.handle;
        // SAFETY: the handles are alive, and `Answer` gives the other arguments.
        let log = Answer::of(|size, value, size_ret| unsafe {
            cl.clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, value, size_ret)
        });
        log.text()
    }

    pub(crate) fn binary(&self, program: &Program) -> Result<Vec<u8>> {
        let cl = self.cl;
        let mut binary = vec![0u8; self.program_info(program, CL_PROGRAM_BINARY_SIZES).size()];
        let mut outputs = [binary.as_mut_ptr()];
        let size = size_of_val(&outputs);
        let value = outputs.as_mut_ptr().cast();
        // SAFETY: the program has one device, whose binary has the size that the driver just gave.
        let status = unsafe {
            cl.clGetProgramInfo(
                program.object.handle(),
                CL_PROGRAM_BINARIES,
                size,
                value,
                null_mut(),
            )
        }?;
        check(status, "get the binary")?;
        Ok(binary)
    }

    pub(crate) fn kernel_names(&self, program: &Program) -> Vec<String> {
        let names = self.program_info(program, CL_PROGRAM_KERNEL_NAMES).text();
        names.split(';').map(String::from).collect()
    }

    fn program_info(&self, program: &Program, param_name: cl_program_info) -> Answer {
        let cl = self.cl;
        // SAFETY: the program is alive, and `Answer` gives the other arguments.
        Answer::of(|size, value, size_ret| unsafe {
            cl.clGetProgramInfo(program.object.handle(), param_name, size, value, size_ret)
        })
    }
}

pub(super) fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::failed("OpenCL takes no NUL in a name or in options"))
}

/// Cuts a long build log down to its first errors. A library's sources can draw hundreds of
/// warnings, which would bury the errors.
fn shortened(log: &str) -> String {
    let line_count = log.lines().count();
    let errors: Vec<&str> = log
        .lines()
        .filter(|line| line.to_lowercase().contains("error"))
        .take(MAX_LOG_LINES)
        .collect();
    if line_count <= MAX_LOG_LINES || errors.is_empty() {
        return log.into();
    }
    format!(
        "{}\n({} more lines of the driver's log are left out)",
        errors.join("\n"),
        line_count - errors.len()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_log_with_errors_is_shortened() {
        let short = "warning: a\nError: b";
        assert_eq!(shortened(short), short);

        let warnings = "warning: a\n".repeat(30);
        assert_eq!(shortened(&warnings), warnings);
        assert_eq!(
            shortened(&format!("{warnings}Error: b")),
            "Error: b\n(30 more lines of the driver's log are left out)"
        );
    }
}
