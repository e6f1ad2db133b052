//! `rerun`: a colleague's result, from its folder alone.

use super::repository::{commit, hash, set_time, with_library};
use crate::support::programs::LATENCY;
use crate::support::{Sandbox, primary};
use serde_json::{Value, json};

/// Another user's machine, with nothing but the folder `theirs` of `run`.
fn given(colleague: &Sandbox, run: &Value) -> Sandbox {
    let folder = colleague.path("results").join(run["id"].as_str().unwrap());
    let sandbox = Sandbox::new();
    sandbox.tool("cp", &["-r", folder.to_str().unwrap(), "theirs"]);
    sandbox
}

fn edit_result(sandbox: &Sandbox, edit: impl Fn(&mut Value)) {
    let mut run = serde_json::from_str(&sandbox.read("theirs/result.json")).unwrap();
    edit(&mut run);
    sandbox.write("theirs/result.json", run.to_string());
}

fn push(colleague: &Sandbox, folder: &str) {
    colleague.git(".", &format!("clone --bare {folder} server.git"));
    colleague.git(
        folder,
        &format!("remote add origin {}/server.git", colleague.root_text()),
    );
}

#[test]
#[ignore = "needs git"]
fn the_commit_is_cloned_edited_built_and_compared() {
    let colleague = with_library(LATENCY);
    push(&colleague, "src");
    colleague.script("src/main.sh", "echo took $((N * 11)) ms");
    let run = colleague.json("benchmark p --env N=3 --repetitions 4");
    let sandbox = given(&colleague, &run);
    colleague.remove("src");
    edit_result(&sandbox, |run| run["machine"]["kernel"] = json!("4.4"));

    let again = sandbox.json("rerun theirs --yes");

    assert_eq!(primary(&again)["means"], json!(vec![33.0; 4]));
    assert_eq!(again["request"]["repeats"], run["id"]);
    assert_eq!(again["comparison"]["verdict"], "same");
    let differences = again["differences"].as_array().unwrap();
    assert_eq!(
        differences
            .iter()
            .map(|one| &one["what"])
            .collect::<Vec<_>>(),
        ["Linux kernel"]
    );
    sandbox
        .ok("rerun theirs --yes")
        .says("the rerun is the same as the original")
        .says("4.4");
    assert_eq!(sandbox.json("instance list"), json!([]));
    sandbox.assert_absent("programs");
}

#[test]
#[ignore = "needs git"]
fn it_shows_what_the_manifests_will_run_and_asks_first() {
    let colleague = with_library(LATENCY);
    let sandbox = given(&colleague, &colleague.json("benchmark p"));
    colleague.remove("builds");
    edit_result(&sandbox, |run| run["build_commands"] = json!(["harmless"]));

    let refused = sandbox.run("rerun theirs").exits(2).says("--yes");
    refused
        .says("cp main.sh")
        .says(&hash(&colleague, "c0"))
        .says("${BUILD_DIR}/main")
        .never_says("harmless");
    sandbox.ok("rerun theirs --dry-run").says("cp main.sh");
    sandbox
        .run_on_terminal("rerun theirs", "\n")
        .exits(2)
        .says("nothing was done");
    colleague.assert_absent("builds");

    sandbox.run_on_terminal("rerun theirs", "y\n").exits(0);
    colleague.assert_exists("builds");
}

#[test]
fn a_small_program_travels_whole() {
    let colleague = Sandbox::new();
    colleague.program("echo took $1 ms", LATENCY);
    let sandbox = given(&colleague, &colleague.json("run p -- 7"));
    colleague.remove("programs");

    assert_eq!(
        primary(&sandbox.json("rerun theirs/result.json --yes"))["mean"],
        7.0
    );
}

#[test]
#[ignore = "needs git"]
fn a_program_with_a_remote_is_cloned() {
    let colleague = Sandbox::new();
    colleague.program("echo took $(cat $(dirname $0)/time) ms", LATENCY);
    colleague.write("programs/p/time", "5");
    colleague.commit_all("programs");
    push(&colleague, "programs");
    colleague.write("programs/p/time", "6");
    let sandbox = given(&colleague, &colleague.json("benchmark p"));
    colleague.remove("programs");

    for _ in 0..2 {
        assert_eq!(primary(&sandbox.json("rerun theirs --yes"))["mean"], 6.0);
    }
}

#[test]
#[ignore = "needs git"]
fn a_commit_that_was_never_pushed_needs_a_source_or_an_instance() {
    let colleague = with_library(LATENCY);
    push(&colleague, "src");
    set_time(&colleague, 20.0);
    commit(&colleague, "c1");
    let sandbox = given(&colleague, &colleague.json("benchmark p"));

    sandbox.run("rerun theirs --yes").exits(2).says("--source");
    let again = sandbox.json(&format!(
        "rerun theirs --yes --source {}/src",
        colleague.root_text()
    ));
    assert_eq!(primary(&again)["mean"], 20.0);

    sandbox.write(
        "meta/libraries/lib.toml",
        colleague.read("meta/libraries/lib.toml"),
    );
    sandbox.ok(&format!(
        "instance add lib --git {}/server.git --name mine",
        colleague.root_text()
    ));
    sandbox
        .ok("rerun theirs --yes --instance mine")
        .says("faster than the original")
        .says("commit");
}

#[test]
fn a_folder_cannot_choose_a_board_a_profile_or_a_file_of_this_machine() {
    let colleague = Sandbox::new();
    colleague.program("echo took 1 ms", LATENCY);
    let sandbox = given(&colleague, &colleague.json("benchmark p"));
    sandbox.write("theirs/origin/meta/boards/theirs.toml", "not even TOML");
    sandbox.write("secret", "mine");
    sandbox.link(
        "theirs/origin/programs/p/copied",
        sandbox.path("secret").to_str().unwrap(),
    );
    edit_result(&sandbox, |run| {
        run["request"]["flags"] = json!(["--target=rock", "--results-dir=elsewhere"]);
    });

    sandbox
        .ok("rerun theirs --yes")
        .says("--target=rock is left out")
        .never_says("copied");
    sandbox.assert_absent("elsewhere");

    edit_result(&sandbox, |run| run["program"] = json!("../p"));
    sandbox.run("rerun theirs --yes").exits(2);
}

#[test]
fn a_command_line_is_repeated_and_a_parsed_log_is_not() {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.ok("benchmark --command 'echo a' --prepare true --name line");
    let again = sandbox.json("rerun line --yes --cpu-freq keep -- --repetitions 2");
    assert_eq!(again["repetitions"].as_array().unwrap().len(), 2);
    assert_eq!(
        sandbox.json("rerun line --yes --target ssh://board")["differences"][0]["what"],
        "board"
    );

    sandbox.write("log.json", r#"{"time": 1}"#);
    sandbox.ok("parse log.json --format json --save");
    sandbox
        .run("rerun latest --yes")
        .exits(2)
        .says("parsed log");
}

#[test]
#[ignore = "needs git"]
fn a_plain_run_gets_its_library_built_with_its_options() {
    let colleague = with_library(LATENCY);
    colleague.ok("instance add lib --source src --name debug --set debug=1");
    colleague.ok("compile p --instance debug");
    let sandbox = given(&colleague, &colleague.json("run p --instance debug"));

    assert_eq!(
        sandbox.json("rerun theirs --yes")["instance"]["options"],
        json!({ "debug": "1" })
    );
}
