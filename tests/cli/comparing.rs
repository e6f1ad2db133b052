//! Intervals, `--repetitions auto`, `compare`, and two instances taking turns.

use crate::boards;
use crate::running::LATENCY;
use crate::support::*;
use serde_json::{Value, json};

impl Sandbox {
    /// A benchmark of `p` whose repetitions print these lines in turn, with `|` between them.
    pub(crate) fn replay(&self, name: &str, keys: &str, lines: &str) -> Value {
        self.program(
            "head -n 1 $ROOT/lines | tr ';' '\\n'; sed -i 1d $ROOT/lines",
            keys,
        );
        self.write("lines", lines.replace('|', "\n") + "\n");
        self.run(&format!(
            "benchmark p --json --name '{name}' --repetitions {}",
            lines.split('|').count()
        ))
        .json()
    }

    pub(crate) fn timed(&self, name: &str, times: &[f64]) -> Value {
        self.replay(
            name,
            LATENCY,
            &times
                .iter()
                .map(|time| format!("took {time} ms"))
                .collect::<Vec<_>>()
                .join("|"),
        )
    }

    /// Three repetitions, 0.2% apart, of a graph with these kernels: each one's name as ArmCL spells it, and its time.
    pub(crate) fn graph(&self, name: &str, unit: &str, kernels: &[(&str, f64)]) -> Value {
        let log = |scale: f64| {
            let times = kernels.iter().map(|(kernel, time)| {
                format!("  OpenCLTimer/{kernel}:    AVG={} {unit};", time * scale)
            });
            let whole = kernels.iter().map(|(_, time)| time * scale).sum::<f64>();
            format!(
                "Running [0] 'Examples/{name}/graph';{}  Wall clock/Wall clock time:    AVG={whole} {unit};{}",
                times.collect::<String>(),
                summary(1, 0)
            )
        };
        self.replay(
            name,
            "parser = 'armcl'\nexpect = 'metrics'",
            &[1.0, 1.002, 0.998].map(log).join("|"),
        )
    }

    /// A validation log whose tests fail if their name ends in `!`.
    pub(crate) fn suite(&self, name: &str, tests: &[&str]) {
        let line = |(id, test): (usize, &&str)| match test.strip_suffix('!') {
            Some(test) => format!("Running [{id}] '{test}'\nERROR: ERROR: wrong in {test}\n"),
            None => format!("Running [{id}] '{test}'\n"),
        };
        let failed = tests.iter().filter(|test| test.ends_with('!')).count();
        self.write(
            "log",
            tests.iter().enumerate().map(line).collect::<String>()
                + &summary(tests.len() - failed, failed)
                + "\n",
        );
        self.run(&format!("parse log --format armcl --name {name}"))
            .exits(i32::from(failed > 0));
    }

    /// The instances `old` and `new` of a library, whose program `p` runs `body` with `$0` as its instance's executable.
    pub(crate) fn two_instances(&self, body: &str) {
        self.write(
            "meta/libraries/lib.toml",
            "markers = ['main.sh']\n[build]\ncommands = [['sh', '-c', 'echo $$0 $$@ >> ../builds; test ! -e broken && for to; do cp main.sh $$to; done', '${SOURCE_DIR}', '${TARGETS}']]",
        );
        let root = self.root.display();
        self.write(
            "programs/p/program.toml",
            format!("library = 'lib'\nenv = {{ ROOT = '{root}', SIZE = 1, FILE = 'main' }}\n[commands.main]\nexecutable = '${{BUILD_DIR}}/${{FILE}}'\n{LATENCY}"),
        );
        for name in ["old", "new"] {
            self.script(
                &format!("{name}/main.sh"),
                &format!("NAME={name}; echo $NAME >> $ROOT/order\n{body}"),
            );
            self.ok(&format!("instance add lib --source {name} --name {name}"));
        }
    }
}

fn summary(passed: usize, failed: usize) -> String {
    format!(
        "Executed {} test(s) ({passed} passed, 0 expected failures, {failed} failed, 0 crashed, 0 disabled) in 1 second(s)",
        passed + failed
    )
}

fn rounded(value: &Value) -> f64 {
    (value.as_f64().unwrap() * 1e3).round() / 1e3
}

#[test]
fn the_interval_comes_from_repetitions_and_not_from_their_iterations() {
    let sandbox = Sandbox::new();
    let run = sandbox.replay(
        "a",
        LATENCY,
        &[9, 10, 11]
            .map(|time| format!("took {time} ms;").repeat(50))
            .join("|"),
    );
    assert_eq!(
        [
            rounded(&primary(&run)["ci_low"]),
            rounded(&primary(&run)["ci_high"])
        ],
        [7.516, 12.484]
    );
    sandbox.ok("results show").says("±24.8%");
}

