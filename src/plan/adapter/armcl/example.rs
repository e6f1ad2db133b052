//! A graph's own arguments. They were positional until v18.05 and are named since; either version
//! takes the other's dialect without complaint and runs on the CPU.

use super::{Backend, Checks, is_off, switch};
use crate::plan::adapter::Setting;
use crate::plan::{Input, Launch, Output};
use crate::project::manifest::Rooted;
use crate::support::error::{Error, Result};
use crate::support::text::{self, pattern};
use indexmap::IndexMap;
use std::path::Path;

const TYPES: [&str; 4] = ["F32", "F16", "QASYMM8", "QASYMM8_SIGNED"];
const LAYOUTS: [&str; 2] = ["NHWC", "NCHW"];
const PATHS: [&str; 6] = [
    "data",
    "image",
    "labels",
    "mlgo-file",
    "validation-file",
    "validation-path",
];
const TUNER_FILE: &str = "tuner.csv";

#[derive(Debug, Default)]
pub(crate) struct Example {
    /// As ArmCL spells it.
    target: Option<&'static str>,
    tunes: bool,
    /// Other named options; a switch has no value.
    named: IndexMap<String, Option<String>>,
    /// What followed a positional target.
    positional: Vec<String>,
}

pub(crate) fn is_example_option(arg: &str) -> bool {
    pattern!(
        "^--(target|threads|type|layout|fast-math|enable-tuner|tuner-file|tuner-mode|data|image|labels|batches)(=|$)"
    )
    .is_match(arg)
}

impl Example {
    /// The arguments of the graph `name`, in the instance's dialect.
    pub(crate) fn translate(
        given: &[Rooted],
        name: &str,
        launch: &mut Launch,
        setting: &Setting<'_>,
        checks: &mut Checks,
    ) -> Result<Vec<Rooted>> {
        let mut example = Self::default();
        for arg in given {
            let text = arg.text(setting.roots);
            let text = pattern!(r"\s+--").replace_all(&text, ",--");
            for (index, item) in text
                .split(',')
                .map(str::trim)
                .enumerate()
                .filter(|(_, item)| !item.is_empty())
            {
                example.take(item, index == 0)?;
            }
        }
        let backend = example.target.map(|target| {
            if target == "NEON" {
                Backend::Neon
            } else {
                Backend::OpenCl
            }
        });
        check_backend(backend, setting)?;
        let dialect = setting.tree.has("named-options");
        (checks.backend, checks.dialect_is_guessed) = (backend, dialect.is_none());
        let items = if dialect == Some(false) {
            example.positional_items(name, launch, setting)?
        } else {
            example.named_items(name, launch, setting, checks)?
        };
        Ok(items.iter().map(|item| rooted(item, setting)).collect())
    }

    fn take(&mut self, item: &str, is_first: bool) -> Result<()> {
        let Some(option) = item.strip_prefix("--") else {
            if is_first {
                return self.set_target(item);
            }
            self.positional.push(item.into());
            return Ok(());
        };
        let (key, value) = option
            .split_once('=')
            .map_or((option, None), |(key, value)| (key, Some(value)));
        let is_on = || {
            value
                .map_or(Some(true), switch)
                .ok_or_else(|| Error::usage(format!("`{item}` must be 0 or 1")))
        };
        let one_of = |choices: &[&str]| {
            let given = value.unwrap_or_default().to_uppercase().replace("FP", "F");
            let hint = || {
                Error::usage(format!(
                    "ArmCL has no {key} `{}`",
                    value.unwrap_or_default()
                ))
                .help(format!("the choices are: {}", choices.join(", ")))
            };
            choices
                .contains(&given.as_str())
                .then_some(given)
                .ok_or_else(hint)
        };
        let value = match key {
            "target" => return self.set_target(value.unwrap_or_default()),
            "enable-tuner" => return is_on().map(|on| self.tunes |= on),
            "fast-math" if !is_on()? => return Ok(_ = self.named.shift_remove(key)),
            "fast-math" => None,
            "type" => Some(one_of(&TYPES)?),
            "layout" => Some(one_of(&LAYOUTS)?),
            "threads" if value.is_none_or(|count| count.parse::<u16>().is_err()) => {
                return Err(Error::usage(format!(
                    "the number of threads must be a whole number, not `{}`",
                    value.unwrap_or_default()
                )));
            }
            "help" => {
                return Err(Error::usage(
                    "with --help the graph does not run, yet ArmCL reports a pass",
                )
                .help("start the executable yourself to read its help"));
            }
            _ => value.map(Into::into),
        };
        self.named.insert(key.into(), value);
        Ok(())
    }

