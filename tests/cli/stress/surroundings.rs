//! Odd paths, no home folder, and a locale with a decimal comma.

use super::{assert_all_have_status, equip, equipped_board, results_in};
use crate::support::{BINARY, Json, Output, Sandbox, assert_lacks, finish, primary};
use serde_json::json;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::process::Command;

/// One of each command that makes or reads something.
const TOUR: [&str; 24] = [
    "new own",
    "benchmark own --repetitions 2 --env SIZE=9 --name a",
    "benchmark own --repetitions 2 --env SIZE=9 --name b --target ssh://a",
    "run own --env SIZE=9 --target adb://b --build-on-target",
    "benchmark cpu-baseline --repetitions 1 --env SECONDS_EACH=0.01 --env TRIAD_MB=4",
    "import ck/old",
    "instance add armcl --git acl --name i",
    "instance list",
    "instance remove i",
    "target add t ssh://a --agent armbench",
    "target list",
    "sweep s.toml",
    "parse saved.log --save",
    "profile --capture add ./client",
    "profile ./client",
    "results export --to trace -o 'é x.json'",
    "results list",
    "compare a b",
    "report a b -o 'é x.html'",
    "clocks pin",
    "clocks restore",
    "results remove a",
    "instance add armcl --source acl",
    "benchmark --cmd-key help-benchmark --repetitions 1",
];

const SCRIPT_WITH_A_FRACTION: &str = r#"
k = kernel(program("kernel void add(global int *a) { a[0] += 1; }"), add)
a = buffer(int(1))
run k((1), a)
expect a int(2)
f = buffer(float(1.5))
expect f float(1.5)
"#;

/// Makes the sandbox start a copy of armbench at `path`. A link would be resolved.
fn move_binary(sandbox: &mut Sandbox, path: PathBuf) {
    // `cp` writes it for the reason that `Sandbox::script` gives.
    let status = Command::new("cp").arg(BINARY).arg(&path).status().unwrap();
    assert!(status.success(), "cannot copy armbench");
    sandbox.binary = path;
}

/// Compiles the German locale for [`run_in_german`].
fn add_german_locale(sandbox: &Sandbox) {
    fs::create_dir(sandbox.path("locales")).unwrap();
    sandbox.tool(
        "localedef",
        &["-i", "de_DE", "-f", "ISO-8859-1", "locales/de_DE"],
    );

    let printed = sandbox.tool(
        "env",
        &[
            &locale_path(sandbox),
            "LC_ALL=de_DE",
            "printf",
            "%.1f",
            "1.5",
        ],
    );
    assert_eq!(printed, "1,5", "the locale has no effect");
}

fn locale_path(sandbox: &Sandbox) -> String {
    format!("LOCPATH={}/locales", sandbox.root_text())
}

#[track_caller]
fn run_in_german(sandbox: &Sandbox, line: &str) -> Output {
    sandbox.run_under(
        &["env", &locale_path(sandbox), "LC_ALL=de_DE", "LANGUAGE=de"],
        line,
    )
}

#[test]
#[ignore = "needs the sources of locales, git, SCons, g++, PoCL and OpenCL's headers"]
fn spaces_accents_and_a_decimal_comma_change_nothing() {
    let mut sandbox = equip(Sandbox::named("Zoë a été (1) 日本"))
        .with_repository()
        .with_client();
    sandbox.temp = sandbox.path("t é");
    fs::create_dir(&sandbox.temp).unwrap();
    let binary = sandbox.path("arm bénch");
    move_binary(&mut sandbox, binary);
    add_german_locale(&sandbox);
    sandbox.write("é s.cltb", SCRIPT_WITH_A_FRACTION);
    let clocks = sandbox.sysfs_state();

    for line in TOUR {
        run_in_german(&sandbox, line).exits(0);
    }
    run_in_german(&sandbox, "cl 'é s.cltb'")
        .exits(0)
        .says("2 checks passed");

    assert_eq!(sandbox.sysfs_state(), clocks);
    let results = results_in(&sandbox.path("results"));
    assert_all_have_status(results.items(), "passed");
    let baseline = results
        .items()
        .iter()
        .find(|run| run["program"] == "cpu-baseline");
    assert_lacks(
        &sandbox.read_in_run(baseline.unwrap(), "repetition-1.stdout"),
        ",",
    );
}

fn metric_from(regex: &str) -> String {
    format!("metrics = [{{ name = 't', regex = '{regex}' }}]")
}

#[test]
#[ignore = "needs the sources of locales"]
fn a_number_with_a_decimal_comma_gives_no_figure_whatever_the_regex_takes_of_it() {
    let sandbox = Sandbox::new();
    add_german_locale(&sandbox);

    for regex in [
        r"took (?<value>\S+) ms",
        "took (?<value>[0-9.]+)",
        "(?<value>[0-9.]+) ms",
        "(?<value>[0-9.,]+)",
    ] {
        sandbox.program(r"env printf 'took %.1f ms\n' 1.5", &metric_from(regex));

        let run = run_in_german(&sandbox, "run p --json")
            .exits(1)
            .says("`1,5`")
            .json();

        assert_eq!(run["metrics"], json!([]), "{regex}");
    }
}

#[test]
fn commas_between_values_are_no_decimal_commas() {
    let sandbox = Sandbox::new();

    for (printed, regex, samples) in [
        ("1,5", r"^\d+,(?<value>\d+)", json!([[5.0]])),
        ("1.5,2.5", "(?<value>[0-9.]+)", json!([[1.5, 2.5]])),
    ] {
        sandbox.program(&format!("echo {printed}"), &metric_from(regex));

        assert_eq!(primary(&sandbox.json("run p"))["samples"], samples);
    }
}

