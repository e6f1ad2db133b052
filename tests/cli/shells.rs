//! Completions in the real shells, the manual page in `man`, and what a terminal and a pipe get.

use crate::support::{Json, Sandbox, Terminal, assert_contains, boards, finish};
use regex::Regex;

/// What is typed after `armbench`, and the word that completes it.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bench", "benchmark"),
    ("benchmark --gpu", "--gpu-freq"),
    ("results export --to ju", "junit"),
];

/// Holds the completions for a shell in `file`. Printing them must need no variable, not even `HOME`.
fn with_completions(shell: &str, file: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&format!("completions {shell}"));
    let output = finish(command.env_clear().spawn().unwrap()).exits(0);
    sandbox.write(file, output.stdout);
    sandbox
}

#[test]
fn bash_completes_commands_flags_and_values() {
    const COMPLETE: &str = "source ./completions
        COMP_WORDS=(armbench $0)
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _armbench armbench ${COMP_WORDS[-1]} ${COMP_WORDS[-2]}
        echo ${COMPREPLY[@]}";
    let sandbox = with_completions("bash", "completions");

    for (typed, completed) in COMPLETIONS {
        let offered = sandbox.tool("bash", &["-c", COMPLETE, typed]);

        assert_eq!(offered.trim(), completed);
    }
}

#[test]
#[ignore = "needs fish"]
fn fish_completes_commands_flags_and_values() {
    let sandbox = with_completions("fish", "completions");

    for (typed, completed) in COMPLETIONS {
        let script =
            format!("function armbench; end; source ./completions; complete -C 'armbench {typed}'");

        let offered = sandbox.tool("fish", &["-c", &script]);

        assert_eq!(offered.split_whitespace().next(), Some(completed));
    }
}

#[test]
#[ignore = "needs zsh"]
fn zsh_loads_the_completions() {
    const LOAD: &str = "zsh -n functions/_armbench &&
        fpath+=(functions) &&
        autoload compinit &&
        compinit -uD &&
        echo $_comps[armbench]";
    let sandbox = with_completions("zsh", "functions/_armbench");

    assert_eq!(sandbox.tool("zsh", &["-fc", LOAD]), "_armbench\n");
}

#[test]
fn with_json_the_completions_come_as_a_string() {
    let answer = Sandbox::new().json("completions bash");

    assert_contains(answer["text"].text(), "complete -F");
}

#[test]
#[ignore = "needs man"]
fn the_manual_page_has_every_command_and_no_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("armbench.1", sandbox.ok("man").stdout);
    let help = sandbox.ok("--help").stdout;

    let page = sandbox.tool(
        "sh",
        &[
            "-c",
            "MANWIDTH=200 LC_ALL=C man --warnings -l armbench.1 2> warnings",
        ],
    );

    assert_eq!(sandbox.read("warnings"), "");
    for command in commands_in(&help).chain(["instance add", "target attach"]) {
        assert_contains(&page, &format!("\narmbench {command}\n"));
    }
    assert_contains(&page, r"FILTER='CL/SoftmaxLayer/Float/FP\d\d/RunSmall'");
    assert_contains(&page, "ARMBENCH_HOME");
}

fn commands_in(help: &str) -> impl Iterator<Item = &str> {
    let (_, list) = help.split_once("Commands:\n").unwrap();
    let first_words = list
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    first_words.take_while(|command| *command != "help")
}

/// Whether `armbench LINE` colours a terminal, with only these of the variables that decide it.
fn colours_a_terminal(sandbox: &Sandbox, line: &str, variables: &[(&str, &str)]) -> bool {
    let mut command = sandbox.command(line);
    for inherited in ["CI", "NO_COLOR", "CLICOLOR"] {
        command.env_remove(inherited);
    }
    command.envs(variables.iter().copied());

    let screen = Terminal::start(command).finish().stdout;
    Regex::new(r"\x1b\[[0-9;]*m").unwrap().is_match(&screen)
}

#[test]
fn colour_is_for_a_terminal_without_no_color() {
    let sandbox = Sandbox::new();
    sandbox.program("exit 3", "");

    for line in ["--help", "run --nonsense", "benchmark p"] {
        assert!(
            colours_a_terminal(&sandbox, line, &[]),
            "{line} has no colour"
        );
        assert!(
            !colours_a_terminal(&sandbox, line, &[("NO_COLOR", "1")]),
            "{line} ignores NO_COLOR"
        );
        sandbox.run(line).never_says("\x1b").never_says("\r");
    }
}

#[test]
fn a_pipe_gets_no_line_for_each_of_many_repetitions_and_quiet_gets_none() {
    let board = boards::rk3399();
    board.program("true", "");

    let many = board.ok("benchmark p --repetitions 50");
    let quiet = board.ok("benchmark p --quiet");

    assert!(many.stderr.lines().count() < 5, "{many}");
    assert_eq!(quiet.stderr, "");
}
