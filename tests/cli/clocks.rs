//! Pinning clocks and watching the pins, on a stand-in. `tests/board/` tests the kernel's real behaviour.

use crate::support::programs::{COUNT_STARTS, LATENCY, WAIT_FOR_RELEASE};
use crate::support::sysfs::{CPUFREQ, GPU};
use crate::support::{Json, Sandbox, assert_lacks, boards, finish, primary, wait_for};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use serde_json::{Value, json};

const COOLER: &str = "sys/class/thermal/cooling_device0";
/// A file below [`CPUFREQ`] that the guardian reads once in each sample.
const SAMPLED_BY_THE_GUARDIAN: &str = "policy0/cpuinfo_cur_freq";

/// What a benchmark on the RK3399 saw of its clocks.
struct Pinning {
    /// The upper and lower limit in MHz of the little cluster, the big cluster and the GPU.
    limits: String,
    /// The result's `clocks`.
    record: Value,
}

/// Benchmarks a program that prints the limits, and checks that they are restored afterwards.
#[track_caller]
fn benchmark_limits(board: &Sandbox, flags: &str) -> Pinning {
    let files = format!("{CPUFREQ}/policy?/scaling_m??_freq {GPU}/m??_freq");
    board.program(
        &format!("cd $ROOT; echo $(cat {files} | sed 's/000$//; s/000$//')"),
        "",
    );
    let before = board.sysfs_state();

    let run = board.json(&format!("benchmark p --repetitions 1 {flags}"));

    assert_eq!(board.sysfs_state(), before, "not restored after {flags}");
    Pinning {
        limits: board.read_in_run(&run, "repetition-1.stdout"),
        record: run["clocks"].clone(),
    }
}

/// An RK3399 whose user has limited the big cluster.
fn limited_board() -> Sandbox {
    let board = boards::rk3399();
    board.write_values(
        &format!("{CPUFREQ}/policy4"),
        &[
            ("scaling_min_freq", "816000"),
            ("scaling_max_freq", "1200000"),
        ],
    );
    board
}

#[test]
fn a_benchmark_pins_the_cpus_and_the_gpu_at_their_highest_steps() {
    let board = limited_board();

    let Pinning { limits, record } = benchmark_limits(&board, "--require-pinned");

    assert_eq!(limits, "1416 1416 1800 1800 800 800");
    assert_eq!(record["state"], "pinned");
    assert_eq!(record["restored"], true);
    assert_eq!(record["sysfs"], json!(board.path("sys")));
    assert_eq!(
        record["domains"].each("hz"),
        json!([1_416_000_000, 1_800_000_000, 800_000_000, null])
    );
}

#[test]
fn flags_choose_the_steps() {
    let board = limited_board();

    let lowest = benchmark_limits(&board, "--cpu-freq min --gpu-freq 0.6GHz");
    let by_cluster = benchmark_limits(
        &board,
        "--cpu-freq little=600MHz,4-5=1008MHz --gpu_freq=297000000",
    );

    assert_eq!(lowest.limits, "408 408 408 408 600 600");
    assert_eq!(by_cluster.limits, "600 600 1008 1008 297 297");
}

#[test]
fn keep_and_a_plain_run_leave_the_users_limits() {
    let board = limited_board();

    let kept = benchmark_limits(&board, "--cpu-freq policy0=max,keep");

    assert_eq!(kept.limits, "1416 1416 1200 816 800 800");
    assert_eq!(kept.record["state"], "partial");
    assert_eq!(board.ok("run p").stdout, "1416 408 1200 816 800 200\n");
}

#[test]
fn only_steps_of_the_table_are_written() {
    let board = boards::rk3399();
    board.program("touch $ROOT/started", "");
    let before = board.sysfs_state();

    for (flags, message) in [
        ("--gpu-freq 450MHz", "400 MHz and 500 MHz"),
        ("--cpu-freq 1.8GHz", "nearest is 1416 MHz"),
        ("--cpu-freq 1800", "needs its unit"),
        ("--cpu-freq policy9=max", "policy0, policy4"),
    ] {
        board
            .run(&format!("benchmark p {flags}"))
            .exits(2)
            .says(message);
    }

    assert_eq!(board.sysfs_state(), before);
    board.assert_absent("started");
}

#[test]
fn big_means_every_cluster_near_the_fastest() {
    let clocks = boards::rk3588().json("clocks pin --cpu-freq min,big=max");

    assert_eq!(
        clocks["domains"].each("hz"),
        json!([
            408_000_000,
            2_304_000_000u64,
            2_352_000_000u64,
            1_000_000_000,
            null
        ])
    );
}

#[test]
fn a_clock_that_cannot_be_set_is_never_called_pinned() {
    let board = boards::rk3399();
    board.set_mode(&format!("{GPU}/min_freq"), 0o444);
    let before = board.sysfs_state();

    let pinning = benchmark_limits(&board, "");

    assert_eq!(pinning.limits, "1416 1416 1800 1800 800 200");
    assert_eq!(pinning.record["state"], "partial");
    for line in [
        "benchmark p --require-pinned",
        "benchmark p --gpu-freq max",
        "clocks pin",
    ] {
        board.run(line).exits(4).says("min_freq");
        assert_eq!(board.sysfs_state(), before, "{line}");
    }
}

#[test]
fn a_link_out_of_sysfs_is_not_followed() {
    let board = boards::rk3399();
    board.write("victim", "200000000");
    board.remove(&format!("{GPU}/min_freq"));
    board.link(&format!("{GPU}/min_freq"), "victim");

    assert_eq!(
        benchmark_limits(&board, "").limits,
        "1416 1416 1800 1800 800 200"
    );
}

