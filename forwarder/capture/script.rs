//! A script's text, and the names and contents that it has set up so far.

use super::blobs::cannot_write;
use super::syntax::quoted;
use crate::api::{
    CL_DEVICE_NAME, CL_DRIVER_VERSION, CL_QUEUE_DEVICE, cl_command_queue, cl_device_id,
};
use crate::info::Object;
use crate::inventory::Serial;
use crate::settings::{SETTINGS, Selection};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::Path;

/// A script that is being written.
pub(super) struct Script {
    pub device: Object<cl_device_id>,
    names: BTreeMap<Subject, String>,
    /// For each piece of memory of its own (a root), by name: the data file with the bytes that it
    /// holds at this point of the script.
    contents: BTreeMap<String, String>,
    unsaved_text: String,
    /// The names that the unsaved text defines, in order.
    unsaved_names: Vec<String>,
}

/// What a name in a script stands for.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Subject {
    /// By its expression, so that equal programs are built once.
    Program(String),
    Kernel(Serial),
    Memory(Serial),
}

/// How a root's content compares with what the script last knew of it.
#[derive(PartialEq)]
pub(super) enum Content {
    New,
    Same,
    Changed,
}

/// What one [`Script::save`] did.
pub(super) struct Saved {
    /// False if another process had written the file first.
    pub is_written: bool,
    pub defined_names: Vec<String>,
}

impl Script {
    pub(super) fn for_device_of(queue: Object<cl_command_queue>) -> Self {
        // SAFETY: the handle is null, or is the device of a queue that the inventory retains.
        let device = unsafe { Object::new(queue.info(CL_QUEUE_DEVICE).unwrap_or_default()) };
        Self {
            device,
            names: BTreeMap::new(),
            contents: BTreeMap::new(),
            unsaved_text: preamble(device),
            unsaved_names: Vec::new(),
        }
    }

    pub(super) fn add_line(&mut self, line: &str) {
        self.unsaved_text.push_str(line);
        self.unsaved_text.push('\n');
    }

    pub(super) fn name_of(&self, subject: &Subject) -> Option<String> {
        self.names.get(subject).cloned()
    }

    /// The name of `subject`. If it has none yet, it is defined as `stem` and the next number.
    pub(super) fn define(
        &mut self,
        subject: Subject,
        stem: &str,
        expression: impl FnOnce() -> Result<String, String>,
    ) -> Result<String, String> {
        if let Some(name) = self.name_of(&subject) {
            return Ok(name);
        }
        let earlier = self.names.values().filter(|name| name.starts_with(stem));
        let name = format!("{stem}{}", earlier.count() + 1);
        self.add_line(&format!("{name} = {}", expression()?));
        self.names.insert(subject, name.clone());
        self.unsaved_names.push(name.clone());
        Ok(name)
    }

    /// Notes that the root called `name` holds what `data_file` does.
    pub(super) fn set_content(&mut self, name: &str, data_file: &str) -> Content {
        match self.contents.insert(name.into(), data_file.into()) {
            None => Content::New,
            Some(before) if before == data_file => Content::Same,
            Some(_) => Content::Changed,
        }
    }

    /// Writes the text that is not saved yet to `path`. A script of all dispatches is appended to.
    /// A single kernel's script is written only if no other process has written it first.
    pub(super) fn save(&mut self, path: &Path, selection: &Selection) -> Result<Saved, String> {
        let text = std::mem::take(&mut self.unsaved_text);
        let written = File::options()
            .append(true)
            .create(true)
            .create_new(*selection != Selection::All)
            .open(path)
            .and_then(|mut file| file.write_all(text.as_bytes()));
        match written {
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists => {
                Err(cannot_write(path, &cause))
            }
            _ => Ok(Saved {
                is_written: written.is_ok(),
                defined_names: std::mem::take(&mut self.unsaved_names),
            }),
        }
    }
}

/// The lines that make a replay choose the same device, where it can.
fn preamble(device: Object<cl_device_id>) -> String {
    let one_line = |param_name| {
        let text = device.text(param_name);
        String::from_utf8_lossy(&text).trim().replace('\n', " ")
    };
    let mut preference = quoted(&one_line(CL_DEVICE_NAME));
    if let Some(path) = SETTINGS.library_path() {
        preference = format!("{preference} {}", quoted(path));
    }
    let driver = one_line(CL_DRIVER_VERSION);
    format!(
        "# Captured by armbench, with the driver {driver}.\nprefer {preference}\nset local on\n\n"
    )
}
