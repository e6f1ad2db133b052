//! What helps at a terminal: narrow tables, menus, completion of names, and warnings about slips.

use crate::support::{Sandbox, Terminal, assert_contains, assert_lacks};

/// Has the program `p`, the instances `old` and `new`, the target `rock` and the run `nightly`.
fn with_names() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.add_two_instances("echo took 2 ms");
    sandbox.ok("target add rock ssh://a");
    sandbox.ok("benchmark p --instance old --repetitions 1 --name nightly");
    sandbox.link("bin/armbench", sandbox.binary.to_str().unwrap());
    sandbox
}

/// What is typed after `armbench`, and the word that completes it.
const NAMES: [(&str, &str); 7] = [
    ("benchmark cpu-b", "cpu-baseline"),
    ("run -q armcl-graph --cmd-key ker", "kernels"),
    ("benchmark p --instance ol", "old"),
    ("instance use ne", "new"),
    ("doctor --target ro", "rock"),
    ("compare latest ni", "nightly"),
    ("results remove latest nightly ni", "nightly"),
];

fn assert_completes_names(shell: &str, script: &str) {
    let sandbox = with_names();
    sandbox.write(
        "completions",
        sandbox.ok(&format!("completions {shell}")).stdout,
    );

    for (typed, completed) in NAMES {
        let mut command = sandbox.command_of(shell.as_ref());
        let output = command
            .args(["-c", &script.replace("TYPED", typed)])
            .output()
            .unwrap();

        let offered = String::from_utf8_lossy(&output.stdout);
        assert_eq!(
            offered.split_whitespace().next(),
            Some(completed),
            "{typed}: {output:?}"
        );
    }
}

#[test]
fn bash_completes_names() {
    assert_completes_names(
        "bash",
        "source ./completions
        COMP_WORDS=(armbench TYPED)
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _armbench armbench ${COMP_WORDS[-1]} ${COMP_WORDS[-2]}
        echo ${COMPREPLY[@]}",
    );
}

#[test]
#[ignore = "needs fish"]
fn fish_completes_names() {
    assert_completes_names("fish", "source ./completions; complete -C 'armbench TYPED'");
}

#[test]
#[ignore = "needs zsh"]
fn zsh_completes_names() {
    assert_completes_names(
        "zsh",
        "compdef() {}; compadd() { print ${(P)2} }; source ./completions
        words=(armbench TYPED); CURRENT=$#words; _armbench",
    );
}

#[test]
fn no_names_are_offered_for_a_new_one_or_for_the_programs_own_words() {
    let sandbox = with_names();

    for typed in [
        "target add r",
        "run p -- --target r",
        "benchmark --name cpu",
    ] {
        assert_eq!(
            sandbox.ok(&format!("complete-names -- {typed}")).stdout,
            "",
            "{typed}"
        );
    }
}

#[test]
fn a_workspaces_own_program_is_offered_first_and_a_names_beginning_chooses() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "programs/gemm/program.toml",
        "commands.main = { executable = 'echo', args = ['ran'] }",
    );

    sandbox
        .run("benchmark")
        .exits(2)
        .says("0)  gemm")
        .says("1)  test-armcl-opencl");
    sandbox
        .run_on_terminal("run", "ge\n")
        .exits(0)
        .says("gemm main: passed");
}

#[test]
fn a_comparison_fits_80_columns_and_a_pipe_gets_whole_rows() {
    let sandbox = Sandbox::new();
    let kernel = "gemm_mm_reshaped_only_rhs_nt_mmul_texture_and_more";
    sandbox.store_graph("a", "us", &[(kernel, 100.0)]);
    sandbox.store_graph("b", "us", &[(kernel, 200.0)]);
    let mut command = sandbox.command("compare a b");
    command.env("COLUMNS", "80");

    let screen = Terminal::start(command).finish().stdout;
    let piped = sandbox.ok("compare a b").stdout;

    let has_whole_row = |text: &str| {
        text.lines()
            .any(|line| line.starts_with(kernel) && line.len() > 80)
    };
    assert!(has_whole_row(&piped), "{piped}");
    assert!(!has_whole_row(&screen), "{screen}");
    assert_contains(&screen, kernel);
    let is_too_long = |line: &&str| anstream::adapter::strip_str(line).to_string().len() > 80;
    assert_eq!(screen.lines().find(is_too_long), None);
}

#[test]
fn a_variable_that_is_given_twice_is_told_of() {
    let sandbox = Sandbox::new();
    sandbox.program("echo $N", "env.N = '0'");

    let output = sandbox.ok("run p --env N=1 --env N=2").says("--vary N=1,2");

    assert_eq!(output.stdout, "2\n");
    sandbox.ok("run p --env N=1 --env N=1").never_says("--vary");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_local_size_for_a_misspelt_kernel_fails() {
    let sandbox = Sandbox::new().with_client();

    sandbox
        .run("profile --lws ad:2 ./client")
        .exits(1)
        .says("did you mean `add`?");
    sandbox
        .ok("profile --dvdt-prof --lws ad:2 ./client")
        .says("no dispatch took");
}

#[test]
fn a_missing_tool_comes_with_its_own_package() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "build.commands = [['cmake', '.']]\ncommands.main.executable = '${BUILD_DIR}/main'",
    );

    let output = sandbox.run_under(&["env", "PATH=/nowhere"], "compile p");

    output.exits(3).says("apt install cmake");
}

#[test]
fn the_top_of_a_report_tells_of_a_slowdown_and_of_bad_conditions() {
    let sandbox = Sandbox::new();
    sandbox.store_latencies("before", &[10.0, 11.0, 9.0, 10.0, 10.0]);
    sandbox.store_latencies("after", &[40.0, 41.0, 39.0, 40.0, 40.0]);
    let top_of = |runs: &str| {
        sandbox.ok(&format!("report {runs} -o page.html"));
        sandbox
            .read("page.html")
            .split("<h2>")
            .next()
            .unwrap()
            .to_owned()
    };

    assert_contains(
        &top_of("after"),
        "passed, but slower than the run before it",
    );
    assert_lacks(&top_of("before"), "but slower");
    assert_contains(&top_of("before after"), "not all clocks were pinned");
    assert_contains(&top_of("before after"), "the runs were noisy");
}
