//! TOML files, and values that are checked while one is read, so that their errors carry a line.

mod pattern;
mod span;
mod toml_file;
mod word;

pub(crate) use pattern::Pattern;
pub(crate) use span::Span;
pub(crate) use toml_file::TomlFile;
pub(crate) use word::Word;

/// Variables by name, in the order they were declared.
pub(crate) type Variables = indexmap::IndexMap<String, String>;

/// Gives a type that deserialises itself a JSON Schema, which is published under the type's name.
macro_rules! schema {
    ($type:ty, $schema:tt) => {
        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!($schema)
            }
        }
    };
}
pub(crate) use schema;