const BUILD: &str = "run own --env SIZE=9";
const RUN_REMOTELY: &str = "run p --target ssh://a";
const CAPTURE: &str = "profile --capture add ./client";

/// A board with the program `own`, and an empty folder whose name is not UTF-8.
fn board_with_odd_folder() -> Sandbox {
    let board = equipped_board();
    board.ok("new own");
    fs::create_dir(odd_folder(&board)).unwrap();
    board
}

fn odd_folder(sandbox: &Sandbox) -> PathBuf {
    sandbox.root.join(OsStr::from_bytes(b"caf\xe9"))
}

/// Runs a command that has `--json`. It must answer in JSON, and must not go on with the lossy
/// spelling of the odd folder in its place.
#[track_caller]
fn run_near_odd_folder(sandbox: &Sandbox, command: &mut Command) -> Output {
    let output = finish(command.spawn().unwrap());
    assert!(!output.json().is_null(), "{command:?}{output}");
    sandbox.assert_absent("caf\u{fffd}");
    output
}

#[track_caller]
fn assert_works_or_blames_the_path(sandbox: &Sandbox, command: &mut Command) {
    let output = run_near_odd_folder(sandbox, command);
    assert!(
        output.code == Some(0) || output.stdout.contains("UTF-8"),
        "{command:?}{output}"
    );
}

fn json_command(sandbox: &Sandbox, line: &str) -> Command {
    sandbox.command(&format!("--json {line}"))
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_results_folder_that_is_not_utf8_works_or_is_refused() {
    let board = board_with_odd_folder().with_client();

    for line in [
        "run p",
        RUN_REMOTELY,
        "sweep s.toml",
        "results list",
        "report latest -o r.html",
    ] {
        let mut command = json_command(&board, line);
        assert_works_or_blames_the_path(
            &board,
            command.arg("--results-dir").arg(odd_folder(&board)),
        );
    }

    // Here the flag must come before the program.
    let mut capture = json_command(&board, "profile --capture add --results-dir");
    assert_works_or_blames_the_path(&board, capture.arg(odd_folder(&board)).arg("./client"));
}

#[test]
#[ignore = "needs git, PoCL and OpenCL's headers"]
fn a_home_that_is_not_utf8_works_or_is_refused() {
    let mut board = board_with_odd_folder().with_repository().with_client();
    board.home = odd_folder(&board);

    for line in [
        BUILD,
        RUN_REMOTELY,
        "instance add armcl --git acl",
        CAPTURE,
        "clocks pin",
        "clocks restore",
        "doctor",
    ] {
        assert_works_or_blames_the_path(&board, &mut json_command(&board, line));
    }
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_workspace_that_is_not_utf8_works_or_is_refused() {
    let board = board_with_odd_folder().with_source_tree().with_client();
    board.tool("sh", &["-c", "cp -r acl client programs saved.log caf*/"]);

    for line in [
        BUILD,
        CAPTURE,
        "target add t ssh://a --agent x",
        "instance add armcl --source acl",
        "new other",
    ] {
        let mut command = json_command(&board, line);
        assert_works_or_blames_the_path(&board, command.current_dir(odd_folder(&board)));
    }
}

#[test]
fn a_temporary_folder_that_is_not_utf8_works() {
    let mut board = board_with_odd_folder();
    board.temp = odd_folder(&board);

    for line in [BUILD, RUN_REMOTELY] {
        run_near_odd_folder(&board, &mut json_command(&board, line)).exits(0);
    }
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_binary_whose_path_is_not_utf8_works() {
    let mut board = board_with_odd_folder().with_client();
    let binary = odd_folder(&board).join("armbench");
    move_binary(&mut board, binary);

    for line in ["benchmark p --repetitions 1", RUN_REMOTELY, CAPTURE] {
        run_near_odd_folder(&board, &mut json_command(&board, line)).exits(0);
    }
}

/// Runs armbench as a user whom the system does not know, so that it finds no real home folder
/// either. Each of the XDG variables is set to `xdg_folder`.
#[track_caller]
fn run_without_home(sandbox: &Sandbox, xdg_folder: &str, line: &str) -> Output {
    let variables = ["CONFIG", "DATA", "STATE"].map(|kind| format!("XDG_{kind}_HOME={xdg_folder}"));
    let mut wrapper = vec!["unshare", "--map-user=54321"];
    wrapper.extend(["env", "-u", "HOME", "-u", "ARMBENCH_HOME"]);
    wrapper.extend(variables.iter().map(String::as_str));
    sandbox.run_under(&wrapper, line)
}

#[test]
#[ignore = "needs user namespaces"]
fn without_a_home_folder_armbench_says_what_to_set() {
    let board = equipped_board();

    for line in ["benchmark p", "instance list", "clocks pin"] {
        run_without_home(&board, "", line)
            .exits(2)
            .says("no home folder")
            .says("ARMBENCH_HOME");
    }
    run_without_home(&board, "", "--help").exits(0);

    board.assert_absent("results");
}

#[test]
#[ignore = "needs user namespaces"]
fn the_xdg_folders_do_for_a_home_folder() {
    let board = equipped_board();
    let xdg_folder = format!("{}/xdg", board.root_text());

    for line in [
        "benchmark p",
        RUN_REMOTELY,
        "target add a ssh://a",
        "results list",
    ] {
        run_without_home(&board, &xdg_folder, line).exits(0);
    }

    board.assert_exists("xdg/armbench/targets/a.toml");
}
