//! `cl`.

use super::args::WorkbenchArgs;
use super::prompt::prompt;
use super::{Context, choose, output};
use crate::cli::exit::Exit;
use crate::event::Event;
use crate::opencl::workbench::{self, Choice, Flow, Workbench};
use crate::parse::Finding;
use crate::record::{RunFolder, Stored, TestStatus};
use crate::support::error::{At, Error, Result};
use crate::support::{files, text};
use std::path::{Path, PathBuf};

pub(crate) fn workbench(context: &Context, args: WorkbenchArgs) -> Result<Exit> {
    let say = |text: &str| {
        if context.json {
            output::message(text);
        } else {
            drop(output::text(text));
        }
    };
    let (device, tolerance) = (args.device, args.tolerance);
    let choice = Choice {
        library: device.opencl_library,
        platform: device.platform,
        device: device.device,
        tolerance,
        runs_as: args.time.then_some("time").or(args.tune.then_some("tune")),
    };
    let script = args
        .script
        .map(|named| script_of(context, named))
        .transpose()?;
    let mut bench = Workbench::new(choice, &say);
    let outcome = match &script {
        Some(script) if script != Path::new("-") => bench.script(script),
        _ if choose::is_interactive() => prompt(context, &mut bench),
        _ => piped(&mut bench),
    };
    let outcome = outcome.and_then(|()| bench.finish());
    let checks = bench
        .findings
        .iter()
        .filter(|finding| matches!(finding, Finding::Check { .. }))
        .count();
    let test = script
        .as_ref()
        .and_then(|script| script.file_name())
        .map_or_else(|| "stdin".into(), |name| name.to_string_lossy().into());
    let (status, message) = outcome.as_ref().map_or_else(
        |error| (TestStatus::Failed, error.message.clone()),
        |()| (TestStatus::Passed, String::new()),
    );
    // The time of a kernel that may be wrong is no result.
    bench
        .findings
        .retain(|finding| outcome.is_ok() || !matches!(finding, Finding::Figure { .. }));
    bench.findings.push(Finding::Check {
        test,
        status,
        message,
    });
    record(device.record.as_deref(), &bench.findings)?;
    outcome?;
    context.answer(&serde_json::json!({ "findings": bench.findings }), || {
        if checks > 0 {
            format!("{} passed", text::count(checks, "check"))
        } else {
            String::new()
        }
    })
}

/// A file comes first. What is neither a file nor a run is left to fail as a file.
fn script_of(context: &Context, named: PathBuf) -> Result<PathBuf> {
    let is_file = named == Path::new("-") || named.metadata().is_ok_and(|found| !found.is_dir());
    let run = named
        .to_str()
        .filter(|_| !is_file)
        .and_then(|name| context.store.find(name).ok());
    let Some(Stored { run, folder }) = run.map(RunFolder::open).transpose()? else {
        return Ok(named);
    };
    let capture = run.capture.ok_or_else(|| {
        Error::usage(format!("the run {} has no capture", run.id))
            .help("make one with `armbench run ... --capture KERNEL`")
    })?;
    let script = folder.file(&capture.script)?;
    let beside = script
        .parent()
        .and_then(|folder| folder.read_dir().ok())
        .into_iter()
        .flatten()
        .flatten();
    let sources = Vec::from_iter(
        beside
            .map(|entry| entry.path())
            .filter(|file| file.extension() == Some("cl".as_ref())),
    );
    let source = if let [only] = &sources[..] {
        format!("\nthe kernel's source is {}", output::path(only))
    } else {
        String::new()
    };
    context.progress.events()(Event::Note(&format!(
        "replaying {}{source}",
        output::path(&script)
    )));
    capture.doubts().for_each(|doubt| output::warning(&doubt));
    Ok(script)
}

pub(crate) fn record(file: Option<&Path>, findings: &[Finding]) -> Result<()> {
    let lines: String = findings
        .iter()
        .chain([&Finding::End])
        .map(|finding| format!("{}\n", serde_json::json!(finding)))
        .collect();
    file.map_or(Ok(()), |file| {
        files::write_with(file, |out| {
            out.write_all(lines.as_bytes()).at("write", file)
        })
    })
}

/// As at the prompt, an error does not stop it; unlike there, it fails in the end.
fn piped(bench: &mut Workbench<'_>) -> Result<()> {
    let mut failed = 0;
    for (line, number) in workbench::lines(std::io::stdin()).zip(1..) {
        match bench.line(
            line.at("read", format!("stdin:{number}"))?.trim_end(),
            "stdin",
            number,
        ) {
            Ok(Flow::Next) => {}
            Ok(Flow::Quit) => break,
            Err(error) => {
                output::problem(&error.message, error.help.as_deref());
                failed += 1;
            }
        }
    }
    if failed == 0 {
        Ok(())
    } else {
        Err(Error::failed(format!(
            "{} failed",
            text::count(failed, "line")
        )))
    }
}
