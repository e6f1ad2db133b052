//! An entry of a command's `outputs`: a file that is kept, and perhaps checked.

use crate::record::{OutputRule, ValueType};
use crate::support::error::Result;
use crate::support::files::stays_inside;
use crate::support::text;
use crate::support::values::TomlFile;
use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use std::fmt;
use toml::Spanned;

/// An output, with its templates still to be filled.
#[derive(Debug, Clone)]
pub(crate) struct Output {
    pub file: Spanned<String>,
    /// `None` for a plain name, which is only kept.
    pub check: Option<CheckKeys>,
}

/// The keys of an output's table, besides its file.
#[derive(Debug, Clone)]
pub(crate) struct CheckKeys {
    pub value_type: Option<Spanned<String>>,
    pub tolerance: Option<Spanned<String>>,
    pub expected: Option<Spanned<String>>,
}

/// A name, of a file or folder that is kept, or a table, for a file that is also checked.
#[derive(JsonSchema)]
#[schemars(untagged, rename = "Output")]
pub(super) enum WrittenOutput {
    Name(String),
    Table(OutputTable),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OutputTable {
    #[schemars(with = "String")]
    file: Spanned<String>,
    /// bytes, f16, bf16, f32, f64, i8 to i64, u8 to u64, npy, or text for the numbers in a text.
    #[serde(rename = "type")]
    #[schemars(with = "Option<String>")]
    value_type: Option<Spanned<String>>,
    /// The largest error that a value may have, as a part of its size or of the RMS of all values.
    #[schemars(with = "Option<WrittenTolerance>")]
    tolerance: Option<Spanned<WrittenTolerance>>,
    /// The right output, from the program's folder. Without it, that is the baseline's.
    #[schemars(with = "Option<String>")]
    expected: Option<Spanned<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number such as 1e-4")]
#[schemars(inline)]
enum WrittenTolerance {
    Number(f64),
    Template(String),
}

impl<'de> Deserialize<'de> for WrittenOutput {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(OutputVisitor)
    }
}

/// Unlike an untagged enum, this keeps the errors and the places of a table's keys.
struct OutputVisitor;

impl<'de> Visitor<'de> for OutputVisitor {
    type Value = WrittenOutput;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a name in quotes, or a table with a `file`")
    }

    fn visit_str<E: Error>(self, name: &str) -> std::result::Result<WrittenOutput, E> {
        Ok(WrittenOutput::Name(name.into()))
    }

    fn visit_map<M: MapAccess<'de>>(self, map: M) -> std::result::Result<WrittenOutput, M::Error> {
        OutputTable::deserialize(MapAccessDeserializer::new(map)).map(WrittenOutput::Table)
    }
}

impl<'de> Deserialize<'de> for Output {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let written = Spanned::<WrittenOutput>::deserialize(deserializer)?;
        let span = written.span();
        Ok(match written.into_inner() {
            WrittenOutput::Name(name) => Self {
                file: Spanned::new(span, name),
                check: None,
            },
            WrittenOutput::Table(table) => Self {
                file: table.file,
                check: Some(CheckKeys {
                    value_type: table.value_type,
                    tolerance: table.tolerance.map(as_template),
                    expected: table.expected,
                }),
            },
        })
    }
}

fn as_template(tolerance: Spanned<WrittenTolerance>) -> Spanned<String> {
    let span = tolerance.span();
    match tolerance.into_inner() {
        WrittenTolerance::Number(number) => Spanned::new(span, number.to_string()),
        WrittenTolerance::Template(text) => Spanned::new(span, text),
    }
}

impl Output {
    pub(super) fn templates(&self) -> impl Iterator<Item = &Spanned<String>> {
        let keys = self
            .check
            .iter()
            .flat_map(|keys| [&keys.value_type, &keys.tolerance, &keys.expected]);
        std::iter::once(&self.file).chain(keys.flatten())
    }

    /// Checks what no variable has a part in.
    pub(super) fn check_fixed_keys(&self, file: &TomlFile) -> Result<()> {
        if !stays_inside(self.file.get_ref()) {
            let message = "an output must be a file inside the working folder";
            return Err(file.error(self.file.span(), message));
        }
        let Some(keys) = &self.check else {
            return Ok(());
        };
        let is_fixed = |key: &&Spanned<String>| !key.get_ref().contains('$');
        if let Some(name) = keys.value_type.as_ref().filter(is_fixed) {
            let parsed = name.get_ref().parse::<ValueType>();
            parsed.map_err(|message| file.error(name.span(), message))?;
        }
        if let Some(tolerance) = keys.tolerance.as_ref().filter(is_fixed) {
            let at_tolerance = |message| file.error(tolerance.span(), message);
            parse_tolerance(tolerance.get_ref()).map_err(at_tolerance)?;
            if keys
                .value_type
                .iter()
                .chain([&self.file])
                .all(|key| is_fixed(&key))
            {
                let value_type = keys.value_type.as_ref().map(|name| name.get_ref().as_str());
                let rule = output_rule(self.file.get_ref(), value_type, Some(tolerance.get_ref()));
                rule.map_err(at_tolerance)?;
            }
        }
        Ok(())
    }
}

/// The rule for an output whose templates are filled.
pub(crate) fn output_rule(
    file: &str,
    value_type: Option<&str>,
    tolerance: Option<&str>,
) -> std::result::Result<OutputRule, String> {
    let value_type = value_type.map_or(Ok(ValueType::by_ending(file)), str::parse)?;
    let tolerance = tolerance.map_or(Ok(0.0), parse_tolerance)?;
    if value_type == ValueType::Bytes && tolerance > 0.0 {
        return Err("a tolerance needs a `type` of numbers, such as f32 or text".into());
    }
    Ok(OutputRule {
        file: file.into(),
        value_type,
        tolerance,
    })
}

/// A number, or a percentage.
fn parse_tolerance(text: &str) -> std::result::Result<f64, String> {
    let parsed = match text.trim().strip_suffix('%') {
        Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
        None => text.trim().parse(),
    };
    let is_valid = |tolerance: &f64| tolerance.is_finite() && *tolerance >= 0.0;
    parsed.ok().filter(is_valid).ok_or_else(|| {
        format!(
            "a tolerance is a number from 0 up, such as 1e-4, and not `{}`",
            text::gist(text)
        )
    })
}
