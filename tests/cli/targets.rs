//! Targets, through stand-ins for ssh and an old adb. `tests/remote` has the real ones.

use crate::support::programs::{LATENCY, WAIT_FOR_RELEASE};
use crate::support::targets::OLD_ADB;
use crate::support::{
    Json, Sandbox, armcl, assert_contains, assert_lacks, boards, is_alive, primary, wait_for,
};
use serde_json::json;
use std::collections::HashSet;
use std::fs;

/// The `--unattended` of the tests in which it must pass. It is also how long armbench waits for a
/// silent link, so these tests send the agent beforehand.
const SHORT_LEASE: &str = "5s";

fn with_program(script: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.program(script, keys);
    sandbox
}

/// The contents of all the files that were sent to `ssh://a`.
fn sent_contents(sandbox: &Sandbox) -> String {
    let mut contents = String::new();
    for file in fs::read_dir(sandbox.path("on-a/agent/files")).unwrap() {
        let bytes = fs::read(file.unwrap().path()).unwrap();
        contents += &String::from_utf8_lossy(&bytes);
    }
    contents
}

#[test]
fn targets_are_added_listed_and_removed() {
    let sandbox = with_program("true", "");

    sandbox.ok("target add rock ssh://me@a:2222 --unattended 2h");

    sandbox
        .run("target add rock adb://b")
        .exits(2)
        .says("--replace");
    assert_eq!(
        sandbox.json("target list").each("url"),
        json!(["ssh://me@a:2222"])
    );
    sandbox
        .run("run p --target rcok")
        .exits(2)
        .says("did you mean `rock`");
    sandbox.assert_absent("bin/calls");

    sandbox.ok("target remove rock");
    assert_eq!(sandbox.json("target"), json!([]));
}

#[test]
fn no_name_becomes_an_option_or_a_path() {
    let sandbox = with_program("true", "");

    for line in [
        "run p --target ssh://-oProxyCommand=x",
        "run p --device_id=-d",
        "target add x adb://-d",
        "target add x ssh://-l@a",
    ] {
        sandbox.run(line).exits(2).says("dash");
    }
    sandbox.run("target add ../x ssh://a").exits(2);

    sandbox.assert_absent("bin/calls");
}

#[test]
fn a_target_that_does_not_answer_comes_with_a_command_to_try() {
    let sandbox = with_program("true", "");
    sandbox.ok("target add rock ssh://me@a:2222");
    sandbox.take_offline("a");

    let output = sandbox.run("run p --target rock");

    output
        .exits(4)
        .says("No route to host")
        .says("ssh -l me -p 2222 a true");
}

#[test]
fn words_bytes_and_exit_codes_arrive_also_through_an_old_adb() {
    let script = r#"printf '[%s]' "$@" "$X"; printf '\377\n'; echo oops >&2; exit 3"#;
    let sandbox = with_program(script, "");
    let words = r#"'--env=X=${ROOT} "' -- "a b'\$c" ''"#;

    for target in [
        "--target ssh://a",
        "--target_os=android21-arm64 --device_id=b",
    ] {
        let output = sandbox
            .run(&format!("run p {target} {words}"))
            .exits(1)
            .says("oops");

        assert_eq!(
            output.stdout, "[a b'$c][][${ROOT} \"]\u{fffd}\n",
            "{target}"
        );
        let run = sandbox.json("results show latest");
        assert_eq!(run["repetitions"][0]["exit_code"], 3, "{target}");
        assert_eq!(sandbox.read_in_run(&run, "repetition-1.stderr"), "oops");
    }
}

#[test]
fn files_go_once_and_repetitions_cost_no_round_trip() {
    let sandbox = with_program(
        r#"cat data "${0%/*}/beside"
        [ -z "$SPOIL" ] || echo spoilt >> "${0%/*}/beside""#,
        "inputs = ['data']",
    );
    sandbox.write("programs/p/data", "1\n");
    sandbox.write("programs/p/beside", "2\n");

    let first = sandbox.ok("run p --target ssh://a").says("sending 4 files");
    assert_eq!(first.stdout, "1\n2\n");

    for flags in ["--repetitions 1", "--repetitions 12 --env SPOIL=1"] {
        sandbox.write("bin/calls", "");
        sandbox
            .ok(&format!("benchmark p --target ssh://a {flags}"))
            .never_says("sending");
        let calls = sandbox.read("bin/calls");
        assert_eq!(calls.matches("ControlPath").count(), 3, "{calls}");
    }

    // One file has changed here, and the other was spoilt there.
    sandbox.write("programs/p/data", "3\n");
    let last = sandbox.ok("run p --target ssh://a").says("sending 2 files");
    assert_eq!(last.stdout, "3\n2\n");
    let jobs = fs::read_dir(sandbox.path("on-a/agent/jobs")).unwrap();
    assert_eq!(jobs.count(), 0, "a job was left on the target");
}

