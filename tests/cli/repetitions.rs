//! Each repetition is alone and whole: nothing of an earlier one runs, no stop goes unnoticed, and
//! its files are kept or removed entirely.

use crate::support::programs::{COUNT_STARTS, LATENCY, WAIT_FOR_RELEASE};
use crate::support::{
    Json, Sandbox, Terminal, assert_contains, entries_below, finish, is_alive, is_stopped, primary,
    signal, wait_for,
};
use rustix::process::{Signal, geteuid};
use serde_json::{Value, json};
use std::process::{Command, Stdio};

const ENDED: &str = "the program left processes running, and they were ended";
const STOPPED: &str = "a process of the program was stopped for a time";

/// Shell code that sets `$alive` to how many of the processes in the files `daemon-*` exist.
const COUNT_DAEMONS: &str = r"alive=0
for file in $ROOT/daemon-*; do [ -e $file ] && [ -e /proc/$(cat $file) ] && alive=$((alive + 1)); done";

fn with_daemon() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("daemon.c", include_str!("../support/stand_ins/daemon.c"));
    sandbox.tool("cc", &["daemon.c", "-o", "start-daemon"]);
    sandbox
}

/// `armbench LINE`, started by `wrapper`.
fn command_under(sandbox: &Sandbox, wrapper: &[&str], line: &str) -> Command {
    let plain = sandbox.command(line);
    let variables = plain.get_envs();
    let mut command = Command::new(wrapper[0]);
    command
        .args(&wrapper[1..])
        .arg(plain.get_program())
        .args(plain.get_args())
        .envs(variables.filter_map(|(name, value)| Some((name, value?))))
        .current_dir(&sandbox.root)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command
}

fn has_warning(run: &Value, text: &str) -> bool {
    run["warnings"].items().contains(&json!(text))
}

#[test]
fn no_daemon_lives_into_the_next_repetition() {
    for wrapper in ["", "env -i"] {
        let sandbox = with_daemon();
        let script = format!(
            "{COUNT_STARTS}; {COUNT_DAEMONS}
            {wrapper} $ROOT/start-daemon $ROOT/daemon-$n > /dev/null 2>&1
            echo took $((alive + 1)) ms"
        );
        sandbox.program(&script, LATENCY);

        let run = sandbox.json("benchmark p --repetitions 3");

        assert_eq!(primary(&run)["samples"], json!([[1.0], [1.0], [1.0]]));
        assert!(has_warning(&run, ENDED), "{run:#}");
        assert!(!is_alive(sandbox.wait_for_pid("daemon-3")));
    }
}

#[test]
fn a_program_can_wait_for_its_own_daemon_to_go() {
    let sandbox = with_daemon();
    sandbox.program(
        "$ROOT/start-daemon $ROOT/daemon > /dev/null 2>&1; daemon=$(cat $ROOT/daemon)
        kill $daemon; while kill -0 $daemon 2> /dev/null; do sleep 0.01; done",
        "timeout = '5m'",
    );

    let run = sandbox.json("run p");

    assert!(!has_warning(&run, ENDED), "{run:#}");
}

#[test]
fn a_builds_daemon_is_spared_by_the_repetitions() {
    let sandbox = with_daemon();
    let root = sandbox.root_text();
    sandbox.program(
        "$ROOT/start-daemon $ROOT/own > /dev/null 2>&1",
        &format!(
            "[build]
            commands = [['sh', '-c', '{root}/start-daemon {root}/server > /dev/null 2>&1']]"
        ),
    );

    sandbox.ok("benchmark p --repetitions 2").says(ENDED);

    let server = sandbox.wait_for_pid("server");
    assert!(is_alive(server));
    signal(server, Signal::KILL);
}

#[test]
#[ignore = "needs root"]
fn a_repetition_beside_a_process_that_cannot_be_ended_is_not_clean() {
    if !geteuid().is_root() {
        eprintln!("SKIPPED: only root can start a process as another user");
        return;
    }
    let sandbox = Sandbox::new();
    let script = format!(
        "{COUNT_STARTS}; [ $n = 1 ] || exit 0
        setpriv --reuid 65534 sleep 300 > /dev/null 2>&1 & echo $! > $ROOT/other
        until grep -q '^Uid:.65534' /proc/$!/status; do sleep 0.01; done"
    );
    sandbox.program(&script, "");

    let may_not_kill = ["setpriv", "--bounding-set", "-kill"];
    let output = sandbox.run_under(
        &may_not_kill,
        "--json benchmark p --repetitions 2 --retries 0",
    );
    signal(sandbox.wait_for_pid("other"), Signal::KILL);

    let run = output.says("could not be ended").never_says(ENDED).json();
    assert_eq!(run["repetitions"].each("throttled"), json!([false, true]));
}

