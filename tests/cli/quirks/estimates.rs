//! Readings of the hardware that are biased.

use super::{ONCE, policy, set};
use crate::support::{Sandbox, boards};

/// An RK3399 whose big cluster has this driver, and reads this many kHz whatever its pin.
fn board(driver: &str, reading: &str) -> Sandbox {
    let board = boards::rk3399();
    board.write_values(
        &policy(4),
        &[("scaling_driver", driver), ("cpuinfo_cur_freq", reading)],
    );
    board.program("true", "");
    board
}

#[test]
fn a_biased_estimate_is_normal_and_a_large_bias_is_told_of() {
    for driver in ["cppc_cpufreq", "tegra194"] {
        board(driver, "1700000").ok(ONCE).never_says("warning");
        board(driver, "600000").ok(ONCE).says("estimates 600 MHz");
        board(driver, "2400000").ok(ONCE).never_says("warning");
    }
}

#[test]
fn a_fall_below_the_first_estimate_is_a_cap() {
    let board = board("cppc_cpufreq", "600000");
    board.program(
        &set(&format!("{}/cpuinfo_cur_freq", policy(4)), "500000"),
        "",
    );

    board.run(ONCE).exits(4).says("it ran at 500 MHz");
}

#[test]
fn another_drivers_low_reading_is_a_cap_and_its_high_one_is_not() {
    board("cpufreq-dt", "1700000")
        .run(ONCE)
        .exits(4)
        .says("it ran at 1700 MHz");
    board("cpufreq-dt", "1950000").ok(ONCE).says("pinned: ");
}

#[test]
fn a_raspberry_pis_top_step_is_rounded_up() {
    for (reading, code) in [("1725000", 0), ("1500000", 4)] {
        let board = board("cpufreq-dt", reading);
        board.write(
            "sys/firmware/devicetree/base/compatible",
            "raspberrypi,4-model-b\0",
        );

        board.run(ONCE).exits(code);
    }
}

#[test]
fn a_policy_for_each_of_192_cores_is_pinned_and_restored() {
    let server = Sandbox::new();
    for cpu in 0..192 {
        server.add_cluster(cpu..=cpu, &[1000, 2000, 3000]);
        server.write_values(&policy(cpu), &[("scaling_min_freq", "2000000")]);
    }
    server.program("true", "");
    let before = server.sysfs_state();

    let run = server.json(ONCE);

    assert_eq!(run["clocks"]["state"], "pinned");
    assert_eq!(run["clocks"]["domains"].as_array().unwrap().len(), 192);
    assert_eq!(server.sysfs_state(), before);
}

#[test]
fn a_reading_that_begins_to_answer_is_judged() {
    let board = board("cpufreq-dt", "<unknown>");
    board.ok(ONCE);
    board.program(
        &set(&format!("{}/cpuinfo_cur_freq", policy(4)), "600000"),
        "",
    );

    board.run(ONCE).exits(4).says("it ran at 600 MHz");
}

#[test]
fn a_clock_that_the_kernel_does_not_show_is_told_of() {
    let board = board("cpufreq-dt", "1800000");
    board.remove(&format!("{}/scaling_cur_freq", policy(4)));
    board.write_values(&policy(4), &[("scaling_cur_freq", "<unknown>")]);

    board.ok(ONCE).says("shows no clock for policy4");
}
