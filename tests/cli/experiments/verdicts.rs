//! Which metric decides, when an experiment stops, and what it says if it has no verdict.

use crate::support::programs::{COUNT_STARTS, LATENCY};
use crate::support::sysfs::CPUFREQ;
use crate::support::{Json, Sandbox, boards, metric};
use serde_json::json;

/// With `B=1`, its latency is higher and its rate too.
fn with_two_metrics() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.program(
        "echo took $((10 + B)) ms at $((10 + B)) fps",
        r"metrics = [
            { name = 'latency', regex = 'took (?<value>\S+) ms', unit = 'ms' },
            { name = 'rate', regex = 'at (?<value>\S+) fps', unit = 'fps', better = 'higher' },
        ]",
    );
    sandbox
}

/// Each start takes from 97 to 103 ms, in an order that no variant follows.
fn noisy() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.program(
        &format!("{COUNT_STARTS}; echo took $((97 + n * n * n % 11 * 6 / 10)) ms"),
        LATENCY,
    );
    sandbox
}

#[test]
fn the_chosen_metric_alone_decides() {
    let sandbox = with_two_metrics();
    let line = "benchmark p --vary B=0,1 --name e --fail-on-regression";

    sandbox.run(line).exits(5);
    let experiment = sandbox.json(&format!("{line} --metric rate"));

    assert_eq!(experiment["verdict"], "faster");
    sandbox.ok("compare e@B=0 e@B=1 --fail-on-regression");
    sandbox
        .run("compare e@B=0 e@B=1 --fail-on-regression --metric latency")
        .exits(5);
    sandbox
        .run("compare e@B=0 e@B=1 --metric rat")
        .exits(2)
        .says("did you mean `rate`");
}

#[test]
fn the_wall_time_can_decide_beside_a_programs_own_metrics() {
    let run = with_two_metrics().json("benchmark p --env B=0 --metric wall-time");

    assert_eq!(metric(&run, "wall time")["primary"], false);
}

#[test]
fn an_unknown_metric_is_refused_as_soon_as_that_is_certain() {
    let sandbox = with_two_metrics();
    sandbox
        .run("benchmark p --vary B=0,1 --metric latncy")
        .exits(2)
        .says("`latency`");

    sandbox.program(
        r#"echo '{"time": 1}'"#,
        "parser = 'json'\nmetrics = [{ name = 'time', json = 'time' }]",
    );
    let experiment = sandbox.json_exiting(1, "benchmark p --vary B=0,1 --metric tim");

    let run = &experiment["runs"][0];
    assert_eq!(run["repetitions"].items().len(), 1);
    assert_eq!(run["diagnoses"][0]["cure"], "did you mean `time`?");
}

#[test]
fn without_a_verdict_it_says_what_is_known_and_what_would_settle_it() {
    let sandbox = noisy();
    let line = "benchmark p --vary V=a,b --seed 1 --repetitions 6 --require-verdict";

    let output = sandbox.run(line).exits(6);

    output
        .says("Inconclusive: V=b is between ")
        .says("% faster and ")
        .says("% slower than V=a")
        .says("would settle it: --repetitions");
}

#[test]
fn a_spent_budget_gets_a_longer_one_as_advice() {
    let sandbox = noisy();
    let line = "benchmark p --vary V=a,b --name e --budget 1s --sleep 0.2s";

    let experiment = sandbox.json(line);

    assert_eq!(experiment["verdict"], "inconclusive");
    assert!(experiment["more_seconds"].number() > 1.0);
    sandbox
        .ok("compare e@V=a e@V=b")
        .says("more would settle it: --budget ");
}

#[test]
fn the_interval_is_shown_while_it_narrows() {
    let sandbox = noisy();
    let line = "benchmark p --vary V=a,b --seed 1";

    sandbox
        .ok(line)
        .says("After 5 blocks, V=b is between")
        .says("After 10 blocks");
    sandbox
        .run_on_terminal(&format!("{line} --sleep 20ms"), "")
        .exits(0)
        .says(" blocks: between ");
}

#[test]
fn a_variant_that_stopped_early_is_compared_with_the_baselines_same_blocks() {
    let sandbox = Sandbox::new();
    sandbox.program(
        "echo >> $ROOT/starts-$V; echo took $((${V%x} * $(wc -l < $ROOT/starts-$V))) ms",
        LATENCY,
    );

    let experiment = sandbox.json("benchmark p --vary V=1,2,1x");

    let change = &experiment["variants"][0]["comparisons"][0];
    assert_eq!(experiment["blocks"], 14);
    assert_eq!(
        json!([change["a"]["mean"], change["b"]["mean"]]),
        json!([3.5, 7.0])
    );
}

#[test]
fn scattered_throttling_does_not_end_an_experiment() {
    let board = boards::rk3399();
    board.program(
        &format!(
            "{COUNT_STARTS}; [ $((n % 5)) = 0 ] && echo $n > $ROOT/{CPUFREQ}/policy0/stats/total_trans
            echo took 10 ms"
        ),
        LATENCY,
    );

    let experiment = board.json("benchmark p --vary V=a,b");

    assert_eq!(experiment["verdict"], "same");
    assert_eq!(experiment["blocks"], 14);
    assert!(experiment["runs"][0]["repetitions"].items().len() > 20);
}

#[test]
fn a_sweeps_instances_are_judged_in_pairs() {
    let sandbox = Sandbox::new();
    sandbox.add_two_instances(
        "time=$((1000 * $(grep -c $NAME $ROOT/order)))
        [ $NAME = new ] && time=$((time + time / 20))
        echo took $time ms",
    );
    sandbox.write("s.toml", "program = 'p'\ninstances = ['old', 'new']");

    let output = sandbox.ok("sweep s.toml");

    output.says("new is 5.0% slower than old");
}
