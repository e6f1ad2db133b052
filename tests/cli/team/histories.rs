//! `history` and the team's page, on runs that go by their dates.

use crate::support::programs::LATENCY;
use crate::support::{Sandbox, assert_contains, assert_lacks, rounded};
use serde_json::{Value, json};

/// Stores a copy of a real run for each of `times`, after those that are there, and returns their ids.
fn store(sandbox: &Sandbox, times: &[f64], edit: impl Fn(&mut Value)) -> Vec<String> {
    if !sandbox.path("model").exists() {
        sandbox.program("echo took 10 ms", LATENCY);
        sandbox.write(
            "model",
            sandbox.json("benchmark p --results-dir first").to_string(),
        );
    }
    let mut run: Value = serde_json::from_str(&sandbox.read("model")).unwrap();
    edit(&mut run);
    let stored = std::fs::read_dir(sandbox.path("results")).map_or(0, Iterator::count);
    let copy = |(time, number): (&f64, usize)| {
        let id = format!("20260101-000000-{number:06}");
        run["id"] = json!(id);
        run["metrics"][0]["means"] = json!(vec![time; 5]);
        sandbox.write(&format!("results/{id}/result.json"), run.to_string());
        id
    };
    times.iter().zip(stored..).map(copy).collect()
}

fn store_plain(sandbox: &Sandbox, times: &[f64]) -> Vec<String> {
    store(sandbox, times, |_| {})
}

fn on_board(id: &'static str) -> impl Fn(&mut Value) {
    move |run| {
        run["machine"]["hostname"] = json!("localhost");
        run["machine"]["id"] = json!(id);
    }
}

const GATE: &str = "history p --fail-on-regression";

#[test]
fn a_step_is_found_with_its_runs_and_its_size() {
    let sandbox = Sandbox::new();
    let ids = store_plain(
        &sandbox,
        &[10.0, 10.1, 9.9, 10.0, 12.0, 12.1, 11.9, 8.0, 8.0],
    );

    let changes = sandbox.json("history p")["changes"].clone();

    assert_eq!(changes.as_array().unwrap().len(), 2);
    let slower = &changes[0];
    assert_eq!([&slower["before"], &slower["after"]], [&ids[3], &ids[4]]);
    assert_eq!([&slower["name"], &slower["verdict"]], ["latency", "slower"]);
    assert_eq!(rounded(&slower["ratio"]), 1.2);
    assert_eq!(changes[1]["verdict"], "faster");
    sandbox
        .ok("history")
        .says("20.0% slower")
        .says("•")
        .says("─^─");
}

#[test]
fn noise_a_spike_and_a_change_within_the_threshold_are_no_steps() {
    let sandbox = Sandbox::new();
    store_plain(
        &sandbox,
        &[
            10.0, 10.01, 30.0, 9.99, 10.0, 10.0, 10.15, 10.15, 10.15, 10.15,
        ],
    );

    assert_eq!(sandbox.json(GATE)["changes"], json!([]));
    sandbox
        .run("history p --threshold 0.5% --fail-on-regression")
        .exits(5);
}

#[test]
fn a_figure_that_is_better_when_higher_or_was_zero_steps_too() {
    let sandbox = Sandbox::new();
    store(&sandbox, &[10.0, 10.0, 10.0, 5.0, 5.0], |run| {
        run["metrics"][0]["better"] = json!("higher");
    });
    assert_eq!(sandbox.json_exiting(5, GATE)["changes"][0]["ratio"], 0.5);

    let sandbox = Sandbox::new();
    store_plain(&sandbox, &[0.0, 0.0, 0.0, 3.0, 3.0]);
    assert_eq!(
        sandbox.json_exiting(5, GATE)["changes"][0]["ratio"],
        Value::Null
    );
}

#[test]
fn a_program_that_changes_its_unit_makes_no_step() {
    let sandbox = Sandbox::new();
    store_plain(&sandbox, &[1000.0; 3]);
    store(&sandbox, &[1.0; 3], |run| {
        run["metrics"][0]["unit"] = json!("s");
    });

    let history = sandbox.json("history p");

    assert_eq!(history["series"][0]["means"], json!(vec![1000.0; 6]));
}

#[test]
fn the_gate_fails_for_one_night_and_again_for_the_next_step() {
    let sandbox = Sandbox::new();
    store_plain(&sandbox, &[10.0; 6]);
    sandbox.ok(GATE);

    store_plain(&sandbox, &[12.0]);
    sandbox
        .run(GATE)
        .exits(5)
        .says("A single run shows the new level");
    sandbox.run(GATE).exits(5);

    store_plain(&sandbox, &[12.0]);
    sandbox.ok(GATE).says("no new slowdown");

    store_plain(&sandbox, &[15.0]);
    sandbox
        .run(GATE)
        .exits(5)
        .says("1 new slowdown among 2 steps");
}

#[test]
fn an_old_step_and_one_that_was_undone_pass_the_gate() {
    for times in [
        [vec![10.0; 5], vec![12.0; 15]].concat(),
        vec![10.0, 10.0, 10.0, 12.0, 12.0, 10.0, 10.0],
    ] {
        let sandbox = Sandbox::new();
        store_plain(&sandbox, &times);
        assert_eq!(sandbox.json(GATE)["changes"][0]["verdict"], "slower");
    }
}

