//! Repetitions during which a pin could not be seen to hold.

use super::{ONCE, policy, set};
use crate::support::sysfs::{GPU, JOURNAL};
use crate::support::{Sandbox, boards};
use serde_json::Value;

const GPU_POWER: &str = "sys/devices/platform/ff9a0000.gpu/power";
const BIG_CPUS: [&str; 2] = ["sys/devices/system/cpu/cpu4", "sys/devices/system/cpu/cpu5"];

fn board_with_hotplug() -> Sandbox {
    let board = boards::rk3399();
    for cpu in BIG_CPUS {
        board.write_values(cpu, &[("online", "1")]);
    }
    let unplugging = BIG_CPUS.map(|cpu| set(&format!("{cpu}/online"), "0"));
    board.program(&unplugging.concat(), "");
    board
}

#[test]
fn a_cluster_that_goes_offline_spoils_the_repetition_and_stays_offline() {
    let board = board_with_hotplug();

    board
        .run(ONCE)
        .exits(4)
        .says("policy4 left its pin at 1800 MHz: it went offline");

    assert_eq!(
        board.read(&format!("{}/scaling_min_freq", policy(4))),
        "408000"
    );
    assert_eq!(board.read(&format!("{}/online", BIG_CPUS[0])), "0");
    board.assert_absent(JOURNAL);
}

#[test]
fn a_cpu_that_is_woken_is_in_the_journal_until_it_is_offline_again() {
    let board = board_with_hotplug();
    let switch = format!("{}/online", BIG_CPUS[0]);
    board.edit(
        "programs/p/main.sh",
        "cpu5/online",
        &format!("cpu5/online; chmod 444 $ROOT/{switch}"),
    );
    board.run(ONCE).exits(4).says("policy4 is not restored");
    let journal: Value = board.read(JOURNAL).parse().unwrap();
    assert_eq!(journal["active"][0]["woken_cpu"], 4);

    // This is how a guardian leaves it that is killed just after it has woken the CPU.
    board.write_values(BIG_CPUS[0], &[("online", "1")]);
    board.ok("clocks restore");

    assert_eq!(board.read(&switch), "0");
    assert_eq!(
        board.read(&format!("{}/scaling_min_freq", policy(4))),
        "408000"
    );
}

#[test]
fn whatever_can_no_longer_be_read_spoils_the_repetition() {
    let big = policy(4);
    for (file, reason) in [
        (format!("{GPU}/cur_freq"), "its clock can no"),
        (format!("{big}/cpuinfo_cur_freq"), "its clock can no"),
        (format!("{big}/scaling_max_freq"), "its limits can no"),
        (
            format!("{big}/stats/total_trans"),
            "its count of changes can no",
        ),
    ] {
        let board = boards::rk3399();
        board.write_values(&big, &[("cpuinfo_cur_freq", "1800000")]);
        board.program(&set(&file, "unknown"), "");

        board.run(ONCE).exits(4).says(reason);
    }
}

/// The kernel counts two changes, and the GPU then sleeps unless it is kept awake.
fn board_with_a_dip() -> Sandbox {
    let board = boards::rk3399();
    board.write_values(GPU, &[("trans_stat", "Total transition : 4")]);
    board.write_values(
        GPU_POWER,
        &[("control", "auto"), ("runtime_suspended_time", "0")],
    );
    let dip = set(&format!("{GPU}/trans_stat"), "Total transition : 6");
    let sleep = set(&format!("{GPU_POWER}/runtime_suspended_time"), "700");
    board.program(
        &format!("{dip}grep -q on $ROOT/{GPU_POWER}/control && exit\n{sleep}"),
        "",
    );
    board
}

#[test]
fn a_gpu_is_kept_awake_so_that_a_dip_shows() {
    let board = board_with_a_dip();

    board.run(ONCE).exits(4).says("2 changes");

    assert_eq!(board.read(&format!("{GPU_POWER}/control")), "auto");
}

#[test]
fn a_gpu_that_cannot_be_kept_awake_leaves_a_doubt() {
    let board = board_with_a_dip();
    board.set_mode(&format!("{GPU_POWER}/control"), 0o444);

    board.ok(ONCE).says("a dip cannot be ruled out");
}
