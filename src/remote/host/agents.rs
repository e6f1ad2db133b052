//! Finds a build of armbench that fits a target, puts it there, and says how to start it.

use super::Remote;
use super::agent_build::{AgentBuild, AgentKind, agents_folder};
use super::survey::Survey;
use crate::board::machine::boot_id;
use crate::event::{Event, Events};
use crate::process::own_binary;
use crate::project::home::path_variable;
use crate::project::ndk;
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

/// Asks the user whether an agent may be built. It is given the reason, and what that takes.
pub(crate) type Consent<'a> = &'a dyn Fn(&str) -> Result<()>;

/// The binaries that did not become a target's agent.
#[derive(Default)]
struct Rejections {
    reasons: Vec<String>,
    /// The file names of those that were sent and did not run. Building them again would not help.
    did_not_run: Vec<String>,
}

/// Returns the paths of the agents on the target. If no binary here fits, one is built.
pub(super) fn install(
    remote: &Remote,
    consent: Consent<'_>,
    events: Events<'_>,
) -> Result<Vec<String>> {
    let mut rejections = Rejections::default();
    let mut installed = install_any(remote, &candidates(remote), &mut rejections, events)?;

    for kind in buildable_kinds(remote) {
        if !installed.is_empty() || rejections.did_not_run.contains(&kind.file_name()) {
            continue;
        }
        let build = AgentBuild::plan(kind, &remote.home, remote.lacks_cross_compiler());
        if !remote.target.may_build_agent {
            let offer = format!("{}\n{}", rejections.describe(remote), build.describe());
            consent(&offer).map_err(|error| error.with_kind(ErrorKind::Board))?;
        }
        let agent = build.run(events)?;
        // The connection may have closed meanwhile.
        remote.shell.reopen_if_idle()?;
        installed = install_any(remote, &[agent], &mut rejections, events)?;
    }

    if installed.is_empty() {
        return Err(Error::board(rejections.describe(remote)).help(format!(
            "`armbench target build-agent` makes one, and --agent PATH names one; \
             {} must allow programs to run, or name another folder with `target add --dir`",
            remote.survey.agent_folder
        )));
    }
    Ok(installed)
}

/// A board gets the first binary that works there. Slurm gets all that fit, and each node chooses.
fn install_any(
    remote: &Remote,
    binaries: &[PathBuf],
    rejections: &mut Rejections,
    events: Events<'_>,
) -> Result<Vec<String>> {
    let mut hashes = remote.home.hash_cache();
    let mut installed = Vec::new();
    for binary in binaries {
        match install_binary(remote, binary, &mut hashes, events) {
            Ok(path) if remote.is_slurm() => installed.push(path),
            Ok(path) => return Ok(vec![path]),
            Err(Rejection::Unsuitable(reason)) => rejections.reasons.push(reason),
            Err(Rejection::DidNotRun(reason)) => {
                rejections.reasons.push(reason);
                let name = binary.file_name().unwrap_or_default();
                rejections.did_not_run.push(name.to_string_lossy().into());
            }
            Err(Rejection::Fatal(error)) => return Err(error),
        }
    }
    Ok(installed)
}

/// The binary that the user named, or else those that were built for other machines and this one.
fn candidates(remote: &Remote) -> Vec<PathBuf> {
    if let Some(named) = &remote.target.agent {
        return vec![named.clone()];
    }
    // A release archive has its agents beside armbench.
    let folders = [
        agents_folder(&remote.home),
        own_binary().with_file_name("agents"),
    ];
    let mut binaries = Vec::new();
    for folder in folders {
        let names = files::names_in(&folder, "");
        binaries.extend(names.into_iter().map(|name| folder.join(name)));
    }
    binaries.push(own_binary());

    // Static binaries go last, since one that is linked dynamically can do more.
    binaries.sort_by_cached_key(|binary| elf::loader(binary).is_none());
    binaries
}

/// The agents that would run on the target and can be built here, best first.
fn buildable_kinds(remote: &Remote) -> Vec<AgentKind> {
    let Survey { arch, system, .. } = &remote.survey;
    let systems = match system {
        _ if remote.target.agent.is_some() => Vec::new(),
        System::Glibc => vec![System::Glibc, System::Other],
        System::Android if ndk::compiler_prefix(arch).is_some() => {
            vec![System::Android, System::Other]
        }
        System::Android | System::Other => vec![System::Other],
    };
    let kind = |system| AgentKind::new(arch, system);
    systems.into_iter().filter_map(kind).collect()
}

impl Rejections {
    fn describe(&self, remote: &Remote) -> String {
        let Remote { target, survey, .. } = remote;
        let mut text = format!(
            "no build of armbench fits {} ({}):",
            target.name, survey.arch
        );
        for reason in &self.reasons {
            text += &format!("\n  {reason}");
        }
        text
    }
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
    let agents = format!("{folder}/armbench-* {folder}/.armbench-*");
    let prune = format!("find {agents} -prune -type f -mtime +7 -exec rm -f {{}} + 2> /dev/null");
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
