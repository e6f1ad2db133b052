//! Builds an agent from the source that armbench carries, with no checkout and no root.

mod kind;
mod source;

pub(crate) use kind::AgentKind;

use crate::build::{self, Build};
use crate::event::Events;
use crate::process::lock::{Access, Lock, WhenBusy};
use crate::process::signals;
use crate::project::home::{Home, path_variable};
use crate::project::manifest::Rooted;
use crate::project::ndk;
use crate::project::platform::System;
use crate::project::zig::{self, Linking};
use crate::support::error::{At, Error, ErrorKind, Result};
use crate::support::files;
use crate::support::values::{Pattern, Variables};
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// What linking the whole of armbench takes.
const MEGABYTES_PER_JOB: u64 = 1500;

const RUST_ADVICE: &str =
    "install Rust with rustup, or use a release archive of armbench, which has the agents";

/// Prints a line for each crate that Cargo will compile for the target `$0`.
const LIST_CRATES: &str = "cargo tree --locked --target \"$0\" --edges normal,build --prefix none \
    --format 'Compiling {p}' | cut -d ' ' -f 1-3 | sort -u";

/// The build of one agent, and what this machine lacks for it.
pub(crate) struct AgentBuild<'a> {
    kind: AgentKind,
    home: &'a Home,
    lacks_std: bool,
    lacks_zig: bool,
}

/// Where agents are kept on this machine.
pub(super) fn agents_folder(home: &Home) -> PathBuf {
    home.data.join("agents")
}

impl<'a> AgentBuild<'a> {
    /// With `wants_compiler`, zig is fetched even if the agent needs none.
    pub(crate) fn plan(kind: AgentKind, home: &'a Home, wants_compiler: bool) -> Self {
        let uses_zig = kind.system == System::Glibc || wants_compiler;
        Self {
            kind,
            home,
            lacks_std: !has_standard_library(kind),
            lacks_zig: uses_zig && zig::find(home).is_none(),
        }
    }

    /// What it will do, for the user to agree to.
    pub(super) fn describe(&self) -> String {
        let kind = self.kind;
        let mut text = String::from(
            "armbench can build one from the source that it carries. \
             That takes some minutes, once, and no root. It will:",
        );
        if self.lacks_std {
            text += &format!("\n  - run `rustup target add {kind}`");
        }
        if self.lacks_zig {
            text += &format!(
                "\n  - fetch the cross compiler {} with pip (400 MB)",
                zig::PACKAGE
            );
        }
        let folder = files::shown(&self.home.data);
        text + &format!("\n  - fetch armbench's crates with cargo, and compile them in {folder}")
    }

    /// Returns the path of the agent.
    pub(crate) fn run(mut self, events: Events<'_>) -> Result<PathBuf> {
        signals::catch()?;
        let folder = self.home.data.join("agent-build");
        let lock_file = folder.with_added_extension("lock");
        let name = "the build of an agent";
        let _lock = Lock::acquire(&lock_file, Access::Exclusive, name, WhenBusy::Wait, events)?;
        // Whoever held the lock may have fetched it.
        self.lacks_zig &= zig::find(self.home).is_none();

        source::unpack(&folder.join("source"))?;
        self.fetch_tools(&folder, events)
            .and_then(|()| self.compile(&folder, events))
            .map_err(|error| error.with_kind(ErrorKind::Build))
    }

    fn fetch_tools(&self, folder: &Path, events: Events<'_>) -> Result<()> {
        let triple = self.kind.to_string();
        let mut build = build_in(folder, "the agent's tools")?;
        if self.lacks_std {
            build
                .commands
                .push(words(&["rustup", "target", "add", &triple]));
        }
        if self.lacks_zig {
            let whole = zig::package_folder(self.home);
            let part = whole.with_added_extension("part");
            let (whole, part) = (files::utf8(&whole)?, files::utf8(&part)?);
            build.needs.insert("python3".into(), zig::ADVICE.into());
            build.commands.extend([
                words(&["rm", "-rf", whole, part]),
                words(&[
                    "python3",
                    "-m",
                    "pip",
                    "install",
                    "--no-cache-dir",
                    "--target",
                    part,
                    zig::PACKAGE,
                ]),
                words(&["mv", part, whole]),
            ]);
        }
        if build.commands.is_empty() {
            return Ok(());
        }
        if self.lacks_std {
            build.needs.insert("rustup".into(), RUST_ADVICE.into());
        }
        build::run_unstamped(
            &build,
            "they are missing",
            &folder.join("tools.log"),
            events,
        )
    }

