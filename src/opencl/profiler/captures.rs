//! What the forwarder reports of each dispatch that it was to capture.

use super::log::{LogRecord, OTHER_RELEASE};
use super::wire::Key;

/// One dispatch that was to be captured.
#[derive(Debug)]
pub(crate) struct CaptureReport {
    pub kernel: String,
    /// The error says why it was not captured.
    pub outcome: Result<ScriptPart, String>,
}

/// What one dispatch adds to a script. All files are named within the capture's folder.
#[derive(Debug)]
pub(crate) struct ScriptPart {
    pub script_file: String,
    /// False if another process had written that script first.
    pub is_written: bool,
    /// The names that it defines, in order.
    pub defined_names: Vec<String>,
    /// The data files of the memory that the kernel only read. Only for a kernel captured alone.
    pub input_files: Vec<String>,
    /// How many pieces of memory the kernel changed.
    pub outputs: u64,
}

impl CaptureReport {
    pub(super) fn from_record(mut record: LogRecord) -> Self {
        let kernel = record.text(Key::Name);
        let outcome = match record.optional_text(Key::Script) {
            Some(file) if is_plain_name(&file) => ScriptPart::from_record(file, record),
            _ => Err(record.text(Key::Problem)),
        };
        Self { kernel, outcome }
    }
}

impl ScriptPart {
    fn from_record(script_file: String, mut record: LogRecord) -> Result<Self, String> {
        // The first version of the log lacks this field, and all the others that are needed here.
        let written = record.take(Key::Written).as_u64().ok_or(OTHER_RELEASE)?;
        let mut input_files = record.all_texts(Key::Input);
        input_files.retain(|file| is_plain_name(file));
        Ok(Self {
            script_file,
            is_written: written != 0,
            defined_names: record.all_texts(Key::Defines),
            input_files,
            outputs: record.number(Key::Outputs),
        })
    }
}

/// Whether `file` has no folder in it. The program can write to its log, and a name from there must
/// not lead armbench out of the capture's folder.
fn is_plain_name(file: &str) -> bool {
    !file.contains('/')
}
