//! `cl`: the OpenCL workbench, on a script, at a prompt or on a pipe.

use crate::cli::args::WorkbenchArgs;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::runs::{self, InDoubt};
use crate::cli::terminal::{self, output, prompt};
use crate::event::Event;
use crate::opencl::workbench::{self, Flow, Workbench};
use crate::parse::WorkbenchFinding;
use crate::record::RunFinder;
use crate::record::{StoredRun, TestStatus};
use crate::support::error::{At, Error, Result};
use crate::support::{files, text};
use serde_json::json;
use std::path::{Path, PathBuf};

const STDIN: &str = "-";

pub(super) fn cl(context: &Context, args: WorkbenchArgs) -> Result<Exit> {
    let script = match &args.script {
        Some(named) => Some(find_script(context, named)?),
        None => None,
    };
    // With --json, stdout is for the one document.
    let say = if context.json {
        output::message
    } else {
        output::text
    };
    let mut workbench = Workbench::new(args.options(), &say);
    let outcome = run(context, &mut workbench, script.as_deref());

    let mut findings = std::mem::take(&mut workbench.findings);
    let is_check = |finding: &&WorkbenchFinding| matches!(finding, WorkbenchFinding::Check { .. });
    let check_count = findings.iter().filter(is_check).count();
    add_outcome(&mut findings, script.as_deref(), &outcome);
    if let Some(file) = args.device.record {
        write_findings(&file, &findings)?;
    }
    outcome?;

    context.answer(&json!({ "findings": findings }), || match check_count {
        0 => String::new(),
        _ => format!("{} passed", text::count(check_count, "check")),
    })
}

fn run(context: &Context, workbench: &mut Workbench<'_>, script: Option<&Path>) -> Result<()> {
    match script {
        Some(script) if script != Path::new(STDIN) => workbench.run_script(script)?,
        _ if terminal::is_interactive() => prompt::converse(workbench, &context.home().state)?,
        _ => run_piped_lines(workbench)?,
    }
    workbench.finish()
}

/// Runs each line of stdin. As at the prompt, an error does not stop the later lines, but here it
/// fails the command in the end.
fn run_piped_lines(workbench: &mut Workbench<'_>) -> Result<()> {
    let mut failed = 0_usize;
    for (line, number) in workbench::script_lines(std::io::stdin()).zip(1..) {
        let line = line.at("read", format!("stdin:{number}"))?;
        match workbench.run_line(line.trim_end(), "stdin", number) {
            Ok(Flow::Next) => {}
            Ok(Flow::Quit) => break,
            Err(error) => {
                output::error(&error);
                failed += 1;
            }
        }
    }
    if failed > 0 {
        let lines = text::count(failed, "line");
        return Err(Error::failed(format!("{lines} failed")));
    }
    Ok(())
}

/// Adds the whole script as one more check.
fn add_outcome(findings: &mut Vec<WorkbenchFinding>, script: Option<&Path>, outcome: &Result<()>) {
    let test = match script.and_then(Path::file_name) {
        Some(name) => name.to_string_lossy().into(),
        None => "stdin".into(),
    };
    let (status, message) = match outcome {
        Ok(()) => (TestStatus::Passed, String::new()),
        Err(error) => (TestStatus::Failed, error.message.clone()),
    };
    if outcome.is_err() {
        // The time of a kernel that may be wrong is no result.
        findings.retain(|finding| !matches!(finding, WorkbenchFinding::Figure { .. }));
    }
    findings.push(WorkbenchFinding::Check {
        test,
        status,
        message,
    });
}

/// Writes a JSON line for each finding, and a last one to show that none is missing.
pub(super) fn write_findings(file: &Path, findings: &[WorkbenchFinding]) -> Result<()> {
    files::write_with(file, |out| {
        for finding in findings.iter().chain([&WorkbenchFinding::End]) {
            writeln!(out, "{}", json!(finding)).at("write", file)?;
        }
        Ok(())
    })
}

/// The script that `named` stands for: a file, else the capture of the run with that name. A name
/// that is neither is returned as it is, to fail when it is opened.
fn find_script(context: &Context, named: &Path) -> Result<PathBuf> {
    let is_file = named == Path::new(STDIN) || named.metadata().is_ok_and(|found| !found.is_dir());
    if !is_file
        && let Some(name) = named.to_str()
        && let Ok(folder) = runs::find(&RunFinder::new(&context.store), name, InDoubt::Warn)
    {
        return captured_script(context, folder.open()?);
    }
    Ok(named.into())
}

/// The path of the script that the run captured. It also tells the user what is about to be
/// replayed, and what is doubtful about it.
fn captured_script(context: &Context, stored: StoredRun) -> Result<PathBuf> {
    let Some(capture) = stored.run.capture else {
        let error = Error::usage(format!("the run {} has no capture", stored.run.id));
        return Err(error.help("make one with `armbench run ... --capture KERNEL`"));
    };
    let script = stored.folder.file(&capture.script)?;

    let mut note = format!("replaying {}", files::shown(&script));
    if let [source] = &kernel_sources_beside(&script)[..] {
        note += &format!("\nthe kernel's source is {}", files::shown(source));
    }
    context.terminal.progress.show(Event::Note(&note));
    for doubt in capture.doubts() {
        output::warning(&doubt);
    }
    Ok(script)
}

fn kernel_sources_beside(script: &Path) -> Vec<PathBuf> {
    let Some(Ok(entries)) = script.parent().map(Path::read_dir) else {
        return Vec::new();
    };
    let paths = entries.flatten().map(|entry| entry.path());
    paths
        .filter(|path| path.extension().is_some_and(|ending| ending == "cl"))
        .collect()
}
