//! Runs a build's commands, keeping the log and reporting progress.

use super::Build;
use super::log::Digest;
use crate::event::{Event, Events};
use crate::parse::{Line, Lines};
use crate::process::{Child, Ending, Stop, Watchdog, signals};
use crate::project::manifest::{Rooted, Roots};
use crate::support::error::{At, Error, Result};
use crate::support::text;
use crate::support::values::Variables;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::Instant;

struct Runner<'a> {
    build: &'a Build,
    roots: &'a Roots,
    watchdog: Watchdog,
    started: Instant,
}

/// Returns the compiler's command, if it could be told.
pub(crate) fn run(
    build: &Build,
    roots: &Roots,
    log_path: &Path,
    events: Events<'_>,
) -> Result<Option<String>> {
    let runner = Runner {
        build,
        roots,
        watchdog: Watchdog::start()?,
        started: Instant::now(),
    };
    let mut log = File::create(log_path).at("write", log_path)?;
    let mut total = None;
    if !build.dry_run.is_empty() {
        let mut planned = Digest::default();
        total = runner
            .run(&build.dry_run, &mut planned, &mut io::sink(), |_| {})?
            .succeeded()
            .then_some(planned.steps);
    }
    let mut digest = Digest::default();
    events(Event::BuildProgress { done: 0, total });
    for words in &build.commands {
        let ending = runner.run(words, &mut digest, &mut log, |done| {
            events(Event::BuildProgress { done, total });
        })?;
        if !ending.succeeded() {
            return Err(failure(build, ending, &digest, log_path));
        }
    }
    let folder = build.folder.path(roots);
    if let Some(missing) = build
        .targets
        .iter()
        .find(|target| !folder.join(target).exists())
    {
        let error = Error::build(format!(
            "the build of `{}` ended well, but did not make {}",
            build.name,
            folder.join(missing).display()
        ));
        return Err(error.help(format!(
            "check that its options turn this file on; the log is {}",
            log_path.display()
        )));
    }
    runner.watchdog.spare_daemons();
    Ok(digest.compiler.or_else(|| {
        ["CXX", "CC"]
            .iter()
            .find_map(|name| Some(build.env.get(*name)?.text(roots)))
    }))
}

impl Runner<'_> {
    fn run(
        &self,
        words: &[Rooted],
        digest: &mut Digest,
        log: &mut dyn Write,
        mut on_step: impl FnMut(u64),
    ) -> Result<Ending> {
        let argv: Vec<String> = words.iter().map(|word| word.text(self.roots)).collect();
        let mut env: Variables = self
            .build
            .env
            .iter()
            .map(|(name, value)| (name.clone(), value.text(self.roots)))
            .collect();
        // Progress as it happens, nothing written into the source, and errors in the language that we search for.
        env.extend(
            [
                ("PYTHONUNBUFFERED", "1"),
                ("PYTHONDONTWRITEBYTECODE", "1"),
                ("LANGUAGE", "en"),
            ]
            .map(|(name, value)| (name.into(), value.into())),
        );
        let source = self.build.sources[0].path(self.roots);
        let timeout = self
            .build
            .timeout
            .map(|limit| limit.0.saturating_sub(self.started.elapsed()));
        let mut written = writeln!(log, "$ {}", text::command_line(&argv));
        let mut streams = [Lines::default(), Lines::default()];
        let mut take = |line: Line<'_>| {
            let (Line::Start(line), before) = (line, digest.steps) else {
                return;
            };
            digest.line(line, self.build);
            if digest.steps > before {
                on_step(digest.steps);
            }
        };
        let ending = Child {
            timeout,
            ..Child::new(&argv, &env, &source)
        }
        .run(&self.watchdog, |stream, bytes| {
            streams[stream as usize].push(bytes, &mut take);
            written = std::mem::replace(&mut written, Ok(())).and_then(|()| log.write_all(bytes));
            written.is_ok()
        });
        streams.iter_mut().for_each(|lines| lines.flush(&mut take));
        signals::check()?;
        written.at("write", "the build log")?;
        ending.at("start", argv.first().map_or("", String::as_str))
    }
}

fn failure(build: &Build, ending: Ending, digest: &Digest, log: &Path) -> Error {
    let how = match (ending.stop, ending.signal, build.timeout) {
        (Some(Stop::Timeout(_)), _, Some(limit)) => format!("did not finish in {limit}"),
        (_, Some(signal), _) => format!(
            "was ended by {}:{}",
            signals::name(signal),
            digest.explanation()
        ),
        _ => format!("failed:{}", digest.explanation()),
    };
    let is_memory = digest.ran_out_of_memory()
        || (ending.stop.is_none() && ending.signal == Some(signal_hook::consts::SIGKILL));
    let advice = if is_memory {
        format!(
            "it probably ran out of memory: use fewer than {} with -j, or add swap; ",
            text::count(build.jobs, "job")
        )
    } else {
        String::new()
    };
    Error::build(format!("the build of `{}` {how}", build.name))
        .help(format!("{advice}the whole log is {}", log.display()))
}
