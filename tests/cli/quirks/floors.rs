//! A raised lower limit, which may be a faster cluster's doing.

use super::{ONCE, policy};
use crate::support::{Sandbox, boards};

fn board_with_a_raised_minimum() -> Sandbox {
    let board = boards::rk3588();
    // A plain file cannot go back to showing a menu.
    board.write_values(
        "sys/devices/platform/fb000000.gpu",
        &[("power_policy", "coarse_demand")],
    );
    board.write_values(&policy(0), &[("scaling_min_freq", "816000")]);
    board.write_values(&policy(4), &[("scaling_min_freq", "1200000")]);
    board
}

#[test]
fn a_kept_cluster_is_back_before_the_program_starts() {
    let board = board_with_a_raised_minimum();
    board.program(
        &format!("cat $ROOT/{}/scaling_m??_freq > $ROOT/seen", policy(4)),
        "",
    );
    let before = board.sysfs_state();

    board.ok(&format!("{ONCE} --cpu-freq big=keep"));

    assert_eq!(board.read("seen"), "2304000\n1200000");
    assert_eq!(board.sysfs_state(), before);
}

#[test]
fn a_minimum_that_cannot_be_told_from_a_floor_is_not_overwritten() {
    let board = board_with_a_raised_minimum();
    board.program(
        &format!("cat $ROOT/{}/scaling_min_freq > $ROOT/seen", policy(0)),
        "",
    );
    board.set_mode(&format!("{}/scaling_max_freq", policy(6)), 0o444);

    board.ok(ONCE).says("may follow the clock of policy6");

    assert_eq!(board.read("seen"), "816000");
}
