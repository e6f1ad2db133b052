//! `kill -9`. strace sends it at a chosen system call, so that every stage gets its turn.

use super::*;
use serde_json::json;

/// Kills `line` at its first such call, then at its second, and so on until it ends by itself.
fn kill_at_each(sandbox: &Sandbox, call: &str, line: &str, check: impl Fn()) {
    for number in 1.. {
        let (trace, inject) = (
            format!("--trace={call}"),
            format!("--inject={call}:signal=KILL:when={number}"),
        );
        let output = sandbox.run_under(&["strace", "-o", "/dev/null", &trace, &inject], line);
        sandbox.settle();
        if output.code.is_some() {
            output.exits(0);
            return assert!(number > 1, "{line} makes no call of {call}");
        }
        check();
    }
}

fn kill(sandbox: &Sandbox, line: &str, when: &str) {
    let mut child = sandbox.spawn(line);
    sandbox.wait_for_file(when);
    child.kill().and_then(|()| child.wait()).unwrap();
    fs::remove_file(sandbox.path(when)).unwrap();
}

#[test]
fn a_benchmark_leaves_the_clocks_and_a_true_result() {
    let sandbox = board();
    let (clocks, results) = (sandbox.snapshot(), sandbox.path("results"));
    // Its orders to the guardian and the watchdog are writes too.
    for call in ["write", "fdatasync"] {
        kill_at_each(
            &sandbox,
            call,
            "benchmark p --repetitions 2 --quiet",
            || {
                assert_eq!(
                    (sandbox.snapshot(), parts(&sandbox.root)),
                    (clocks.clone(), Vec::new())
                );
                for run in stored(&results) {
                    let is_whole = run["repetitions"].as_array().unwrap().len() == 2
                        && run["clocks"]["restored"] == true;
                    assert!(
                        run["status"] == "incomplete" || (run["status"] == "passed" && is_whole),
                        "{run:#}"
                    );
                }
            },
        );
    }
    assert_eq!(
        each(&sandbox.json("results list", 0), "id"),
        each(&stored(&results).into(), "id")
    );
}

#[test]
fn a_pin_by_hand_can_always_be_restored() {
    let sandbox = board();
    let clocks = sandbox.snapshot();
    kill_at_each(&sandbox, "write", "clocks pin", || {
        sandbox.ok("clocks restore");
        assert_eq!(sandbox.snapshot(), clocks);
    });
    kill_at_each(&sandbox, "write", "clocks restore", || {
        _ = sandbox.ok("clocks pin");
    });
    assert_eq!(sandbox.snapshot(), clocks);
}

#[test]
fn a_sweep_resumes_from_any_stage() {
    let sandbox = Sandbox::new();
    sandbox.program("echo took 2 ms", LATENCY);
    sandbox.write("s.toml", SWEEP);
    kill_at_each(&sandbox, "fdatasync", "sweep s.toml", || {
        assert_eq!(
            each(
                &sandbox.json("sweep s.toml --resume", 0)["points"],
                "status"
            ),
            json!(["passed", "passed"])
        );
        assert_eq!(parts(&sandbox.root), [""; 0]);
    });
}

#[test]
fn a_build_is_ended_and_not_taken_for_whole() {
    let sandbox = Sandbox::new();
    let script = "cp /bin/true $$0/main; [ -e ../../go ] || { echo > ../../begun; sleep 100; }";
    sandbox.write(
        "programs/p/program.toml",
        format!("build.commands = [['sh', '-c', '{script}', '${{BUILD_DIR}}']]\ncommands.a.executable = '${{BUILD_DIR}}/main'"),
    );
    kill(&sandbox, "compile p", "begun");
    sandbox.settle();
    sandbox
        .run("run p --no-compile")
        .exits(2)
        .says("last whole build");
    sandbox.write("go", "");
    kill_at_each(&sandbox, "fdatasync", "compile p", || {
        _ = sandbox.run("run p --no-compile").exits(2);
    });
    sandbox.ok("run p --no-compile");
}

#[test]
fn an_export_or_report_leaves_the_old_file_and_no_other() {
    let sandbox = board();
    sandbox.ok("benchmark p");
    for line in [
        "results export --to junit -o out/file",
        "report latest -o out/file",
    ] {
        sandbox.write("out/file", "old");
        kill_at_each(&sandbox, "fdatasync", line, || {
            assert_eq!(
                (tree(&sandbox.path("out")), sandbox.read("out/file")),
                (vec!["file".into()], "old".into())
            );
        });
        assert!(sandbox.read("out/file").ends_with('>'));
    }
}

