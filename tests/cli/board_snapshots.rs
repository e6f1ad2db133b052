//! `doctor --snapshot`, and `ARMBENCH_SYSFS` with what it wrote.

use crate::support::{Sandbox, assert_lacks, boards};
use serde_json::Value;

const WITH_SNAPSHOT: [&str; 2] = ["env", "ARMBENCH_SYSFS=board.tar.gz"];

/// `clocks show --json`, with its paths relative to the stand-in.
fn state(board: &Sandbox, wrapper: &[&str]) -> String {
    let state = board
        .run_under(wrapper, "clocks show --json")
        .exits(0)
        .json();
    state
        .to_string()
        .replace(state["sysfs"].as_str().unwrap(), "")
}

#[test]
fn every_board_shows_and_pins_from_its_snapshot_as_it_does_itself() {
    for board in [
        boards::rk3588(),
        boards::hikey960(),
        boards::odroid_xu3(),
        boards::raspberry_pi_4(),
        boards::jetson_orin(),
        boards::pixel_3(),
        boards::pixel_6(),
    ] {
        board.ok("doctor --snapshot board.tar.gz");
        assert_eq!(state(&board, &WITH_SNAPSHOT), state(&board, &[]));

        for command in ["clocks pin", "clocks restore"] {
            board.run_under(&WITH_SNAPSHOT, command).exits(0);
        }
        board.ok("clocks pin");
        board.ok("clocks restore");
        assert_eq!(state(&board, &WITH_SNAPSHOT), state(&board, &[]));
    }
}

#[test]
fn the_archive_unpacks_into_a_stand_in() {
    let board = boards::rk3399();
    board.ok("doctor --snapshot board.tar.gz");
    board.write("copy/.keep", "");
    board.tool("tar", &["-xf", "board.tar.gz", "-C", "copy"]);

    assert_eq!(
        state(&board, &["env", "ARMBENCH_SYSFS=copy"]),
        state(&board, &[])
    );
}

#[test]
fn nothing_in_it_identifies_the_board() {
    let board = boards::rk3399();
    let host = rustix::system::uname()
        .nodename()
        .to_str()
        .unwrap()
        .to_owned();
    board.write_values(
        "sys/firmware/devicetree/base",
        &[
            ("serial-number", "SN-4711-XY"),
            ("model", &format!("Rig SN-4711-XY of {host}")),
        ],
    );
    board.write_values("sys/class/net/eth0", &[("address", "02:11:22:33:44:55")]);
    board.write_values(
        "sys/devices/hid-dc:2c:26:0a:1b:2c/hwmon0",
        &[("name", "psu_dc:2c:26:0a:1b:2c"), ("power1_input", "5")],
    );
    board.link(
        "sys/class/hwmon/hwmon0",
        "sys/devices/hid-dc:2c:26:0a:1b:2c/hwmon0",
    );

    board.ok("doctor --snapshot board.tar.gz");

    let archive = board.tool("zcat", &["board.tar.gz"]);
    assert!(archive.contains("Rig hidden1 of host\n"));
    for secret in ["SN-4711-XY", "dc:2c:26", "02:11:22", board.root_text()] {
        assert_lacks(&archive, secret);
    }
    let state: Value = state(&board, &WITH_SNAPSHOT).parse().unwrap();
    assert_eq!(state["power_rails"][0], "psu_hidden0");
}

#[test]
fn a_targets_snapshot_is_saved_here() {
    let board = boards::rk3399().with_ssh_and_adb();

    board.ok("doctor --snapshot board.tar.gz --target ssh://a");

    assert_eq!(state(&board, &WITH_SNAPSHOT), state(&board, &[]));
}

#[test]
fn another_file_is_refused() {
    let board = Sandbox::new();
    board.write("board.tar.gz", "hello");

    board
        .run_under(&WITH_SNAPSHOT, "clocks show")
        .exits(2)
        .says("which is no snapshot");
}

#[test]
fn another_archive_is_refused() {
    let board = Sandbox::new();
    board.write("notes.txt", "hello");
    board.tool("tar", &["-czf", "board.tar.gz", "notes.txt"]);

    let output = board.run_under(&WITH_SNAPSHOT, "clocks show");

    output.exits(2).says("it has no armbench-snapshot");
}
