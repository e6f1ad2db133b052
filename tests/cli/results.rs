//! Finding, listing and removing stored runs.

use crate::support::{Json, Sandbox, assert_lacks, checkout};
use serde_json::{Value, json};

fn with_program() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.program("true", "");
    sandbox
}

/// Stores a run with the name `a` and the tag `x`, one with only the name, and one with only the tag.
fn store_three_runs(sandbox: &Sandbox) -> [Value; 3] {
    ["--name a --tag x", "--name a", "--tag x"].map(|flags| sandbox.json(&format!("run p {flags}")))
}

fn result_file(run: &Value) -> String {
    format!("results/{}/result.json", run["id"].text())
}

#[test]
fn runs_are_found_in_the_documented_order() {
    let sandbox = with_program();
    sandbox.run("results show latest").exits(2).says("no runs");
    let [first, second, third] = store_three_runs(&sandbox);
    let second_id = second["id"].text();
    let prefix_of_second_id = &second_id[..second_id.len() - 1];

    for (name, run) in [
        ("latest", &third),
        ("a", &second),
        (first["id"].text(), &first),
        (&result_file(&first), &first),
        (prefix_of_second_id, &second),
    ] {
        assert_eq!(
            &sandbox.json(&format!("results show {name}")),
            run,
            "{name}"
        );
    }
    // Every id starts with its year.
    sandbox.run("results show 2").exits(2).says("ambiguous");
    sandbox.run("results show x").exits(2).says("no run `x`");
    assert_eq!(
        sandbox.json("results list --tag x").each("id"),
        json!([first["id"], third["id"]])
    );
}

#[test]
fn remove_takes_the_named_run_and_none_if_a_name_is_unknown() {
    let sandbox = with_program();
    let [first, _, third] = store_three_runs(&sandbox);

    sandbox
        .run(&format!("results remove {} nothing", first["id"].text()))
        .exits(2);
    sandbox.ok("results remove a");

    assert_eq!(
        sandbox.json("results list").each("id"),
        json!([first["id"], third["id"]])
    );
}

#[test]
fn a_damaged_run_is_warned_of_and_left_out_of_the_list() {
    let sandbox = with_program();
    let [first, second, third] = store_three_runs(&sandbox);
    sandbox.write(&result_file(&first), "{");

    let listed = sandbox.ok("results list --json").says("damaged").json();

    assert_eq!(listed.each("id"), json!([second["id"], third["id"]]));
}

#[test]
fn fields_and_status_words_of_a_later_release_survive() {
    let sandbox = with_program();
    let mut run = sandbox.json("run p");
    run["status"] = json!("undreamt");
    run["novel"] = json!(1);
    sandbox.write("elsewhere/result.json", run.to_string());

    assert_eq!(sandbox.json("results show elsewhere"), run);
    sandbox.ok("results show elsewhere").says("undreamt");
    sandbox.run("results remove elsewhere").exits(2);
}

#[test]
fn names_stay_text_in_a_list() {
    let sandbox = with_program();
    sandbox.ok("run p --name '\x1b]0;owned\x07'");

    let output = sandbox.ok("results list").says("owned");

    assert_lacks(&output.stdout, "\x1b");
    assert_lacks(&output.stdout, "\x07");
}

#[test]
fn the_example_result_opens() {
    let example = checkout("results/example");

    let output = Sandbox::new().ok(&format!("results show '{}'", example.display()));

    output.says("passed").says("Share");
}

#[test]
fn lists_filter_and_damaged_runs_hide_no_other() {
    let sandbox = Sandbox::new();
    sandbox.add_two_instances("echo took 4 ms");
    sandbox.write(
        "programs/q/program.toml",
        "commands.do-it.executable = 'true'",
    );
    let mut ancient = sandbox.json("benchmark p --instance old");
    let tagged = sandbox.json("benchmark p --instance new --tag t");
    let other = sandbox.json("run q");
    let damaged = result_file(&sandbox.json("run q"));
    ancient["started"] = json!("2020-02-29T23:59:59.000000Z");
    sandbox.write(&result_file(&ancient), ancient.to_string());
    sandbox.write(&damaged, &sandbox.read(&damaged).as_bytes()[..1000]);

    for (flags, runs) in [
        ("", json!([ancient, tagged, other])),
        ("--program p", json!([ancient, tagged])),
        ("--command do_it", json!([other])),
        ("--instance new --tag t", json!([tagged])),
        ("--until 2020-02-29", json!([ancient])),
        ("--date 2020-02", json!([ancient])),
        ("--since 2020-03-01", json!([tagged, other])),
        ("--since 1h", json!([tagged, other])),
        ("--until 2020-02-29T23:58", json!([])),
    ] {
        let listed = sandbox
            .ok(&format!("results list --json {flags}"))
            .says("damaged")
            .json();

        assert_eq!(listed.each("id"), runs.each("id"), "{flags}");
    }
    let table = sandbox.ok("results list").stdout;
    assert_eq!(table.matches("4.000 ms").count(), 2, "{table}");
}

#[test]
fn a_day_that_does_not_exist_is_refused() {
    Sandbox::new()
        .run("results list --since 2021-02-29")
        .exits(2);
}
