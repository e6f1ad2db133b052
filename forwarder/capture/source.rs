//! Saves a kernel's program: its source with its headers, or else its binary.

use super::blobs::{self, Blobs};
use super::syntax;
use crate::api::{
    CL_KERNEL_PROGRAM, CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_DEVICES,
    CL_PROGRAM_NUM_DEVICES, CL_PROGRAM_SOURCE, cl_device_id, cl_kernel, cl_program,
    cl_program_info, cl_uint, size_t,
};
use crate::info::Object;
use crate::real;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

/// How much of a source's hash goes into the name of its headers' folder.
const HASH_DIGITS_IN_FOLDER: usize = 8;

/// Saves the program of `kernel`, and returns the expression that builds it.
pub(super) fn program_expression(
    kernel: Object<cl_kernel>,
    device: Object<cl_device_id>,
    blobs: &mut Blobs,
) -> Result<String, String> {
    let program: cl_program = kernel.info(CL_KERNEL_PROGRAM).unwrap_or_default();
    // SAFETY: it is null, or its kernel keeps it alive.
    let program = unsafe { Object::new(program) };
    let options = program.build_options(device);
    let source = program.text(CL_PROGRAM_SOURCE);
    if source.is_empty() {
        let binary = binary(program, device.handle())
            .ok_or("the driver gives neither its source nor its binary")?;
        let file = blobs.store(&binary, "program", "bin")?;
        return Ok(format!("binary({})", syntax::file(&file)));
    }
    source_expression(&source, &String::from_utf8_lossy(&options), blobs)
}

/// Saves a source and its headers, and returns the `program(...)` that builds it. The program's own
/// `-I` options are replaced by one that names the folder of the copied headers.
fn source_expression(source: &[u8], options: &str, blobs: &mut Blobs) -> Result<String, String> {
    let file = blobs.store(source, "source", "cl")?;
    let mut options = BuildOptions::parse(options);
    let mut headers = HeaderCopier {
        include_folders: &options.include_folders,
        destination: format!("headers-{}", &blobs::hash(source)[..HASH_DIGITS_IN_FOLDER]),
        copied: BTreeSet::new(),
        blobs,
    };
    headers.copy_includes_of(source, Path::new(""))?;
    if !headers.copied.is_empty() {
        options.others.push(format!("-I{}", headers.destination));
    }

    let options = syntax::quoted(options.others.join(" ").trim());
    Ok(format!("program({}, {options})", syntax::file(&file)))
}

/// A program's build options, with the `-I` taken out.
struct BuildOptions {
    /// The current folder comes first.
    include_folders: Vec<PathBuf>,
    others: Vec<String>,
}

impl BuildOptions {
    fn parse(options: &str) -> Self {
        let unquoted = |folder: &str| PathBuf::from(folder.trim_matches('"'));
        let mut include_folders = vec![PathBuf::from(".")];
        let mut others = Vec::new();
        let mut words = options.split(' ');
        while let Some(word) = words.next() {
            match word.strip_prefix("-I") {
                Some("") => include_folders.extend(words.next().map(unquoted)),
                Some(folder) => include_folders.push(unquoted(folder)),
                None => others.push(word.into()),
            }
        }
        Self {
            include_folders,
            others,
        }
    }
}

/// Copies the headers of one source into a folder of the capture.
struct HeaderCopier<'a> {
    include_folders: &'a [PathBuf],
    destination: String,
    /// Paths within the destination.
    copied: BTreeSet<PathBuf>,
    blobs: &'a mut Blobs,
}

/// A header that was found.
struct Header {
    /// Relative to an include folder.
    path: PathBuf,
    text: Vec<u8>,
}