#[test]
#[ignore = "needs util-linux"]
fn a_program_that_asks_on_the_terminal_is_ended_with_the_cause() {
    let sandbox = Sandbox::new();
    sandbox.program("sh -c 'read -r word < /dev/tty'; true", "");

    // As after a login, the terminal is the one that `/dev/tty` opens.
    let login = ["setsid", "--wait", "--ctty"];
    let terminal = Terminal::start(command_under(&sandbox, &login, "run p"));

    let output = terminal.finish().exits(1);
    output.says("waited for an answer from the terminal");
}

#[test]
fn a_process_that_stays_stopped_ends_the_run() {
    let runs = ["kill -STOP $$", "sh -c 'kill -STOP $$'; true"].map(|script| {
        let sandbox = Sandbox::new();
        sandbox.program(script, "");
        (sandbox.spawn("run p --json"), sandbox)
    });

    for (armbench, _sandbox) in runs {
        let run = finish(armbench).exits(1).json();
        assert_eq!(run["status"], "timed-out");
        assert_contains(run["diagnoses"][0]["cause"].text(), "stayed stopped");
    }
}

#[test]
fn a_build_that_stops_itself_fails() {
    let sandbox = Sandbox::new();
    sandbox.script("programs/p/build.sh", "kill -STOP $$");
    sandbox.program("true", "[build]\ncommands = [['${PROGRAM_DIR}/build.sh']]");

    sandbox.run("compile p").exits(3).says("was ended");
}

#[test]
fn a_signal_ends_a_program_that_is_stopped() {
    let sandbox = Sandbox::new();
    // The output keeps it from counting as stalled.
    sandbox.program(
        "while [ -d $ROOT ]; do echo tick; sleep 0.1; done & echo $$ > $ROOT/pid; kill -STOP $$",
        "",
    );
    let armbench = sandbox.spawn("run p");
    let program = sandbox.wait_for_pid("pid");
    wait_for("the program to stop", || is_stopped(program));

    signal(armbench.id(), Signal::INT);

    finish(armbench).exits(130);
    assert!(!is_alive(program));
}

/// Shell code that stops the shell, and has it continued as soon as it has stopped.
const STOP_BRIEFLY: &str =
    "(until grep -q '^State:.T' /proc/$$/status; do :; done; kill -CONT $$) &
    kill -STOP $$; wait";

#[test]
fn a_repetition_that_was_stopped_however_briefly_is_left_out() {
    let sandbox = Sandbox::new();
    sandbox.program(
        &format!("{COUNT_STARTS}; [ $n = 1 ] || exit 0\n{STOP_BRIEFLY}"),
        "",
    );

    let run = sandbox.json("benchmark p --repetitions 1");

    assert_eq!(run["repetitions"].each("throttled"), json!([true, false]));
    assert_eq!(run["repetitions"][0]["throttle_reasons"], json!([STOPPED]));
    assert_eq!(primary(&run)["counted"], json!([1]));
}

#[test]
fn a_plain_run_that_was_stopped_has_a_warning_and_no_time() {
    let sandbox = Sandbox::new();
    sandbox.program(STOP_BRIEFLY, "");

    let run = sandbox.json("run p");

    assert!(has_warning(&run, STOPPED), "{run:#}");
    assert_eq!(run["repetitions"][0]["wall_s"], Value::Null);
}

#[test]
#[ignore = "needs strace and ptrace"]
fn a_repetition_whose_child_was_seen_stopped_is_left_out() {
    let sandbox = Sandbox::new();
    let script = format!(
        "{COUNT_STARTS}; [ $n = 1 ] || exit 0
        sh -c 'echo $$ > $ROOT/child; kill -STOP $$' &
        (while [ -d $ROOT ] && [ ! -e $ROOT/released ]; do echo tick; sleep 0.1; done) &
        {WAIT_FOR_RELEASE}; kill -CONT $(cat $ROOT/child); wait"
    );
    sandbox.program(&script, "");
    let tracer = ["strace", "-o", "calls", "-s", "64", "-e", "trace=read"];
    let armbench = command_under(&sandbox, &tracer, "benchmark p --repetitions 1 --json")
        .spawn()
        .unwrap();

    // The test goes on when armbench has read the child's state.
    let stopped = format!("{} (sh) T", sandbox.wait_for_pid("child"));
    wait_for("a look at the child", || {
        sandbox.read("calls").contains(&stopped)
    });
    sandbox.release();

    let run = finish(armbench).exits(0).json();
    assert_eq!(run["repetitions"].each("throttled"), json!([true, false]));
}

