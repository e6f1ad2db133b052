//! Decodes one process's log, in the form that `wire` describes, into records.

use super::wire::{END_OF_RECORD, FieldType, HEADER, Key, MAGIC, MORE_BYTES, TAIL};
use crate::support::limits;
use serde_json::Value;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

const READ_BUFFER_BYTES: usize = 1 << 16;
/// Enough for most records, so that their lists need not grow.
const USUAL_FIELDS: usize = 12;
/// A text's stated length is trusted this far before its bytes have come.
const MAX_RESERVED_BYTES: u64 = 256;
/// What a value takes in memory, beside any text of its own.
const VALUE_BYTES: u64 = size_of::<Value>() as u64;

/// Starts a log of the first version, whose forwarder `--forwarder` may still name. It differs only
/// in that it says too little of a capture.
const FIRST_MAGIC: u64 = u64::from_le_bytes(*b"armbcl\x00\x01");
pub(super) const OTHER_RELEASE: &str = "the forwarder is from another release of armbench";

/// The fields of one record, in order. Reading a field takes it out.
#[derive(Debug, Default, PartialEq)]
pub(super) struct LogRecord(pub Vec<(Key, Value)>);

impl LogRecord {
    /// The first field with this key, or null.
    pub(super) fn take(&mut self, key: Key) -> Value {
        match self.0.iter().position(|(listed, _)| *listed == key) {
            Some(index) => self.0.remove(index).1,
            None => Value::Null,
        }
    }

    /// Takes out the number with this key, or gives 0.
    pub(super) fn number(&mut self, key: Key) -> u64 {
        self.take(key).as_u64().unwrap_or_default()
    }

    /// Takes out the OpenCL status with this key, or gives 0, which is success.
    pub(super) fn status(&mut self, key: Key) -> i32 {
        serde_json::from_value(self.take(key)).unwrap_or_default()
    }

    /// Takes out the text with this key, or gives an empty one.
    pub(super) fn text(&mut self, key: Key) -> String {
        self.optional_text(key).unwrap_or_default()
    }

    pub(super) fn optional_text(&mut self, key: Key) -> Option<String> {
        into_text(self.take(key))
    }

    /// The texts of a key that is repeated.
    pub(super) fn all_texts(&mut self, key: Key) -> Vec<String> {
        let fields = self.0.extract_if(.., |(listed, _)| *listed == key);
        fields.filter_map(|(_, value)| into_text(value)).collect()
    }
}

fn into_text(value: Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text),
        _ => None,
    }
}

/// An iterator over the records of one log.
pub(super) struct ProcessLog {
    /// The records' bytes, in the order in which they were logged.
    source: BufReader<Box<dyn Read>>,
    /// The bytes of memory that the current record may still take.
    budget: u64,
    /// Why records are missing.
    pub gap: Option<String>,
}

impl ProcessLog {
    pub(super) fn open(path: &Path) -> Result<Self, String> {
        let file = File::open(path).map_err(|cause| cause.to_string())?;
        Self::read(file)
    }

    fn read(mut file: impl Read + 'static) -> Result<Self, String> {
        let mut mapped = vec![0; HEADER + TAIL];
        file.read_exact(&mut mapped)
            .map_err(|_| "a process could not start its log")?;
        let (words, _) = mapped.as_chunks();
        let [magic, logged_bytes, error_number] =
            [words[0], words[1], words[2]].map(u64::from_ne_bytes);
        match magic {
            MAGIC | FIRST_MAGIC => {}
            0 => return Err("a process could not map its log".into()),
            _ => return Err(OTHER_RELEASE.into()),
        }

        // The tail comes first in the file, but has the newest bytes.
        let bytes_in_tail = logged_bytes % TAIL as u64;
        let tail = io::Cursor::new(mapped.split_off(HEADER)).take(bytes_in_tail);
        let source = file.take(logged_bytes - bytes_in_tail).chain(tail);
        Ok(Self {
            source: BufReader::with_capacity(READ_BUFFER_BYTES, Box::new(source)),
            budget: 0,
            gap: write_failure(error_number),
        })
    }

    /// Reads one field's value. Here and below, `None` means that the log has ended or is damaged.
    fn value(&mut self, field_type: FieldType) -> Option<Value> {
        // This is the whole value, or else the length of what follows.
        let number = self.number()?;
        let content_bytes = match field_type {
            FieldType::Number | FieldType::Status | FieldType::Pointer => 0,
            FieldType::Numbers | FieldType::Pointers => number.saturating_mul(VALUE_BYTES),
            FieldType::Text | FieldType::Bytes => number,
        };
        self.spend(content_bytes.saturating_add(VALUE_BYTES))?;

        Some(match field_type {
            FieldType::Number => number.into(),
            FieldType::Status => low_i32(number).into(),
            FieldType::Pointer => pointer(number),
            FieldType::Numbers => self.list(number, Value::from)?,
            FieldType::Pointers => self.list(number, pointer)?,
            FieldType::Text => String::from_utf8_lossy(&self.bytes(number)?).into(),
            FieldType::Bytes => hexadecimal(&self.bytes(number)?).into(),
        })
    }

    /// Takes `bytes` from the record's budget. A record that needs more than that is damaged.
    fn spend(&mut self, bytes: u64) -> Option<()> {
        if bytes > self.budget {
            return self.damaged();
        }
        self.budget -= bytes;
        Some(())
    }

