//! Adds one dispatch to a script: its kernel and inputs before it runs, and its outputs afterwards.

use super::blobs::Blobs;
use super::memory::{self, Root};
use super::script::{Content, Script, Subject};
use super::source;
use super::syntax::{self, NdRange};
use crate::api::{
    CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE, CL_SAMPLER_NORMALIZED_COORDS,
    cl_command_queue, cl_kernel, cl_mem, cl_sampler,
};
use crate::formats::{ADDRESSING, COORDINATES, FILTERS};
use crate::info::Object;
use crate::inventory::{Argument, Serial};
use crate::settings::Selection;
use crate::{real, state};
use std::collections::BTreeMap;

/// A dispatch whose inputs are in the script.
pub(super) struct Recording {
    pub script: Script,
    queue: Object<cl_command_queue>,
    /// What the script calls the kernel.
    kernel: String,
    /// The expression for each of its arguments.
    arguments: Vec<String>,
    /// All the memory that those reach, by its name in the script.
    roots: BTreeMap<String, Root>,
}

/// What a kernel did to the memory that it could reach.
#[derive(Default)]
pub(super) struct MemoryUse {
    /// The data files of the roots that it left as they were. Only for a kernel captured alone.
    pub input_files: Vec<String>,
    /// How many roots it changed.
    pub outputs: usize,
}

impl Recording {
    /// Adds the kernel, its hints and the memory that its arguments reach to `script`.
    pub(super) fn start(
        mut script: Script,
        queue: Object<cl_command_queue>,
        kernel: Object<cl_kernel>,
        kernel_name: &str,
        blobs: &mut Blobs,
    ) -> Result<Self, String> {
        let setup = state::lock().inventory.setup_of(kernel.handle());
        let name = define_kernel(&mut script, kernel, setup.serial, kernel_name, blobs)?;
        for (hint, value) in &setup.hints {
            script.add_line(&format!("hint {name} {hint:#x} {}", syntax::literal(value)));
        }

        let mut recording = Self {
            script,
            queue,
            kernel: name,
            arguments: Vec::new(),
            roots: BTreeMap::new(),
        };
        for argument in setup.arguments.values() {
            let expression = recording.argument(argument, blobs)?;
            recording.arguments.push(expression);
        }
        Ok(recording)
    }

    /// Adds the `run`, waits for the kernel, and adds an `expect` for what it left in memory.
    pub(super) fn finish(
        &mut self,
        range: &NdRange,
        selection: &Selection,
        blobs: &mut Blobs,
    ) -> Result<MemoryUse, String> {
        let mut arguments = range.arguments();
        arguments.append(&mut self.arguments);
        let run = format!("run {}({})", self.kernel, arguments.join(", "));
        self.script.add_line(&run);
        // SAFETY: an `Object`'s handle may be given to the driver.
        unsafe { real::clFinish(self.queue.handle()) };

        let mut memory_use = MemoryUse::default();
        for (name, &root) in &self.roots {
            let data_file = self.store(root, blobs)?;
            let expectation = format!("expect {name} {}", syntax::file(&data_file));
            if self.script.set_content(name, &data_file) != Content::Same {
                self.script.add_line(&expectation);
                memory_use.outputs += 1;
            } else if *selection != Selection::All {
                // A kernel captured alone is checked on all its memory: its output may be what was
                // there before.
                self.script.add_line(&expectation);
                memory_use.input_files.push(data_file);
            }
        }
        Ok(memory_use)
    }

    /// The expression for an argument. Memory that it reaches is defined first.
    fn argument(&mut self, argument: &Argument, blobs: &mut Blobs) -> Result<String, String> {
        match *argument {
            Argument::Bytes(ref bytes) => self.object_or_data(bytes, blobs),
            Argument::Empty { size } => Ok(format!("local({size})")),
            Argument::Svm { address: 0 } => Ok("null".into()),
            Argument::Svm { address } => self.svm_pointer(address, blobs),
        }
    }

