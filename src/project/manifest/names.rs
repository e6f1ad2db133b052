//! The names of a manifest's variables, and its tables of them.

use crate::support::limits;
use crate::support::values::{Variables, Word, schema};
use indexmap::IndexMap;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

pub(crate) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The name of a variable that a manifest may set.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Name(pub String);

impl TryFrom<String> for Name {
    type Error = String;
    fn try_from(name: String) -> Result<Self, String> {
        if super::ROOTS.contains(&name.as_str()) {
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

/// A table with something for each variable.
pub(crate) fn by_name<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<IndexMap<Name, T>, D::Error> {
    let table = IndexMap::deserialize(deserializer)?;
    if table.len() > limits::VARIABLES {
        return Err(D::Error::custom(format!(
            "this table has more than {} variables",
            limits::VARIABLES
        )));
    }
    Ok(table)
}

pub(crate) fn variables<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Variables, D::Error> {
    Ok(by_name::<D, Word>(deserializer)?
        .into_iter()
        .map(|(name, word)| (name.0, word.0))
        .collect())
}

schema!(Name, { "type": "string", "pattern": "^[A-Za-z_][A-Za-z0-9_]*$" });