#[test]
fn of_a_library_only_what_runs_is_sent_and_never_the_opencl_stub() {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.write("meta/libraries/lib.toml", "markers = ['build']");
    sandbox.manifest(
        "library = 'lib'
        commands.main.executable = '${BUILD_DIR}/tests/main'",
    );
    sandbox.script(
        "tree/build/tests/main",
        "cd ${LD_LIBRARY_PATH%%:*}; cat libx.so; readlink libx.so",
    );
    sandbox.write("tree/build/tests/other", "other");
    sandbox.write("tree/build/libx.so.1", "shared\n");
    std::os::unix::fs::symlink("libx.so.1", sandbox.path("tree/build/libx.so")).unwrap();
    sandbox.write("tree/build/libOpenCL.so", "stub");
    sandbox.write("tree/build/opencl-1.2-stubs/libOpenCL.so", "stub");
    sandbox.ok("instance add lib --prebuilt tree");

    let output = sandbox.ok("run p --target ssh://a").says("sending 2 files");

    assert_eq!(output.stdout, "shared\nlibx.so.1\n");
    assert_lacks(&sent_contents(&sandbox), "stub");
}

#[test]
fn a_target_can_build_for_itself_and_only_when_the_source_changes() {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.add_two_instances("echo took 1 ms");
    sandbox.ok("target add a ssh://a --build-on-target");

    sandbox
        .run("run p --instance old --target a")
        .exits(2)
        .says("--target=a --build-on-target");
    sandbox
        .ok("compile p --instance old --target a")
        .says("on-a/agent/trees");
    sandbox
        .ok("benchmark p --instance old --target a")
        .never_says("Building");

    sandbox.script("old/main.sh", "echo took 7 ms");
    let output = sandbox.ok("benchmark p --instance new --instance old --target a --json");
    let comparison = output.says("the source changed").json();
    assert_eq!(comparison["comparisons"][0]["ratio"], 7.0);
    sandbox.assert_absent("builds");
}

#[test]
fn an_agent_of_another_version_is_refused() {
    let sandbox = with_program("true", "");

    let output = sandbox.run("run p --target ssh://a --agent /bin/true");

    output.exits(4).says("another version of armbench");
}

/// A board that is also the target `ssh://a`, with a program that takes 2 ms once it is released.
fn board_with_waiting_program() -> Sandbox {
    let board = boards::rk3399().with_ssh_and_adb();
    board.program(
        &format!("echo $$ > $ROOT/pid; {WAIT_FOR_RELEASE}; echo took 2 ms"),
        LATENCY,
    );
    board
}

/// Starts a benchmark on the target, and kills the host. Returns the pid of the job's program.
fn abandon_job(board: &Sandbox, flags: &str) -> u32 {
    let before = board.sysfs_state();
    let mut host = board.spawn(&format!(
        "benchmark p --target ssh://a --repetitions 1 {flags}"
    ));
    let program = board.wait_for_pid("pid");
    assert_ne!(board.sysfs_state(), before, "the job did not pin");
    // A job that has its host cannot be attached to.
    board.run("target attach").exits(2);

    host.kill().unwrap();
    host.wait().unwrap();
    program
}

#[test]
fn a_killed_host_attaches_again() {
    let board = board_with_waiting_program();
    let before = board.sysfs_state();
    abandon_job(&board, "");
    assert_ne!(board.sysfs_state(), before, "the job did not go on");
    board.release();

    let run = board.json("target attach");

    assert_eq!(primary(&run)["mean"], 2.0);
    board.run("target attach").exits(2).says("no job");
}

