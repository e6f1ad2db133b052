//! `--rev`: commits of the user's repository, built in checkouts of armbench's.

use crate::support::programs::{LATENCY, PRINT_TIME_IN_C};
use crate::support::{Json, Sandbox, primary};
use serde_json::{Value, json};

/// The program `p`, in a repository whose top is `top`. It takes 10 ms at the tag `v1`, and 20 at
/// the head of `main`. The time is in `top`'s file `time.h`.
fn with_history(top: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let header = if top == "." { "../../time.h" } else { "time.h" };
    sandbox.write(
        "programs/p/main.c",
        format!("#include \"{header}\"{PRINT_TIME_IN_C}"),
    );
    sandbox.manifest(&format!(
        "build.commands = [['cc', 'main.c', '-o', '${{BUILD_DIR}}/main']]
        [commands.main]
        executable = '${{BUILD_DIR}}/main'
        {LATENCY}"
    ));
    sandbox.write(&format!("{top}/.gitignore"), "/home\n/results\n");
    sandbox.git(top, "init -b main");
    commit_time(&sandbox, top, 10);
    sandbox.git(top, "tag -a -m one v1");
    commit_time(&sandbox, top, 20);
    sandbox
}

fn commit_time(sandbox: &Sandbox, top: &str, milliseconds: u32) {
    sandbox.write(
        &format!("{top}/time.h"),
        format!("#define TIME {milliseconds}\n"),
    );
    sandbox.git(top, "add .");
    sandbox.git(top, "commit -m more");
}

fn means(experiment: &Value) -> Value {
    let runs = experiment["runs"].items().iter();
    runs.map(|run| primary(run)["mean"].clone()).collect()
}

/// Every file of the repository and its work tree, with its size and date.
fn state_of(sandbox: &Sandbox, top: &str) -> String {
    sandbox.tool("find", &[top, "-printf", "%p %s %T@\n"])
}

#[test]
#[ignore = "needs git"]
fn revisions_are_compared_and_nothing_of_the_users_is_touched() {
    let sandbox = with_history("programs/p");
    sandbox.write("programs/p/time.h", "#define TIME 30\n");
    sandbox.git("programs/p", "add time.h");
    sandbox.write("programs/p/time.h", "#define TIME 40\n");
    let before = state_of(&sandbox, "programs/p");

    let experiment = sandbox.json("benchmark p --rev v1 --rev main --rev .");

    assert_eq!(means(&experiment), json!([10.0, 20.0, 40.0]));
    assert_eq!(experiment["variants"].each("label"), json!(["main", "."]));
    assert_eq!(experiment["variants"].each("warnings"), json!([[], []]));
    assert_eq!(state_of(&sandbox, "programs/p"), before);

    let builds = experiment["runs"].each("build");
    let first = sandbox.git("programs/p", "rev-parse v1^{commit}");
    assert_eq!(builds[0]["revision"], first);
    assert_eq!(builds.each("dirty"), json!([false, false, true]));
    assert_eq!(experiment["runs"][0]["request"]["program"], "p");
    sandbox
        .ok("benchmark p --rev main --rev .")
        .says("working tree is 2.0 times slower than main");
}

#[test]
#[ignore = "needs git"]
fn checkouts_are_kept_and_moved_and_never_give_an_old_build() {
    for top in ["programs/p", "."] {
        let sandbox = with_history(top);
        sandbox.ok("benchmark p --rev v1 --rev main");
        sandbox
            .ok("benchmark p --rev main --rev v1")
            .never_says("Building");

        commit_time(&sandbox, top, 30);
        let experiment = sandbox.json("benchmark p --rev v1 --rev main --rev HEAD");

        assert_eq!(means(&experiment), json!([10.0, 30.0, 30.0]), "{top}");
        let checkouts = sandbox.tool("find", &["home", "-name", "time.h"]);
        assert_eq!(checkouts.lines().count(), 2);
    }
}

