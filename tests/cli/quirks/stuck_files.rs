//! Files whose reads block. A named pipe that nobody writes to stands in for each.

use super::{ONCE, policy};
use crate::support::programs::WAIT_FOR_RELEASE;
use crate::support::sysfs::{GPU, JOURNAL};
use crate::support::{Json, Sandbox, boards, children, finish, guardian_of, signal};
use rustix::process::Signal;
use serde_json::json;

const ZONE: &str = "sys/class/thermal/thermal_zone0/temp";

fn block(board: &Sandbox, file: &str) {
    board.remove(file);
    board.tool("mkfifo", &[board.path(file).to_str().unwrap()]);
}

#[test]
fn a_clock_that_stops_answering_spoils_the_repetition_and_all_comes_back() {
    let board = boards::rk3399();
    let before = board.sysfs_state();
    board.program(
        &format!("rm $ROOT/{GPU}/cur_freq; mkfifo $ROOT/{GPU}/cur_freq"),
        "",
    );

    let output = board.run(ONCE).exits(4);

    output
        .says("its clock can no longer be read")
        .says("cur_freq does not answer");
    assert_eq!(board.sysfs_state(), before);
    board.assert_absent(JOURNAL);
}

#[test]
fn a_zone_that_never_answers_is_named_and_the_others_count() {
    let board = boards::rk3399();
    board.program("true", "");
    block(&board, ZONE);

    let output = board.ok(&format!("{ONCE} --cooldown 50C --json"));

    let run = output.says("thermal_zone0/temp does not answer").json();
    assert_eq!(run["repetitions"][0]["temperature"]["max_c"], 39.5);
}

#[test]
fn show_names_the_file_and_goes_on() {
    let board = boards::rk3399();
    let governor = format!("{GPU}/governor");
    block(&board, &governor);

    let state = board.json("clocks show");

    assert_eq!(state["stuck_files"], json!([board.path(&governor)]));
    assert_eq!(
        state["domains"].each("name"),
        json!(["policy0", "policy4", "ff9a0000.gpu", "dmc"])
    );
}

#[test]
fn the_clocks_come_back_without_the_proxies() {
    let board = boards::rk3399();
    board.program(&format!("echo > $ROOT/started; {WAIT_FOR_RELEASE}"), "");
    let armbench = board.spawn(ONCE);
    board.wait_for_file("started");

    for parent in [armbench.id(), guardian_of(&armbench)] {
        let mut helpers = children(parent).into_iter();
        let proxy = helpers.find(|child| child.command_line.contains("sysfs-proxy"));
        signal(proxy.unwrap().pid, Signal::KILL);
    }
    board.release();

    finish(armbench).exits(0);
    assert_eq!(
        board.read(&format!("{}/scaling_min_freq", policy(4))),
        "408000"
    );
}

/// A shell line that does as [`block`].
fn blocking(file: &str) -> String {
    format!("mkfifo $ROOT/pipe; mv $ROOT/pipe $ROOT/{file}\n")
}

#[test]
fn a_cluster_whose_steps_stop_answering_is_restored() {
    let board = boards::rk3399();
    let names = [
        "scaling_available_frequencies",
        "cpuinfo_min_freq",
        "cpuinfo_max_freq",
    ];
    let script = names.map(|name| blocking(&format!("{}/{name}", policy(4))));
    board.program(&script.concat(), "");

    board.ok(ONCE);

    assert_eq!(
        board.read(&format!("{}/scaling_min_freq", policy(4))),
        "408000"
    );
    board.assert_absent(JOURNAL);
}

#[test]
fn an_estimate_that_blocks_spoils_the_repetition_and_is_named() {
    let board = boards::rk3399();
    board.write_values(
        &policy(4),
        &[
            ("scaling_driver", "cppc_cpufreq"),
            ("cpuinfo_cur_freq", "1800000"),
        ],
    );
    board.program(&blocking(&format!("{}/cpuinfo_cur_freq", policy(4))), "");

    let output = board.run(ONCE).exits(4);

    output
        .says("can no longer be read")
        .says("cpuinfo_cur_freq does not answer");
}

#[test]
fn the_wait_for_a_zone_does_not_count_as_energy() {
    let board = boards::rk3399();
    board.write_values(
        "sys/class/hwmon/hwmon0",
        &[("name", "rail"), ("power1_input", "5000000")],
    );
    board.program(&blocking(ZONE), "");

    let output = board.ok(&format!("{ONCE} --json"));

    let run = output.says("a repetition has no energy").json();
    assert_eq!(run["repetitions"][0]["energy"], json!([]));
}

#[test]
fn a_snapshot_notes_the_file() {
    let board = boards::rk3399();
    block(&board, ZONE);

    board.ok("doctor --snapshot board.tar.gz");

    let archive = board.tool("zcat", &["board.tar.gz"]);
    assert!(archive.contains("thermal_zone0/temp did not answer"));
}
