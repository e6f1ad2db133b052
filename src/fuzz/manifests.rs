//! What users write: TOML files, CK's `meta.json`, and the values of flags.

use super::as_file;
use crate::board::{self, Choice, CpuChoice};
use crate::experiment::sweep::SweepFile;
use crate::plan::{KnownFailures, Repetitions, Shard};
use crate::project::bundle;
use crate::project::import::CkProgram;
use crate::project::instance::Instance;
use crate::project::manifest::{Library, Program, template};
use crate::remote::host::{Address, Target};
use crate::support::error::Result;
use crate::support::files::stays_inside;
use crate::support::units::{self, Percent, frequency};
use crate::support::values::{Span, TomlFile};
use crate::support::{elf, text};
use serde::{Serialize, de::DeserializeOwned};
use std::collections::{BTreeSet, HashSet};
use std::fmt::{Debug, Display};
use std::path::Path;
use std::str::FromStr;

fn parse_program(file: &TomlFile) -> Result<Program> {
    let libraries: BTreeSet<String> = bundle::between("meta/libraries/", ".toml")
        .map(|(name, _)| name.into())
        .collect();
    let parent = |name: &str| {
        let file = bundle::file(&format!("programs/{name}/program.toml"))
            .map(|text| TomlFile::bundled(name, text));
        file.as_ref().map(parse_program).transpose()
    };
    Program::parse("p", Path::new("p"), file, &parent, &libraries)
}

/// What loads can be planned: each name is plain, each template is valid, and no output leaves its folder.
pub(crate) fn program(bytes: &[u8]) -> bool {
    let Ok(program) =
        TomlFile::read(&as_file("program.toml", bytes)).and_then(|file| parse_program(&file))
    else {
        return false;
    };
    for (name, command) in &program.commands {
        assert!(text::is_plain_name(name) && program.command_named(name) == Some(name));
        assert!(
            command
                .templates()
                .all(|text| template::pieces(text.get_ref()).is_ok())
        );
        assert!(
            command
                .outputs
                .iter()
                .all(|output| stays_inside(output.get_ref()))
        );
    }
    assert!(
        program
            .default_command
            .is_none_or(|name| program.commands.contains_key(&name))
    );
    true
}

fn saves_again<T: Serialize + DeserializeOwned + PartialEq + Debug>(file: &TomlFile) -> bool {
    let Ok(value) = file.parse_versioned::<T>(1, "it") else {
        return false;
    };
    assert_eq!(
        toml::from_str::<T>(&toml::to_string(&value).unwrap()).unwrap(),
        value
    );
    true
}

fn sweep(path: &Path) -> Result<()> {
    let sweep = SweepFile::read(path)?;
    let points = sweep.points(&|_| {
        Ok(vec![
            ("a".into(), vec![200_000_000, 800_000_000]),
            ("b".into(), vec![1]),
        ])
    })?;
    let distinct: HashSet<Vec<&String>> = points
        .iter()
        .map(|point| point.values().collect())
        .collect();
    assert!(!points.is_empty() && distinct.len() == points.len());
    sweep.settings().map(drop)
}

/// A library, a board profile, a sweep, an instance or a target.
pub(crate) fn settings(bytes: &[u8]) -> bool {
    let path = as_file("settings.toml", bytes);
    let Ok(file) = TomlFile::read(&path) else {
        return false;
    };
    file.parse::<toml::Table>().is_ok()
        && (board::profile::parse(&file).is_ok()
            || Library::parse("l", &file).is_ok()
            || sweep(&path).is_ok()
            || saves_again::<Instance>(&file)
            || saves_again::<Target>(&file))
}

/// What is imported loads, unless it has a value that no manifest can.
pub(crate) fn ck(bytes: &[u8]) -> bool {
    let imported =
        CkProgram::read(&as_file("meta.json", bytes)).and_then(|program| program.convert());
    let is_sound = |why: &str| {
        !why.contains("would not load") || why.contains("NUL") || why.contains("more than")
    };
    imported
        .inspect_err(|error| assert!(is_sound(&error.message), "{error}"))
        .is_ok()
}

fn spells_again<T: FromStr + Display>(word: &str) -> bool {
    let spelled = |word: &str| word.parse::<T>().ok().map(|value| value.to_string());
    spelled(word)
        .inspect(|once| assert_eq!(spelled(once).as_ref(), Some(once), "{word}"))
        .is_some()
}

fn word(word: &str) -> bool {
    assert_eq!(
        template::expand(&template::escape(word), |_| "!".into()).as_deref(),
        Some(word)
    );
    if let Ok(address) = word.parse::<Address>() {
        assert_eq!(address.to_string().parse(), Ok(address));
        assert!(!word.contains(|c: char| c.is_ascii_control() || " '\"`$;&|<>(){}\\".contains(c)));
    }
    let accepted = [
        spells_again::<Address>(word),
        spells_again::<Span>(word),
        spells_again::<Choice>(word),
        word.parse::<Percent>()
            .inspect(|percent| assert!((0.0..=10.0).contains(&percent.0)))
            .is_ok(),
        frequency::parse(word)
            .inspect(|hz| assert_eq!(frequency::parse(&frequency::spell(*hz)), Ok(*hz)))
            .is_ok(),
        units::bytes(word)
            .inspect(|size| assert!(*size > 0))
            .is_ok(),
        word.parse::<Shard>()
            .inspect(|shard| assert_eq!(shard.holds(0, 1), shard.part == 1))
            .is_ok(),
        word.parse::<CpuChoice>().is_ok(),
        word.parse::<Repetitions>().is_ok(),
    ];
    accepted.contains(&true)
}

/// Each line as each kind of value; the whole as a list of known failures, and as an executable.
pub(crate) fn words(bytes: &[u8]) -> bool {
    let (path, text) = (as_file("words", bytes), String::from_utf8_lossy(bytes));
    let abi = elf::Abi::of_file(&path).inspect(|abi| assert!(abi.to_string().contains("-bit ")));
    assert!(elf::loader(&path).is_none_or(|loader| loader.starts_with('/')));
    if let Some(known) = KnownFailures::read(&path).ok().filter(|_| text.is_ascii()) {
        let names = text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.contains(['#', '\r']));
        names.for_each(|name| assert!(known.entry_for(name).is_some(), "{name}"));
    }
    text.lines().filter(|line| word(line)).count() > 0 || abi.is_some()
}