/// Benchmarks two repetitions, calls `disturb` during the second, and checks that the second is
/// left out for this reason and run again.
#[track_caller]
fn assert_throttles(reason: &str, disturb: impl FnOnce(&Sandbox)) {
    let board = boards::rk3399();
    board.write_values(
        &format!("{CPUFREQ}/policy4"),
        &[
            ("cpuinfo_cur_freq", "1799850"),
            ("stats/time_in_state", "1608000 3"),
        ],
    );
    board.write_values(CPUFREQ, &[(SAMPLED_BY_THE_GUARDIAN, "1416000")]);
    board.write_values(GPU, &[("trans_stat", "Total transition : 4")]);
    board.write_values(COOLER, &[("type", "cpufreq-cpu4"), ("cur_state", "0")]);
    let script = format!(
        "{COUNT_STARTS}
        echo took $n ms
        if [ $n = 2 ]; then echo > $ROOT/in-second; {WAIT_FOR_RELEASE}; fi"
    );
    board.program(&script, LATENCY);

    let armbench = board.spawn("benchmark p --repetitions 2 --json");
    board.wait_for_file("in-second");
    disturb(&board);
    board.release();

    let run = finish(armbench).exits(0).says(reason).json();
    assert_eq!(
        run["repetitions"].each("throttled"),
        json!([false, true, false])
    );
    assert_eq!(primary(&run)["samples"], json!([[1.0], [2.0], [3.0]]));
    assert_eq!(primary(&run)["mean"], 2.0);
}

#[test]
fn a_dip_between_two_repetitions_spoils_neither() {
    let board = boards::rk3399();
    let limit = format!("{}/{CPUFREQ}/policy4/scaling_max_freq", board.root_text());
    board.script(
        "dip",
        &format!("pin=$(cat {limit}); echo 408000 > {limit}; sleep 0.3; echo $pin > {limit}"),
    );

    let run = board.json("benchmark --command true --prepare ./dip --repetitions 2");

    assert_eq!(run["clocks"]["state"], "pinned");
    assert_eq!(run["repetitions"].each("throttled"), json!([false, false]));
}

/// Returns when the guardian has taken a whole new sample, however long a busy machine needs for it.
fn wait_for_a_sample(board: &Sandbox) {
    // The first read may end a sample that had begun already, and the third shows that the second
    // sample is over.
    const READS: usize = 3;
    let events = inotify::init(CreateFlags::NONBLOCK | CreateFlags::CLOEXEC).unwrap();
    let file = board.path(CPUFREQ).join(SAMPLED_BY_THE_GUARDIAN);
    inotify::add_watch(&events, file, WatchFlags::CLOSE_NOWRITE).unwrap();

    let mut buffer = [0; 256];
    for _ in 0..READS {
        wait_for("the guardian to sample", || {
            rustix::io::read(&events, &mut buffer).is_ok()
        });
    }
}

#[test]
fn a_counted_change_of_a_cpu_clock_throttles_the_repetition() {
    assert_throttles("2 changes", |board| {
        board.write_values(CPUFREQ, &[("policy4/stats/total_trans", "9")]);
    });
}

#[test]
fn time_at_another_step_throttles_the_repetition() {
    assert_throttles("spent time at 1608 MHz", |board| {
        board.write_values(CPUFREQ, &[("policy4/stats/time_in_state", "1608000 4")]);
    });
}

#[test]
fn a_counted_change_of_the_gpu_clock_throttles_the_repetition() {
    assert_throttles("ff9a0000.gpu left its pin", |board| {
        board.write_values(GPU, &[("trans_stat", "Total transition : 5")]);
    });
}

#[test]
fn a_dip_that_is_over_by_the_end_throttles_the_repetition() {
    assert_throttles("ran at 600 MHz", |board| {
        let policy = format!("{CPUFREQ}/policy4");
        board.write_values(&policy, &[("cpuinfo_cur_freq", "600000")]);
        wait_for_a_sample(board);
        board.write_values(&policy, &[("cpuinfo_cur_freq", "1800000")]);
    });
}

#[test]
fn cooling_that_is_over_by_the_end_throttles_the_repetition() {
    assert_throttles("cooling state 1", |board| {
        board.write_values(COOLER, &[("cur_state", "1")]);
        wait_for_a_sample(board);
        board.write_values(COOLER, &[("cur_state", "0")]);
    });
}

#[test]
fn with_no_clean_repetition_there_is_no_figure() {
    let board = boards::rk3399();
    board.write_values(CPUFREQ, &[("policy4/cpuinfo_cur_freq", "1200000")]);
    board.program("echo took 777 ms", LATENCY);

    let output = board
        .run("benchmark p --repetitions 2")
        .exits(4)
        .says("no repetition was clean");

    let run = board.json("results show");
    // The run's id and the sandbox's path are random, and may hold any digits.
    let summary = output
        .stdout
        .replace(run["id"].text(), "")
        .replace(board.root_text(), "");
    assert_lacks(&summary, "777");
    assert_eq!(run["status"], "throttled");
    assert_eq!(primary(&run)["mean"], Value::Null);
    assert_eq!(run["repetitions"].items().len(), 5);
    assert_eq!(run["clocks"]["state"], "partial");
    assert_eq!(run["clocks"]["domains"][1]["pinned"], false);
}

#[test]
fn cooling_above_a_pin_and_a_fan_do_not_throttle() {
    let board = boards::rk3399();
    board.write_values(COOLER, &[("type", "cpufreq-cpu4"), ("cur_state", "2")]);
    board.write_values(
        "sys/class/thermal/cooling_device1",
        &[("type", "pwm-fan"), ("cur_state", "3")],
    );

    let pinning = benchmark_limits(&board, "--cpu-freq big=1416MHz");

    assert_eq!(pinning.record["state"], "pinned");
}
