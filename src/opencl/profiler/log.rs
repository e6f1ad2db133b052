//! Decodes one process's log into records.

use super::wire::{HEADER, KEYS, Key, Kind, MAGIC, TAIL};
use crate::support::limits;
use serde_json::Value;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Record(pub Vec<(Key, Value)>);

impl Record {
    pub(crate) fn take(&mut self, key: Key) -> Value {
        let place = self.0.iter().position(|(other, _)| *other == key);
        place
            .map(|place| self.0.remove(place).1)
            .unwrap_or_default()
    }

    pub(crate) fn number(&mut self, key: Key) -> u64 {
        self.take(key).as_u64().unwrap_or_default()
    }

    pub(crate) fn text(&mut self, key: Key) -> Option<String> {
        if let Value::String(text) = self.take(key) {
            Some(text)
        } else {
            None
        }
    }
}

pub(crate) struct Log {
    source: BufReader<Box<dyn Read>>,
    /// The bytes that the current record may still take.
    room: u64,
    /// Why records are missing.
    pub gap: Option<String>,
}

impl Log {
    pub(crate) fn open(path: &Path) -> Result<Self, String> {
        File::open(path)
            .map_err(|cause| cause.to_string())
            .and_then(Self::read)
    }

    fn read(mut file: impl Read + 'static) -> Result<Self, String> {
        let mut start = vec![0; HEADER + TAIL];
        file.read_exact(&mut start)
            .map_err(|_| "a process could not start its log")?;
        let (words, _) = start.as_chunks();
        let [magic, length, error] = [0, 1, 2].map(|index| u64::from_ne_bytes(words[index]));
        match magic {
            MAGIC => {}
            0 => return Err("a process could not map its log".into()),
            _ => return Err("the forwarder is from another release of armbench".into()),
        }
        let in_tail = length % TAIL as u64;
        let tail = io::Cursor::new(start[HEADER..][..in_tail as usize].to_vec());
        Ok(Self {
            source: BufReader::with_capacity(
                1 << 16,
                Box::new(file.take(length - in_tail).chain(tail)),
            ),
            room: 0,
            gap: (error != 0).then(|| {
                format!(
                    "a process could not write its log: {}",
                    io::Error::from_raw_os_error(error as i32)
                )
            }),
        })
    }

    fn byte(&mut self) -> Option<u8> {
        let mut byte = [0];
        self.source.read_exact(&mut byte).ok().map(|()| byte[0])
    }

    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        self.damaged()
    }

    fn damaged<T>(&mut self) -> Option<T> {
        self.gap = Some("a process's log is damaged".into());
        None
    }

    fn value(&mut self, kind: Kind) -> Option<Value> {
        let pointer = |address: u64| {
            if address == 0 {
                "0".into()
            } else {
                format!("{address:#x}")
            }
        };
        let (first, slot) = (self.number()?, size_of::<Value>() as u64);
        let size = match kind {
            Kind::Number | Kind::Status | Kind::Pointer => 0,
            Kind::Numbers | Kind::Pointers => first.saturating_mul(slot),
            Kind::Text | Kind::Bytes => first,
        };
        self.room = self
            .room
            .checked_sub(size.saturating_add(slot))
            .or_else(|| self.damaged())?;
        Some(match kind {
            Kind::Number => first.into(),
            Kind::Status => (first as i32).into(),
            Kind::Pointer => pointer(first).into(),
            Kind::Numbers => (0..first).map(|_| self.number()).collect::<Option<_>>()?,
            Kind::Pointers => (0..first)
                .map(|_| self.number().map(pointer))
                .collect::<Option<_>>()?,
            Kind::Text | Kind::Bytes => {
                let mut bytes = Vec::with_capacity(first.min(256) as usize);
                (&mut self.source)
                    .take(first)
                    .read_to_end(&mut bytes)
                    .ok()
                    .filter(|read| *read as u64 == first)?;
                match kind {
                    Kind::Text => String::from_utf8_lossy(&bytes).into(),
                    _ => bytes
                        .iter()
                        .map(|byte| format!("{byte:02x}"))
                        .collect::<String>()
                        .into(),
                }
            }
        })
    }
}

/// A process that was killed may leave half a record at the end.
impl Iterator for Log {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        let mut record = Record(Vec::with_capacity(12));
        self.room = limits::PROFILER_RECORD_BYTES as u64;
        loop {
            let Some(index) = self.byte()?.checked_sub(1) else {
                return Some(record);
            };
            let Some((key, _, kind)) = KEYS.get(usize::from(index)) else {
                return self.damaged();
            };
            record.0.push((*key, self.value(*kind)?));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::wire;
    use super::*;
    use proptest::prelude::*;
    use serde_json::json;

    fn log_of(bytes: &[u8]) -> Log {
        let (flushed, tail) = bytes.split_at(bytes.len() / TAIL * TAIL);
        let mut file = [MAGIC, bytes.len() as u64].map(u64::to_ne_bytes).concat();
        file.resize(HEADER, 0);
        file.extend(tail);
        file.resize(HEADER + TAIL, 0xff);
        file.extend(flushed);
        Log::read(io::Cursor::new(file)).unwrap()
    }

    #[test]
    fn a_record_that_would_not_fit_is_damage() {
        let (mut list, mut keys) = (wire::Record::default(), wire::Record::default());
        list.word(Key::Gws, 1 << 27);
        (0..limits::PROFILER_RECORD_BYTES / 16).for_each(|_| _ = keys.number(Key::Size, 1));
        for mut record in [list, keys] {
            let mut log = log_of(record.end());
            assert_eq!(
                (log.next(), log.gap.as_deref()),
                (None, Some("a process's log is damaged"))
            );
        }
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn records_come_back_and_a_cut_one_is_dropped(
            text in ".{0,900}", sizes: Vec<u64>, status: i32, copies in 1..200usize, cut in 0..4usize,
        ) {
            let mut record = wire::Record::default();
            record.bytes(Key::Name, &text).numbers(Key::Gws, sizes.iter().copied()).status(Key::Errcode, status);
            let bytes = record.end().repeat(copies);
            let read: Vec<Record> = log_of(&bytes[..bytes.len() - cut]).collect();
            prop_assert_eq!(read.len(), copies - usize::from(cut > 0));
            let expected = Record(vec![(Key::Name, json!(text)), (Key::Gws, json!(sizes)), (Key::Errcode, json!(status))]);
            prop_assert!(read.iter().all(|record| *record == expected));
        }

        #[test]
        fn any_bytes_give_no_more_records_than_zeros(bytes in proptest::collection::vec(0..70u8, 0..400)) {
            prop_assert!(log_of(&bytes).count() <= bytes.iter().filter(|byte| **byte == 0).count());
        }
    }
}
