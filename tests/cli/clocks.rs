//! Pinning and watching, on a stand-in. The kernel's real behaviour is tested in `tests/board/`.

use crate::boards::{self, CPUFREQ, GPU};
use crate::running::{COUNT, LATENCY};
use crate::support::*;
use serde_json::{Value, json};
use std::os::unix::fs::PermissionsExt;

fn limits_during(sandbox: &Sandbox, flags: &str) -> (String, Value) {
    sandbox.program(
        &format!("cd $ROOT; echo $(cat {CPUFREQ}/policy?/scaling_m??_freq {GPU}/m??_freq | sed 's/000$//; s/000$//')"),
        "",
    );
    let before = sandbox.snapshot();
    let run = sandbox.json(&format!("benchmark p --repetitions 1 {flags}"), 0);
    assert_eq!(sandbox.snapshot(), before);
    (
        sandbox.of_run(&run, "repetition-1.stdout"),
        run["clocks"].clone(),
    )
}

#[test]
fn clocks_are_pinned_during_a_benchmark_and_restored_after() {
    let sandbox = boards::rk3399();
    sandbox.files(
        CPUFREQ,
        &[
            ("policy4/scaling_min_freq", "816000"),
            ("policy4/scaling_max_freq", "1200000"),
        ],
    );
    let (limits, clocks) = limits_during(&sandbox, "--require-pinned");
    assert_eq!(limits, "1416 1416 1800 1800 800 800");
    assert_eq!(
        (&clocks["state"], &clocks["restored"], &clocks["sysfs"]),
        (&json!("pinned"), &json!(true), &json!(sandbox.path("sys")))
    );
    assert_eq!(
        each(&clocks["domains"], "hz"),
        json!([1_416_000_000, 1_800_000_000, 800_000_000, null])
    );
    assert_eq!(
        limits_during(&sandbox, "--cpu-freq min --gpu-freq 0.6GHz").0,
        "408 408 408 408 600 600"
    );
    assert_eq!(
        limits_during(
            &sandbox,
            "--cpu-freq little=600MHz,4-5=1008MHz --gpu_freq=297000000"
        )
        .0,
        "600 600 1008 1008 297 297"
    );
    let (limits, clocks) = limits_during(&sandbox, "--cpu-freq policy0=max,keep");
    assert_eq!(
        (limits.as_str(), &clocks["state"]),
        ("1416 1416 1200 816 800 800", &json!("partial"))
    );
    assert_eq!(sandbox.ok("run p").stdout, "1416 408 1200 816 800 200\n");
}

#[test]
fn only_table_steps_are_written() {
    let sandbox = boards::rk3399();
    sandbox.program("touch $ROOT/started", "");
    let before = sandbox.snapshot();
    let cases = [
        ("--gpu-freq 450MHz", "400 MHz and 500 MHz"),
        ("--cpu-freq 1.8GHz", "nearest is 1416 MHz"),
        ("--cpu-freq 1800", "needs its unit"),
        ("--cpu-freq policy9=max", "policy0, policy4"),
    ];
    for (flags, words) in cases {
        sandbox
            .run(&format!("benchmark p {flags}"))
            .exits(2)
            .says(words);
    }
    assert!(sandbox.snapshot() == before && !sandbox.path("started").exists());
}