#[test]
#[ignore = "needs git"]
fn one_revision_is_a_plain_benchmark_that_can_be_repeated() {
    let sandbox = with_history("programs/p");

    let run = sandbox.json("benchmark p --rev main~1");

    assert_eq!(primary(&run)["mean"], 10.0);
    let commit = sandbox.git("programs/p", "rev-parse main~1");
    sandbox
        .ok("results export --to markdown")
        .says(&format!("--rev={commit}"));
}

#[test]
#[ignore = "needs git"]
fn a_revision_has_its_own_manifest_or_else_todays_and_the_untracked_inputs() {
    let sandbox = with_history("programs/p");
    sandbox.git("programs/p", "rm --cached program.toml");
    sandbox.git("programs/p", "commit -m less");
    sandbox.edit(
        "programs/p/program.toml",
        "[commands.main]",
        "[commands.main]\ninputs = ['weights']",
    );
    sandbox.write("programs/p/weights", "");

    let output = sandbox.ok("--json benchmark p --rev v1 --rev main");

    let experiment = output.says("so the working tree's is used").json();
    assert_eq!(means(&experiment), json!([10.0, 20.0]));
    let inputs = experiment["runs"].each("inputs");
    assert_eq!(
        json!([inputs[0], inputs[1].each("name")]),
        json!([[], ["weights"]])
    );
}

#[test]
#[ignore = "needs git"]
fn an_instances_source_has_the_revisions_and_its_own_build_stays() {
    let sandbox = Sandbox::new();
    sandbox.add_two_instances("echo took 10 ms");
    sandbox.commit_all("old");
    sandbox.edit("old/main.sh", "10 ms", "12 ms");
    sandbox.git("old", "commit -am slower");
    sandbox.ok("compile p --instance old");

    let experiment = sandbox.json("benchmark p --rev HEAD^ --rev HEAD");

    assert_eq!(means(&experiment), json!([10.0, 12.0]));
    let instances = experiment["runs"].each("instance");
    assert_eq!(
        instances[1]["revision"],
        sandbox.git("old", "rev-parse HEAD")
    );
    sandbox.ok("benchmark p").never_says("Building");

    sandbox.ok("instance remove old");
    sandbox.assert_absent("home/builds/old");
    sandbox.assert_exists("old/main.sh");
}

#[test]
#[ignore = "needs git"]
fn a_submodule_is_at_the_commit_that_the_revision_names() {
    let sandbox = with_history("programs/p");
    sandbox.git(".", "init -b main times");
    commit_time(&sandbox, "times", 50);
    let add = format!(
        "-c protocol.file.allow=always submodule add {}/times",
        sandbox.root_text()
    );
    sandbox.git("programs/p", &add);
    sandbox.edit("programs/p/main.c", "time.h", "times/time.h");
    sandbox.git("programs/p", "commit -am submodule");
    commit_time(&sandbox, "programs/p/times", 60);
    sandbox.git("programs/p", "commit -am newer");

    let experiment = sandbox.json("benchmark p --rev HEAD^ --rev HEAD");

    assert_eq!(means(&experiment), json!([50.0, 60.0]));
}

#[test]
#[ignore = "needs git"]
fn a_shallow_clone_and_a_commit_that_was_pruned_are_no_obstacle() {
    let sandbox = with_history("programs/p");
    sandbox.ok("benchmark p --rev v1");
    sandbox.rename("programs/p", "whole");
    let clone = format!(
        "clone --depth 1 file://{}/whole programs/p",
        sandbox.root_text()
    );
    sandbox.git(".", &clone);

    let run = sandbox.json("benchmark p --rev main");

    assert_eq!(primary(&run)["mean"], 20.0);
}

#[test]
#[ignore = "needs git"]
fn a_command_line_starts_in_the_revision_of_the_current_folder() {
    let sandbox = with_history("programs/p");

    let output = sandbox.run_in(
        "programs/p",
        "benchmark --live --rev v1 --command 'cat time.h'",
    );

    output.exits(0).says("#define TIME 10");
}

#[test]
#[ignore = "needs git"]
fn revisions_run_on_a_target() {
    let sandbox = with_history("programs/p").with_ssh_and_adb();
    for flag in ["", "--build-on-target"] {
        let experiment = sandbox.json(&format!(
            "benchmark p --rev v1 --rev . --target ssh://a {flag}"
        ));

        assert_eq!(means(&experiment), json!([10.0, 20.0]));
    }
}