#[test]
fn a_change_of_the_surroundings_is_marked_and_not_blamed_on_the_code() {
    let device = |driver| json!({"library": "l", "platform": "p", "device": "Mali", "type": "gpu", "version": "3", "driver": driver, "non_uniform_work_groups": true});
    let build = |compiler| json!({"options": {}, "compiler": compiler});
    let clocks =
        |hz| json!([{"name": "policy0", "kind": "cpu", "cpus": [0], "pinned": true, "hz": hz}]);
    for (what, place, values) in [
        ("board", "/machine/hostname", [json!("a"), json!("b")]),
        ("driver", "/machine/opencl", ["r32", "r38"].map(device)),
        ("compiler", "/build", ["gcc 12", "gcc 14"].map(build)),
        (
            "clocks",
            "/clocks/domains",
            [2_000_000_000, 1_000_000_000].map(clocks),
        ),
    ] {
        let sandbox = Sandbox::new();
        for (value, time) in values.iter().zip([10.0, 20.0]) {
            store(&sandbox, &[time; 4], |run| {
                *run.pointer_mut(place).unwrap() = value.clone();
            });
        }

        let history = sandbox.json(GATE);

        assert_eq!(history["changes"], json!([]), "{what}");
        assert_eq!(history["condition_changes"][0]["causes"][0]["what"], what);
        sandbox
            .ok("history")
            .says(&format!("Not blamed on the code: the {what} changed"));
    }
}

#[test]
fn boards_that_are_all_called_localhost_have_a_series_each() {
    let sandbox = Sandbox::new();
    for night in 0..6 {
        store(&sandbox, &[10.0], on_board("aaaa"));
        store(
            &sandbox,
            &[if night < 3 { 20.0 } else { 30.0 }],
            on_board("bbbb"),
        );
    }

    let history = sandbox.json("history p");

    assert_eq!(history["series"].as_array().unwrap().len(), 2);
    assert_eq!(history["changes"].as_array().unwrap().len(), 1);
    assert_contains(history["changes"][0]["board"].as_str().unwrap(), "bbbb");
    sandbox.ok("history p --target aaaa --fail-on-regression");
}

#[test]
fn runs_from_before_boards_had_ids_are_of_the_same_board() {
    let sandbox = Sandbox::new();
    store(&sandbox, &[10.0; 3], |run| {
        run["machine"]["id"] = Value::Null;
    });
    store(&sandbox, &[20.0; 3], |run| {
        run["machine"]["id"] = json!("aaaa");
    });
    sandbox.run(GATE).exits(5);
}

#[test]
fn a_new_board_for_every_run_is_warned_of() {
    let sandbox = Sandbox::new();
    for (id, time) in [("a", 10.0), ("b", 10.0), ("c", 20.0)] {
        store(&sandbox, &[time], on_board(id));
    }
    sandbox.ok(GATE).says("none can show a step of the code");
}

#[test]
fn other_variables_are_other_work() {
    let sandbox = Sandbox::new();
    for (size, time) in [("1", 10.0), ("2", 20.0)] {
        store(&sandbox, &[time; 3], |run| {
            run["request"]["env"] = json!({ "SIZE": size });
        });
    }

    assert_eq!(sandbox.json(GATE)["series"][1]["workload"], "p main SIZE=2");
    assert_eq!(
        sandbox.json("history p --env SIZE=2")["series"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn the_kernel_behind_a_step_is_named() {
    let sandbox = Sandbox::new();
    for (number, gemm) in [50.0, 50.0, 50.0, 90.0, 90.0].into_iter().enumerate() {
        sandbox.store_graph(
            &format!("n{number}"),
            "ms",
            &[("gemm", gemm), ("pool", 20.0)],
        );
    }

    let kernels = &sandbox.json("history")["changes"][0]["kernels"];

    assert_eq!(kernels.as_array().unwrap().len(), 1);
    assert_eq!(kernels[0]["name"], "gemm");
    sandbox
        .ok("history")
        .says("The kernel gemm (+80.0%) explains 100%");
}

#[test]
fn a_gate_never_passes_for_want_of_runs() {
    let sandbox = Sandbox::new();
    let ids = store_plain(&sandbox, &[10.0, 10.0, 20.0]);
    sandbox
        .run("history q --fail-on-regression")
        .exits(2)
        .says("no such runs");
    sandbox
        .run("history p --metric latenci")
        .exits(2)
        .says("did you mean `latency`");
    sandbox
        .run("history p --repetitions 3")
        .exits(2)
        .says("--revs");

    sandbox.write(&format!("results/{}/result.json", ids[2]), "{");
    sandbox.ok("history p").says("may lack a run");
    sandbox
        .run(GATE)
        .exits(2)
        .says("the gate needs the newest run");

    let sandbox = Sandbox::new();
    store(&sandbox, &[10.0], |run| run["status"] = json!("crashed"));
    sandbox.run(GATE).exits(6).says("has no figures: crashed");
}

#[test]
fn the_teams_page_has_the_steps_first_and_then_every_series() {
    let sandbox = Sandbox::new();
    store_plain(&sandbox, &[10.0, 10.0, 10.0, 15.0, 15.0]);
    store(&sandbox, &[1.0, 1.0], |run| {
        run["program"] = json!("<script>other");
        run["tags"] = json!(["nightly"]);
    });

    sandbox.ok("report -o public/");

    let page = sandbox.read("public/index.html");
    assert!(page.find("+50.0%").unwrap() < page.find("<svg").unwrap());
    assert_eq!(page.matches("<svg").count(), 2);
    assert_contains(&page, "&lt;script&gt;other main on");
    assert_lacks(&page, "<script>other");
    assert_eq!(sandbox.ok("report --all -o -").stdout.trim(), page.trim());
    assert_lacks(&sandbox.ok("report --tag nightly -o -").stdout, "+50.0%");
}