#[test]
fn big_means_every_cluster_near_the_fastest() {
    let clocks = boards::rk3588().json("clocks pin --cpu-freq min,big=max", 0);
    assert_eq!(
        each(&clocks["domains"], "hz"),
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
    let sandbox = boards::rk3399();
    std::fs::set_permissions(
        sandbox.path(&format!("{GPU}/min_freq")),
        std::fs::Permissions::from_mode(0o444),
    )
    .unwrap();
    let (limits, clocks) = limits_during(&sandbox, "");
    assert_eq!(
        (limits.as_str(), &clocks["state"]),
        ("1416 1416 1800 1800 800 200", &json!("partial"))
    );
    let before = sandbox.snapshot();
    for line in [
        "benchmark p --require-pinned",
        "benchmark p --gpu-freq max",
        "clocks pin",
    ] {
        sandbox.run(line).exits(4).says("min_freq");
        assert_eq!(sandbox.snapshot(), before);
    }
}

#[test]
fn a_link_out_of_sysfs_is_not_followed() {
    let sandbox = boards::rk3399();
    sandbox.write("victim", "200000000");
    std::fs::remove_file(sandbox.path(&format!("{GPU}/min_freq"))).unwrap();
    sandbox.link(&format!("{GPU}/min_freq"), "victim");
    assert_eq!(limits_during(&sandbox, "").0, "1416 1416 1800 1800 800 200");
}

#[test]
fn each_way_of_leaving_a_pin_marks_the_repetition_and_retries_it() {
    let policy = format!("$ROOT/{CPUFREQ}/policy4");
    let cooler = "$ROOT/sys/class/thermal/cooling_device0/cur_state";
    let cases = [
        (format!("echo 9 > {policy}/stats/total_trans"), "2 changes"),
        (
            format!("echo '1608000 4' > {policy}/stats/time_in_state"),
            "spent time at 1608 MHz",
        ),
        (
            format!(
                "echo 600000 > {policy}/cpuinfo_cur_freq; sleep 2; echo 1800000 > {policy}/cpuinfo_cur_freq"
            ),
            "ran at 600 MHz",
        ),
        (
            format!("echo 1 > {cooler}; sleep 2; echo 0 > {cooler}"),
            "cooling state 1",
        ),
        (
            format!("echo 'Total transition : 5' > $ROOT/{GPU}/trans_stat"),
            "ff9a0000.gpu left its pin",
        ),
    ];
    for (disturb, reason) in cases {
        let sandbox = boards::rk3399();
        sandbox.files(
            CPUFREQ,
            &[
                ("policy4/cpuinfo_cur_freq", "1799850"),
                ("policy4/stats/time_in_state", "1608000 3"),
            ],
        );
        sandbox.files(GPU, &[("trans_stat", "Total transition : 4")]);
        sandbox.files(
            "sys/class/thermal/cooling_device0",
            &[("type", "cpufreq-cpu4"), ("cur_state", "0")],
        );
        sandbox.program(
            &format!("{COUNT}; echo took $n ms; if [ $n = 2 ]; then {disturb}; fi"),
            LATENCY,
        );
        let run = sandbox
            .run("benchmark p --repetitions 2 --json")
            .exits(0)
            .says(reason)
            .json();
        assert_eq!(
            each(&run["repetitions"], "throttled"),
            json!([false, true, false])
        );
        assert_eq!(
            (&primary(&run)["samples"], &primary(&run)["mean"]),
            (&json!([[1.0], [2.0], [3.0]]), &json!(2.0))
        );
    }
}

#[test]
fn with_no_clean_repetition_there_is_no_figure() {
    let sandbox = boards::rk3399();
    sandbox.files(CPUFREQ, &[("policy4/cpuinfo_cur_freq", "1200000")]);
    sandbox.program("echo took 777 ms", LATENCY);
    assert!(
        !sandbox
            .run("benchmark p --repetitions 2")
            .exits(4)
            .says("no repetition was clean")
            .stdout
            .contains("777")
    );
    let run = sandbox.json("results show", 0);
    assert_eq!(
        (
            &run["status"],
            &primary(&run)["mean"],
            run["repetitions"].as_array().unwrap().len()
        ),
        (&json!("throttled"), &json!(null), 5)
    );
    assert_eq!(
        (
            &run["clocks"]["state"],
            &run["clocks"]["domains"][1]["pinned"]
        ),
        (&json!("partial"), &json!(false))
    );
}

#[test]
fn cooling_above_a_pin_and_a_fan_do_not_throttle() {
    let sandbox = boards::rk3399();
    sandbox.files(
        "sys/class/thermal/cooling_device0",
        &[("type", "cpufreq-cpu4"), ("cur_state", "2")],
    );
    sandbox.files(
        "sys/class/thermal/cooling_device1",
        &[("type", "pwm-fan"), ("cur_state", "3")],
    );
    assert_eq!(
        limits_during(&sandbox, "--cpu-freq big=1416MHz").1["state"],
        "pinned"
    );
}

#[test]
fn a_raspberry_pis_flags_count_only_when_they_are_new() {
    let sandbox = boards::raspberry_pi_4();
    sandbox.program(
        &format!("{COUNT}; [ $n != 2 ] || echo 70000 > $ROOT/sys/devices/platform/soc/soc:firmware/get_throttled"),
        "",
    );
    let run = sandbox.json("benchmark p --repetitions 2", 0);
    assert_eq!(
        each(&run["repetitions"], "throttle_reasons"),
        json!([[], ["the firmware reported a capped frequency"], []])
    );
    sandbox.files("sys/class/hwmon/hwmon1", &[("in0_lcrit_alarm", "1")]);
    sandbox.run("benchmark p").exits(4).says("under-voltage");
}

#[test]
fn cooldown_waits_until_the_board_is_cool_or_its_limit() {
    let sandbox = boards::rk3399();
    let zone = "$ROOT/sys/class/thermal/thermal_zone1/temp";
    sandbox.program(
        &format!("cat {zone}; echo 70000 > {zone}; echo > $ROOT/hot"),
        "",
    );
    let mut child = sandbox.spawn("benchmark p --repetitions 2 --cooldown 50C --json");
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().unwrap()));
    assert!(lines.any(|line| line.unwrap().contains("to cool from 70.0 C")));
    sandbox.zones(&[("cpu-thermal", "41000"), ("gpu-thermal", "49000")]);
    let run = finish(child).exits(0).json();
    assert_eq!(
        run["repetitions"][1]["temperature"],
        json!({ "start_c": 49.0, "max_c": 70.0, "end_c": 70.0 })
    );
    sandbox
        .ok("benchmark p --repetitions 1 --cooldown 50 --cooldown-timeout 0.2s")
        .says("did not cool to 50 C");
}

