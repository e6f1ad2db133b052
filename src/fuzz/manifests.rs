//! The files that users write: manifests and other TOML files, and CK's `meta.json`.

use super::helpers::write_scratch_file;
use crate::board;
use crate::experiment::sweep::{ClockSteps, SweepFile};
use crate::plan::Repetitions;
use crate::project::bundle;
use crate::project::import::CkProgram;
use crate::project::instance::Instance;
use crate::project::manifest::{Library, Program, template};
use crate::remote::host::Target;
use crate::support::error::Result;
use crate::support::files::stays_inside;
use crate::support::text;
use crate::support::values::TomlFile;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::{BTreeSet, HashSet};
use std::fmt::Debug;
use std::path::Path;

/// Checks that a program's manifest which loads can be planned: each name is plain, each template
/// is valid, and no output leaves its folder. Returns whether it loads.
pub(super) fn program(bytes: &[u8]) -> bool {
    let path = write_scratch_file("program.toml", bytes);
    let Ok(program) = TomlFile::read(&path).and_then(|file| parse_program(&file)) else {
        return false;
    };

    for (name, command) in &program.commands {
        assert!(text::is_plain_name(name));
        assert!(program.command_named(name) == Some(name));
        for source in command.templates() {
            assert!(template::pieces(source.get_ref()).is_ok());
        }
        for output in &command.outputs {
            assert!(stays_inside(output.file.get_ref()));
        }
    }
    if let Some(name) = &program.default_command {
        assert!(program.commands.contains_key(name));
    }
    true
}

/// The program may use the bundled libraries, and extend the bundled programs.
fn parse_program(file: &TomlFile) -> Result<Program> {
    let libraries: BTreeSet<String> = bundle::files_between("meta/libraries/", ".toml")
        .map(|(name, _)| name.into())
        .collect();
    Program::parse("p", Path::new("p"), file, &bundled_program, &libraries)
}

fn bundled_program(name: &str) -> Result<Option<Program>> {
    let Some(source) = bundle::file(&format!("programs/{name}/program.toml")) else {
        return Ok(None);
    };
    parse_program(&TomlFile::bundled(name, source)).map(Some)
}

/// Returns whether the input loads as a board profile, a library, a sweep, an instance or a target.
pub(super) fn settings(bytes: &[u8]) -> bool {
    let path = write_scratch_file("settings.toml", bytes);
    let Ok(file) = TomlFile::read(&path) else {
        return false;
    };
    if file.parse::<toml::Table>().is_err() {
        return false;
    }

    board::profile::parse(&file).is_ok()
        || Library::parse("l", &file).is_ok()
        || check_sweep(&path).is_ok()
        || loads_and_saves_again::<Instance>(&file)
        || loads_and_saves_again::<Target>(&file)
}

/// A sweep that loads has points, and no two are the same.
fn check_sweep(path: &Path) -> Result<()> {
    let clock = |name: &str, steps_hz: &[u64]| ClockSteps {
        name: name.into(),
        steps_hz: steps_hz.into(),
    };
    let clocks = |_| {
        Ok(vec![
            clock("a", &[200_000_000, 800_000_000]),
            clock("b", &[1]),
        ])
    };
    let sweep = SweepFile::read(path)?;
    let points = sweep.points(&clocks)?;

    let distinct: HashSet<Vec<&String>> = points
        .iter()
        .map(|point| point.values().collect())
        .collect();
    assert!(!points.is_empty());
    assert_eq!(distinct.len(), points.len());
    sweep.settings(Repetitions::default())?;
    sweep.threshold()?;
    sweep.workload()?;
    Ok(())
}

/// Returns whether `file` loads as a `T`, and checks that saving it then changes nothing.
fn loads_and_saves_again<T>(file: &TomlFile) -> bool
where
    T: Serialize + DeserializeOwned + PartialEq + Debug,
{
    let Ok(value) = file.parse_versioned::<T>(1, "it") else {
        return false;
    };
    let saved = toml::to_string(&value).unwrap();
    assert_eq!(toml::from_str::<T>(&saved).unwrap(), value);
    true
}

/// Checks that the manifest made of CK's `meta.json` loads, unless the input has a value that no
/// manifest can hold. Returns whether the import succeeded.
pub(super) fn ck_meta(bytes: &[u8]) -> bool {
    let path = write_scratch_file("meta.json", bytes);
    let Err(error) = CkProgram::read(&path).and_then(|program| program.convert()) else {
        return true;
    };

    let message = &error.message;
    if message.contains("would not load") {
        let has_impossible_value = message.contains("NUL") || message.contains("more than");
        assert!(has_impossible_value, "{error}");
    }
    false
}