#[test]
#[ignore = "needs git"]
fn what_has_no_such_revision_is_refused_with_the_cause() {
    let sandbox = with_history("programs/p");
    sandbox
        .run("benchmark p --rev mian")
        .exits(2)
        .says("did you mean `main`");
    sandbox
        .run("benchmark p --rev=--output=x")
        .exits(2)
        .says("no tag, branch or commit");
    sandbox
        .run("benchmark cpu-baseline --rev main")
        .exits(2)
        .says("comes with armbench");

    sandbox.remove("programs/p/.git");
    sandbox
        .run("benchmark p --rev main")
        .exits(2)
        .says("revisions need the folder of p in git");
    sandbox.git(".", "init");
    sandbox
        .run("benchmark p --rev main")
        .exits(2)
        .says("tracks no file of it");
}

/// The repository `r`, whose `show` prints `old` at `HEAD` and `new` in the working tree.
fn with_edited_script() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script("r/show", "echo old $(cat \"$@\" < /dev/null)");
    sandbox.commit_all("r");
    sandbox.script("r/show", "echo new");
    sandbox
}

#[test]
#[ignore = "needs git"]
fn an_absolute_path_leads_to_the_revision_unless_it_is_of_untracked_data() {
    let sandbox = with_edited_script();
    sandbox.write("r/data", "untracked");
    sandbox.script("r/built", "echo built from the working tree");
    let top = format!("{}/r", sandbox.root_text());
    let at_head = |line: String| {
        sandbox.run_in(
            "r",
            &format!("benchmark --live --rev HEAD --command \"{line}\""),
        )
    };

    at_head(format!("{top}/show {top}/data"))
        .exits(0)
        .says("old untracked");
    at_head(format!("sh -c 'cd /; {top}/show'"))
        .exits(0)
        .says("old");
    at_head(format!("{top}/built")).exits(2).says("--setup");
}

#[test]
#[ignore = "needs git"]
fn setup_builds_each_revision_and_no_later_experiment_finds_its_files() {
    let sandbox = with_edited_script();
    let line = "benchmark --live --command ./built --rev HEAD --repetitions 1";

    let output = sandbox.run_in("r", &format!("{line} --rev . --setup 'cp show built'"));

    output.exits(0).says("old\n").says("new\n");
    sandbox.run_in("r", line).exits(2);
    sandbox
        .run_in("r", &format!("{line} --setup false"))
        .exits(3);
    sandbox
        .run_in("r", &format!("{line} --setup 'make K={{K}}' --vary K=1,2"))
        .exits(2)
        .says("runs once");
}

#[test]
#[ignore = "needs git"]
fn a_comparison_names_both_commits_and_its_markdown_the_conditions_too() {
    let sandbox = with_history("programs/p");
    let [old, new] = ["main~1", "main"]
        .map(|name| sandbox.git("programs/p", &format!("rev-parse --short=10 {name}")));

    for line in [
        "benchmark p --rev v1 --rev main --name x",
        "compare x",
        "results export x@main --baseline x@v1 --to markdown",
    ] {
        sandbox
            .ok(line)
            .says(&old)
            .says(&new)
            .never_says("both sides");
    }
    sandbox
        .ok("results export x@main --baseline x@v1 --to markdown")
        .says("- Board: ")
        .says("- Clocks: unpinned")
        .says("- Repetitions: 5 clean");
}

#[test]
#[ignore = "needs git"]
fn one_commit_on_both_sides_is_warned_of_unless_something_else_differs() {
    let sandbox = with_history("programs/p");
    let warning = "both sides are the commit";

    sandbox.ok("benchmark p --rev main --rev .").says(warning);
    sandbox.ok("benchmark p --vary X=1,2").never_says(warning);
    sandbox.write("programs/p/time.h", "#define TIME 21\n");
    sandbox
        .ok("benchmark p --rev main --rev .")
        .says(", edited")
        .never_says(warning);
}