/// Runs a program that makes `out/timer.json`, `out/deep/trace` and links to them.
/// Returns the run, and what its first repetition kept.
fn run_keeping(keys: &str) -> (Value, Vec<String>) {
    let sandbox = Sandbox::new();
    sandbox.program(
        r#"mkdir -p out/deep; echo '{"execution_time": 1.5}' > out/timer.json; echo 1 > out/deep/trace
        ln -s out/timer.json newest; ln -s $PWD/out/deep out/again"#,
        &format!("parser = 'json'\n{keys}"),
    );
    let output = sandbox.run("run p --json").exits(0);
    let run = output.never_says("did not write").json();

    assert_eq!(primary(&run)["mean"], 1.5, "{keys}");
    let kept = format!("results/{}/repetition-1", run["id"].text());
    (run, entries_below(&sandbox.path(&kept)))
}

#[test]
fn outputs_may_lie_inside_each_other_in_any_order() {
    for outputs in [
        "['out']",
        "['out/deep/trace', 'out/deep', './out/']",
        "['out', 'out/timer.json', 'out/deep']",
    ] {
        let (_, kept) = run_keeping(&format!(
            "parse_file = 'out/timer.json'\noutputs = {outputs}"
        ));

        let whole = [
            "out",
            "out/again",
            "out/deep",
            "out/deep/trace",
            "out/timer.json",
        ];
        assert_eq!(kept, whole, "{outputs}");
    }
}

#[test]
fn a_file_with_two_names_is_kept_under_both() {
    let (run, kept) =
        run_keeping("parse_file = 'newest'\noutputs = ['newest', 'out/again/trace', 'out']");

    for name in [
        "newest",
        "out/timer.json",
        "out/again/trace",
        "out/deep/trace",
    ] {
        assert!(kept.contains(&name.to_owned()), "no {name} in {kept:?}");
    }
    assert_eq!(
        run["repetitions"][0]["outputs"],
        json!([
            "repetition-1/newest",
            "repetition-1/out/again/trace",
            "repetition-1/out"
        ])
    );
}

#[test]
fn read_only_folders_are_kept_or_removed_like_any_other() {
    let sandbox = Sandbox::new();
    sandbox.program(
        "mkdir -p out/set scratch/set; touch out/set/kept scratch/set/dropped
        chmod 0 scratch/set; chmod 555 out/set out scratch .",
        "outputs = ['out']",
    );
    // Root ignores modes, unless it gives up that right.
    let wrapper: &[&str] = if geteuid().is_root() {
        &[
            "setpriv",
            "--bounding-set",
            "-dac_override,-dac_read_search",
        ]
    } else {
        &[]
    };

    let output = sandbox.run_under(wrapper, "benchmark p --repetitions 2");

    output.exits(0).never_says("cannot");
    let files = entries_below(&sandbox.path("results"));
    let count = |part: &str| files.iter().filter(|name| name.contains(part)).count();
    assert_eq!([count("out/set/kept"), count("work-")], [2, 0]);
}

#[test]
fn a_working_folder_is_as_new_whatever_the_last_repetition_did_to_it() {
    for deed in ["true", "touch left", "chmod +t .", "rmdir \"$PWD\""] {
        let sandbox = Sandbox::new();
        sandbox.program(
            &format!("[ -d \"$PWD\" ] && [ ! -k . ] && [ -z \"$(ls -A)\" ] && {deed}"),
            "",
        );

        let run = sandbox.json("benchmark p --repetitions 3");

        let left = entries_below(&sandbox.path(&format!("results/{}", run["id"].text())));
        assert!(
            !left.iter().any(|name| name.starts_with("work-")),
            "{left:?}"
        );
    }
}

#[test]
fn each_repetition_has_its_own_logs_whichever_of_them_print() {
    let sandbox = Sandbox::new();
    sandbox.program(&format!("{COUNT_STARTS}; [ $n != 3 ] || echo third"), "");

    let run = sandbox.json("benchmark p --repetitions 5");

    let log = |name: String| sandbox.read_in_run(&run, &name);
    let stdouts = [1, 2, 3, 4, 5].map(|number| log(format!("repetition-{number}.stdout")));
    assert_eq!(stdouts, ["", "", "third", "", ""]);
    assert_eq!(log("repetition-5.stderr".into()), "");
}
