//! Stored results stay true through resumes, cut files, clocks that go back and sheer size.

use crate::support::programs::{COUNT_STARTS, LATENCY, WAIT_FOR_RELEASE};
use crate::support::runs::SuiteTest::{Fails, Passes};
use crate::support::{Json, Sandbox, armcl, assert_contains, finish, primary};
use serde_json::{Value, json};
use std::fs::File;
use std::io::{BufWriter, Write};

const VALIDATE: &str = "run --cmd-key run-validation --name night";
const INTERRUPT: &str = "kill -INT $PPID; sleep 300";

#[test]
fn a_resume_keeps_what_went_wrong_after_the_last_test() {
    for ending in ["kill -SEGV $$", "exit 23"] {
        let sandbox = armcl::with_validation_suite();
        sandbox.once_inside_test(120, &format!("trap '{ending}' EXIT"));
        let first = sandbox.json_exiting(1, VALIDATE);

        for _ in 0..2 {
            let resumed = sandbox.json_exiting(1, "run --resume night");
            assert_eq!(resumed["counts"]["passed"], 12);
            assert_eq!(resumed["diagnoses"], first["diagnoses"]);
        }
    }
}

#[test]
fn a_suite_that_was_stopped_as_it_ended_must_be_seen_to_end() {
    let sandbox = armcl::with_validation_suite();
    sandbox.once_inside_test(120, &format!("trap '{INTERRUPT}' EXIT"));
    sandbox.run(VALIDATE).exits(130);
    sandbox.take_started_tests();

    let resumed = sandbox.json("run --resume night");
    assert_eq!(sandbox.take_started_tests(), "120");
    assert_eq!(resumed["counts"]["passed"], 12);
}

#[test]
fn a_resume_that_is_stopped_or_killed_forgets_no_verdict() {
    for stop in [INTERRUPT, "kill -KILL $PPID"] {
        let sandbox = armcl::with_validation_suite();
        let suite = "acl/build/tests/arm_compute_validation";
        let hook = "is_listing=false\n[ ! -e $ROOT/at-start ] || . $ROOT/at-start\n";
        sandbox.script(
            suite,
            &sandbox.read(suite).replacen("is_listing=false\n", hook, 1),
        );
        sandbox.once_inside_test(20, armcl::FAIL);
        sandbox.once_inside_test(110, INTERRUPT);
        sandbox.run(VALIDATE).exits(130);

        sandbox.write("at-start", format!("rm $ROOT/at-start; {stop}"));
        sandbox.run("run --resume night");
        sandbox.wait_until_idle();
        sandbox.take_started_tests();

        let resumed = sandbox.json_exiting(1, "run --resume night");
        assert_eq!(sandbox.take_started_tests(), "110 120");
        assert_eq!(resumed["counts"]["passed"], 11);
        assert_eq!(resumed["counts"]["failed"], 1);
    }
}

fn verdicts_of(sandbox: &Sandbox, name: &str) -> String {
    let run = sandbox.json(&format!("results show {name}"));
    format!("results/{}/tests.jsonl", run["id"].text())
}

#[test]
fn a_cut_file_of_verdicts_hides_no_failure() {
    let sandbox = Sandbox::new();
    sandbox.store_suite("a", &[Passes("one"), Passes("two")]);
    sandbox.store_suite("b", &[Passes("one"), Fails("two")]);
    let file = verdicts_of(&sandbox, "b");
    let whole = sandbox.read(&file);

    for kept in [whole.find('\n').unwrap() + 1, whole.len() - 5, 0] {
        sandbox.write(&file, &whole[..kept]);
        sandbox
            .run("compare a b --fail-on-regression")
            .exits(5)
            .says("is cut short");
        sandbox
            .ok("results export b --to junit")
            .says("<failure")
            .says("is cut short");
        sandbox
            .ok("results export b --to lava")
            .says("two RESULT=fail");
    }
}

