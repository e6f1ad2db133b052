//! The objects of a JSON list or of JSON Lines, one at a time and however they are laid out.
//!
//! Unlike `JsonText`, this holds only one object, so the text may have any size.

use super::Collector;
use super::json_text::StringTracker;
use crate::support::limits;
use crate::support::text::pattern;
use serde::de::DeserializeOwned;
use std::mem;

/// Cuts text into its outermost objects.
#[derive(Debug, Default)]
pub(super) struct JsonObjects {
    /// The object that has begun and not ended.
    object: String,
    depth: usize,
    strings: StringTracker,
    is_list_open: bool,
    /// Whether the current line is JSON, and not other output.
    is_in_json_line: bool,
    /// What was wrong with the first object that was lost.
    damage: Option<String>,
}

impl JsonObjects {
    /// Passes on each object that the line ends. Returns whether the line is JSON.
    pub(super) fn push_line<T: DeserializeOwned>(
        &mut self,
        line: &str,
        on_object: impl FnMut(T),
    ) -> bool {
        // No string has a line break, so the object was cut short.
        if self.strings != StringTracker::Outside {
            self.drop_object("it stops inside a string");
        }
        self.is_in_json_line = self.depth > 0 || lies_between_objects(line);
        self.push_overflow(line, on_object);
        self.is_in_json_line
    }

    /// Continues the last line.
    pub(super) fn push_overflow<T: DeserializeOwned>(
        &mut self,
        piece: &str,
        mut on_object: impl FnMut(T),
    ) {
        if !self.is_in_json_line {
            return;
        }
        let mut start = 0;
        for (index, byte) in piece.bytes().enumerate() {
            let was_outside = self.depth == 0;
            self.follow(byte);
            if was_outside && self.depth > 0 {
                start = index;
            } else if !was_outside && self.depth == 0 {
                self.object.push_str(&piece[start..=index]);
                match serde_json::from_str(&mem::take(&mut self.object)) {
                    Ok(object) => on_object(object),
                    Err(error) => self.damage = self.damage.take().or(Some(error.to_string())),
                }
            }
        }

        if self.depth > 0 {
            self.object.push_str(&piece[start..]);
        }
        if self.object.len() > limits::JSON_BYTES {
            self.drop_object("it is over 16 MiB");
        }
    }

    fn follow(&mut self, byte: u8) {
        if self.depth > 0 {
            self.strings = self.strings.after(byte);
        }
        if self.strings != StringTracker::Outside {
            return;
        }
        match (byte, self.depth) {
            (b'{', _) => self.depth += 1,
            (b'}', 1..) => self.depth -= 1,
            (b'[', 0) => self.is_list_open = true,
            (b']', 0) => self.is_list_open = false,
            _ => {}
        }
    }

    fn drop_object(&mut self, cause: &str) {
        *self = Self {
            is_list_open: self.is_list_open,
            damage: self.damage.take().or(Some(cause.into())),
            ..Self::default()
        };
    }

    /// Whether every list and object that began has ended.
    pub(super) fn is_whole(&self) -> bool {
        self.depth == 0 && !self.is_list_open && self.damage.is_none()
    }

    pub(super) fn warn_of_damage(&self, collector: &mut Collector<'_>) {
        if let Some(cause) = &self.damage {
            collector.warn(&format!(
                "an object of the JSON cannot be read, and was left out: {cause}"
            ));
        }
    }
}

/// Whether the line starts an object, or has only the punctuation of their list.
fn lies_between_objects(line: &str) -> bool {
    pattern!(r#"^\s*(?:[\[,]?\s*\{\s*(?:"|$)|(?:\[|,|\[?\s*\])\s*$)"#).is_match(line)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use serde_json::{Value, json};

    fn objects_in(text: &str) -> (Vec<Value>, bool) {
        let mut splitter = JsonObjects::default();
        let mut objects = Vec::new();
        for line in text.lines() {
            splitter.push_line(line, |object| objects.push(object));
        }
        (objects, splitter.is_whole())
    }

    #[test]
    fn a_list_that_is_cut_keeps_its_whole_objects() {
        let found = objects_in("note {x}\n[\n{\"a\": [1, 2]},\n{\"a\": [3, 4");
        assert_eq!(found, (vec![json!({"a": [1, 2]})], false));
    }

    #[test]
    fn an_object_that_cannot_be_read_is_not_passed_over_in_silence() {
        let found = objects_in("{\"a\": nan}\n{\"a\": 1}");
        assert_eq!(found, (vec![json!({"a": 1})], false));
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn the_layout_does_not_matter(texts in prop::collection::vec(r#"[{}\[\]"\\,aé\n]{0,8}"#, 0..5)) {
            let objects: Vec<Value> = texts.iter().map(|text| json!({"a": {"b": [text]}})).collect();
            let lines: Vec<String> = objects.iter().map(Value::to_string).collect();
            let pretty = serde_json::to_string_pretty(&objects).unwrap();

            for text in [json!(objects).to_string(), lines.join("\n"), pretty] {
                prop_assert_eq!(objects_in(&text), (objects.clone(), true));
            }
        }
    }
}
