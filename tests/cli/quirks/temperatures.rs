//! Thermal zones in other units, and zones that never move.

use super::ONCE;
use crate::support::{Json, boards, finish, read_until};
use serde_json::json;

#[test]
fn each_zone_has_its_own_unit() {
    let board = boards::rk3399();
    board.set_thermal_zones(&[
        ("tsens_tz_sensor0", "634"),
        ("xo_therm", "33"),
        ("pm8953_tz", "37000"),
        ("lmh-dcvs-00", "75000"),
    ]);

    let state = board.json("clocks show");

    assert_eq!(
        state["temperatures"].each("celsius"),
        json!([63.4, 33.0, 37.0])
    );
}

#[test]
fn cooldown_stops_waiting_for_a_zone_that_stays_while_others_move() {
    let board = boards::rk3399();
    board.program("true", "");
    board.set_thermal_zones(&[("cpu-thermal", "47"), ("limiter", "75000")]);

    let mut armbench = board.spawn(&format!("{ONCE} --cooldown 50C --json"));
    read_until(armbench.stderr.as_mut(), "to cool from 75.0 C");
    board.set_thermal_zones(&[("cpu-thermal", "46")]);

    let run = finish(armbench).exits(0).json();
    assert!(
        run["warnings"][0]
            .text()
            .starts_with("limiter stays at exactly 75.0 C")
    );
    assert_eq!(run["repetitions"][0]["temperature"]["max_c"], 46.0);
}

#[test]
fn cooldown_tells_of_a_hot_zone_that_falls_silent() {
    let board = boards::rk3399();
    board.program("true", "");
    board.set_thermal_zones(&[("cpu-thermal", "85000")]);

    let mut armbench = board.spawn(&format!("{ONCE} --cooldown 50C --json"));
    read_until(armbench.stderr.as_mut(), "to cool from 85.0 C");
    board.set_thermal_zones(&[("cpu-thermal", "unknown")]);

    let run = finish(armbench).exits(0).json();
    assert!(
        run["warnings"][0]
            .text()
            .starts_with("cpu-thermal stopped answering at 85.0 C")
    );
}
