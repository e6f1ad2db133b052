//! An experiment's kernel table, and local sizes as variants.

use crate::support::runs::armcl_summary;
use crate::support::{Json, Sandbox, armcl, primary};
use serde_json::{Value, json};

const ALEXNET: &str = "benchmark --cmd-key benchmark-opencl-alexnet";

/// Its `gemm` takes `GEMM` ms and its `pool` 10. The kernel timers add 100 ms to the wall clock.
fn with_costly_timers() -> Sandbox {
    let sandbox = armcl::prebuilt("v24.11");
    let summary = armcl_summary(1, 0);
    sandbox.script(
        armcl::EXECUTABLE,
        &format!(
            r#"wall=$((GEMM + 10))
            echo "Running [0] 'Examples/graph'"
            case $* in *OPENCL_TIMER*)
                [ -z "$BREAK_TIMERS" ] || exit 3
                wall=$((wall + 100))
                echo "  OpenCLTimer/gemm GWS[8] #0:    AVG=$GEMM ms"
                echo "  OpenCLTimer/pool GWS[8] #1:    AVG=10 ms"
            esac
            case $* in *WALL_CLOCK*) echo "  Wall clock/Wall clock time:    AVG=$wall ms" ;; esac
            echo '{summary}'"#
        ),
    );
    sandbox
}

fn kernels(experiment: &Value) -> Value {
    let changes = experiment["comparisons"].items().iter();
    let of_kernels = changes.filter(|change| change["kind"] == "kernel");
    of_kernels
        .map(|change| json!([change["name"], change["verdict"]]))
        .collect()
}

#[test]
fn the_headline_is_free_of_the_timers_that_give_the_kernel_table() {
    let sandbox = with_costly_timers();

    let experiment = sandbox.json(&format!("{ALEXNET} --vary GEMM=40,45"));

    let headline = primary(&experiment["runs"][0]);
    assert_eq!(
        json!([headline["mean"], headline["note"]]),
        json!([50.0, null])
    );
    assert_eq!(experiment["comparisons"][0]["ratio"], 1.1);
    assert_eq!(
        kernels(&experiment),
        json!([["gemm", "slower"], ["pool", "same"]])
    );
}

#[test]
fn a_plain_benchmark_starts_once_with_the_instruments_that_were_asked_for() {
    let run = with_costly_timers().json(&format!("{ALEXNET} --env GEMM=40"));

    assert_eq!(primary(&run)["mean"], 150.0);
}

#[test]
fn a_kernel_can_decide() {
    let sandbox = with_costly_timers();

    let experiment = sandbox.json(&format!("{ALEXNET} --vary GEMM=40,45 --metric pool"));

    assert_eq!(experiment["verdict"], "same");
}

#[test]
fn a_start_that_fails_under_the_timers_fails_the_run() {
    let output =
        with_costly_timers().run(&format!("{ALEXNET} --vary GEMM=40,45 --env BREAK_TIMERS=1"));

    output.exits(1).says("with its kernels timed");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn each_variant_has_its_local_size_and_all_are_profiled() {
    let sandbox = Sandbox::new().with_client();
    let line =
        "benchmark --command './client two' --repetitions 2 --vary lws=default,group_size:16";

    let experiment = sandbox.json(line);

    let runs = experiment["runs"].items();
    let printed = |run| sandbox.read_in_run(run, "repetition-1.stdout");
    assert!(printed(&runs[0]).contains("value 8") && printed(&runs[1]).contains("value 16"));
    assert_eq!(kernels(&experiment).items().len(), 2);
    assert_eq!(experiment["warnings"], json!([]));
}
