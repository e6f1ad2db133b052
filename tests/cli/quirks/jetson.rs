//! Power modes and over-current events.

use super::{ONCE, policy, set};
use crate::support::{Json, Sandbox, boards};
use serde_json::{Value, json};

const GPU: &str = "sys/devices/platform/17000000.ga10b/devfreq/17000000.ga10b";
const COUNTERS: &str = "sys/class/hwmon/hwmon3";

/// An Orin in its mode of 15 W. The GPU's limit lies between two steps, as nvpmodel's may.
fn orin() -> Sandbox {
    let board = boards::jetson_orin();
    board.write(
        "sys/firmware/devicetree/base/compatible",
        "nvidia,p3767\0nvidia,tegra234\0",
    );
    board.write("sys/var/lib/nvpmodel/status", "pmode:0002 fmode:quiet");
    board.write(
        "sys/etc/nvpmodel.conf",
        "# < POWER_MODEL ID=2 NAME=OLD >\n< POWER_MODEL ID=0 NAME=MAXN >\n< POWER_MODEL ID=2 NAME=15W >",
    );
    board.write_values(&policy(0), &[("scaling_max_freq", "1651000")]);
    board.write_values(GPU, &[("max_freq", "625000000")]);
    board.write_values("sys/kernel/nvpmodel_clk_cap", &[("emc", "2133000000")]);
    board.write_values(
        COUNTERS,
        &[("name", "soctherm_oc"), ("oc3_event_cnt", "27000")],
    );
    board.program("true", "");
    board
}

fn pinned_mhz(run: &Value) -> Vec<u64> {
    let steps = run["clocks"]["domains"].each("hz");
    let steps = steps.as_array().unwrap().iter().filter_map(Value::as_u64);
    steps.map(|hz| hz / 1_000_000).collect()
}

#[test]
fn max_stays_within_the_mode_and_records_it() {
    let board = orin();
    let before = board.sysfs_state();

    let run = board.json(&format!("{ONCE} --cpu-freq max --mem-freq max"));

    assert_eq!(pinned_mhz(&run), [1651, 1728, 612, 2133]);
    assert_eq!(
        run["clocks"]["power_mode"],
        json!({
            "name": "15W",
            "limits_hz": { "policy0": 1_651_000_000, "17000000.ga10b": 612_000_000, "emc": 2_133_000_000 },
            "exceeded": false
        })
    );
    assert_eq!(run["warnings"], json!([]));
    assert_eq!(board.sysfs_state(), before);
}

#[test]
fn uncapped_or_a_named_step_leaves_the_mode_with_a_warning() {
    for step in ["uncapped", "1020MHz"] {
        let board = orin();
        let before = board.sysfs_state();

        let output = board.ok(&format!("{ONCE} --gpu-freq {step} --json"));

        let run = output.says("17000000.ga10b above 612 MHz").json();
        assert_eq!(pinned_mhz(&run), [1651, 1728, 1020]);
        assert_eq!(run["clocks"]["power_mode"]["exceeded"], true);
        assert_eq!(board.sysfs_state(), before);
    }
}

#[test]
fn a_held_pin_is_not_taken_for_the_mode() {
    let board = orin();
    board.ok("clocks pin --cpu-freq min --gpu-freq uncapped");

    assert_eq!(pinned_mhz(&board.json(ONCE)), [1651, 1728, 612]);
    board.ok("clocks show").says("15W (policy0 up to 1651 MHz");
}

#[test]
fn a_comparison_tells_of_another_mode() {
    let board = orin();
    board.ok(&format!("{ONCE} --name a"));
    board.write("sys/var/lib/nvpmodel/status", "pmode:0007");
    board.ok(&format!("{ONCE} --name b"));

    board
        .ok("compare a b")
        .says("the power modes differ: 15W")
        .says("then 7 (");
}

#[test]
fn on_other_boards_max_is_the_top_step() {
    let board = orin();
    board.write("sys/firmware/devicetree/base/compatible", "acme,board\0");
    board.remove("sys/var/lib/nvpmodel/status");

    let run = board.json(ONCE);

    assert_eq!(pinned_mhz(&run), [1728, 1728, 1020]);
    assert_eq!(run["clocks"]["power_mode"], Value::Null);
}

fn orin_counting_up_to(count: &str) -> Sandbox {
    let board = orin();
    board.program(&set(&format!("{COUNTERS}/oc3_event_cnt"), count), "");
    board
}

#[test]
fn a_few_over_current_events_are_recorded_and_warned_of() {
    let output = orin_counting_up_to("27003").ok(&format!("{ONCE} --json"));

    let run = output.says("counted over-current events").json();
    assert_eq!(
        run["repetitions"][0]["hardware_events"],
        json!({ "over-current events": 3 })
    );
}

#[test]
fn a_burst_of_over_current_events_spoils_only_a_pinned_repetition() {
    orin_counting_up_to("37000")
        .run(ONCE)
        .exits(4)
        .says("10000 over-current events");
    orin_counting_up_to("37000")
        .ok("run p")
        .says("counted over-current events");
}

#[test]
fn a_counter_that_stops_answering_is_not_taken_for_zero() {
    let board = orin_counting_up_to("unknown");
    board.write_values(COUNTERS, &[("oc1_event_cnt", "0")]);

    let output = board.run(&format!("{ONCE} --json")).exits(4);

    let run = output
        .says("the count of over-current events can no longer be read")
        .json();
    assert_eq!(
        run["repetitions"][0]["hardware_events"]["over-current events"],
        Value::Null
    );
}

#[test]
fn a_mode_that_is_set_under_a_held_pin_is_kept_to_and_its_loss_is_told_of() {
    let board = orin();
    board.ok("clocks pin");
    board.write("sys/var/lib/nvpmodel/status", "pmode:0007");
    board.write_values(GPU, &[("min_freq", "306000000"), ("max_freq", "306000000")]);

    assert_eq!(pinned_mhz(&board.json(ONCE))[2], 306);
    board.ok("clocks restore").says("set mode 7 once more");
}