    fn compile(&self, folder: &Path, events: Events<'_>) -> Result<PathBuf> {
        let triple = self.kind.to_string();
        let users_cache = path_variable("CARGO_TARGET_DIR");
        let cache = users_cache.clone().unwrap_or_else(|| folder.join("target"));
        let cache = std::path::absolute(&cache).at("resolve", &cache)?;
        let linker_variable = format!(
            "CARGO_TARGET_{}_LINKER",
            triple.to_uppercase().replace('-', "_")
        );
        let variables = [
            (&*linker_variable, &*self.linker()?),
            ("CARGO_TARGET_DIR", files::utf8(&cache)?),
            ("CARGO_TERM_COLOR", "never"),
            // The user's flags are for this machine, as `target-cpu=native` is.
            ("CARGO_ENCODED_RUSTFLAGS", ""),
        ]
        .map(|(name, value)| (name.to_owned(), Rooted::literal(value)));

        let mut build = build_in(folder, &format!("the agent for {triple}"))?;
        let jobs = build.jobs.to_string();
        build.commands = vec![words(&[
            "cargo",
            "build",
            "--release",
            "--locked",
            "--jobs",
            &jobs,
            "--target",
            &triple,
        ])];
        build.dry_run = words(&["sh", "-c", LIST_CRATES, &triple]);
        build.step = r"^ *Compiling \S+ v".parse::<Pattern>().ok();
        build.env = variables.into();
        build::run_unstamped(
            &build,
            "this armbench has none",
            &folder.join("build.log"),
            events,
        )?;

        let agent = agents_folder(self.home).join(self.kind.file_name());
        files::copy(&cache.join(&triple).join("release/armbench"), &agent)?;
        fs::set_permissions(&agent, Permissions::from_mode(0o755)).at("write", &agent)?;
        // It is hundreds of megabytes, and of little use to the next release.
        if users_cache.is_none() {
            files::remove_tree(&cache).at("remove", &cache)?;
        }
        Ok(agent)
    }

    fn linker(&self) -> Result<String> {
        let arch = self.kind.arch;
        let missing = |tool: &str| Error::build(format!("an agent for {} needs {tool}", self.kind));
        match self.kind.system {
            System::Glibc => zig::toolchain(self.home, arch, Linking::OldGlibc)?
                .map(|prefix| prefix + "gcc")
                .ok_or_else(|| missing("zig").help(zig::ADVICE)),
            System::Android => ndk::compiler_prefix(arch)
                .map(|prefix| prefix + "clang")
                .ok_or_else(|| missing("the NDK").help("set ANDROID_NDK to its folder")),
            // Rust brings all that a static program needs.
            System::Other => Ok("rust-lld".into()),
        }
    }
}

/// A build that runs in the unpacked source, and has no commands yet.
fn build_in(folder: &Path, name: &str) -> Result<Build> {
    Ok(Build {
        name: name.into(),
        sources: vec![Rooted::literal(files::utf8(&folder.join("source"))?)],
        jobs: build::jobs_for_this_machine(Some(MEGABYTES_PER_JOB)),
        needs: Variables::from([("cargo".into(), RUST_ADVICE.into())]),
        ..Build::default()
    })
}

fn words(words: &[&str]) -> Vec<Rooted> {
    words.iter().map(|word| Rooted::literal(word)).collect()
}

fn has_standard_library(kind: AgentKind) -> bool {
    let rustc = path_variable("RUSTC").unwrap_or_else(|| "rustc".into());
    let arguments = ["--print", "target-libdir", "--target", &kind.to_string()];
    let question = duct::cmd(rustc.into_os_string(), arguments)
        .stdin_null()
        .stderr_null();
    question
        .read()
        .is_ok_and(|folder| Path::new(&folder).is_dir())
}
