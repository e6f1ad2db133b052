//! A TOML file, and errors that point into it.

use crate::error::{At, Error, Result};
use crate::text::{self, pattern};

use serde::de::DeserializeOwned;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

const LARGEST_FILE: u64 = 4 << 20;

#[derive(Debug)]
pub struct TomlFile {
    name: String,
    text: String,
}

impl TomlFile {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        let file = File::open(path).at("read", path)?.take(LARGEST_FILE + 1);
        crate::files::decoded(file).read_to_end(&mut bytes).at("read", path)?;
        if bytes.len() as u64 > LARGEST_FILE {
            return Err(Error::usage(format!("{} is larger than 4 MiB, the limit for a TOML file", path.display())));
        }
        let text = String::from_utf8(bytes).map_err(|error| {
            let line = 1 + memchr::memchr_iter(b'\n', &error.as_bytes()[..error.utf8_error().valid_up_to()]).count();
            Error::usage(format!("{}:{line}: this line is not UTF-8", path.display())).help("save the file as UTF-8")
        })?;
        Ok(Self { name: path.display().to_string(), text })
    }

    pub fn bundled(name: &str, text: &str) -> Self {
        Self { name: format!("(bundled) {name}"), text: text.into() }
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            let unknown = pattern!(r"(?s)^unknown (field|variant) `(.*)`, (?:expected|there are no)(.*)$");
            let Some((_, [kind, word, expected])) = unknown.captures(error.message()).map(|found| found.extract())
            else {
                return self.error(span, error.message().replace("missing field", "missing key"));
            };
            let noun = if kind == "field" { "key" } else { "value" };
            self.error(span, format!("unknown {noun} `{word}`"))
                .help(text::suggest(word, expected.split('`').skip(1).step_by(2)))
        })
    }

    /// For a file that armbench wrote, with its `schema`. Messages call it `what`.
    pub fn parse_versioned<T: DeserializeOwned>(&self, newest: u32, what: &str) -> Result<T> {
        #[derive(serde::Deserialize)]
        struct Header {
            schema: u32,
        }
        if self.parse::<Header>()?.schema > newest {
            return Err(Error::usage(format!("a newer armbench wrote {what}")).help("upgrade armbench"));
        }
        self.parse()
    }

    pub fn error(&self, span: Range<usize>, message: impl AsRef<str>) -> Error {
        let start = self.text.floor_char_boundary(span.start);
        let line_end = self.text[start..].find(['\r', '\n']).map_or(self.text.len(), |offset| start + offset);
        let end = self.text.floor_char_boundary(span.end).clamp(start, line_end);
        Error::usage(text::excerpt(&self.name, 1, &self.text, start..end, message.as_ref()))
    }
}
