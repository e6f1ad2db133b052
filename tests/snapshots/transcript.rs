//! Commands and what they printed, as the text of a snapshot.

use crate::desk;
use crate::support::{Output, Sandbox};
use indexmap::IndexSet;
use regex::{Captures, Regex};
use std::fmt::Write;

/// The facts in a result's JSON that depend on the machine, with a value to stand for each.
const HOST_FACTS: [(&str, &str); 8] = [
    ("hostname", r#""host""#),
    ("arch", r#""aarch64""#),
    ("word_size", "64"),
    ("cpu", r#""Cortex-A76""#),
    ("cores", "2"),
    ("memory_bytes", "8589934592"),
    ("os", r#""Linux""#),
    ("kernel", r#""6.1.0""#),
];

/// What differs each time that a command runs, and the text that replaces it.
const TIME_FILTERS: [(&str, &str); 12] = [
    (r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z", "[time]"),
    (
        r#""(start_s|wall_s|user_s|system_s|more_seconds)": \d[\d.e-]*"#,
        r#""$1": [seconds]"#,
    ),
    (
        r#""(fingerprint|\w*digest)": "[0-9a-f]+""#,
        r#""$1": [hash]"#,
    ),
    (r"(program-builds/[\w-]+)-[0-9a-f]{8}", "$1-[ hash ]"),
    (r"(?m)^(Repetition .*|Built) in \d.*$", "$1 in [duration]"),
    // What a start costs: in JSON, in a summary, in a comparison and in its report.
    (
        r#""peak_memory_bytes": \d+"#,
        r#""peak_memory_bytes": [bytes]"#,
    ),
    (
        r#"\{ "test": null, "name": "(cpu time|peak memory)",(?:[^{}]|\{[^{}]*\})*\}"#,
        "[$1]",
    ),
    (r"(?m)^(Resources +)CPU .*$", "$1[costs]"),
    (
        r"(?m)^Other metric .*\n(cpu time|peak memory) .*\n.*$",
        "[table of costs]",
    ),
    (r"(?m)^<tr>.*(cpu time|peak memory).*$", "[row of $1]"),
    (r"of each, or \w+, would", "of each, or [duration], would"),
    // A line of progress, which only comes after 30 seconds of silence.
    (r"(?m)^  \d+ (passed|failed|steps? done).*\n", ""),
];

/// A series of commands in one sandbox, each with its exit code, stdout and stderr.
pub(crate) struct Transcript<'a> {
    sandbox: &'a Sandbox,
    text: String,
}

impl<'a> Transcript<'a> {
    pub(crate) fn new(sandbox: &'a Sandbox) -> Self {
        Self {
            sandbox,
            text: String::new(),
        }
    }

    /// Runs `armbench LINE`, and adds what it printed.
    pub(crate) fn run(&mut self, line: &str) -> Output {
        let output = desk::run(self.sandbox, line);
        let code = output.code.expect("a signal ended armbench");
        writeln!(self.text, "$ armbench {line}\n--- exit code {code}").unwrap();
        self.add_section("stdout", &output.stdout);
        self.add_section("stderr", &output.stderr);
        self.text.push('\n');
        output
    }

    /// Runs the command for its text, and again with `--json`.
    pub(crate) fn run_as_text_and_json(&mut self, line: &str) {
        self.run(line);
        self.run(&format!("--json {line}"));
    }

    /// Adds a file of the sandbox.
    pub(crate) fn show_file(&mut self, name: &str) {
        self.add_section(name, &(self.sandbox.read(name) + "\n"));
    }

    /// Runs `armbench report RUNS`, and adds the page, cut into lines that a diff can show.
    pub(crate) fn report(&mut self, runs: &str) {
        self.run(&format!("report {runs} -o report.html")).exits(0);
        let page = self.sandbox.read("report.html") + "\n";
        let block = "<(style|script|section|h1|h2|p|li|tr|figure|svg|g|path|circle|text)[ >]";
        self.add_section("report.html", &replace(&page, block, "\n$0"));
    }

    /// Hides what `pattern` matches in the text so far.
    pub(crate) fn hide(&mut self, pattern: &str, replacement: &str) {
        self.text = replace(&self.text, pattern, replacement);
    }

    fn add_section(&mut self, title: &str, content: &str) {
        if content.is_empty() {
            return;
        }
        writeln!(self.text, "--- {title}").unwrap();
        // insta would take CR LF for LF.
        self.text += &content.replace('\r', "<CR>");
        if !content.ends_with('\n') {
            self.text += "<no line break>\n";
        }
    }

    /// Compares with `expected/NAME.snap`, for commands that read only fixed input.
    pub(crate) fn check(self, name: &str) {
        self.compare(name, Vec::new());
    }

    /// The same for commands that make runs or builds: ids, times and the host's facts are hidden.
    pub(crate) fn check_live(mut self, name: &str) {
        self.text = number_ids(&replace_host_facts(&without_neighbours(&self.text)));
        self.compare(name, TIME_FILTERS.into());
    }

    fn compare(&self, name: &str, filters: Vec<(&str, &str)>) {
        let text = desk::hide_root(self.sandbox, &self.text);
        let text = round_long_fractions(&fold_json(&text));
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path("expected");
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.set_filters(filters);
        settings.bind(|| insta::assert_snapshot!(name, text));
    }
}

fn replace(text: &str, pattern: &str, replacement: impl regex::Replacer) -> String {
    let pattern = Regex::new(pattern).unwrap();
    pattern.replace_all(text, replacement).into_owned()
}

/// Takes the warnings of other tests' processes out of the lists in some JSON.
fn without_neighbours(text: &str) -> String {
    let warning = r#""another process used the cores.*""#;
    let after_others = replace(text, &format!(r",\s*{warning}"), "");
    let before_others = replace(&after_others, &format!(r"{warning},\s*"), "");
    replace(&before_others, &format!(r"\[\s*{warning}\s*\]"), "[]")
}

/// Puts `HOST_FACTS` into each `machine` object of some JSON.
pub(crate) fn replace_host_facts(text: &str) -> String {
    replace(text, r#""machine": \{[^{}]*"#, |machine: &Captures| {
        // Not every machine has an id.
        let mut fields = replace(&machine[0], r#"\s*"id": "\w+","#, "");
        for (name, value) in HOST_FACTS {
            let field = format!(r#""{name}": .*,"#);
            fields = replace(&fields, &field, format!(r#""{name}": {value},"#));
        }
        fields
    })
}

/// Numbers the ids of runs and sweeps as they appear. Each keeps its width, and equal ones stay equal.
fn number_ids(text: &str) -> String {
    let mut seen = IndexSet::new();
    replace(text, r"\d{8}-\d{6}-\d{6}", |id: &Captures| {
        let (index, _) = seen.insert_full(id[0].to_owned());
        format!("YYYYMMDD-HHMMSS-{:06}", index + 1)
    })
}

/// Joins the deeper lines of indented JSON, so that a metric takes one line and not forty.
fn fold_json(text: &str) -> String {
    replace(text, r"(?ms)^[\[{]$.*?^[\]}]$", |document: &Captures| {
        replace(&document[0], r"\n {6,}|\n {4}([\]}])", " $1")
    })
}

/// Keeps 11 significant digits, since the last ones differ between machines and builds.
fn round_long_fractions(text: &str) -> String {
    replace(text, r"\d+\.\d+", |number: &Captures| {
        if number[0].len() <= "0.12345678901".len() {
            return number[0].to_owned();
        }
        let exact: f64 = number[0].parse().unwrap();
        let rounded: f64 = format!("{exact:.10e}").parse().unwrap();
        format!("{rounded:?}")
    })
}
