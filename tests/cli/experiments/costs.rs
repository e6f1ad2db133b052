//! What each start cost: CPU time, memory and counted events, and who else used the cores.

use crate::support::programs::LATENCY;
use crate::support::{Json, Sandbox, metric};
use serde_json::{Value, json};
use std::path::Path;

/// Touches as many MiB as its argument says in a thread, then spins for 0.2 s in a child.
const CONSUMER: &str = r"
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
static void *touch(void *mebibytes) {
    long size = atol(mebibytes) << 20;
    volatile char *memory = malloc(size);
    for (long at = 0; at < size; at += 4096) memory[at] = 1;
    return 0;
}
int main(int count, char **words) {
    pthread_t thread;
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    pthread_create(&thread, 0, touch, words[1]);
    pthread_join(thread, 0);
    if (count > 2 && fork() == 0) {
        while (clock() < CLOCKS_PER_SEC / 5) for (volatile int i = 0; i < 1000000; i++) {}
        return 0;
    }
    wait(0);
    return 0;
}
";

const MIB: f64 = 1_048_576.0;

fn with_consumer() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("consume.c", CONSUMER);
    sandbox.tool("cc", &["consume.c", "-pthread", "-o", "consume"]);
    sandbox
}

fn mean(run: &Value, name: &str) -> f64 {
    metric(run, name)["mean"].number()
}

#[test]
fn cpu_time_and_memory_are_those_of_all_the_programs_processes() {
    let sandbox = with_consumer();

    let run = sandbox.json("benchmark --command './consume 64 spin' --repetitions 1");

    let repetition = &run["repetitions"][0];
    let seconds = repetition["user_s"].number() + repetition["system_s"].number();
    assert!(
        repetition["user_s"].number() > 0.1 && seconds >= 0.2,
        "{repetition}"
    );
    assert!((mean(&run, "cpu time") - seconds).abs() < 1e-6);
    assert!((64.0..70.0).contains(&(mean(&run, "peak memory") / MIB)));
    assert_eq!(metric(&run, "peak memory")["unit"], "bytes");
    assert_eq!(run["metrics"].each("primary"), json!([true, false, false]));
}

#[test]
fn a_small_program_does_not_inherit_armbenchs_memory() {
    let sandbox = Sandbox::new();
    sandbox.program(
        "grep VmRSS /proc/$PPID/status; seq -f 'took %g ms' 90000",
        LATENCY,
    );

    let run = sandbox.json("benchmark p --repetitions 20");

    let printed = sandbox.read_in_run(&run, "repetition-20.stdout");
    let armbench_kib: f64 = printed.split_whitespace().nth(1).unwrap().parse().unwrap();
    let peak = metric(&run, "peak memory")["max"].number();
    assert!(
        armbench_kib > 20_000.0 && peak < 6.0 * MIB,
        "{armbench_kib} KiB, {peak}"
    );
}

#[test]
fn memory_can_decide_and_later_comparisons_agree() {
    let sandbox = with_consumer();
    let line = "benchmark --command './consume {N}' --vary N=32,48 --name m --metric Peak_Memory";

    let experiment = sandbox.json(line);

    let deciding = &experiment["comparisons"][0];
    assert_eq!(
        json!([deciding["name"], deciding["kind"]]),
        json!(["peak memory", "primary"])
    );
    assert_eq!(experiment["verdict"], "slower");
    sandbox
        .ok("compare m@N=32 m@N=48")
        .says("peak memory went from 3")
        .says(" MiB to ");
}

/// The kernel's software counter of page faults stands in for a PMU's instructions.
fn add_pmu(sandbox: &Sandbox, name: &str, event: &str) {
    let folder = format!("sys/bus/event_source/devices/{name}");
    sandbox.write_values(&folder, &[("cpus", "0"), ("type", "1")]);
    sandbox.write(&format!("{folder}/events/inst_retired"), event);
}

#[test]
#[ignore = "needs perf_event_open"]
fn events_are_counted_in_threads_and_children_of_each_start_alone() {
    let sandbox = with_consumer();
    let line = "--command 'sh -c \"./consume 16; ./consume 16\"' --prepare './consume 64'";

    let run = sandbox.json(&format!("benchmark --counters --warmup 1 {line}"));

    let pages = 32.0 * MIB / rustix::param::page_size() as f64;
    for faults in metric(&run, "page-faults")["means"].items() {
        assert!(
            (pages..pages + 1_000.0).contains(&faults.number()),
            "{faults}"
        );
    }
}

#[test]
#[ignore = "needs perf_event_open"]
fn the_pmus_of_both_clusters_are_added_up() {
    let sandbox = with_consumer();
    add_pmu(&sandbox, "armv8_cortex_a53", "event=0x0002");
    add_pmu(&sandbox, "armv8_cortex_a72", "event=0x0002");

    let run = sandbox.json("benchmark --counters --command './consume 1'");

    assert_eq!(
        metric(&run, "instructions")["mean"],
        2.0 * mean(&run, "page-faults")
    );
}

#[test]
#[ignore = "needs perf_event_open"]
fn a_counter_that_the_machine_lacks_is_a_warning_unless_it_is_to_decide() {
    let sandbox = Sandbox::new();
    for name in ["a", "b"] {
        add_pmu(&sandbox, name, "event=0xffff");
    }

    let output = sandbox.ok("--json benchmark --counters --command true");
    let run = output
        .says("cannot count instructions")
        .says("no PMU")
        .json();

    assert!(
        !run["metrics"]
            .each("name")
            .items()
            .contains(&json!("instructions"))
    );
    sandbox
        .run("benchmark --metric instructions --command 'touch started' --command true")
        .exits(2)
        .says("cannot count instructions");
    sandbox.assert_absent("started");
}

#[test]
fn a_busy_neighbour_is_named() {
    let sandbox = Sandbox::new();
    sandbox.link("busy-neighbour", "/bin/sh");
    let mut spinners = Vec::new();
    for _ in 0..2 * std::thread::available_parallelism().unwrap().get() {
        let mut spinner = sandbox.command_of(Path::new("./busy-neighbour"));
        let script = format!("while [ -d {} ]; do :; done", sandbox.root_text());
        spinners.push(spinner.args(["-c", &script]).spawn().unwrap());
    }

    // Other tests' processes may be busier still, and only the first few are named.
    let is_named = (0..20).any(|_| {
        let output = sandbox.ok("benchmark --command 'sleep 0.3'");
        output.neighbours.contains("busy-neighbour (pid ")
    });

    for mut spinner in spinners {
        spinner.kill().unwrap();
        spinner.wait().unwrap();
    }
    assert!(is_named);
}

#[test]
fn the_programs_own_processes_are_no_neighbours() {
    let sandbox = with_consumer();
    sandbox.rename("consume", "own-work");

    let output =
        sandbox.ok("benchmark --command './own-work 1 spin' --prepare './own-work 1 spin'");

    assert!(
        !output.neighbours.contains("own-work"),
        "{}",
        output.neighbours
    );
}

#[test]
fn a_peak_that_may_be_the_helpers_is_only_a_bound() {
    let sandbox = with_consumer();
    sandbox.write("tiny.c", "int main(void) { return 0; }");
    sandbox.tool("cc", &["tiny.c", "-o", "tiny"]);
    let line = "benchmark --metric 'peak memory' --command";

    sandbox
        .ok(&format!("{line} ./tiny"))
        .says("only an upper bound")
        .says("peak memory up to");
    sandbox
        .ok(&format!("{line} './consume 8'"))
        .never_says("up to");
}
