//! The firmware's flags, temperatures and energy, on a stand-in.

use crate::support::programs::COUNT_STARTS;
use crate::support::{Json, boards, finish, read_until};
use serde_json::json;

#[test]
fn a_raspberry_pis_flags_count_only_when_they_are_new() {
    let board = boards::raspberry_pi_4();
    let flags = "$ROOT/sys/devices/platform/soc/soc:firmware/get_throttled";
    board.program(
        &format!("{COUNT_STARTS}; [ $n != 2 ] || echo 70000 > {flags}"),
        "",
    );

    let run = board.json("benchmark p --repetitions 2");

    assert_eq!(
        run["repetitions"].each("throttle_reasons"),
        json!([[], ["the firmware reported a capped frequency"], []])
    );
}

#[test]
fn a_raspberry_pi_with_too_low_a_voltage_gives_no_figure() {
    let board = boards::raspberry_pi_4();
    board.program("true", "");
    board.write_values("sys/class/hwmon/hwmon1", &[("in0_lcrit_alarm", "1")]);

    board.run("benchmark p").exits(4).says("under-voltage");
}

#[test]
fn cooldown_waits_until_the_board_is_cool() {
    let board = boards::rk3399();
    board.program(
        "echo 70000 > $ROOT/sys/class/thermal/thermal_zone1/temp",
        "",
    );

    let mut armbench = board.spawn("benchmark p --repetitions 2 --cooldown 50C --json");
    read_until(armbench.stderr.as_mut(), "to cool from 70.0 C");
    board.set_thermal_zones(&[("cpu-thermal", "41000"), ("gpu-thermal", "49000")]);

    let run = finish(armbench).exits(0).json();
    assert_eq!(
        run["repetitions"][1]["temperature"],
        json!({ "start_c": 49.0, "max_c": 70.0, "end_c": 70.0 })
    );
}

#[test]
fn cooldown_gives_up_at_its_limit() {
    let board = boards::rk3399();
    board.program("true", "");
    board.set_thermal_zones(&[("cpu-thermal", "41000"), ("gpu-thermal", "70000")]);

    let output = board.ok("benchmark p --repetitions 1 --cooldown 50 --cooldown-timeout 0.2s");

    output.says("did not cool to 50 C");
}

#[test]
fn energy_comes_from_counters_power_or_volts_and_amperes() {
    let board = boards::rk3399();
    board.write_values(
        "sys/class/hwmon/hwmon0",
        &[
            ("name", "scmi"),
            ("energy1_input", "1000000"),
            ("energy1_label", "big"),
        ],
    );
    board.write_values(
        "sys/class/hwmon/hwmon1",
        &[
            ("name", "ina231"),
            ("power1_input", "2500000"),
            ("in1_input", "9"),
            ("curr1_input", "9"),
        ],
    );
    board.write_values(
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
    board.program(
        "sleep 0.2; echo 4000000 > $ROOT/sys/class/hwmon/hwmon0/energy1_input",
        "",
    );

    let run = board.json("benchmark p --repetitions 1");

    let energy = &run["repetitions"][0]["energy"];
    assert_eq!(energy.each("rail"), json!(["big", "ina231", "VDD_IN"]));
    assert_eq!(energy[0]["joules"], 3.0);
    assert!((energy[1]["watts"].number() - 2.5).abs() < 1e-9, "{energy}");
    assert!((energy[2]["watts"].number() - 6.0).abs() < 1e-9, "{energy}");
    // A sleep never ends early.
    assert!(energy[2]["joules"].number() >= 6.0 * 0.2, "{energy}");
}
