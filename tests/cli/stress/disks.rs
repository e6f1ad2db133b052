//! Full and read-only disks.

use super::{
    assert_all_have_status, assert_is_empty, assert_nothing_is_half_written, equip, equipped_board,
    results_in,
};
use crate::support::disk::Disk;
use crate::support::programs::{COUNT_STARTS, LATENCY};
use crate::support::{Json, Output, Sandbox, armcl, entries_below, primary};
use serde_json::{Value, json};
use std::fs;

const PAGE: u64 = 4096;
const PLENTY: u64 = 1 << 20;
/// What a run sets aside for its result.
const RESERVE: u64 = 256 << 10;

/// No free bytes, then `first`, and then more by `step_pages` each time.
fn growing_from(first: u64, step_pages: u64) -> impl Iterator<Item = u64> {
    const MOST_STEPS: u64 = 79;
    let sizes = (0..MOST_STEPS).map(move |step| first + step * step_pages * PAGE);
    std::iter::once(0).chain(sizes)
}

/// Runs `line` with more and more free bytes until it passes, so that each of its writes fails once.
#[track_caller]
fn run_until_it_fits(
    disk: &Disk<'_>,
    line: &str,
    free_bytes: impl Iterator<Item = u64>,
    check_failure: impl Fn(Output),
) {
    let clocks = disk.sandbox.sysfs_state();
    for free in free_bytes {
        // The test harness shows this only if the test fails.
        println!("{line}, with {free} bytes free");
        disk.leave_free(free);

        let output = disk.run(line);

        assert_nothing_is_half_written(&disk.path);
        if output.code == Some(0) {
            assert!(free > 0, "{line} needs no room");
            return;
        }
        assert_eq!(disk.sandbox.sysfs_state(), clocks);
        check_failure(output.says(" space"));
    }
    panic!("{line} never passes");
}

#[track_caller]
fn assert_exits_with_one_of(output: &Output, codes: &[i32]) {
    let is_expected = output.code.is_some_and(|code| codes.contains(&code));
    assert!(is_expected, "expected an exit code among {codes:?}{output}");
}

#[test]
#[ignore = "needs root or user namespaces"]
fn results_that_fill_up_at_any_write_are_whole_and_do_not_pass() {
    for line in [
        "run p",
        "benchmark p --repetitions 3",
        "run p --target ssh://a",
        "parse saved.log --save",
    ] {
        let board = equipped_board();
        let disk = Disk::small(&board, &board.path("results"));

        run_until_it_fits(&disk, line, growing_from(RESERVE - PAGE, 1), |output| {
            assert_exits_with_one_of(&output, &[1, 2, 4]);
            assert_all_have_status(results_in(&disk.path).items(), "failed");
        });

        assert_eq!(
            results_in(&disk.path).items().last().unwrap()["status"],
            "passed"
        );
        board.wait_until_idle();
    }
}

#[test]
#[ignore = "needs root or user namespaces"]
fn a_program_that_fills_the_disk_does_not_cost_the_earlier_repetitions() {
    let board = equipped_board();
    let script = format!(
        "{COUNT_STARTS}
        [ $n != 3 ] || cat /dev/zero > $ROOT/results/filler 2> /dev/null
        echo took $n ms"
    );
    board.program(&script, LATENCY);
    let disk = Disk::small(&board, &board.path("results"));
    let clocks = board.sysfs_state();

    let run = disk
        .run("benchmark p --json")
        .exits(1)
        .says("No space left")
        .json();

    assert_eq!(run["status"], "failed");
    assert_eq!(primary(&run)["samples"], json!([[1.0], [2.0]]));
    assert_eq!(results_in(&disk.path), json!([run]));
    assert_eq!(board.sysfs_state(), clocks);
}

#[test]
#[ignore = "needs root or user namespaces"]
fn a_sweep_on_a_full_disk_resumes() {
    let board = equipped_board();
    let disk = Disk::small(&board, &board.path("results"));

    run_until_it_fits(
        &disk,
        "sweep s.toml --resume",
        growing_from(RESERVE, 2),
        |output| {
            assert_exits_with_one_of(&output, &[1, 2]);
        },
    );

    let statuses = results_in(&disk.path).each("status");
    let passed = statuses.items().iter().filter(|status| *status == "passed");
    assert_eq!(passed.count(), 2, "{statuses}");
}

