//! The objects of a JSON list or of JSON Lines, one at a time and however they are laid out.
//!
//! Unlike `JsonText`, this holds only one object, so the text may have any size.

use crate::support::limits;
use crate::support::text::pattern;
use std::mem;

/// Cuts text into its outermost objects.
#[derive(Debug, Default)]
pub(super) struct JsonObjects {
    /// The object that has begun and not ended.
    object: String,
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
    is_list_open: bool,
    /// Whether the current line is JSON, and not other output.
    is_in_json_line: bool,
    has_lost_an_object: bool,
}

impl JsonObjects {
    /// Passes on each object that the line ends. Returns whether the line is JSON.
    pub(super) fn push_line(&mut self, line: &str, on_object: impl FnMut(&str)) -> bool {
        // No string has a line break, so the object was cut short.
        if self.is_in_string {
            self.drop_object();
        }
        self.is_in_json_line = self.depth > 0 || lies_between_objects(line);
        self.push_overflow(line, on_object);
        self.is_in_json_line
    }

    /// Continues the last line.
    pub(super) fn push_overflow(&mut self, piece: &str, mut on_object: impl FnMut(&str)) {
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
                on_object(&mem::take(&mut self.object));
            }
        }

        if self.depth > 0 {
            self.object.push_str(&piece[start..]);
        }
        if self.object.len() > limits::JSON_BYTES {
            self.drop_object();
        }
    }

    fn follow(&mut self, byte: u8) {
        if self.is_in_string {
            self.is_in_string = self.is_escaped || byte != b'"';
            self.is_escaped = !self.is_escaped && byte == b'\\';
            return;
        }
        match (byte, self.depth) {
            (b'{', _) => self.depth += 1,
            (b'}', 1..) => self.depth -= 1,
            (b'"', 1..) => self.is_in_string = true,
            (b'[', 0) => self.is_list_open = true,
            (b']', 0) => self.is_list_open = false,
            _ => {}
        }
    }

    fn drop_object(&mut self) {
        *self = Self {
            is_list_open: self.is_list_open,
            has_lost_an_object: true,
            ..Self::default()
        };
    }

    /// Whether every list and object that began has ended.
    pub(super) fn is_whole(&self) -> bool {
        self.depth == 0 && !self.is_list_open && !self.has_lost_an_object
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
            splitter.push_line(line, |object| {
                objects.push(serde_json::from_str(object).unwrap())
            });
        }
        (objects, splitter.is_whole())
    }

    #[test]
    fn a_list_that_is_cut_keeps_its_whole_objects() {
        let found = objects_in("note {x}\n[\n{\"a\": [1, 2]},\n{\"a\": [3, 4");
        assert_eq!(found, (vec![json!({"a": [1, 2]})], false));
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
