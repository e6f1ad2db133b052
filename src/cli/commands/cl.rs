//! `cl`: the OpenCL workbench, on a script, at a prompt or on a pipe.

use crate::cli::args::WorkbenchArgs;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::runs::{self, InDoubt};
use crate::cli::terminal::{self, output, prompt};
use crate::event::Event;
use crate::experiment::tuner_keys::TunerKeys;
use crate::opencl::capture::patch;
use crate::opencl::workbench::isolation::IsolatedWorkbench;
use crate::opencl::workbench::{self, Flow};
use crate::parse::WorkbenchFinding;
use crate::process::signals;
use crate::record::RunFinder;
use crate::record::{StoredRun, TestStatus};
use crate::support::error::{At, Error, Result};
use crate::support::text::pattern;
use crate::support::{files, text};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::time::Duration;
use walkdir::WalkDir;

const STDIN: &str = "-";
const WATCH_INTERVAL: Duration = Duration::from_millis(150);
/// Deep enough for a capture's headers.
const WATCHED_DEPTH: usize = 5;

/// A script, and the run that captured it.
struct FoundScript {
    path: PathBuf,
    run: Option<StoredRun>,
}

pub(super) fn cl(context: &Context, args: &WorkbenchArgs) -> Result<Exit> {
    let found = args
        .script
        .as_deref()
        .map(|named| find_script(context, named))
        .transpose()?;
    match &found {
        Some(found) if args.diff => print_patch(context, found),
        Some(found) if args.watch => watch(context, args, found),
        _ => run_once(context, args, found.as_ref()),
    }
}

fn run_once(context: &Context, args: &WorkbenchArgs, found: Option<&FoundScript>) -> Result<Exit> {
    let script = found.map(|found| &*found.path);
    let mut tuner = None;
    if let Some(file) = &args.tuner_file {
        tuner = Some((
            TunerKeys::of(found.and_then(|found| found.run.as_ref()))?,
            file,
        ));
        TunerKeys::check_file(file)?;
    }
    // With --json, stdout is for the one document.
    let say = if context.json {
        output::message
    } else {
        output::text
    };
    let mut workbench = IsolatedWorkbench::new(args.options(), &say);
    let outcome = run(context, &mut workbench, script);

    let mut findings = std::mem::take(&mut workbench.findings);
    let is_check = |finding: &&WorkbenchFinding| matches!(finding, WorkbenchFinding::Check { .. });
    let check_count = findings.iter().filter(is_check).count();
    add_outcome(&mut findings, script, &outcome);
    if let Some(file) = &args.device.record {
        write_findings(file, &findings)?;
    }
    outcome?;
    if let Some((keys, file)) = tuner {
        say(&keys.write(&findings, file)?.join("\n"));
    }

    context.answer(&json!({ "findings": findings }), || match check_count {
        0 => String::new(),
        _ => format!("{} passed", text::count(check_count, "check")),
    })
}

fn run(
    context: &Context,
    workbench: &mut IsolatedWorkbench<'_>,
    script: Option<&Path>,
) -> Result<()> {
    match script {
        Some(script) if script != Path::new(STDIN) => workbench.run_script(script),
        _ if terminal::is_interactive() => prompt::converse(workbench, &context.home().state),
        _ => run_piped_lines(workbench),
    }
}

/// Runs the script now, and again whenever a file beside it is saved, until a signal comes.
fn watch(context: &Context, args: &WorkbenchArgs, found: &FoundScript) -> Result<Exit> {
    let script = &found.path;
    script.metadata().at("read", script)?;
    let folder = folder_of(script);
    // A shell starts a job in the background with SIGINT ignored.
    signals::catch()?;
    loop {
        let state = state_of_sources(folder);
        if let Err(error) = run_once(context, args, Some(found)) {
            output::error(&error);
        }
        output::note(&format!(
            "waiting for a file in {} to be saved; Ctrl-C ends this",
            files::shown(folder)
        ));
        while state_of_sources(folder) == state {
            signals::sleep(WATCH_INTERVAL)?;
        }
        // An editor may save in several steps.
        signals::sleep(WATCH_INTERVAL)?;
    }
}

/// Changes whenever a source, a header or a script below `folder` does.
fn state_of_sources(folder: &Path) -> Vec<String> {
    let entries = WalkDir::new(folder)
        .max_depth(WATCHED_DEPTH)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let sources = entries.filter(|entry| {
        pattern!(r"^[^.#].*\.(?:cl|clh|h|cltb)$").is_match(&entry.file_name().to_string_lossy())
    });
    sources
        .filter_map(|entry| Some(files::signature(&entry.path().metadata().ok()?)))
        .collect()
}

fn folder_of(script: &Path) -> &Path {
    script
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

/// The library's files are those of the run's instance, or else those below the current folder.
fn print_patch(context: &Context, script: &FoundScript) -> Result<Exit> {
    let instance = script
        .run
        .as_ref()
        .and_then(|stored| stored.run.instance.known.as_ref());
    let library = instance
        .map(|instance| &instance.path)
        .filter(|path| path.is_dir());
    let library = library.unwrap_or(&context.workspace.current_folder);
    let patch = patch::of(folder_of(&script.path), library)?;

    if patch.is_empty() {
        output::note("no source of the capture is edited");
    } else {
        output::note(&format!(
            "`patch -p1` applies this in {}",
            files::shown(library)
        ));
    }
    if context.json {
        output::json(&json!({ "folder": library, "patch": patch }))?;
    } else {
        output::raw(patch.as_bytes());
    }
    Ok(Exit::Passed)
}

/// Runs each line of stdin. As at the prompt, an error does not stop the later lines, but here it
/// fails the command in the end.
fn run_piped_lines(workbench: &mut IsolatedWorkbench<'_>) -> Result<()> {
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
fn find_script(context: &Context, named: &Path) -> Result<FoundScript> {
    let is_file = named == Path::new(STDIN) || named.metadata().is_ok_and(|found| !found.is_dir());
    if !is_file
        && let Some(name) = named.to_str()
        && let Ok(folder) = runs::find(&RunFinder::new(&context.store), name, InDoubt::Warn)
    {
        return captured_script(context, folder.open()?);
    }
    Ok(FoundScript {
        path: named.into(),
        run: None,
    })
}

/// The script that the run captured. It also tells the user what is about to be
/// replayed, and what is doubtful about it.
fn captured_script(context: &Context, stored: StoredRun) -> Result<FoundScript> {
    let Some(capture) = &stored.run.capture else {
        let error = Error::usage(format!("the run {} has no capture", stored.run.id));
        return Err(error.help("make one with `armbench run ... --capture KERNEL`"));
    };
    let script = stored.folder.file(&capture.script)?;

    let mut note = format!("replaying {}", files::shown(&script));
    let places = capture.places(folder_of(&script));
    if !places.is_empty() {
        note += &format!("\n{}", places.join("\n"));
    } else if let [source] = &kernel_sources_beside(&script)[..] {
        note += &format!("\nthe kernel's source is {}", files::shown(source));
    }
    context.terminal.progress.show(Event::Note(&note));
    for doubt in capture.doubts() {
        output::warning(&doubt);
    }
    Ok(FoundScript {
        path: script,
        run: Some(stored),
    })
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
