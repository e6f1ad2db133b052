//! Reading CK's JSON, where any key may be missing or of another type, and writing TOML.

use serde_json::Value;
use toml::Table;

/// An object's keys and values. Anything else has none.
pub(super) fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The strings in an array. Anything else has none.
pub(super) fn strings(value: &Value) -> impl Iterator<Item = &str> {
    let items = value.as_array().into_iter().flatten();
    items.filter_map(Value::as_str)
}

/// A string without its quotes, and anything else as JSON.
pub(super) fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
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