#[test]
fn outliers_and_drift_are_flagged_and_still_counted() {
    let sandbox = Sandbox::new();
    let run = sandbox.timed("spike", &[10.0, 10.1, 30.0, 9.9, 10.0, 10.0]);
    assert_eq!(
        (&primary(&run)["outliers"], rounded(&primary(&run)["mean"])),
        (&json!([2]), 13.333)
    );
    sandbox
        .ok("results show")
        .says("repetition 3 is an outlier");
    assert_eq!(
        rounded(&primary(&sandbox.timed("ramp", &[8.0, 9.0, 10.0, 11.0, 12.0]))["drift"]),
        0.4
    );
    sandbox
        .ok("compare spike ramp")
        .says("in ramp, latency drifted by +40.0%");
}

#[test]
fn a_verdict_on_unpinned_runs_made_one_after_the_other_has_its_doubt_first() {
    let sandbox = Sandbox::new();
    sandbox.timed("a", &[10.0, 10.1, 9.9]);
    sandbox.timed("b", &[200.0, 201.0, 199.0]);
    let output = sandbox.run("compare a b").says("20 times to 20 times");
    assert!(
        output
            .stdout
            .lines()
            .nth(1)
            .unwrap()
            .starts_with("The machine itself may have"),
        "{}",
        output.stdout
    );
    assert!(
        !sandbox
            .run("compare a a")
            .stdout
            .contains("The machine itself")
    );
}

