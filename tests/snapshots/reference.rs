//! The help, the manual page, the completions and the JSON Schemas.

use crate::desk;
use crate::support::Sandbox;
use crate::transcript::Transcript;

/// The names under `Commands:` in a help text.
fn subcommands(help: &str) -> Vec<&str> {
    help.lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty())
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help")
        .collect()
}

/// Checks the help of the command that `words` name, and of every command below it.
fn check_help(sandbox: &Sandbox, words: &[&str]) {
    let with_flag = |flag| [words, &[flag]].concat().join(" ");
    let mut transcript = Transcript::new(sandbox);
    let long = transcript.run(&with_flag("--help")).exits(0);
    // Where the two are equal, the snapshot shows that by holding only one.
    let short = desk::run(sandbox, &with_flag("-h")).exits(0);
    if short.stdout != long.stdout {
        transcript.run(&with_flag("-h"));
    }
    transcript.check(&[&["help"], words].concat().join("-"));

    for name in subcommands(&long.stdout) {
        check_help(sandbox, &[words, &[name]].concat());
    }
}

fn check_output(line: &str) {
    let sandbox = desk::empty();
    let mut transcript = Transcript::new(&sandbox);
    transcript.run(line).exits(0);
    transcript.check(&line.replace(' ', "-"));
}

#[test]
fn help_of_every_command() {
    check_help(&desk::empty(), &[]);
}

#[test]
fn manual_page() {
    check_output("man");
}

#[test]
fn completions() {
    check_output("completions fish");
}

#[test]
fn schemas() {
    for format in ["program", "library", "result"] {
        check_output(&format!("schema {format}"));
    }
}
