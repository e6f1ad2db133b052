//! A threshold, as a file spells it.

use super::Percent;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The smallest change that counts, such as "5%".
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Spelling", into = "String")]
#[schemars(with = "String")]
pub(crate) struct Threshold(pub Percent);

#[derive(Deserialize)]
#[serde(untagged, expecting = "write a percentage in quotes, such as \"5%\"")]
enum Spelling {
    Text(String),
    Number(f64),
}

impl TryFrom<Spelling> for Threshold {
    type Error = String;

    fn try_from(spelling: Spelling) -> Result<Self, String> {
        let text = match spelling {
            Spelling::Text(text) => text,
            Spelling::Number(number) => number.to_string(),
        };
        text.parse().map(Self)
    }
}

impl From<Threshold> for String {
    fn from(threshold: Threshold) -> Self {
        threshold.0.to_string()
    }
}
