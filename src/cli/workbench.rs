//! `cl`, and the helper behind `opencl-probe`.

use super::args::{ProbeArgs, WorkbenchArgs};
use super::{Context, choose, output};
use crate::error::{At, Error, Exit, Result};
use crate::opencl::Library;
use crate::parse::Finding;
use crate::probe::Probe;
use crate::record::TestStatus;
use crate::workbench::{self, Choice, Flow, Workbench};
use crate::{files, stats, text, view};
use rustyline::completion::{Completer, FilenameCompleter};
use rustyline::error::ReadlineError;
use std::path::Path;

pub fn workbench(context: &Context, args: WorkbenchArgs) -> Result<Exit> {
    let say = |text: &str| if context.json { output::message(text) } else { drop(output::text(text)) };
    let (device, tolerance) = (args.device, args.tolerance);
    let choice = Choice {
        library: device.opencl_library,
        platform: device.platform,
        device: device.device,
        tolerance,
        times_runs: args.time,
    };
    let mut bench = Workbench::new(choice, &say);
    let outcome = match &args.script {
        Some(script) if script != Path::new("-") => bench.script(script),
        _ if choose::is_interactive() => prompt(context, &mut bench),
        _ => piped(&mut bench),
    };
    let outcome = outcome.and_then(|()| bench.finish());
    let checks = bench.findings.iter().filter(|finding| matches!(finding, Finding::Check { .. })).count();
    let test = args
        .script
        .as_ref()
        .and_then(|script| script.file_name())
        .map_or_else(|| "stdin".into(), |name| name.to_string_lossy().into());
    let (status, message) = outcome
        .as_ref()
        .map_or_else(|error| (TestStatus::Failed, error.message.clone()), |()| (TestStatus::Passed, String::new()));
    // The time of a kernel that may be wrong is no result.
    bench.findings.retain(|finding| outcome.is_ok() || !matches!(finding, Finding::Figure { .. }));
    bench.findings.push(Finding::Check { test, status, message });
    record(device.record.as_deref(), &bench.findings)?;
    outcome?;
    context.answer(&serde_json::json!({ "findings": bench.findings }), || {
        if checks > 0 { format!("{} passed", text::count(checks, "check")) } else { String::new() }
    })
}

fn record(file: Option<&Path>, findings: &[Finding]) -> Result<()> {
    let lines: String =
        findings.iter().chain([&Finding::End]).map(|finding| format!("{}\n", serde_json::json!(finding))).collect();
    file.map_or(Ok(()), |file| files::write_with(file, |out| out.write_all(lines.as_bytes()).at("write", file)))
}

/// As at the prompt, an error does not stop it; unlike there, it fails in the end.
fn piped(bench: &mut Workbench<'_>) -> Result<()> {
    let mut failed = 0;
    for (line, number) in workbench::lines(std::io::stdin()).zip(1..) {
        match bench.line(line.at("read", format!("stdin:{number}"))?.trim_end(), "stdin", number) {
            Ok(Flow::Next) => {}
            Ok(Flow::Quit) => break,
            Err(error) => {
                output::problem(&error.message, error.help.as_deref());
                failed += 1;
            }
        }
    }
    if failed == 0 { Ok(()) } else { Err(Error::new(Exit::Failed, format!("{} failed", text::count(failed, "line")))) }
}

/// Commands, constructors and objects; where none fits, files.
struct Words(Vec<String>);

impl Completer for Words {
    type Candidate = String;

    fn complete(&self, line: &str, at: usize, _: &rustyline::Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..at].rfind([' ', '(', ',', '=', '"']).map_or(0, |sign| sign + 1);
        let is_path = line[..start].ends_with('"') || line[..start].ends_with("file(") || line.starts_with("script ");
        let words: Vec<String> =
            self.0.iter().filter(|word| !is_path && word.starts_with(&line[start..at])).cloned().collect();
        let paths = || {
            FilenameCompleter::new()
                .complete_path(line, at)
                .map(|(start, paths)| (start, paths.into_iter().map(|path| path.replacement).collect()))
        };
        if words.is_empty() { paths() } else { Ok((start, words)) }
    }
}

impl rustyline::hint::Hinter for Words {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Words {}
impl rustyline::validate::Validator for Words {}
impl rustyline::Helper for Words {}

fn prompt(context: &Context, bench: &mut Workbench<'_>) -> Result<()> {
    let config =
        rustyline::Config::builder().auto_add_history(true).completion_type(rustyline::CompletionType::List).build();
    let mut editor =
        rustyline::Editor::<Words, rustyline::history::FileHistory>::with_config(config).at("use", "the terminal")?;
    let (state, history) = (&context.workspace.home.state, context.workspace.home.state.join("cl-history"));
    let _ = (std::fs::create_dir_all(state), editor.load_history(&history));
    output::message("The OpenCL workbench. `help` lists the commands, and Ctrl-D leaves.");
    for number in 1.. {
        editor.set_helper(Some(Words(bench.words())));
        let line = match editor.readline("(bench) ") {
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            line => line.at("read", "the terminal")?,
        };
        // Before the line runs, since a kernel can crash the process.
        let _ = editor.append_history(&history);
        // A paste arrives as one entry.
        match line.lines().map(|line| bench.line(line, "prompt", number)).find(|flow| !matches!(flow, Ok(Flow::Next))) {
            Some(Ok(_)) => break,
            Some(Err(error)) => output::problem(&error.message, error.help.as_deref()),
            None => {}
        }
    }
    Ok(())
}

pub fn probe(args: ProbeArgs) -> Result<()> {
    let (asked, mut findings) = (args.device, Vec::new());
    let library = Library::named_or_usual(asked.opencl_library.as_deref())?;
    let mut report = |finding: Finding| {
        let _ = output::text(&match &finding {
            Finding::Device(device) => format!("{} on {}", device.device, device.platform),
            Finding::Figure { name, unit, samples, .. } => {
                format!("{name}: {}", view::quantity(stats::mean(samples).unwrap_or_default(), unit))
            }
            Finding::Check { test, status, message } if !message.is_empty() => {
                format!("{test} {}: {message}", status.word())
            }
            _ => String::new(),
        });
        findings.push(finding);
    };
    let mut probe = Probe::new(library.device(asked.platform, asked.device)?, args.budget.0, args.memory, &mut report)?;
    let failed = args.tests.into_iter().filter(|test| !probe.run(*test)).count();
    // Closing a GPU's context takes a tenth of a second, and the process is about to end.
    std::mem::forget(probe);
    record(asked.record.as_deref(), &findings)?;
    if failed == 0 { Ok(()) } else { Err(Error::new(Exit::Failed, format!("{} failed", text::count(failed, "test")))) }
}