#[test]
fn the_job_of_a_killed_host_can_be_stopped() {
    let board = board_with_waiting_program();
    abandon_job(&board, "");

    let run = board.json_exiting(4, "target attach ssh://a --stop");

    assert_eq!(run["clocks"]["restored"], true);
}

#[test]
fn a_job_that_no_host_follows_is_ended() {
    let board = board_with_waiting_program();
    let before = board.sysfs_state();
    board.ok("clocks show --target ssh://a");

    let program = abandon_job(&board, &format!("--unattended {SHORT_LEASE}"));

    wait_for("the program to end", || !is_alive(program));
    wait_for("the restore", || board.sysfs_state() == before);
    board.ok("target list").says("never fetched");
    let output = board
        .run("target attach --json")
        .exits(4)
        .says("no host had followed");
    assert_eq!(output.json()["status"], "interrupted");
}

#[test]
fn a_stream_that_is_always_cut_is_an_error_of_the_link_and_no_pass() {
    let sandbox = with_program("true", "");
    sandbox.ok("run p --target adb://b");
    let cuts_at_the_result = OLD_ADB.replace("| sed -u", "| sed -u -e '/Record/Q' -e");
    sandbox.script("bin/adb", &cuts_at_the_result);

    let output = sandbox.run(&format!(
        "run p --target adb://b --unattended {SHORT_LEASE}"
    ));

    output.exits(4).says("the link to adb://b is lost");
    sandbox.script("bin/adb", OLD_ADB);
    assert_eq!(sandbox.json("target attach")["status"], "passed");
}

#[test]
fn a_sweep_spreads_over_boards_and_keeps_each_comparison_on_one() {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    // No point ends before `b` has one, so `a` cannot take them all.
    sandbox.add_two_instances(&format!(
        "echo $SIZE $BOARD >> $ROOT/placements
        [ $BOARD != b ] || : > $ROOT/released
        {WAIT_FOR_RELEASE}
        echo took $SIZE ms"
    ));
    sandbox.write(
        "s.toml",
        "program = 'p'
        instances = ['old', 'new']
        repetitions = 1
        env.SIZE = [1, 2, 3]
        targets = ['ssh://a', 'ssh://off', 'ssh://b']",
    );
    sandbox.take_offline("off");

    let output = sandbox
        .ok("sweep s.toml")
        .says("going on without a target")
        .says("Board");

    assert_contains(&output.stdout, "ssh://a");
    assert_contains(&output.stdout, "ssh://b");
    let placements = sandbox.read("placements");
    let distinct: HashSet<_> = placements.lines().collect();
    assert_eq!(distinct.len(), 3, "a size ran on two boards:\n{placements}");
    assert_eq!(sandbox.build_count(), 2);
}

#[test]
fn clocks_and_doctor_work_on_a_target() {
    let board = boards::rk3399().with_ssh_and_adb();

    assert_eq!(
        board.json("clocks show --target ssh://a"),
        board.json("clocks")
    );
    board
        .run("clocks pin --target ssh://a --gpu-freq 450MHz")
        .exits(2)
        .says("400 MHz");
    board
        .ok("doctor --target ssh://a")
        .says("has the agent")
        .says("policy0, policy4");
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn the_profiler_works_on_a_target() {
    let board = boards::rk3399().with_ssh_and_adb().with_client();

    board
        .ok("profile --target ssh://a ./client")
        .says("value 20")
        .says("Share");

    assert_contains(&board.ok("results export --to trace").stdout, r#""add""#);
}

#[test]
fn a_tuner_file_comes_home_and_goes_back_with_the_users_data() {
    let sandbox = armcl::prebuilt("v24.11").with_ssh_and_adb();
    let line = "run --cmd-key benchmark-opencl-alexnet --target ssh://a --env TUNER_FILE=tuner.csv";
    sandbox.ok(&format!("{line} --env ARGS=2 --sleep 0"));
    sandbox.write("weights/conv1.npy", "learnt");

    let run = sandbox.json(&format!("{line} --env ARGS=--data=weights"));

    assert_eq!(sandbox.read("tuner.csv"), "tuned");
    assert_eq!(sandbox.read("given-tuning"), "tuned");
    let argv = run["argv"].to_string();
    assert_contains(&argv, "--data=");
    assert_lacks(&argv, sandbox.path("weights").to_str().unwrap());
    assert_contains(&sent_contents(&sandbox), "learnt");
}