    fn set_target(&mut self, word: &str) -> Result<()> {
        self.tunes |= word == "2";
        self.target = Some(match word.to_lowercase().as_str() {
            "0" | "neon" | "cpu" => "NEON",
            "1" | "2" | "cl" | "opencl" | "gpu" => "CL",
            "clvk" => "CLVK",
            _ => {
                return Err(Error::usage(format!("`{word}` is not a backend of ArmCL"))
                    .help("use neon or 0, cl or 1, or 2 for OpenCL with the tuner"));
            }
        });
        Ok(())
    }

    fn named_items(
        mut self,
        name: &str,
        launch: &mut Launch,
        setting: &Setting<'_>,
        checks: &mut Checks,
    ) -> Result<Vec<String>> {
        let mut slots = name
            .ends_with("graph_mobilenet")
            .then_some("model-id")
            .into_iter()
            .chain(["data", "image", "labels"]);
        for value in std::mem::take(&mut self.positional) {
            let key = slots.next().ok_or_else(|| {
                Error::usage(format!(
                    "`{value}` has no place among the arguments of {name}"
                ))
                .help("name it: --option=value")
            })?;
            if key != "model-id" && !setting.user_folder.join(&value).exists() {
                return Err(Error::usage(format!(
                    "in ARGS, `{value}` stands where {name} takes its {key} path, and does not exist"
                )));
            }
            self.named.insert(key.into(), Some(value));
        }
        for (_, path) in self
            .named
            .iter_mut()
            .filter(|(key, _)| PATHS.contains(&key.as_str()))
        {
            *path = path.as_deref().map(|path| absolute(path, setting));
        }
        let tuner_file = self
            .named
            .shift_remove("tuner-file")
            .flatten()
            .filter(|path| !path.is_empty());
        if let Some(file) = self.place_tuner_file(tuner_file.as_deref(), launch, setting)? {
            self.named.insert("tuner-file".into(), Some(file));
        }
        let paths = self
            .named
            .iter()
            .filter(|(key, _)| PATHS.contains(&key.as_str()) && *key != "tuner-file");
        launch
            .user_files
            .extend(paths.filter_map(|(_, path)| Some(path.as_ref()?.into())));
        let asked = [("type", "Data type"), ("layout", "Data layout")].into_iter();
        checks.printed.extend(
            asked.filter_map(|(key, label)| Some((label.into(), self.named.get(key)?.clone()?))),
        );

        let mut items: Vec<String> = self
            .target
            .map(|target| format!("--target={target}"))
            .into_iter()
            .collect();
        items.extend(self.tunes.then(|| "--enable-tuner".into()));
        items.extend(self.named.iter().map(|(key, value)| {
            value
                .as_ref()
                .map_or_else(|| format!("--{key}"), |value| format!("--{key}={value}"))
        }));
        Ok(items)
    }

