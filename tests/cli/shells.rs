//! Completions in the real shells, the manual page in `man`, and colour.

use crate::support::*;

#[test]
fn bash_fish_and_zsh_complete_commands_flags_and_values() {
    let sandbox = Sandbox::new();
    for (shell, file) in [
        ("bash", "bash"),
        ("fish", "fish"),
        ("zsh", "functions/_armbench"),
    ] {
        let mut command = sandbox.command(&format!("completions {shell}"));
        command.env_clear();
        sandbox.write(file, finish(command.spawn().unwrap()).exits(0).stdout);
    }
    for (typed, expected) in [
        ("bench", "benchmark"),
        ("benchmark --gpu", "--gpu-freq"),
        ("results export --to ju", "junit"),
    ] {
        let bash = format!(
            "source ./bash; COMP_WORDS=(armbench {typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
             _armbench armbench ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo ${{COMPREPLY[@]}}"
        );
        assert_eq!(sandbox.tool("bash", &["-c", &bash]).trim(), expected);
        let fish = format!("function armbench; end; source ./fish; complete -C 'armbench {typed}'");
        assert_eq!(
            sandbox
                .tool("fish", &["-c", &fish])
                .split_whitespace()
                .next(),
            Some(expected)
        );
    }
    let zsh = "zsh -n functions/_armbench && fpath+=(functions) && autoload compinit && compinit -uD && echo $_comps[armbench]";
    assert_eq!(sandbox.tool("zsh", &["-fc", zsh]), "_armbench\n");
    assert!(
        sandbox.json("completions bash", 0)["text"]
            .as_str()
            .unwrap()
            .contains("complete -F")
    );
}

#[test]
fn the_manual_page_has_every_command_and_no_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("armbench.1", sandbox.ok("man").stdout);
    let page = sandbox.tool(
        "sh",
        &[
            "-c",
            "MANWIDTH=200 LC_ALL=C man --warnings -l armbench.1 2> warnings",
        ],
    );
    assert_eq!(sandbox.read("warnings"), "");
    let help = sandbox.ok("--help").stdout;
    let commands = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    for command in commands
        .take_while(|command| *command != "help")
        .chain(["instance add", "target attach"])
    {
        assert!(
            page.contains(&format!("\narmbench {command}\n")),
            "{command}"
        );
    }
    assert!(
        page.contains(r"FILTER='CL/SoftmaxLayer/Float/FP\d\d/RunSmall'")
            && page.contains("ARMBENCH_HOME")
    );
}

#[test]
fn colour_is_for_a_terminal_without_no_color() {
    let sandbox = Sandbox::new();
    sandbox.program("exit 3", "");
    let colour = regex::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    for line in ["--help", "run --nonsense", "benchmark p"] {
        let screen = |setting: &str| {
            let shell = format!(
                "env -u CI -u NO_COLOR -u CLICOLOR {setting} TERM=xterm {BINARY} {line}; true"
            );
            let homes = format!("export ARMBENCH_HOME=home ARMBENCH_SYSFS=sys; {shell}");
            sandbox.tool("script", &["-qec", &homes, "/dev/null"])
        };
        assert!(
            colour.is_match(&screen("")) && !colour.is_match(&screen("NO_COLOR=1")),
            "{line}"
        );
        let piped = sandbox.run(line);
        assert!(
            !(piped.stdout + &piped.stderr).contains(['\x1b', '\r']),
            "{line}"
        );
    }
}

#[test]
fn a_pipe_gets_no_line_for_each_of_many_repetitions_and_quiet_gets_none() {
    let sandbox = crate::boards::rk3399();
    sandbox.program("true", "");
    assert!(
        sandbox
            .ok("benchmark p --repetitions 50")
            .stderr
            .lines()
            .count()
            < 5
    );
    assert_eq!(sandbox.ok("benchmark p --quiet").stderr, "");
}
