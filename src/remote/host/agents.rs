//! Finds a build of armbench that fits a target, puts it there, and says how to start it.

use super::Remote;
use crate::board::machine::boot_id;
use crate::event::{Event, Events};
use crate::process::own_binary;
use crate::project::home::path_variable;
use crate::project::platform::System;
use crate::remote::protocol::{AGENT_IDENTITY, Message};
use crate::support::elf::{self, Abi};
use crate::support::error::{At, Error, ErrorKind, Result};
use crate::support::files::{self, HashCache};
use crate::support::text::quote;
use indicatif::BinaryBytes;
use std::fs;
use std::path::{Path, PathBuf};

/// How many digits of its hash an agent has in its name.
const HASH_DIGITS: usize = 16;

/// The line that the install script prints when the agent has got its final name.
const INSTALLED_MARK: &str = "@kept";

/// Why a binary did not become a target's agent.
enum Rejection {
    /// It is the wrong file, as can be told on this machine.
    Unsuitable(String),
    /// It was sent, and then did not answer.
    DidNotRun(String),
    /// The trouble is not with the binary, so there is no use in trying another.
    Fatal(Error),
}

impl From<Error> for Rejection {
    fn from(error: Error) -> Self {
        match error.kind {
            ErrorKind::Usage => Self::Unsuitable(error.message),
            _ => Self::Fatal(error),
        }
    }
}

/// Returns the paths of the agents on the target.
///
/// A board gets the first binary that works there. Slurm gets all that fit, and each node chooses.
pub(super) fn install(remote: &Remote, events: Events<'_>) -> Result<Vec<String>> {
    let mut hashes = remote.home.hash_cache();
    let mut installed = Vec::new();
    let mut reasons = Vec::new();
    let mut did_one_fail_to_run = false;

    for binary in candidates(remote) {
        match install_binary(remote, &binary, &mut hashes, events) {
            Ok(path) if remote.is_slurm() => installed.push(path),
            Ok(path) => return Ok(vec![path]),
            Err(Rejection::Unsuitable(reason)) => reasons.push(reason),
            Err(Rejection::DidNotRun(reason)) => {
                reasons.push(reason);
                did_one_fail_to_run = true;
            }
            Err(Rejection::Fatal(error)) => return Err(error),
        }
    }
    if !installed.is_empty() {
        return Ok(installed);
    }

    // Where a binary that seemed to fit did not run, a static one is the safer advice.
    let is_glibc_usable = remote.survey.system == System::Glibc && !did_one_fail_to_run;
    let libc = if is_glibc_usable { "gnu" } else { "musl" };
    Err(none_fits(remote, &reasons, libc))
}

/// The binary that the user named, or else this one and those that were built for other machines.
fn candidates(remote: &Remote) -> Vec<PathBuf> {
    if let Some(named) = &remote.target.agent {
        return vec![named.clone()];
    }
    let folder = local_agents_folder(remote);
    let mut binaries = vec![own_binary()];
    for name in files::names_in(&folder, "") {
        binaries.push(folder.join(name));
    }

    // Static binaries go last, since one that is linked dynamically can do more.
    binaries.sort_by_cached_key(|binary| elf::loader(binary).is_none());
    binaries
}

fn local_agents_folder(remote: &Remote) -> PathBuf {
    remote.home.data.join("agents")
}

/// Lists why each binary was rejected, and says how to build one with `libc`.
fn none_fits(remote: &Remote, reasons: &[String], libc: &str) -> Error {
    let arch = &remote.survey.arch;
    let mut message = format!("no build of armbench fits {} ({arch}):", remote.target.name);
    for reason in reasons {
        message += &format!("\n  {reason}");
    }

    let triple = if arch == "arm" {
        format!("armv7-unknown-linux-{libc}eabihf")
    } else {
        format!("{arch}-unknown-linux-{libc}")
    };
    Error::board(message).help(format!(
        "in the source of this armbench, run: scripts/dist.sh {triple}\n\
         it goes into {}; --agent PATH names one elsewhere",
        local_agents_folder(remote).display()
    ))
}

/// Returns the binary's path on the target. It is sent only if it is not there yet.
fn install_binary(
    remote: &Remote,
    binary: &Path,
    hashes: &mut HashCache,
    events: Events<'_>,
) -> std::result::Result<String, Rejection> {
    check_platform(remote, binary)?;
    let name = format!("armbench-{}", &hashes.sha256(binary)?[..HASH_DIGITS]);
    check_version(binary)?;

    if !remote.survey.agents.contains(&name) {
        let answer = upload(remote, binary, &name, events)?;
        check_answer(remote, binary, &answer)?;
    }
    Ok(format!("{}/agents/{name}", remote.survey.agent_folder))
}

fn check_platform(remote: &Remote, binary: &Path) -> Result<()> {
    let unsuitable = |why: &str| Err(Error::usage(format!("{} {why}", binary.display())));

    fs::metadata(binary).at("read", binary)?;
    let Some(abi) = Abi::of_file(binary) else {
        return unsuitable("is no executable");
    };

    // A user who names a 32-bit binary for a 64-bit target knows better than we do.
    let arch = &remote.survey.arch;
    let is_named = remote.target.agent.is_some();
    let is_right_architecture = abi.arch() == arch || (is_named && abi.runs_on(arch));
    if !is_right_architecture {
        return unsuitable(&format!("is for {abi}"));
    }

    if required_system(binary).is_some_and(|system| system != remote.survey.system) {
        return unsuitable("needs a C library that the target lacks");
    }
    Ok(())
}