/// Checks that `profile FLAGS` is no pass until it fits, and returns the run that did.
#[track_caller]
fn profile_until_it_fits(disk: &Disk<'_>, flags: &str, step_pages: u64) -> Value {
    // The program's own output would not fit either, and be the first complaint.
    let line = format!("profile {flags} -- sh -c './client > /dev/null'");
    disk.leave_free(RESERVE + 4 * PAGE);
    disk.run(&line).exits(1).says("the profile is incomplete");

    run_until_it_fits(
        disk,
        &line,
        growing_from(RESERVE + 17 * PAGE, step_pages),
        |output| {
            assert_exits_with_one_of(&output, &[1, 2]);
        },
    );

    let results = results_in(&disk.path);
    let (last, earlier) = results.items().split_last().unwrap();
    assert_eq!(last["status"], "passed");
    for run in earlier {
        assert_eq!(run["status"], "failed");
        assert_eq!(run["headline"], Value::Null);
    }
    last.clone()
}

#[test]
#[ignore = "needs root or user namespaces, PoCL and OpenCL's headers"]
fn a_profile_that_does_not_fit_is_no_pass() {
    let sandbox = Sandbox::new().with_client();
    let disk = Disk::small(&sandbox, &sandbox.path("results"));

    profile_until_it_fits(&disk, "", 8);
}

#[test]
#[ignore = "needs root or user namespaces, PoCL and OpenCL's headers"]
fn a_capture_is_no_pass_until_it_fits_and_replays() {
    let sandbox = Sandbox::new().with_client();
    let disk = Disk::small(&sandbox, &sandbox.path("results"));

    let run = profile_until_it_fits(&disk, "--capture add", 2);

    let replay = format!("cl results/{}/capture/replay.cltb", run["id"].text());
    disk.run(&replay).exits(0).says("passed");
}

#[test]
#[ignore = "needs root or user namespaces, and git"]
fn a_full_home_adds_targets_and_instances_wholly_or_not_at_all() {
    let board = equipped_board().with_repository();
    let disk = Disk::small(&board, &board.home);

    run_until_it_fits(&disk, "target add a ssh://a", growing_from(PAGE, 1), |_| {
        assert_eq!(disk.run("target list --json").json(), json!([]));
    });
    run_until_it_fits(
        &disk,
        "instance add armcl --git acl --name a",
        growing_from(PAGE, 4),
        |_| {
            assert_eq!(disk.run("instance list --json").json(), json!([]));
            assert_is_empty(&disk.path.join("sources"));
        },
    );
}

#[test]
#[ignore = "needs root or user namespaces"]
fn a_full_home_fails_a_build_and_spoils_no_later_one() {
    let board = equipped_board();
    board.ok("new own");
    let disk = Disk::small(&board, &board.home);

    run_until_it_fits(&disk, "compile own", growing_from(PAGE, 2), |output| {
        output.exits(3);
    });

    disk.run("run own --env SIZE=9").exits(0);
}

#[test]
#[ignore = "needs root or user namespaces"]
fn a_full_home_pins_wholly_or_not_at_all_and_still_restores() {
    let board = equipped_board();
    let disk = Disk::small(&board, &board.home);
    let clocks = board.sysfs_state();

    for line in ["benchmark p --require-pinned", "clocks pin"] {
        run_until_it_fits(&disk, line, growing_from(PAGE, 1), |output| {
            output.exits(4);
        });
    }
    disk.leave_free(0);
    disk.run("clocks restore").exits(0);

    assert_eq!(board.sysfs_state(), clocks);
}

/// A board whose program fills the disk that holds `folder`, if `$FILL` is set. Before that it
/// prints `$NOISE` random bytes, which make its result that much larger.
fn board_that_can_fill(folder: &str) -> Sandbox {
    let board = equipped_board();
    let script = format!(
        r#"[ -z "$NOISE" ] || head -c "$NOISE" /dev/urandom | base64 >&2
        [ -z "$FILL" ] || cat /dev/zero > {folder}/filler 2> /dev/null
        echo took 2 ms"#
    );
    board.program(&script, LATENCY);
    board
}

#[test]
#[ignore = "needs root or user namespaces"]
fn a_full_temporary_folder_stops_only_a_remote_job_and_loses_none() {
    let board = board_that_can_fill("$TMPDIR");
    let disk = Disk::small(&board, &board.temp);

    disk.leave_free(0);
    disk.run("benchmark p").exits(0);
    disk.run("run p --target ssh://a")
        .exits(2)
        .says("No space left");

    // The few pages of the job's description are freed at some moment after the disk was filled.
    // The result must be too large to fit into them.
    disk.leave_free(PLENTY);
    disk.run("run p --target ssh://a --env FILL=1 --env NOISE=100000")
        .exits(4)
        .says("No space left")
        .says("target attach");

    disk.leave_free(PLENTY);
    let run = disk.run("target attach --json").exits(0).json();
    assert_eq!(run["status"], "passed");
    assert_eq!(entries_below(&disk.path), ["filler"]);
}

