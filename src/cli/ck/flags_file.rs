//! CK's `@FILE`: flags as a JSON object.

use crate::support::error::{At, Error, Result};
use crate::support::{limits, text};
use serde_json::{Map, Value};

/// A flag's name without its dashes, and its value.
pub(super) struct FileFlag {
    pub name: String,
    pub value: String,
}

/// The flags in the order of the file. `{"env": {"A": 1}}` is the flag `env.A`.
pub(super) fn read(file: &str) -> Result<Vec<FileFlag>> {
    let json = limits::JSON_FILE.read(file.as_ref())?;
    let object: Map<String, Value> = serde_json::from_str(&json).at("read flags from", file)?;

    let mut flags = Vec::new();
    for (name, value) in object {
        flatten(file, name, value, &mut flags)?;
    }
    Ok(flags)
}

/// Adds `value` to `flags` as the flag `name`, or an object as a flag `name.key` for each key. The
/// JSON parser bounds how deep this recurses.
fn flatten(file: &str, name: String, value: Value, flags: &mut Vec<FileFlag>) -> Result<()> {
    // Each inner key gets a copy of the name, so a long name could take a lot of memory.
    if name.len() > limits::FLAG_NAME_BYTES {
        let start = text::head(&name, 40);
        return Err(Error::usage(format!(
            "{file}: `{start}...` is too long for a flag"
        )));
    }
    match value {
        Value::Object(object) => {
            for (key, inner) in object {
                flatten(file, format!("{name}.{key}"), inner, flags)?;
            }
        }
        Value::String(value) => flags.push(FileFlag { name, value }),
        Value::Number(_) | Value::Bool(_) => {
            let value = value.to_string();
            flags.push(FileFlag { name, value });
        }
        Value::Null | Value::Array(_) => {
            return Err(Error::usage(format!(
                "{file}: `{name}` must be a string, a number or an object"
            )));
        }
    }
    Ok(())
}