impl HeaderCopier<'_> {
    /// Copies each header that `text` includes, and those that they include. `own_folder` is where
    /// the file with this `text` lies among the headers.
    fn copy_includes_of(&mut self, text: &[u8], own_folder: &Path) -> Result<(), String> {
        let text = String::from_utf8_lossy(text);
        for name in text.lines().filter_map(included_name) {
            let Some(Header { path, text }) = self.find(name, own_folder) else {
                continue;
            };
            if self.copied.insert(path.clone()) {
                let copy = Path::new(&self.destination).join(&path);
                self.blobs.write(&copy, &text)?;
                self.copy_includes_of(&text, path.parent().unwrap_or(own_folder))?;
            }
        }
        Ok(())
    }

    /// Reads the header `name` from the include folders. It looks beside the including file first,
    /// as a compiler does.
    fn find(&self, name: &str, own_folder: &Path) -> Option<Header> {
        for path in [own_folder.join(name), PathBuf::from(name)] {
            if !stays_inside(&path) {
                continue;
            }
            for folder in self.include_folders {
                if let Ok(text) = fs::read(folder.join(&path)) {
                    return Some(Header { path, text });
                }
            }
        }
        None
    }
}

/// The file that an `#include` line names.
fn included_name(line: &str) -> Option<&str> {
    let directive = line.trim_start().strip_prefix('#')?;
    let operand = directive.trim_start().strip_prefix("include")?;
    operand.split(['"', '<', '>']).nth(1)
}

/// A copy at an absolute path, or at one with `..`, could land outside the capture.
fn stays_inside(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

/// The program's binary for `device`. The driver gives those for all its devices at once.
fn binary(program: Object<cl_program>, device: cl_device_id) -> Option<Vec<u8>> {
    let count = program.info::<cl_uint>(CL_PROGRAM_NUM_DEVICES)? as usize;
    let mut sizes: Vec<size_t> = vec![0; count];
    // SAFETY: the answer is an array of sizes.
    unsafe { read_array(program, CL_PROGRAM_BINARY_SIZES, &mut sizes) };

    let mut binaries: Vec<Vec<u8>> = sizes.iter().map(|&size| vec![0; size]).collect();
    let mut outputs: Vec<*mut u8> = binaries.iter_mut().map(Vec::as_mut_ptr).collect();
    // SAFETY: the driver writes through these pointers, and each has the size that it asked for.
    unsafe { read_array(program, CL_PROGRAM_BINARIES, &mut outputs) };

    let mut devices = vec![cl_device_id::default(); count];
    // SAFETY: the answer is an array of handles.
    unsafe { read_array(program, CL_PROGRAM_DEVICES, &mut devices) };
    devices
        .into_iter()
        .zip(binaries)
        .find(|(owner, binary)| *owner == device && !binary.is_empty())
        .map(|(_, binary)| binary)
}

/// Fills `array` with the driver's answer.
/// A refusal leaves `array` as it was.
///
/// # Safety
/// `array` is of the type that `param_name` takes, and any pointers in it are as that demands.
unsafe fn read_array<T>(program: Object<cl_program>, param_name: cl_program_info, array: &mut [T]) {
    let size = size_of_val(array);
    let value = array.as_mut_ptr().cast();
    // SAFETY: the handle is an `Object`'s, `value` has `size` bytes, and the caller vouches for the
    // rest.
    unsafe {
        real::clGetProgramInfo(
            program.handle(),
            param_name,
            size,
            value,
            std::ptr::null_mut(),
        )
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn include_folders_are_taken_out_of_the_options() {
        let options = BuildOptions::parse(r#"-DN=1 -Ia -I "b" -w"#);
        assert_eq!(options.include_folders, [".", "a", "b"].map(PathBuf::from));
        assert_eq!(options.others, ["-DN=1", "-w"]);
    }

    #[test]
    fn an_include_may_have_quotes_or_brackets() {
        assert_eq!(included_name(r#" # include "a/b.h""#), Some("a/b.h"));
        assert_eq!(included_name("#include <c.h>"), Some("c.h"));
        assert_eq!(included_name("#include HEADER"), None);
    }
}