#[test]
fn auto_stops_at_its_precision_or_its_budget_and_says_which() {
    let sandbox = Sandbox::new();
    sandbox.program(
        "echo >> $ROOT/count; echo took $((100 + $(wc -l < $ROOT/count) % 2 * 4)) ms",
        LATENCY,
    );
    let run = sandbox.json("benchmark p --repetitions auto", 0);
    // The first count at which t times 2.05 over its root is within 1% of 102.
    assert_eq!(
        (
            run["repetitions"].as_array().unwrap().len(),
            &run["stopping"]["reason"]
        ),
        (19, &json!("precision"))
    );
    sandbox.ok("results show").says("at the precision of 1%");
    assert_eq!(
        sandbox.json("benchmark p --repetitions auto --precision 50%", 0)["repetitions"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
    sandbox
        .ok("benchmark p --repetitions auto --precision 0.0001% --budget 0.3s")
        .says("at the time budget of 300ms");
    sandbox
        .run("benchmark p --precision 1%")
        .exits(2)
        .says("--repetitions auto");
    sandbox
        .run("benchmark p --repetitions auto --precision 0.01")
        .exits(2)
        .says("with its sign");
}

#[test]
fn verdicts_and_the_gate() {
    let sandbox = Sandbox::new();
    sandbox.timed("base", &[2.49, 2.5, 2.51]);
    let cases: [(&[f64], _, _); 5] = [
        (&[2.99, 3.0, 3.01], "slower", 5),
        (&[1.99, 2.0, 2.01], "faster", 0),
        (&[2.5, 2.51, 2.49], "same", 0),
        (&[2.0, 3.0, 3.1], "inconclusive", 0),
        (&[25.0], "inconclusive", 0),
    ];
    for (times, verdict, code) in cases {
        sandbox.timed(verdict, times);
        let comparison = sandbox.json("compare base latest --fail-on-regression", code);
        assert_eq!(
            (
                &comparison["verdict"],
                &comparison["comparisons"][0]["verdict"]
            ),
            (&json!(verdict), &json!(verdict))
        );
    }
    sandbox
        .ok("compare base")
        .says("A single repetition has no interval. About 2 more repetitions");
    let row = &sandbox.json("compare base slower", 0)["comparisons"][0];
    assert_eq!(
        ["ratio", "ratio_low", "ratio_high"].map(|key| rounded(&row[key])),
        [1.2, 1.19, 1.21]
    );
    assert_eq!(
        (&row["test"], &row["name"]),
        (&Value::Null, &json!("latency"))
    );
    sandbox
        .ok("compare base slower")
        .says("slower is 20.0% slower than base");
    sandbox
        .ok("compare base slower --fail-on-regression --threshold 25%")
        .says("the same as base, within 25%");
}

#[test]
fn a_rate_that_falls_is_slower_and_other_quantities_do_not_compare() {
    let sandbox = Sandbox::new();
    let rate = |unit: &str| {
        format!(
            "metrics = [{{ name = 'copy', regex = '(?<value>[0-9.]+)', unit = '{unit}', better = 'higher' }}]"
        )
    };
    sandbox.replay("a", &rate("GB/s"), "10|10.01|9.99");
    sandbox.replay("b", &rate("MB/s"), "8000|8001|7999");
    let row = &sandbox.json("compare a b --fail-on-regression", 5)["comparisons"][0];
    assert_eq!(
        (
            rounded(&row["ratio"]),
            rounded(&row["b"]["mean"]),
            &row["unit"]
        ),
        (0.8, 8.0, &json!("GB/s"))
    );
    sandbox.replay("c", &rate("fps"), "8|8|8");
    sandbox
        .run("compare a c --fail-on-regression")
        .exits(2)
        .says("nothing to compare")
        .says("`copy` in fps");
}

#[test]
fn a_run_that_broke_is_a_regression() {
    let sandbox = Sandbox::new();
    sandbox.timed("good", &[1.0, 1.0]);
    sandbox.program("kill -SEGV $$", LATENCY);
    sandbox.run("benchmark p --name bad").exits(1);
    sandbox
        .run("compare good bad --fail-on-regression")
        .exits(5)
        .says("bad did not pass: crashed");
}

pub(crate) fn two_graphs() -> Sandbox {
    let sandbox = Sandbox::new();
    let old = [
        ("conv/gemm GWS[8,8] #0", 30.0),
        ("gemm GWS[4,4] #1", 20.0),
        ("pool GWS[2] #2", 5.0),
        ("im2col GWS[9] #3", 4.0),
    ];
    sandbox.graph("old", "ms", &old);
    let new = [
        ("pool GWS[3] #0", 5e3),
        ("fused GWS[1] #1", 6e3),
        ("gemm GWS[16,4] LWS[4,4] #7", 68e3),
    ];
    sandbox.graph("new", "us", &new);
    sandbox
}

#[test]
fn kernels_match_by_name_and_are_ranked_by_the_change_they_explain() {
    let sandbox = two_graphs();
    let rows = &sandbox.json("compare old new", 0)["comparisons"];
    assert_eq!(
        each(rows, "name"),
        json!([
            "Wall clock/Wall clock time",
            "gemm",
            "fused",
            "im2col",
            "pool"
        ])
    );
    assert_eq!(
        each(rows, "presence"),
        json!(["both", "both", "appeared", "vanished", "both"])
    );
    assert_eq!(
        [1, 2, 3, 4].map(|row| rounded(&rows[row]["explains"])),
        [0.9, 0.3, -0.2, 0.0]
    );
    assert_eq!(
        (
            rounded(&rows[1]["ratio"]),
            &rows[1]["verdict"],
            &rows[4]["verdict"]
        ),
        (1.36, &json!("slower"), &json!("same"))
    );
    assert_eq!(
        [&rows[0]["confidence"], &rows[1]["confidence"]],
        [0.95, 0.975]
    );
    sandbox
        .ok("compare old new")
        .says("The kernel gemm explains 90%");
}

#[test]
fn a_slower_kernel_alone_does_not_close_the_gate() {
    let sandbox = Sandbox::new();
    sandbox.graph("a", "ms", &[("x #0", 10.0), ("y #1", 20.0)]);
    sandbox.graph("b", "ms", &[("x #0", 20.0), ("y #1", 10.0)]);
    let comparison = sandbox.json("compare a b --fail-on-regression", 0);
    assert_eq!(
        (
            &comparison["verdict"],
            each(&comparison["comparisons"], "explains")
        ),
        (&json!("same"), json!([null, null, null]))
    );
}

#[test]
fn validation_runs_list_new_failures_and_fixes() {
    let sandbox = Sandbox::new();
    sandbox.suite("a", &["breaks", "mended!", "stuck!", "dropped!", "fine"]);
    sandbox.suite("b", &["breaks!", "mended", "stuck!", "fine", "added!"]);
    let comparison = sandbox.json("compare a b --fail-on-regression", 5);
    let names = ["new_failures", "fixes", "still_failing", "not_run_again"]
        .map(|group| each(&comparison[group]["tests"], "test"));
    assert_eq!(
        json!(names),
        json!([["breaks", "added"], ["mended"], ["stuck"], ["dropped"]])
    );
    sandbox
        .ok("compare a b")
        .says("b has 2 new failures since a")
        .says("wrong in breaks");
    sandbox
        .ok("compare b b --fail-on-regression")
        .says("no new failure")
        .says("3 still fail")
        .says("with itself");
}

#[test]
fn other_conditions_are_warned_of() {
    let sandbox = boards::rk3399();
    sandbox.program("echo took 1 ms", LATENCY);
    sandbox.ok("benchmark p --name a --repetitions 2");
    let mut run = sandbox.json("benchmark p --name b --repetitions 2", 0);
    assert_eq!(sandbox.json("compare a b", 0)["warnings"], json!([]));
    sandbox.ok("benchmark p --repetitions 2 --gpu-freq min --env EXTRA=1");
    sandbox
        .ok("compare a")
        .says("the clocks differ")
        .says("EXTRA from unset to 1");
    for (folder, driver, debug) in [("x", "r12", "0"), ("y", "r18", "1")] {
        run["machine"]["hostname"] = json!(folder);
        run["machine"]["opencl"] = json!({ "library": "", "platform": "", "device": "Mali", "type": "gpu", "version": "", "driver": driver, "non_uniform_work_groups": true });
        run["build"] = json!({ "options": { "debug": debug } });
        sandbox.write(&format!("{folder}/result.json"), run.to_string());
    }
    sandbox
        .ok("compare x y")
        .says("the boards differ")
        .says("drivers differ: r12, then r18")
        .says("options differ: debug from 0 to 1");
}

#[test]
fn two_instances_take_balanced_turns_under_one_pin() {
    let sandbox = boards::rk3399();
    let governor = format!("{}/policy0/scaling_min_freq", boards::CPUFREQ);
    sandbox.two_instances(&format!(
        "stat -c %y $ROOT/{governor} >> $ROOT/pins; echo took $((99 + $(wc -l < $ROOT/order))) ms"
    ));
    let (before, line) = (
        sandbox.snapshot(),
        "benchmark p --instance old --instance new --repetitions 8 --fail-on-regression",
    );
    let comparison = sandbox.json(&format!("{line} --seed 7 --name turns"), 0);
    // Each repetition is 1% slower than the one before, and neither side is to blame.
    assert_eq!(
        (
            &comparison["comparisons"][0]["ratio"],
            each(&comparison["runs"], "name")
        ),
        (&json!(1.0), json!(["turns@old", "turns@new"]))
    );
    assert_eq!(
        comparison["runs"][0]["interleaving"],
        json!({ "seed": 7, "runs": each(&comparison["runs"], "id") })
    );
    assert_eq!(
        sandbox
            .read("pins")
            .lines()
            .collect::<std::collections::HashSet<_>>()
            .len(),
        1
    );
    assert!(sandbox.snapshot() == before && comparison["runs"][1]["clocks"]["restored"] == true);
    let order = sandbox.read("order");
    sandbox.write("order", "");
    sandbox
        .ok(&format!("{line} --seed 7"))
        .says("interleaved, with --seed 7")
        .says("Repetition 8 of 8 on new");
    assert_eq!(sandbox.read("order"), order);
    sandbox.run("run p --instance old --instance new").exits(2);
}

#[test]
fn of_two_instances_the_slower_closes_the_gate_and_a_failing_one_fails() {
    let sandbox = Sandbox::new();
    sandbox.two_instances(
        "[ $NAME = old ] && echo took 10 ms || { [ $SIZE = 1 ] && echo took 12 ms; }",
    );
    let line = "benchmark p --instance old --instance new";
    sandbox
        .run(&format!("{line} --fail-on-regression --repetitions auto"))
        .exits(5)
        .says("new is 20.0% slower than old");
    let comparison = sandbox.json(&format!("{line} --env SIZE=2"), 1);
    assert_eq!(
        each(&comparison["runs"], "status"),
        json!(["passed", "failed"])
    );
    assert_eq!(
        comparison["runs"][0]["repetitions"]
            .as_array()
            .unwrap()
            .len(),
        5
    );
}

#[test]
fn a_suite_that_breaks_off_closes_the_gate_although_the_baseline_fails_too() {
    let sandbox = Sandbox::new();
    let start = "Running [0] 'a';ERROR: ERROR: known;Running [1] 'b';";
    for (name, output) in [
        ("base", format!("{start}{}", summary(1, 1))),
        ("cut", start.into()),
        ("leak", format!("Running [0] 'a';{}", summary(1, 0))),
    ] {
        sandbox.write("lines", output.replace(';', "\n") + "\n");
        sandbox.program("cat $ROOT/lines; exit 1", "parser = 'armcl'");
        sandbox.run(&format!("run p --name {name}")).exits(1);
    }
    for (name, code) in [("base", 0), ("cut", 5), ("leak", 5)] {
        sandbox
            .run(&format!("compare base {name} --fail-on-regression"))
            .exits(code);
    }
}