#[test]
fn failures_that_only_a_cut_file_had_are_an_error() {
    let sandbox = Sandbox::new();
    let names: Vec<String> = (0..=1000).map(|number| format!("test{number}")).collect();
    let mut tests: Vec<_> = names.iter().map(|name| Fails(name)).collect();
    sandbox.store_suite("b", &tests);
    tests[1000] = Passes(&names[1000]);
    sandbox.store_suite("a", &tests);
    sandbox.run("compare a b --fail-on-regression").exits(5);

    sandbox.write(&verdicts_of(&sandbox, "b"), "");
    sandbox
        .run("compare a b --fail-on-regression")
        .exits(2)
        .says("is cut short");
}

#[test]
fn failures_are_not_run_again_from_a_cut_file() {
    let sandbox = armcl::with_validation_suite();
    sandbox.once_inside_test(10, armcl::FAIL);
    sandbox.inside_test(90, armcl::FAIL);
    sandbox.run(VALIDATE).exits(1);
    let file = verdicts_of(&sandbox, "night");
    sandbox.write(
        &file,
        format!("{}\n", sandbox.read(&file).lines().next().unwrap()),
    );

    sandbox
        .run("run --rerun-failed night")
        .exits(2)
        .says("is cut short");
}

/// Makes a stored run look as if the clock had been far ahead when it was made.
fn move_to_the_future(sandbox: &Sandbox, run: &Value) {
    let (id, future) = (run["id"].text(), "29990101-000000-000000");
    let result = format!("results/{future}/result.json");
    sandbox.rename(&format!("results/{id}"), &format!("results/{future}"));
    sandbox.edit(&result, id, future);
    sandbox.edit(
        &result,
        run["started"].text(),
        "2999-01-01T00:00:00.000000Z",
    );
}

#[test]
fn the_run_that_was_made_last_is_the_latest_whatever_the_date() {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    let first = sandbox.store_latencies("night", &[1.0]);
    move_to_the_future(&sandbox, &first);

    for target in ["", "--target ssh://a", ""] {
        sandbox.remove("count");
        let last = sandbox.json(&format!("run p --name night {target}"));
        assert!(last["started"].text() < "2999");
        assert_eq!(sandbox.json("results show latest")["id"], last["id"]);
        assert_eq!(sandbox.json("results show night")["id"], last["id"]);
    }
}

#[test]
fn a_run_in_progress_is_neither_removed_nor_resumed() {
    let sandbox = Sandbox::new();
    sandbox.program(&format!("echo > $ROOT/started; {WAIT_FOR_RELEASE}"), "");
    let running = sandbox.spawn("run p --name night");
    sandbox.wait_for_file("started");

    for line in [
        "results remove latest",
        "results remove night",
        "run --resume night",
    ] {
        sandbox.run(line).exits(2).says("still in progress");
    }
    sandbox.release();
    finish(running).exits(0);
    sandbox.ok("results remove night");
}

#[test]
fn a_newer_run_that_cannot_be_read_is_named_and_stops_a_gate() {
    let sandbox = Sandbox::new();
    sandbox.store_latencies("base", &[1.0, 1.0]);
    sandbox.store_latencies("night", &[1.0, 1.0]);
    let newest = sandbox.store_latencies("night", &[9.0, 9.0]);
    let id = newest["id"].text();
    sandbox.write(&format!("results/{id}/result.json"), "");

    sandbox
        .run("compare base night --fail-on-regression")
        .exits(2)
        .says(id);
    sandbox.run("results remove night").exits(2).says(id);
    for line in [
        "results show night",
        "results list",
        "report night -o report.html",
    ] {
        sandbox.ok(line).says(id);
    }
}

#[test]
#[ignore = "needs root"]
fn another_users_private_run_is_named() {
    let mut sandbox = Sandbox::new();
    sandbox.store_latencies("night", &[1.0]);
    let private = sandbox.store_latencies("night", &[9.0]);
    let id = private["id"].text();
    sandbox.set_mode(&format!("results/{id}"), 0o700);

    sandbox.set_mode("..", 0o755);
    sandbox.tool("cp", &[crate::support::BINARY, "armbench"]);
    sandbox.binary = sandbox.path("armbench");
    let as_nobody = [
        "setpriv",
        "--reuid=65534",
        "--regid=65534",
        "--clear-groups",
    ];
    let run = |line| sandbox.run_under(&as_nobody, line);

    run("results list")
        .exits(0)
        .says(id)
        .says("Permission denied");
    run("results show latest").exits(2).says(id);
    run("results show night").exits(0).says(id);
    sandbox.set_mode("results", 0o700);
    run("results list").exits(2).says("Permission denied");
}

