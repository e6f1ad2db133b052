//! The kind of value that each key of a `meta.json` must have to be carried over. The rest of the
//! import passes over any other value, so it is named here.

use super::omissions::{MetaPart, Omissions};
use super::values::{entries, shown};
use serde_json::Value;

/// What a key's value must be.
#[derive(Debug, Clone, Copy)]
enum Shape {
    Text,
    YesOrNo,
    Texts,
    Object,
}

impl Shape {
    fn of_key(key: &str) -> Option<Self> {
        Some(match key {
            "compiler_env"
            | "extra_ld_vars"
            | "target_file"
            | "fine_grain_timer_file"
            | "need_compute_device" => Self::Text,
            "no_compile" | "use_compile_script" => Self::YesOrNo,
            "source_files" | "run_input_files" | "run_output_files" => Self::Texts,
            "build_compiler_vars"
            | "compile_cmds"
            | "compile_vars"
            | "run_vars"
            | "run_set_env2" => Self::Object,
            _ => return None,
        })
    }

    /// `value`, or the first item of it, if that does not have this shape.
    fn misfit(self, value: &Value) -> Option<&Value> {
        let fits = match (self, value) {
            (Self::Texts, Value::Array(items)) => {
                return items.iter().find(|item| !item.is_string());
            }
            (Self::YesOrNo, Value::String(word)) => ["yes", "no", ""].contains(&word.as_str()),
            (Self::Text, Value::String(_)) | (Self::Object, Value::Object(_)) => true,
            _ => false,
        };
        (!fits).then_some(value)
    }

    fn in_words(self) -> &'static str {
        match self {
            Self::Text => "a text",
            Self::YesOrNo => r#""yes" or "no""#,
            Self::Texts => "a list of texts",
            Self::Object => "an object",
        }
    }
}

/// Adds an omission for each key of `object` that the import reads, and whose value it cannot.
pub(super) fn check(object: &Value, part: MetaPart<'_>, omissions: &mut Omissions) {
    for (key, value) in entries(object) {
        if let Some(shape) = Shape::of_key(key)
            && let Some(misfit) = shape.misfit(value)
        {
            let wanted = shape.in_words();
            let omission = format!("{} in {key}: that must be {wanted}", shown(misfit));
            omissions.add(omission, part);
        }
    }
}