    /// The expression for an argument that was given as bytes. Nothing says what they are, so they
    /// are taken for memory or a sampler if they equal the handle of one, and else for plain data.
    fn object_or_data(&mut self, bytes: &[u8], blobs: &mut Blobs) -> Result<String, String> {
        // Bytes that are not the size of a pointer become the null handle, which no object has.
        let handle = bytes.try_into().map_or(0, usize::from_ne_bytes);
        if let Some(serial) = serial_of(cl_mem(handle)) {
            // SAFETY: a program must keep the arguments of a dispatch alive. That plain data
            // equals the handle of a released object is a chance that a capture has to take.
            let memory = unsafe { Object::new(cl_mem(handle)) };
            return self.memory_object(memory, serial, blobs);
        }

        let is_sampler = state::lock().inventory.has_sampler(cl_sampler(handle));
        if is_sampler {
            // SAFETY: as for memory, above.
            let sampler = unsafe { Object::new(cl_sampler(handle)) };
            return Ok(sampler_expression(sampler));
        }
        Ok(syntax::literal(bytes))
    }

    fn svm_pointer(&mut self, address: usize, blobs: &mut Blobs) -> Result<String, String> {
        let allocation = state::lock().inventory.svm_containing(address);
        let allocation =
            allocation.ok_or("an argument points into memory that OpenCL did not allocate")?;
        let name = self.root(Root::Svm(allocation), allocation.serial, blobs)?;

        let offset = address - allocation.address;
        if offset == 0 {
            return Ok(name);
        }
        let size = allocation.size - offset;
        Ok(format!("subbuffer({name}, {offset}, {size})"))
    }

    /// Defines an object after those that it is a view of, and returns its name.
    fn memory_object(
        &mut self,
        object: Object<cl_mem>,
        serial: Serial,
        blobs: &mut Blobs,
    ) -> Result<String, String> {
        // For a buffer over shared virtual memory, Intel's driver names a parent that is no object
        // of the program's. Such a parent has no serial, and the buffer counts as a root.
        if let Some(parent) = memory::parent(object)
            && let Some(parent_serial) = serial_of(parent.handle())
        {
            let parent_name = self.memory_object(parent, parent_serial, blobs)?;
            let expression = || memory::view_expression(object, &parent_name);
            return self
                .script
                .define(Subject::Memory(serial), "view", expression);
        }
        self.root(Root::Object(object), serial, blobs)
    }

    /// Defines a root, or writes to it if the host has changed it since the script last knew it.
    /// Returns its name.
    fn root(&mut self, root: Root, serial: Serial, blobs: &mut Blobs) -> Result<String, String> {
        let subject = Subject::Memory(serial);
        if let Some(name) = self.script.name_of(&subject)
            && self.roots.contains_key(&name)
        {
            // An earlier argument reaches it too.
            return Ok(name);
        }

        let data_file = self.store(root, blobs)?;
        let data = syntax::file(&data_file);
        let name = self
            .script
            .define(subject, "memory", || root.expression(&data))?;
        if self.script.set_content(&name, &data_file) == Content::Changed {
            self.script.add_line(&format!("write {name} {data}"));
        }
        self.roots.insert(name.clone(), root);
        Ok(name)
    }

    /// Saves what `root` holds, and returns the file's name.
    fn store(&self, root: Root, blobs: &mut Blobs) -> Result<String, String> {
        // What could never fit is not even read.
        blobs.check_limit(root.size() as u64)?;
        blobs.store(&root.read(self.queue)?, "data", "bin")
    }
}

/// Defines a kernel and its program unless the script has them, and returns the kernel's name
/// there.
fn define_kernel(
    script: &mut Script,
    kernel: Object<cl_kernel>,
    serial: Serial,
    kernel_name: &str,
    blobs: &mut Blobs,
) -> Result<String, String> {
    let subject = Subject::Kernel(serial);
    if let Some(name) = script.name_of(&subject) {
        return Ok(name);
    }
    let source = source::program_expression(kernel, script.device, blobs)?;
    let program = script.define(Subject::Program(source.clone()), "program", || Ok(source))?;
    let expression = format!("kernel({program}, {})", syntax::quoted(kernel_name));
    script.define(subject, "kernel", || Ok(expression))
}

fn serial_of(memory: cl_mem) -> Option<Serial> {
    state::lock().inventory.serial_of(memory)
}

fn sampler_expression(sampler: Object<cl_sampler>) -> String {
    let word = |table, param_name| syntax::word(table, sampler.info(param_name).unwrap_or(0));
    let coordinates = word(COORDINATES, CL_SAMPLER_NORMALIZED_COORDS);
    let addressing = word(ADDRESSING, CL_SAMPLER_ADDRESSING_MODE);
    let filter = word(FILTERS, CL_SAMPLER_FILTER_MODE);
    format!("sampler({coordinates}, {addressing}, {filter})")
}
