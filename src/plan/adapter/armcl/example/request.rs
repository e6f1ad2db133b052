//! Reads what the user wants of a graph, written in either dialect or a mix of both.

use crate::plan::adapter::armcl::checks::Backend;
use crate::plan::adapter::armcl::options::parse_switch;
use crate::project::manifest::{Rooted, Roots};
use crate::support::error::{Error, Result};
use crate::support::text::pattern;
use indexmap::IndexMap;

const DATA_TYPES: [&str; 4] = ["F32", "F16", "QASYMM8", "QASYMM8_SIGNED"];
const LAYOUTS: [&str; 2] = ["NHWC", "NCHW"];

/// A graph's arguments, free of any dialect.
#[derive(Debug, Default)]
pub(super) struct GraphRequest {
    pub target: Option<GraphTarget>,
    /// Whether the OpenCL tuner is on.
    pub tunes: bool,
    /// The other named options, without their dashes. A switch has no value.
    pub named: IndexMap<String, Option<String>>,
    /// What followed a positional target.
    pub positional: Vec<String>,
}

/// What a graph can be told to run on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum GraphTarget {
    Neon,
    OpenCl,
    /// OpenCL on top of Vulkan.
    Clvk,
}

impl GraphTarget {
    pub(super) fn backend(self) -> Backend {
        match self {
            Self::Neon => Backend::Neon,
            Self::OpenCl | Self::Clvk => Backend::OpenCl,
        }
    }
}

impl GraphRequest {
    pub(super) fn is_fp16(&self) -> bool {
        matches!(self.named.get("type"), Some(Some(name)) if name == "F16")
    }

    /// Each of `args` is a list such as `2,weights --type=fp16 --fast-math`: commas separate its
    /// items, and so do spaces before a `--`. The first item, unless it is an option, is the target
    /// (here 2, for OpenCL with the tuner). Later items without `--` are positional values.
    pub(super) fn parse(args: &[Rooted], roots: &Roots) -> Result<Self> {
        let mut request = Self::default();
        for arg in args {
            let text = arg.text(roots);
            let list = pattern!(r"\s+--").replace_all(&text, ",--");
            for (index, item) in list.split(',').map(str::trim).enumerate() {
                let is_in_targets_place = index == 0;
                match item.strip_prefix("--") {
                    Some(option) => request.add_option(option)?,
                    None if item.is_empty() => {}
                    None if is_in_targets_place => request.set_target(item)?,
                    None => request.positional.push(item.into()),
                }
            }
        }
        Ok(request)
    }

    /// `option` is `KEY` or `KEY=VALUE`.
    fn add_option(&mut self, option: &str) -> Result<()> {
        let (key, value) = match option.split_once('=') {
            Some((key, value)) => (key, Some(value)),
            None => (option, None),
        };
        let text = value.unwrap_or_default();
        match key {
            "target" => self.set_target(text)?,
            "enable-tuner" => self.tunes |= is_switched_on(key, value)?,
            "fast-math" => self.set_switch(key, value)?,
            "type" => self.set(key, Some(one_of(&DATA_TYPES, key, text)?)),
            "layout" => self.set(key, Some(one_of(&LAYOUTS, key, text)?)),
            "threads" if text.parse::<u16>().is_err() => {
                let message = format!("the number of threads must be a whole number, not `{text}`");
                return Err(Error::usage(message));
            }
            "help" => {
                let error =
                    Error::usage("with --help the graph does not run, yet ArmCL reports a pass");
                return Err(error.help("start the executable yourself to read its help"));
            }
            _ => self.set(key, value),
        }
        Ok(())
    }

    fn set(&mut self, key: &str, value: Option<&str>) {
        self.named.insert(key.into(), value.map(String::from));
    }

    /// ArmCL's switches take no value, so one that is off is left out.
    fn set_switch(&mut self, key: &str, value: Option<&str>) -> Result<()> {
        if is_switched_on(key, value)? {
            self.set(key, None);
        } else {
            self.named.shift_remove(key);
        }
        Ok(())
    }

    fn set_target(&mut self, word: &str) -> Result<()> {
        self.target = Some(match word.to_lowercase().as_str() {
            "0" | "neon" | "cpu" => GraphTarget::Neon,
            "1" | "2" | "cl" | "opencl" | "gpu" => GraphTarget::OpenCl,
            "clvk" => GraphTarget::Clvk,
            _ => {
                let error = Error::usage(format!("`{word}` is not a backend of ArmCL"));
                return Err(error.help("use neon or 0, cl or 1, or 2 for OpenCL with the tuner"));
            }
        });
        // In the positional dialect, the target 2 is OpenCL with the tuner on.
        self.tunes |= word == "2";
        Ok(())
    }
}

/// Reads the value of `--KEY=VALUE` as a boolean. A bare `--KEY` is on.
fn is_switched_on(key: &str, value: Option<&str>) -> Result<bool> {
    let Some(value) = value else {
        return Ok(true);
    };
    parse_switch(value).ok_or_else(|| Error::usage(format!("`--{key}={value}` must be 0 or 1")))
}

/// ArmCL's spelling of `value`, which may be in any case, and say `FP16` for `F16`.
fn one_of(choices: &[&'static str], key: &str, value: &str) -> Result<&'static str> {
    let spelling = value.to_uppercase().replace("FP", "F");
    if let Some(choice) = choices.iter().find(|choice| **choice == spelling) {
        return Ok(choice);
    }
    let error = Error::usage(format!("ArmCL has no {key} `{value}`"));
    Err(error.help(format!("the choices are: {}", choices.join(", "))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(list: &str) -> Result<GraphRequest> {
        GraphRequest::parse(&[Rooted::literal(list)], &Roots::new())
    }

    #[test]
    fn the_two_dialects_can_be_mixed() {
        let request = parse("2,weights --type=fp16 --fast-math").unwrap();
        assert_eq!(request.target, Some(GraphTarget::OpenCl));
        assert!(request.tunes);
        assert_eq!(request.positional, ["weights"]);
        assert_eq!(request.named["type"].as_deref(), Some("F16"));
        assert_eq!(request.named["fast-math"], None);
    }

    #[test]
    fn a_switch_can_be_turned_off_again() {
        assert!(parse("--fast-math,--fast-math=0").unwrap().named.is_empty());
        assert!(parse("--fast-math=maybe").is_err());
    }
}
