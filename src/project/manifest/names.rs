//! The names of a manifest's variables, and its tables of them.

use super::ROOTS;
use crate::support::limits;
use crate::support::values::{Variables, Word};
use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use std::borrow::Cow;

/// The name of a variable that a manifest may set: a valid name that is none of the [`ROOTS`].
#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct VariableName(pub String);

impl TryFrom<String> for VariableName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if ROOTS.contains(&name.as_str()) {
            return Err(format!("armbench sets `{name}`; choose another name"));
        }
        if !is_variable_name(&name) {
            return Err(format!(
                "`{name}` cannot name a variable; use letters, digits and _, and no digit first"
            ));
        }
        Ok(Self(name))
    }
}

impl JsonSchema for VariableName {
    fn schema_name() -> Cow<'static, str> {
        "Name".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "pattern": "^[A-Za-z_][A-Za-z0-9_]*$" })
    }
}

/// Whether a shell would take `name` for a variable's.
pub(crate) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// For `deserialize_with`: a table of variables whose values are strings, integers or booleans.
pub(super) fn variables<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Variables, D::Error> {
    let table: IndexMap<VariableName, Word> = by_name(deserializer)?;
    let as_strings = table.into_iter().map(|(name, value)| (name.0, value.0));
    Ok(as_strings.collect())
}

/// For `deserialize_with`: a table of limited size that has a `T` for each variable.
pub(crate) fn by_name<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<IndexMap<VariableName, T>, D::Error> {
    let table = IndexMap::deserialize(deserializer)?;
    if table.len() > limits::VARIABLES {
        let message = format!("this table has more than {} variables", limits::VARIABLES);
        return Err(D::Error::custom(message));
    }
    Ok(table)
}