#[test]
#[ignore = "needs root or user namespaces"]
fn a_target_whose_disk_fills_says_so() {
    let board = board_that_can_fill("$ROOT/on-a/agent/jobs");
    let disk = Disk::small(&board, &board.path("on-a/agent/jobs"));
    let message = "the disk of ssh://a is full";

    disk.leave_free(0);
    disk.run("run p --target ssh://a").exits(4).says(message);

    disk.leave_free(PLENTY);
    let run = disk
        .run("run p --target ssh://a --env FILL=1 --json")
        .exits(1)
        .says(message)
        .json();
    assert_eq!(run["status"], "failed");
    assert_eq!(entries_below(&disk.path), ["filler"]);
}

#[test]
#[ignore = "needs root or user namespaces, and PoCL"]
fn a_file_of_the_users_is_replaced_whole_or_not_at_all() {
    let board = equip(armcl::prebuilt("v24.11"));
    board.ok("benchmark p --name one");
    board.write("save.cltb", "a = buffer(8)\nsave a out/file");
    board.link("link", "out/file");
    let disk = Disk::small(&board, &board.path("out"));
    let file = disk.path.join("file");
    fs::write(&file, "old").unwrap();
    disk.leave_free(0);

    for (line, code) in [
        ("results export one --to csv -o out/file", 2),
        ("report one -o out/file", 2),
        ("report one -o link", 2),
        (
            "run --cmd-key benchmark-opencl-alexnet --env ARGS=2 --env TUNER_FILE=out/tuner.csv",
            0,
        ),
        ("cl save.cltb", 1),
    ] {
        disk.run(line).exits(code).says("No space left");

        assert_eq!(fs::read_to_string(&file).unwrap(), "old", "{line}");
        assert_eq!(entries_below(&disk.path), ["file", "filler"], "{line}");
    }
}

#[test]
#[ignore = "needs root or user namespaces"]
fn a_new_program_is_whole_or_absent() {
    let board = equipped_board();
    let disk = Disk::small(&board, &board.path("programs"));

    for (line, name) in [("new own", "own"), ("import ck/old", "old")] {
        run_until_it_fits(&disk, line, growing_from(PAGE, 1), |output| {
            output.exits(2);
            assert!(!disk.path.join(name).exists(), "a part of {name} is left");
        });

        disk.run(&format!("list {name}")).exits(0);
    }
}

#[test]
#[ignore = "needs root or user namespaces"]
fn read_only_results_are_read_and_nothing_is_started_for_them() {
    let board = equipped_board();
    board.program("echo > $ROOT/started; echo took 2 ms", LATENCY);
    board.ok("benchmark p --repetitions 2 --name a");
    board.ok("benchmark p --repetitions 2 --name b");
    board.remove("started");
    let before = entries_below(&board.path("results"));
    let disk = Disk::read_only(&board, &board.path("results"));

    for line in [
        "run p",
        "benchmark p",
        "run p --target ssh://a",
        "profile true",
        "sweep s.toml",
        "parse saved.log --save",
    ] {
        disk.run(line)
            .exits(2)
            .says("Read-only")
            .says("--results-dir");
    }
    disk.run("results remove a").exits(2).says("Read-only");
    for line in [
        "results list",
        "results show a",
        "results export a --to junit",
        "compare a b",
        "report a b -o r",
    ] {
        disk.run(line).exits(0);
    }

    assert_eq!(entries_below(&disk.path), before);
    board.assert_absent("started");
}

#[test]
#[ignore = "needs root or user namespaces"]
fn a_read_only_home_is_named_and_changes_no_clock() {
    let board = equipped_board().with_source_tree();
    board.ok("run p");
    let disk = Disk::read_only(&board, &board.home);
    let clocks = board.sysfs_state();

    for (line, code) in [
        ("instance add armcl --source acl", 2),
        ("target add a ssh://a", 2),
        ("compile cpu-baseline", 2),
        ("run p --target ssh://a", 2),
        ("clocks pin", 4),
        ("benchmark p --require-pinned", 4),
    ] {
        disk.run(line)
            .exits(code)
            .says("Read-only")
            .says(board.home.to_str().unwrap());
    }
    disk.run("run p").exits(0);

    assert_eq!(board.sysfs_state(), clocks);
}
