//! Reading CK's JSON, where any key may be missing or of another type, and writing TOML.

use crate::support::text;
use serde_json::Value;
use toml::Table;

const SHOWN_BYTES: usize = 60;

/// An object's keys and values. Anything else has none.
pub(super) fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The strings in an array. Anything else has none.
pub(super) fn strings(value: &Value) -> impl Iterator<Item = &str> {
    let items = value.as_array().into_iter().flatten();
    items.filter_map(Value::as_str)
}

/// A value as a message quotes it.
pub(super) fn shown(value: &Value) -> String {
    format!("`{}`", text::head(&value.to_string(), SHOWN_BYTES))
}

/// Sets `key`, unless the value is an empty array or table, which a manifest may leave out.
pub(super) fn set(table: &mut Table, key: &str, value: impl Into<toml::Value>) {
    let value = value.into();
    let is_empty = match &value {
        toml::Value::Array(items) => items.is_empty(),
        toml::Value::Table(entries) => entries.is_empty(),
        _ => false,
    };
    if !is_empty {
        table.insert(key.into(), value);
    }
}
