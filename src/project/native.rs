//! Recognises a project's own build system, and asks that which executables it makes.

use crate::support::error::{At, Error, Result};
use crate::support::text::{self, pattern};
use crate::support::{files, limits};
use serde_json::Value;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

/// A project with several is taken by the first, since its Makefile often only wraps the others.
const MARKERS: [(&str, BuildSystem); 5] = [
    ("CMakeLists.txt", BuildSystem::Cmake),
    ("meson.build", BuildSystem::Meson),
    ("GNUmakefile", BuildSystem::Make),
    ("Makefile", BuildSystem::Make),
    ("makefile", BuildSystem::Make),
];
/// How many of a tool's last lines an error quotes.
const LINES_QUOTED: usize = 12;

/// One that has a bundled recipe.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BuildSystem {
    Cmake,
    Meson,
    Make,
}

/// A program that a build makes.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Executable {
    /// From the build's folder, or else from the source's.
    pub path: PathBuf,
    pub is_in_source: bool,
    /// The format of its output, if a library that it links to tells.
    pub parser: Option<&'static str>,
}

impl BuildSystem {
    /// With the file that shows it.
    pub(crate) fn of(source: &Path) -> Result<(&'static str, Self)> {
        let found = MARKERS
            .into_iter()
            .find(|(marker, _)| source.join(marker).is_file());
        found.ok_or_else(|| {
            Error::usage(format!("{} has no CMakeLists.txt, meson.build or Makefile", files::shown(source)))
                .help("name the project's top folder, or run its ./configure first; for another build, see docs/reference/builds.md")
        })
    }

    /// That of its recipe, and of its program.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Cmake => "cmake",
            Self::Meson => "meson",
            Self::Make => "make",
        }
    }

    /// Configures the project in the empty folder `build`, and compiles none of it.
    pub(crate) fn executables(self, source: &Path, build: &Path) -> Result<Vec<Executable>> {
        let mut found = match self {
            Self::Cmake => ask_cmake(source, build)?,
            Self::Meson => ask_meson(source, build)?,
            Self::Make => ask_make(source, build)?,
        };
        found.sort_by(|a, b| a.path.cmp(&b.path));
        found.dedup_by(|a, b| a.path == b.path);
        Ok(found)
    }

    /// Returns what it printed.
    fn run(self, source: &Path, args: &[&OsStr]) -> Result<String> {
        let name = self.name();
        let command = duct::cmd(name, args).dir(source).stdin_null();
        let output = command
            .stderr_to_stdout()
            .stdout_capture()
            .unchecked()
            .run();
        let output = output.map_err(|cause| {
            Error::usage(format!("{name} did not start: {cause}"))
                .help(format!("install it with `sudo apt install {name}`"))
        })?;

        let printed = String::from_utf8_lossy(&output.stdout);
        if !output.status.success() {
            let lines: Vec<&str> = printed.trim_end().lines().collect();
            let last = lines[lines.len().saturating_sub(LINES_QUOTED)..].join("\n");
            return Err(Error::usage(format!(
                "{name} cannot set up {}:\n{last}",
                files::shown(source)
            )));
        }
        Ok(printed.into())
    }
}

/// Through CMake's file API.
fn ask_cmake(source: &Path, build: &Path) -> Result<Vec<Executable>> {
    let api = build.join(".cmake/api/v1");
    fs::create_dir_all(api.join("query")).at("create", &api)?;
    fs::write(api.join("query/codemodel-v2"), "").at("write in", &api)?;
    let args = ["-S", ".", "-DCMAKE_BUILD_TYPE=Release", "-B"].map(OsStr::new);
    BuildSystem::Cmake.run(source, &[&args[..], &[build.as_os_str()]].concat())?;

    let mut found = Vec::new();
    for reply in files::entries_in(&api.join("reply")) {
        let target = read_json(&reply.path())?;
        if let (Some("EXECUTABLE"), Some(path)) = (
            target["type"].as_str(),
            target["artifacts"][0]["path"].as_str(),
        ) {
            found.extend(Executable::at(
                &build.join(path),
                [source, build],
                &target["link"].to_string(),
            ));
        }
    }
    Ok(found)
}