    fn list(&mut self, length: u64, to_value: fn(u64) -> Value) -> Option<Value> {
        (0..length).map(|_| self.number().map(to_value)).collect()
    }

    fn bytes(&mut self, length: u64) -> Option<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.min(MAX_RESERVED_BYTES).try_into().ok()?);
        let mut source = (&mut self.source).take(length);
        source.read_to_end(&mut bytes).ok()?;
        (bytes.len() as u64 == length).then_some(bytes)
    }

    /// Reads a number in LEB128.
    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & !MORE_BYTES) << shift;
            if byte & MORE_BYTES == 0 {
                return Some(number);
            }
        }
        self.damaged()
    }

    fn byte(&mut self) -> Option<u8> {
        let mut byte = [0];
        self.source.read_exact(&mut byte).ok()?;
        Some(byte[0])
    }

    /// Ends the log early, and says why.
    fn damaged<T>(&mut self) -> Option<T> {
        self.gap = Some("a process's log is damaged".into());
        None
    }
}

impl Iterator for ProcessLog {
    type Item = LogRecord;

    /// A process that was killed may leave half a record at the end, which is dropped.
    fn next(&mut self) -> Option<LogRecord> {
        let mut fields = Vec::with_capacity(USUAL_FIELDS);
        self.budget = limits::PROFILER_RECORD_BYTES as u64;
        loop {
            let tag = self.byte()?;
            if tag == END_OF_RECORD {
                return Some(LogRecord(fields));
            }
            let Some(key) = Key::from_tag(tag) else {
                return self.damaged();
            };
            fields.push((key, self.value(key.field_type())?));
        }
    }
}

/// Why the forwarder stopped logging, from the error number in the header. 0 means that it did not.
fn write_failure(error_number: u64) -> Option<String> {
    if error_number == 0 {
        return None;
    }
    let cause = io::Error::from_raw_os_error(low_i32(error_number));
    Some(format!("a process could not write its log: {cause}"))
}

#[expect(
    clippy::cast_possible_truncation,
    reason = "the forwarder logs an i32 as its 32 bits"
)]
fn low_i32(bits: u64) -> i32 {
    bits as i32
}

/// A pointer as text: hexadecimal, but a plain 0 for null.
fn pointer(address: u64) -> Value {
    if address == 0 {
        return "0".into();
    }
    format!("{address:#x}").into()
}

fn hexadecimal(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(2 * bytes.len());
    for byte in bytes {
        text += &format!("{byte:02x}");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::super::wire::RecordWriter;
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    /// The log of a process that logged these bytes.
    fn log_of(bytes: &[u8]) -> ProcessLog {
        let (flushed, tail) = bytes.split_at(bytes.len() / TAIL * TAIL);
        let mut file = [MAGIC, bytes.len() as u64].map(u64::to_ne_bytes).concat();
        file.resize(HEADER, 0);
        file.extend(tail);
        file.resize(HEADER + TAIL, 0xff);
        file.extend(flushed);
        ProcessLog::read(io::Cursor::new(file)).unwrap()
    }

    fn assert_is_damage(mut record: RecordWriter) {
        let mut log = log_of(record.end());
        assert_eq!(log.next(), None);
        assert_eq!(log.gap.as_deref(), Some("a process's log is damaged"));
    }

    #[test]
    fn a_log_of_the_first_version_is_read() {
        let mut file = b"armbcl\x00\x01".to_vec();
        file.resize(HEADER + TAIL, 0);

        assert!(ProcessLog::read(io::Cursor::new(file)).is_ok());
    }

    #[test]
    fn a_list_that_would_not_fit_is_damage() {
        let mut record = RecordWriter::default();
        record.size(Key::Gws, 1 << 27);
        assert_is_damage(record);
    }

    #[test]
    fn more_fields_than_would_fit_are_damage() {
        let mut record = RecordWriter::default();
        for _ in 0..limits::PROFILER_RECORD_BYTES / 16 {
            record.size(Key::Size, 1);
        }
        assert_is_damage(record);
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn records_come_back_and_a_cut_one_is_dropped(
            text in ".{0,900}",
            sizes: Vec<u64>,
            status: i32,
            copies in 1..200usize,
            cut_bytes in 0..4usize,
        ) {
            let mut record = RecordWriter::default();
            record.bytes(Key::Name, &text);
            record.numbers(Key::Gws, &sizes);
            record.status(Key::Errcode, status);
            let bytes = record.end().repeat(copies);

            let read: Vec<LogRecord> = log_of(&bytes[..bytes.len() - cut_bytes]).collect();

            let expected = LogRecord(vec![
                (Key::Name, json!(text)),
                (Key::Gws, json!(sizes)),
                (Key::Errcode, json!(status)),
            ]);
            prop_assert_eq!(read.len(), copies - usize::from(cut_bytes > 0));
            prop_assert!(read.iter().all(|record| *record == expected));
        }

        #[test]
        fn any_bytes_give_no_more_records_than_they_have_ends(
            bytes in proptest::collection::vec(0..70u8, 0..400),
        ) {
            let ends = memchr::memchr_iter(END_OF_RECORD, &bytes).count();
            prop_assert!(log_of(&bytes).count() <= ends);
        }
    }
}