    /// ArmCL rewrites the file, so each repetition gets its own copy and none learns from the last.
    fn place_tuner_file(
        &self,
        given: Option<&str>,
        launch: &mut Launch,
        setting: &Setting<'_>,
    ) -> Result<Option<String>> {
        let path = given.map(|path| absolute(path, setting));
        let own_name = path
            .as_deref()
            .and_then(|path| path.rsplit('/').next())
            .filter(|name| text::is_plain_name(name));
        let name = own_name.unwrap_or(TUNER_FILE).to_owned();
        let existing = path.as_deref().filter(|path| Path::new(path).is_file());
        let can_be_made = |path: &str| {
            self.tunes
                && !Path::new(path).exists()
                && Path::new(path).parent().is_some_and(Path::is_dir)
        };
        if let Some(path) = path
            .as_deref()
            .filter(|path| existing.is_none() && !can_be_made(path))
        {
            return Err(Error::usage(format!("there is no tuner file {path}"))
                .help("make one in an existing folder with the tuner on (ARGS=2)"));
        }
        launch.inputs.extend(existing.map(|path| Input {
            source: rooted(path, setting),
            name: name.clone(),
        }));
        if self.tunes {
            launch.outputs.push(Output {
                name: name.clone(),
                copy_to: path.as_ref().filter(|_| existing.is_none()).map(Into::into),
            });
        }
        Ok((self.tunes || existing.is_some()).then_some(name))
    }

    fn positional_items(
        self,
        name: &str,
        launch: &mut Launch,
        setting: &Setting<'_>,
    ) -> Result<Vec<String>> {
        let version = setting.tree.version.as_deref().unwrap_or("this version");
        if let Some(key) = self.named.keys().next() {
            return Err(
                Error::usage(format!("{name} of ArmCL {version} cannot take --{key}"))
                    .help("named options came with v18.08"),
            );
        }
        if self.tunes && setting.tree.has("tuner") == Some(false) {
            return Err(
                Error::usage(format!("the graphs of ArmCL {version} have no tuner"))
                    .help("it came with v18.02; use ARGS=1"),
            );
        }
        let target = self.target.map(|target| {
            if target == "NEON" {
                "0"
            } else if self.tunes {
                "2"
            } else {
                "1"
            }
        });
        launch.user_files.extend(
            self.positional
                .iter()
                .map(|item| setting.user_folder.join(item))
                .filter(|path| path.exists()),
        );
        let resolve = |item: String| {
            if setting.user_folder.join(&item).exists() {
                absolute(&item, setting)
            } else {
                item
            }
        };
        Ok(target
            .map(Into::into)
            .into_iter()
            .chain(self.positional.into_iter().map(resolve))
            .collect())
    }
}

/// Without the backend, ArmCL runs on the other one and still prints the one that was asked for.
fn check_backend(backend: Option<Backend>, setting: &Setting<'_>) -> Result<()> {
    let option = match backend {
        Some(Backend::Neon) => "neon",
        Some(Backend::OpenCl) => "opencl",
        None => return Ok(()),
    };
    if !is_off(setting.options, option) {
        return Ok(());
    }
    let error = Error::usage(format!(
        "instance `{}` is built with {option}=0, so the graph would run on the other backend",
        setting.tree.instance.name
    ));
    Err(error.help(format!(
        "choose the other backend, or add an instance with `--set {option}=1` (Neon needs an Arm machine)"
    )))
}

/// The working folder is a fresh one, so a relative path would lead nowhere.
fn absolute(path: &str, setting: &Setting<'_>) -> String {
    setting
        .user_folder
        .join(path)
        .to_string_lossy()
        .into_owned()
}

/// Names the plan's roots again in a path that lies under one.
fn rooted(text: &str, setting: &Setting<'_>) -> Rooted {
    let (key, path) = text.split_at(if text.starts_with("--") {
        text.find('=').map_or(0, |sign| sign + 1)
    } else {
        0
    });
    let under = setting.roots.iter().find_map(|(name, root)| {
        Some(Rooted::root(name).join(path.strip_prefix(root)?.strip_prefix('/')?))
    });
    under.map_or_else(
        || Rooted::literal(text),
        |path| Rooted(Rooted::literal(key).0 + &path.0),
    )
}