fn ask_meson(source: &Path, build: &Path) -> Result<Vec<Executable>> {
    BuildSystem::Meson.run(source, &[OsStr::new("setup"), build.as_os_str()])?;
    let targets = read_json(&build.join("meson-info/intro-targets.json"))?;
    let is_own_program = |target: &&Value| {
        target["type"] == "executable"
            && target["build_by_default"] == true
            && target["subproject"].is_null()
    };
    let executable = |target: &Value| {
        let path = Path::new(target["filename"][0].as_str()?);
        Executable::at(path, [source, build], &target["target_sources"].to_string())
    };
    Ok(targets
        .as_array()
        .into_iter()
        .flatten()
        .filter(is_own_program)
        .filter_map(executable)
        .collect())
}

/// By the commands that it would run. With `-B` Make may also remake its own files, so that is only
/// for a tree that is built already.
fn ask_make(source: &Path, build: &Path) -> Result<Vec<Executable>> {
    let out = format!("OUT={}", files::utf8(build)?);
    for flags in ["-nw", "-nwB"] {
        let printed = BuildSystem::Make.run(source, &[flags, &out].map(OsStr::new))?;
        let found = linked_by(&printed, [source, build]);
        if !found.is_empty() {
            return Ok(found);
        }
    }
    Ok(Vec::new())
}

/// The executables that the commands in Make's output link.
fn linked_by(printed: &str, [source, build]: [&Path; 2]) -> Vec<Executable> {
    let mut folders = vec![source.to_owned()];
    let mut found = Vec::new();
    for line in printed.replace("\\\n", " ").lines() {
        if let Some(notice) =
            pattern!(r"^\S*make(?:\[\d+\])?: (Entering|Leaving) directory '(.*)'$").captures(line)
        {
            match &notice[1] {
                "Entering" => folders.push(notice[2].into()),
                _ => folders.truncate(folders.len().saturating_sub(1).max(1)),
            }
        } else if let Some(output) = linked_file(line) {
            let path = folders[folders.len() - 1].join(output);
            found.extend(Executable::at(&path, [source, build], line));
        }
    }
    found
}

fn linked_file(command: &str) -> Option<String> {
    let words = text::split_words(command)?;
    let is_no_program = words
        .iter()
        .any(|word| ["-c", "-S", "-E", "-shared", "-M", "-MM"].contains(&word.as_str()));
    let has_compiler =
        pattern!(r"(?:^|[\s/-])(?:cc|c\+\+|gcc|g\+\+|clang|clang\+\+|gfortran|ld)(?:-[\d.]+)?\s")
            .is_match(command);
    let output = words.iter().skip_while(|word| *word != "-o").nth(1)?;
    (has_compiler && !is_no_program).then(|| output.trim_end_matches(';').into())
}

fn read_json(path: &Path) -> Result<Value> {
    serde_json::from_str(&limits::RESULT.read(path)?).at("read", path)
}

impl Executable {
    /// `None` for one outside both folders. `link` is any text that names what it links to.
    fn at(path: &Path, [source, build]: [&Path; 2], link: &str) -> Option<Self> {
        let in_build = path.strip_prefix(build).ok();
        let parser = if pattern!(r"(?:\blib|-l)benchmark(?:_main)?\b").is_match(link) {
            Some("google-benchmark")
        } else {
            pattern!(r"(?:\blib|-l)gtest(?:_main)?\b")
                .is_match(link)
                .then_some("gtest")
        };
        Some(Self {
            path: in_build
                .or(path.strip_prefix(source).ok())?
                .components()
                .collect(),
            is_in_source: in_build.is_none(),
            parser,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn found_in(printed: &str) -> Vec<Executable> {
        linked_by(printed, ["/src", "/out"].map(Path::new))
    }

    #[test]
    fn only_what_is_linked_as_a_program_is_an_executable() {
        let found = found_in(
            "cc -c a.c -o a.o\n\
             cc -shared a.o -o liba.so\n\
             sort -o list list\n\
             make[1]: Entering directory '/src/bench'\n\
             g++ b.o \\\n -lbenchmark -o speed\n\
             make[1]: Leaving directory '/src/bench'\n\
             aarch64-linux-gnu-gcc-12 -o /out/bin/tool a.o\n",
        );
        let expected = [
            ("bench/speed", true, Some("google-benchmark")),
            ("bin/tool", false, None),
        ];
        let executable = |(path, is_in_source, parser): (&str, _, _)| Executable {
            path: path.into(),
            is_in_source,
            parser,
        };
        assert_eq!(found, expected.map(executable));
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn a_path_is_always_relative(printed in r"((make: (Enter|Leav)ing directory '/?[a-c/]*'|cc ['\\]? ?-o /?(src/|out/)?[a-c]*)\n){0,8}") {
            prop_assert!(found_in(&printed).iter().all(|found| found.path.is_relative()));
        }
    }
}