#[test]
fn what_is_added_is_whole_or_can_be_added_again() {
    let sandbox = board();
    sandbox.repository();
    let cases = [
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
    ];
    for (call, line, made) in cases {
        kill_at_each(&sandbox, call, line, || {
            // The last write is its answer.
            if sandbox.path(made).exists() {
                sandbox.ok(&format!("list {made}"));
                fs::remove_dir_all(sandbox.path(made)).unwrap();
            }
        });
        assert!(sandbox.path(made).exists());
    }
    assert_eq!(parts(&sandbox.root), [""; 0]);
}

#[test]
fn a_clone_is_ended_and_cleared_away() {
    let sandbox = Sandbox::new();
    sandbox.repository();
    sandbox.script(
        "bin/git",
        "for last; do :; done; mkdir $last; echo > $last/half; echo > begun; exec sleep 100",
    );
    kill(&sandbox, "instance add armcl --git acl --name a", "begun");
    sandbox.settle();
    let child = sandbox.spawn("instance add armcl --git acl --name a");
    sandbox.wait_for_file("begun");
    signal(child.id(), rustix::process::Signal::TERM);
    finish(child).exits(143);
    sandbox.settle();
    assert_eq!(tree(&sandbox.path("home/sources")), [""; 0]);
}

#[test]
fn a_run_is_removed_wholly_or_not_at_all() {
    let sandbox = board();
    let size = || {
        tree(&sandbox.path("results"))
            .iter()
            .filter(|path| !path.starts_with('.'))
            .count()
    };
    sandbox.ok("run p");
    let whole = size();
    kill_at_each(&sandbox, "unlinkat", "results remove latest", || {
        assert!([0, whole].contains(&size()));
        if size() == 0 {
            fs::remove_dir_all(sandbox.path("results")).unwrap();
            sandbox.ok("run p");
        }
    });
    assert_eq!(tree(&sandbox.path("results")), [""; 0]);
}

#[test]
fn a_killed_host_leaves_nothing_that_the_next_does_not_clear() {
    let sandbox = board();
    sandbox.program(
        "echo > $ROOT/begun; until [ -e $ROOT/go ]; do sleep 0.02; done; echo took 2 ms",
        LATENCY,
    );
    kill(&sandbox, "run p --target ssh://a", "begun");
    sandbox.write("go", "");
    // Once more as it moves the result into place.
    let strace = [
        "strace",
        "-o",
        "/dev/null",
        "--trace=/^rename",
        "--inject=/^rename:signal=KILL:when=1",
    ];
    assert_eq!(sandbox.run_under(&strace, "target attach").code, None);
    assert_eq!(sandbox.json("target attach", 0)["status"], "passed");
    sandbox.settle();
    assert_eq!(sandbox.json("results list", 0).as_array().unwrap().len(), 1);
    let left = [
        parts(&sandbox.path("results")),
        tree(&sandbox.temp),
        tree(&sandbox.path("on-a/agent/jobs")),
    ];
    assert_eq!(left.concat(), [""; 0]);
}

#[test]
fn a_job_whose_host_dies_at_any_step_is_fetched_or_known_to_be_lost() {
    let sandbox = board();
    sandbox.ok("run p --target ssh://a");
    sandbox.program("echo took 3 ms", LATENCY);
    // At each command or thread that it starts.
    kill_at_each(
        &sandbox,
        "/^(vfork|clone3?)$",
        "run p --target ssh://a",
        || {
            let fetched = sandbox.run("target attach");
            match fetched.code {
                Some(0) => fetched.says("p main: passed"),
                Some(2) => fetched.says("no job waits"),
                _ => fetched.exits(4).says("was lost"),
            };
            assert_eq!(tree(&sandbox.path("home/jobs")), [""; 0]);
        },
    );
    assert_eq!(
        [tree(&sandbox.temp), tree(&sandbox.path("on-a/agent/jobs"))].concat(),
        [""; 0]
    );
}

#[test]
fn a_profile_is_listed_as_incomplete_and_its_program_is_ended() {
    let sandbox = Sandbox::with_client();
    kill(
        &sandbox,
        "profile --capture add -- sh -c './client; echo > begun; sleep 100'",
        "begun",
    );
    sandbox.settle();
    let run = sandbox.json("results show latest", 0);
    assert_eq!(
        json!([run["status"], run["capture"], run["metrics"]]),
        json!(["incomplete", null, []])
    );
}