#[test]
fn energy_comes_from_counters_power_or_volts_and_amperes() {
    let sandbox = boards::rk3399();
    sandbox.files(
        "sys/class/hwmon/hwmon0",
        &[
            ("name", "scmi"),
            ("energy1_input", "1000000"),
            ("energy1_label", "big"),
        ],
    );
    sandbox.files(
        "sys/class/hwmon/hwmon1",
        &[
            ("name", "ina231"),
            ("power1_input", "2500000"),
            ("in1_input", "9"),
            ("curr1_input", "9"),
        ],
    );
    sandbox.files(
        "sys/class/hwmon/hwmon2",
        &[
            ("name", "ina3221"),
            ("in1_input", "5000"),
            ("curr1_input", "1200"),
            ("in1_label", "VDD_IN"),
            ("in4_input", "8"),
            ("curr4_input", "8"),
        ],
    );
    sandbox.program(
        "sleep 0.2; echo 4000000 > $ROOT/sys/class/hwmon/hwmon0/energy1_input",
        "",
    );
    let run = sandbox.json("benchmark p --repetitions 1", 0);
    let energy = &run["repetitions"][0]["energy"];
    assert_eq!(
        (each(energy, "rail"), &energy[0]["joules"]),
        (json!(["big", "ina231", "VDD_IN"]), &json!(3.0))
    );
    assert!(
        (energy[1]["watts"].as_f64().unwrap() - 2.5).abs() < 1e-9
            && (energy[2]["watts"].as_f64().unwrap() - 6.0).abs() < 1e-9
    );
    assert!(energy[2]["joules"].as_f64().unwrap() >= 6.0 * 0.2);
}
