//! Finds a build of armbench that fits a target, and puts it there.

use super::Remote;
use super::hashes::Hashes;
use crate::event::{Event, Events};
use crate::process::own_binary;
use crate::project::platform::System;
use crate::remote::agent::IDENTITY;
use crate::remote::protocol::Message;
use crate::support::elf::{self, Abi};
use crate::support::error::{At, Error, ErrorKind, Result};
use crate::support::text::quote;
use std::fs;
use std::path::{Path, PathBuf};

/// Returns the paths on the target. A board gets the first that works there; Slurm's nodes choose for themselves.
pub(crate) fn install(remote: &Remote, events: Events<'_>) -> Result<Vec<String>> {
    let (survey, folder) = (&remote.survey, remote.home.data.join("agents"));
    let mut candidates = match &remote.target.agent {
        Some(named) => vec![named.clone()],
        None => [own_binary()]
            .into_iter()
            .chain(
                crate::support::files::names_in(&folder, "")
                    .iter()
                    .map(|name| folder.join(name)),
            )
            .collect(),
    };
    // One that is linked dynamically can do more.
    candidates.sort_by_cached_key(|path| elf::loader(path).is_none());
    let (mut hashes, mut installed, mut reasons) =
        (Hashes::open(&remote.home), Vec::new(), Vec::new());
    for path in &candidates {
        let mut try_it = || {
            check_fit(remote, path)?;
            let name = format!("armbench-{}", &hashes.of(path)?[..16]);
            check_source(path)?;
            if !survey.agents.contains(&name) {
                send(remote, path, &name, events)?;
            }
            Ok(format!("{}/agents/{name}", survey.dir))
        };
        match try_it() {
            Ok(there) if remote.is_slurm() => installed.push(there),
            Ok(there) => return Ok(vec![there]),
            Err::<_, Error>(error) if error.kind != ErrorKind::Usage => return Err(error),
            Err(error) => reasons.push(format!("\n  {}", error.message)),
        }
    }
    if !installed.is_empty() {
        return Ok(installed);
    }
    let (arch, eabi) = if survey.arch == "arm" {
        ("armv7", "eabihf")
    } else {
        (survey.arch.as_str(), "")
    };
    let has_tried_glibc = reasons
        .iter()
        .any(|reason| reason.contains("does not run there"));
    let triple = format!(
        "{arch}-unknown-linux-{}{eabi}",
        if survey.system == System::Glibc && !has_tried_glibc {
            "gnu"
        } else {
            "musl"
        }
    );
    let error = Error::board(format!(
        "no build of armbench fits {} ({}):{}",
        remote.target.name,
        survey.arch,
        reasons.concat()
    ));
    Err(error.help(format!("in the source of this armbench, run: scripts/dist.sh {triple}\nit goes into {}; --agent PATH names one elsewhere", folder.display())))
}

fn check_fit(remote: &Remote, path: &Path) -> Result<()> {
    fs::metadata(path).at("read", path)?;
    let (arch, system, shown) = (&remote.survey.arch, remote.survey.system, path.display());
    let abi =
        Abi::of_file(path).ok_or_else(|| Error::usage(format!("{shown} is no executable")))?;
    let needs = elf::loader(path).map(|loader| {
        if loader.starts_with("/system/") {
            System::Android
        } else if loader.contains("ld-linux") {
            System::Glibc
        } else {
            System::Other
        }
    });
    match needs {
        // The user who names a 32-bit one knows better.
        _ if abi.arch() != arch && !(remote.target.agent.is_some() && abi.runs_on(arch)) => {
            Err(Error::usage(format!("{shown} is for {abi}")))
        }
        Some(needs) if needs != system => Err(Error::usage(format!(
            "{shown} needs a C library that the target lacks"
        ))),
        _ => Ok(()),
    }
}

fn check_source(path: &Path) -> Result<()> {
    if path == own_binary()
        || memchr::memmem::find(&fs::read(path).at("read", path)?, IDENTITY.as_bytes()).is_some()
    {
        return Ok(());
    }
    let version = IDENTITY
        .trim_start_matches("armbench-agent:")
        .trim_end_matches(';');
    Err(Error::usage(format!(
        "{} is another version of armbench than this one, {version}",
        path.display()
    )))
}

/// It gets its name only once it has answered there, so a cut or unfit copy is never taken for a good one.
fn send(remote: &Remote, path: &Path, name: &str, events: Events<'_>) -> Result<()> {
    let (folder, shell) = (
        PathBuf::from(&remote.survey.dir).join("agents"),
        &remote.shell,
    );
    let unfit = |why: &str| Error::usage(format!("{} does not run there: {why}", path.display()));
    let size = fs::metadata(path).at("read", path)?.len();
    events(Event::Note(&format!(
        "sending armbench to {} ({})",
        remote.target.name,
        indicatif::BinaryBytes(size)
    )));
    let [part, whole] = [format!(".{name}-{:x}", fastrand::u32(..)), name.into()]
        .map(|name| folder.join(name).to_string_lossy().into_owned());
    let (part_word, whole_word) = (quote(&part), quote(&whole));
    let check = if remote.is_slurm() {
        "true".into()
    } else {
        format!("{part_word} agent identify")
    };
    // A board keeps the agents of the last week, for jobs that are still running.
    let tidy = format!(
        "find {} -type f -mtime +7 -exec rm -f {{}} + 2> /dev/null",
        quote(&folder.to_string_lossy())
    );
    let script = format!(
        "{tidy}; [ $(wc -c < {part_word}) -ne {size} ] 2> /dev/null || {{ chmod 755 {part_word} && {check} && mv {part_word} {whole_word} && echo @kept; }}; rm -f {part_word}"
    );
    let lines = shell.finish(shell.send(path, &part, &script)?)?;
    let is_ours = remote.is_slurm()
        || lines
            .iter()
            .any(|line| matches!(Message::from_line(line), Some(Message::Identity(said)) if said == IDENTITY));
    if is_ours && lines.iter().any(|line| line == "@kept") {
        Ok(())
    } else {
        Err(unfit(
            lines
                .last()
                .map_or("it did not arrive whole", String::as_str),
        ))
    }
}