#[test]
fn a_result_of_ours_is_read_whatever_its_size() {
    let sandbox = Sandbox::new();
    let run = sandbox.store_latencies("large", &[1.5]);
    let name = format!("results/{}/result.json", run["id"].text());
    let text = sandbox.read(&name);
    let (start, end) = text.split_once("\"metrics\"").unwrap();

    // White space takes the place of the samples, which would take minutes to make.
    let mut file = BufWriter::new(File::create(sandbox.path(&name)).unwrap());
    file.write_all(start.as_bytes()).unwrap();
    file.write_all(&vec![b' '; 65 << 20]).unwrap();
    writeln!(file, "\"metrics\"{end}").unwrap();
    drop(file);

    sandbox.ok("results show large").says("1.500");
}

#[test]
fn trouble_with_a_file_after_a_start_is_no_usage_error() {
    let sandbox = Sandbox::new();
    // The second point cannot be noted, since a folder stands where its line would go.
    let block = "for f in $ROOT/results/sweeps/*.json; do mkdir -p ${f}l; done";
    sandbox.program(block, "");
    sandbox.write("s.toml", "program = 'p'\nrepetitions = 1\nenv.N = [1, 2]");

    sandbox.run("sweep s.toml").exits(1).says("cannot write");
}

#[test]
fn a_killed_sweep_keeps_the_points_that_it_finished() {
    let sandbox = Sandbox::new();
    let script = format!("{COUNT_STARTS}; [ $n != 3 ] || kill -KILL $PPID; echo took $N ms");
    sandbox.program(&script, LATENCY);
    sandbox.write(
        "s.toml",
        "program = 'p'\nrepetitions = 1\nenv.N = [1, 2, 3, 4]",
    );
    sandbox.run("sweep s.toml");
    sandbox.wait_until_idle();

    let sweep = sandbox.json("sweep s.toml --resume");
    assert_eq!(sandbox.path("count").metadata().unwrap().len(), 5);
    let stored = sandbox.read(&format!("results/sweeps/{}.json", sweep["id"].text()));
    let stored: Value = stored.parse().unwrap();
    assert_eq!(stored["points"].each("run"), sweep["points"].each("run"));
}

#[test]
fn a_point_that_armbench_could_not_finish_is_run_again() {
    let sandbox = Sandbox::new();
    // The next repetition finds its log's name taken.
    let block = "[ $n != 1 ] || mkdir ../repetition-2.stdout";
    sandbox.program(&format!("{COUNT_STARTS}; {block}"), "");
    sandbox.write("s.toml", "program = 'p'\nrepetitions = 2\nenv.N = [1, 2]");
    sandbox.run("sweep s.toml").exits(1);

    let sweep = sandbox.json("sweep s.toml --resume");
    assert_eq!(sweep["points"].each("status"), json!(["passed", "passed"]));
}

#[test]
fn names_that_differ_in_each_repetition_take_room_once() {
    let sandbox = Sandbox::new();
    let script = format!(r#"{COUNT_STARTS}; echo "{{\"total\": 2, \"step$n\": $n}}""#);
    sandbox.program(&script, "parser = 'json'");
    let run = sandbox.json("benchmark p --repetitions 40");

    let is_step = |entry: &&Value| entry["name"].text().starts_with("step");
    let as_metrics = run["metrics"].items().iter().filter(is_step).count();
    let rare = run["rare_measurements"].items();
    assert_eq!((as_metrics, rare.len()), (10, 30));
    assert_eq!(rare[29]["samples"], json!([40.0]));
    assert_eq!(primary(&run)["counted"].items().len(), 40);
    assert_contains(&run["warnings"].to_string(), "rare_measurements");
}
