//! `kill -9`. strace sends it at a chosen system call, so that every stage gets its turn.

use super::{SWEEP, assert_is_empty, assert_nothing_is_half_written, equipped_board, results_in};
use crate::support::programs::{LATENCY, WAIT_FOR_RELEASE};
use crate::support::{Json, Output, Sandbox, entries_below, finish, signal};
use rustix::process::Signal;
use serde_json::{Value, json};
use std::fs;

/// Kills `line` at its first such system call, then at its second, and so on until it ends by
/// itself. Calls `check` after each kill.
#[track_caller]
fn kill_at_each(sandbox: &Sandbox, call: &str, line: &str, check: impl Fn()) {
    for number in 1.. {
        let output = kill_at(sandbox, call, number, line);
        sandbox.wait_until_idle();

        let has_ended_by_itself = output.code.is_some();
        if has_ended_by_itself {
            output.exits(0);
            assert!(number > 1, "{line} makes no call of {call}");
            return;
        }
        check();
    }
}

#[track_caller]
fn kill_at(sandbox: &Sandbox, call: &str, number: u32, line: &str) -> Output {
    let trace = format!("--trace={call}");
    let inject = format!("--inject={call}:signal=KILL:when={number}");
    sandbox.run_under(&["strace", "-o", "/dev/null", &trace, &inject], line)
}

/// Kills `line` when something that it started has written the file `begun`.
fn kill_once_begun(sandbox: &Sandbox, line: &str) {
    let mut armbench = sandbox.spawn(line);
    sandbox.wait_for_file("begun");
    armbench.kill().unwrap();
    armbench.wait().unwrap();
    sandbox.remove("begun");
}

#[test]
#[ignore = "needs strace and ptrace"]
fn a_benchmark_leaves_the_clocks_and_a_true_result() {
    let board = equipped_board();
    let clocks = board.sysfs_state();
    let results = board.path("results");

    // Its orders to the guardian are writes too.
    for call in ["write", "fdatasync"] {
        kill_at_each(&board, call, "benchmark p --repetitions 2 --quiet", || {
            assert_eq!(board.sysfs_state(), clocks);
            assert_nothing_is_half_written(&board.root);
            for run in results_in(&results).items() {
                assert_incomplete_or_whole(run);
            }
        });
    }

    assert_eq!(
        board.json("results list").each("id"),
        results_in(&results).each("id")
    );
}

fn assert_incomplete_or_whole(run: &Value) {
    if run["status"] != "incomplete" {
        assert_eq!(run["status"], "passed", "{run:#}");
        assert_eq!(run["repetitions"].items().len(), 2, "{run:#}");
        assert_eq!(run["clocks"]["restored"], true, "{run:#}");
    }
}

#[test]
#[ignore = "needs strace and ptrace"]
fn a_pin_by_hand_can_always_be_restored() {
    let board = equipped_board();
    let clocks = board.sysfs_state();

    kill_at_each(&board, "write", "clocks pin", || {
        board.ok("clocks restore");
        assert_eq!(board.sysfs_state(), clocks);
    });
    kill_at_each(&board, "write", "clocks restore", || {
        board.ok("clocks pin");
    });

    assert_eq!(board.sysfs_state(), clocks);
}

#[test]
#[ignore = "needs strace and ptrace"]
fn a_sweep_resumes_from_any_stage() {
    let sandbox = Sandbox::new();
    sandbox.program("echo took 2 ms", LATENCY);
    sandbox.write("s.toml", SWEEP);

    kill_at_each(&sandbox, "fdatasync", "sweep s.toml", || {
        let sweep = sandbox.json("sweep s.toml --resume");
        assert_eq!(sweep["points"].each("status"), json!(["passed", "passed"]));
        assert_nothing_is_half_written(&sandbox.root);
    });
}

/// Holds the program `p`, after a kill of its build, which had made the executable and then hung.
fn with_killed_build() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "commands.a.executable = '${BUILD_DIR}/main'
        build.commands = [[
            'sh', '-c',
            'cp /bin/true $$0/main; [ -e ../../released ] || { echo > ../../begun; sleep 1000; }',
            '${BUILD_DIR}',
        ]]",
    );
    kill_once_begun(&sandbox, "compile p");
    sandbox.wait_until_idle();
    sandbox
}

#[test]
fn a_killed_build_is_ended_and_not_taken_for_whole() {
    with_killed_build()
        .run("run p --no-compile")
        .exits(2)
        .says("last whole build");
}

#[test]
#[ignore = "needs strace and ptrace"]
fn a_build_counts_only_once_it_is_recorded() {
    let sandbox = with_killed_build();
    sandbox.release();

    kill_at_each(&sandbox, "fdatasync", "compile p", || {
        sandbox.run("run p --no-compile").exits(2);
    });

    sandbox.ok("run p --no-compile");
}

