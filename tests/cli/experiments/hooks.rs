//! What runs around the repetitions and is not timed: warm-ups, `prepare` and `cleanup`.

use crate::support::programs::{COUNT_STARTS, LATENCY};
use crate::support::{Json, Sandbox, metric, primary, signal};
use rustix::process::Signal;
use serde_json::json;

fn steps(sandbox: &Sandbox) -> String {
    sandbox.read("steps").replace('\n', " ")
}

#[test]
fn prepare_precedes_each_start_and_cleanup_follows_the_last() {
    let sandbox = Sandbox::new();
    sandbox.script("work", "echo work >> steps");

    let run = sandbox.json(
        "benchmark --command ./work --repetitions 2 --warmup 1 \
         --prepare 'echo prepare >> steps' --cleanup 'echo cleanup >> steps'",
    );

    assert_eq!(
        steps(&sandbox),
        "prepare work prepare work prepare work cleanup"
    );
    assert_eq!(run["repetitions"].items().len(), 2);
}

#[test]
fn neither_a_hook_nor_a_warm_up_is_in_any_figure() {
    let sandbox = Sandbox::new();
    sandbox.program(&format!("{COUNT_STARTS}; echo took $n ms"), LATENCY);
    let costly = "dd if=/dev/zero of=/dev/null bs=200M count=1; sleep 2";

    let run = sandbox.json(&format!(
        "benchmark p --repetitions 1 -w 1 --prepare '{costly}'"
    ));

    assert_eq!(primary(&run)["samples"], json!([[2.0]]));
    assert!(run["repetitions"][0]["wall_s"].number() < 2.0);
    assert!(metric(&run, "peak memory")["mean"].number() < 100e6);
}

#[test]
fn a_manifests_hooks_run_in_the_working_folder_and_flags_replace_them() {
    let sandbox = Sandbox::new();
    sandbox.script("programs/p/make.sh", "echo \"$1\" > made");
    sandbox.program(
        "cat made >> $ROOT/steps",
        "warmup = 2
        prepare = './make.sh \"for ${WHO}\"'
        cleanup = ['sh', '-c', 'echo end >> $ROOT/steps']
        env = { WHO = 'me' }
        [commands.other]
        like = 'main'",
    );

    sandbox.ok("benchmark p --cmd-key other --repetitions 1");
    assert_eq!(steps(&sandbox), "for me for me for me end");

    sandbox.remove("steps");
    sandbox.ok("run p --cmd-key main");
    assert_eq!(steps(&sandbox), "for me end");

    sandbox.remove("steps");
    sandbox.ok("benchmark p --cmd-key main --repetitions 1 --warmup 0 --cleanup '' --prepare 'echo flag > made'");
    assert_eq!(steps(&sandbox), "flag");
}

#[test]
fn a_manifests_hook_is_checked_with_its_line() {
    let sandbox = Sandbox::new();
    for (key, cause) in [
        ("prepare = 'sync > x'", "no shell reads this"),
        ("cleanup = ['rm', '${NOPE}']", "unknown variable `NOPE`"),
        ("prepare = 3", "a list of strings"),
        ("warmup = -1", "warmup"),
    ] {
        sandbox.program("true", key);
        sandbox
            .run("run p")
            .exits(2)
            .says(cause)
            .says("program.toml:4");
    }
}

#[test]
fn each_command_may_have_its_own_hook_and_a_value_stays_text_in_it() {
    let sandbox = Sandbox::new();

    sandbox.ok(
        "benchmark --repetitions 1 --command true --command true --env 'N=; touch run' \
        --prepare 'echo {N} > first' --prepare 'echo > second'",
    );

    assert_eq!(sandbox.read("first"), "; touch run");
    sandbox.assert_exists("second");
    sandbox.assert_absent("run");
    sandbox
        .run("benchmark --command true --prepare a --prepare b")
        .exits(2)
        .says("once for each");
}

#[test]
fn a_step_that_fails_fails_the_run_and_cleanup_still_runs() {
    let sandbox = Sandbox::new();
    for (flags, cause) in [
        (
            "--command true --prepare 'echo no room; exit 3'",
            "exited with code 3\nno room",
        ),
        (
            "--command true --prepare 'sleep 60' --timeout 2s",
            "took over 2s",
        ),
        ("--command false --warmup 2", "warm-up 1 did not pass"),
    ] {
        sandbox.remove("cleaned");
        let run = sandbox.json_exiting(1, &format!("benchmark {flags} --cleanup 'touch cleaned'"));

        assert!(
            run["diagnoses"][0]["cause"].text().contains(cause),
            "{run:#}"
        );
        assert_eq!(run["metrics"], json!([]));
        sandbox.assert_exists("cleaned");
    }
    sandbox
        .run("benchmark --command true --cleanup false")
        .exits(1)
        .says("the cleanup command");
}

#[test]
fn cleanup_runs_after_an_interruption() {
    let sandbox = Sandbox::new();
    sandbox.script("wait", "echo yes > started; sleep 60");
    let armbench = sandbox.spawn("benchmark --command ./wait --cleanup 'sleep 0.2; touch cleaned'");
    sandbox.wait_for_file("started");

    signal(armbench.id(), Signal::INT);

    crate::support::finish(armbench).exits(130);
    sandbox.assert_exists("cleaned");
}

#[test]
fn a_hooks_script_goes_along_to_a_target() {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.script("programs/p/make.sh", "echo $0 > made");
    sandbox
        .manifest("[commands.main]\nexecutable = 'cat'\nargs = ['made']\nprepare = ['./make.sh']");

    sandbox.ok("run p --target ssh://a").says("on-a/");
}