/// The system whose C library `binary` needs. `None` for a static binary, which runs on any.
fn required_system(binary: &Path) -> Option<System> {
    let loader = elf::loader(binary)?;
    if loader.starts_with("/system/") {
        Some(System::Android)
    } else if loader.contains("ld-linux") {
        Some(System::Glibc)
    } else {
        Some(System::Other)
    }
}

/// Fails unless `binary` was built from the same source as this armbench. It may not run on this
/// machine, so its bytes are searched for the identity.
fn check_version(binary: &Path) -> Result<()> {
    if binary == own_binary() {
        return Ok(());
    }
    let bytes = fs::read(binary).at("read", binary)?;
    if memchr::memmem::find(&bytes, AGENT_IDENTITY.as_bytes()).is_some() {
        return Ok(());
    }

    let version = AGENT_IDENTITY
        .trim_start_matches("armbench-agent:")
        .trim_end_matches(';');
    Err(Error::usage(format!(
        "{} is another version of armbench than this one, {version}",
        binary.display()
    )))
}

/// Sends `binary`, and returns the lines that the target printed while installing it.
///
/// It gets `name` only once it has answered there, so that a cut or unfit copy is never taken for
/// a good one. Slurm's agents are for its nodes, and are not tried on this machine.
fn upload(remote: &Remote, binary: &Path, name: &str, events: Events<'_>) -> Result<Vec<String>> {
    let size = fs::metadata(binary).at("read", binary)?.len();
    events(Event::Note(&format!(
        "sending armbench to {} ({})",
        remote.target.name,
        BinaryBytes(size)
    )));

    let folder = Path::new(&remote.survey.agent_folder).join("agents");
    let part_path = folder.join(format!(".{name}-{:x}", fastrand::u32(..)));
    let part = quote_path(&part_path);
    let whole = quote_path(&folder.join(name));
    let folder = quote_path(&folder);

    // A board keeps the agents of the last week, for jobs that are still running.
    let prune = format!("find {folder} -type f -mtime +7 -exec rm -f {{}} + 2> /dev/null");
    let is_cut = format!("[ $(wc -c < {part}) -ne {size} ] 2> /dev/null");
    let try_it = if remote.is_slurm() {
        "true".into()
    } else {
        format!("{part} agent identify")
    };
    let keep =
        format!("chmod 755 {part} && {try_it} && mv {part} {whole} && echo {INSTALLED_MARK}");
    let script = format!("{prune}; {is_cut} || {{ {keep}; }}; rm -f {part}");

    let shell = &remote.shell;
    shell.finish(shell.upload_and_start(binary, &part_path.to_string_lossy(), &script)?)
}

/// Fails unless `answer`, the lines that [`upload`] returned, shows that the agent was installed
/// and, except for Slurm, that it ran and is our version.
fn check_answer(
    remote: &Remote,
    binary: &Path,
    answer: &[String],
) -> std::result::Result<(), Rejection> {
    let is_ours = remote.is_slurm() || answer.iter().any(|line| is_our_identity(line));
    let is_installed = answer.iter().any(|line| line == INSTALLED_MARK);
    if is_ours && is_installed {
        return Ok(());
    }

    let why = answer
        .last()
        .map_or("it did not arrive whole", String::as_str);
    Err(Rejection::DidNotRun(format!(
        "{} does not run there: {why}",
        binary.display()
    )))
}

fn is_our_identity(line: &str) -> bool {
    matches!(Message::from_line(line), Some(Message::Identity(identity)) if identity == AGENT_IDENTITY)
}

/// The line for the target's shell that runs `armbench agent SUBCOMMAND JOB_FOLDER`.
pub(super) fn command_line(remote: &Remote, subcommand: &str, job_folder: &str) -> String {
    let mut variables = String::new();
    if remote.survey.is_homeless {
        let agent_folder = quote(&remote.survey.agent_folder);
        variables += &format!("ARMBENCH_HOME={agent_folder}/home ");
    }
    if let Some(sysfs) = stand_in_sysfs(remote) {
        let sysfs = quote_path(&sysfs);
        variables += &format!("ARMBENCH_SYSFS=${{ARMBENCH_SYSFS:-{sysfs}}} ");
    }

    // Slurm's jobs are submitted and followed on this machine.
    let agent = if remote.is_slurm() {
        quote_path(&own_binary())
    } else {
        quote(&remote.agents[0])
    };
    let job_folder = quote(job_folder);
    format!("{variables}{agent} agent {subcommand} {job_folder}")
}

/// The folder that `ARMBENCH_SYSFS` puts in place of the real sysfs, if the target is this very
/// machine. The agent must then use it too, or it would change the real clocks.
fn stand_in_sysfs(remote: &Remote) -> Option<PathBuf> {
    let folder = path_variable("ARMBENCH_SYSFS")?;
    if remote.survey.boot_id != boot_id() {
        return None;
    }
    fs::canonicalize(folder).ok()
}

fn quote_path(path: &Path) -> String {
    quote(&path.to_string_lossy())
}