#[test]
#[ignore = "needs strace and ptrace"]
fn an_export_or_report_leaves_the_old_file_and_no_other() {
    let board = equipped_board();
    board.ok("benchmark p");

    for line in [
        "results export --to junit -o out/file",
        "report latest -o out/file",
    ] {
        board.write("out/file", "old");

        kill_at_each(&board, "fdatasync", line, || {
            assert_eq!(entries_below(&board.path("out")), ["file"]);
            assert_eq!(board.read("out/file"), "old");
        });

        assert!(
            board.read("out/file").ends_with('>'),
            "{line} left it cut off"
        );
    }
}

#[test]
#[ignore = "needs strace, ptrace and git"]
fn what_is_added_is_whole_or_can_be_added_again() {
    let board = equipped_board().with_repository();

    for (call, line, made) in [
        ("fdatasync", "target add a ssh://a", "home/targets/a.toml"),
        (
            "fdatasync",
            "instance add armcl --source acl --name a",
            "home/instances/a.toml",
        ),
        (
            "fdatasync",
            "instance add armcl --git acl --name b",
            "home/instances/b.toml",
        ),
        ("write", "new own --quiet", "programs/own"),
        ("write", "import ck/old --quiet", "programs/old"),
    ] {
        kill_at_each(&board, call, line, || {
            // The last write is the command's answer, and by then the program is whole.
            if board.path(made).exists() {
                board.ok(&format!("list {made}"));
                fs::remove_dir_all(board.path(made)).unwrap();
            }
        });
        board.assert_exists(made);
    }

    assert_nothing_is_half_written(&board.root);
}

#[test]
fn a_clone_is_ended_and_cleared_away() {
    const GIT_THAT_HANGS: &str = "for last_argument; do :; done
        mkdir $last_argument
        echo > $last_argument/half
        echo > begun
        exec sleep 1000";
    let sandbox = Sandbox::new().with_source_tree();
    sandbox.script("bin/git", GIT_THAT_HANGS);
    let clone = "instance add armcl --git acl --name a";
    kill_once_begun(&sandbox, clone);
    sandbox.wait_until_idle();

    let armbench = sandbox.spawn(clone);
    sandbox.wait_for_file("begun");
    signal(armbench.id(), Signal::TERM);

    finish(armbench).exits(143);
    sandbox.wait_until_idle();
    assert_is_empty(&sandbox.path("home/sources"));
}

#[test]
#[ignore = "needs strace and ptrace"]
fn a_run_is_removed_wholly_or_not_at_all() {
    let board = equipped_board();
    let count_visible = || {
        let entries = entries_below(&board.path("results"));
        entries.iter().filter(|name| !name.starts_with('.')).count()
    };
    board.ok("run p");
    let whole = count_visible();

    kill_at_each(&board, "unlinkat", "results remove latest", || {
        let left = count_visible();
        assert!(
            left == 0 || left == whole,
            "{left} of {whole} files are left"
        );
        if left == 0 {
            board.remove("results");
            board.ok("run p");
        }
    });

    assert_is_empty(&board.path("results"));
}

#[test]
#[ignore = "needs strace and ptrace"]
fn a_killed_host_leaves_nothing_that_the_next_does_not_clear() {
    let board = equipped_board();
    board.program(
        &format!("echo > $ROOT/begun; {WAIT_FOR_RELEASE}; echo took 2 ms"),
        LATENCY,
    );
    kill_once_begun(&board, "run p --target ssh://a");
    board.release();
    // The next host is killed as it moves the result into place.
    assert_eq!(kill_at(&board, "/^rename", 1, "target attach").code, None);

    let run = board.json("target attach");

    assert_eq!(run["status"], "passed");
    board.wait_until_idle();
    assert_eq!(board.json("results list").items().len(), 1);
    assert_nothing_is_half_written(&board.path("results"));
    assert_is_empty(&board.temp);
    assert_is_empty(&board.path("on-a/agent/jobs"));
}

#[test]
#[ignore = "needs strace and ptrace"]
fn a_job_whose_host_dies_at_any_step_is_fetched_or_known_to_be_lost() {
    const START_OF_A_PROCESS_OR_THREAD: &str = "/^(vfork|clone3?)$";
    let board = equipped_board();
    board.ok("run p --target ssh://a");
    board.program("echo took 3 ms", LATENCY);

    kill_at_each(
        &board,
        START_OF_A_PROCESS_OR_THREAD,
        "run p --target ssh://a",
        || {
            let attached = board.run("target attach");
            match attached.code {
                Some(0) => attached.says("p main: passed"),
                Some(2) => attached.says("no job waits"),
                _ => attached.exits(4).says("was lost"),
            };
            assert_is_empty(&board.path("home/jobs"));
        },
    );

    assert_is_empty(&board.temp);
    assert_is_empty(&board.path("on-a/agent/jobs"));
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn a_profile_is_listed_as_incomplete_and_its_program_is_ended() {
    let sandbox = Sandbox::new().with_client();

    kill_once_begun(
        &sandbox,
        "profile --capture add -- sh -c './client; echo > begun; sleep 1000'",
    );

    sandbox.wait_until_idle();
    let run = sandbox.json("results show latest");
    assert_eq!(run["status"], "incomplete");
    assert_eq!(run["capture"], Value::Null);
    assert_eq!(run["metrics"], json!([]));
}
