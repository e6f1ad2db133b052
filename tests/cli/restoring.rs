use crate::boards::{self, CPUFREQ};
use crate::support::*;
use rustix::process::{Pid, Signal, kill_process_group};
use std::process::Child;

const JOURNAL: &str = "home/stand-in-clocks/journal.json";

fn board() -> Sandbox {
    let sandbox = boards::rk3399();
    sandbox.files(
        CPUFREQ,
        &[
            ("policy0/scaling_min_freq", "600000"),
            ("policy0/scaling_max_freq", "1008000"),
        ],
    );
    sandbox.program(
        "echo $$ > $ROOT/pid; until [ -e $ROOT/go ]; do echo tick; sleep 0.02; done",
        "",
    );
    sandbox
}

fn start(sandbox: &Sandbox, flags: &str) -> (Child, String) {
    let _ = std::fs::remove_file(sandbox.path("pid"));
    let child = sandbox.spawn(&format!("benchmark p --repetitions 1 {flags}"));
    let program = sandbox.wait_for_file("pid");
    assert_eq!(
        sandbox.read(&format!("{CPUFREQ}/policy0/scaling_min_freq")),
        "1416000"
    );
    (child, program)
}

fn guardian_of(child: &Child) -> u32 {
    children(child.id())
        .into_iter()
        .find(|(_, line)| line.contains("guardian"))
        .unwrap()
        .0
}

/// Kills armbench and its guardian so that neither can restore.
fn leave_pinned(sandbox: &Sandbox) {
    let (child, program) = start(sandbox, "");
    let guardian = guardian_of(&child);
    for (pid, sent) in [
        (child.id(), Signal::STOP),
        (guardian, Signal::KILL),
        (child.id(), Signal::KILL),
    ] {
        signal(pid, sent);
    }
    finish(child);
    wait_for("the program to end", || {
        !is_alive(&program) && !is_alive(&guardian.to_string())
    });
}

#[test]
fn every_signal_restores() {
    for (sent, code) in [
        (Signal::INT, Some(130)),
        (Signal::TERM, Some(143)),
        (Signal::HUP, Some(129)),
        (Signal::ABORT, None),
        (Signal::KILL, None),
    ] {
        let sandbox = board();
        let before = sandbox.snapshot();
        let (child, program) = start(&sandbox, "");
        if sent == Signal::HUP
            && std::fs::read_to_string("/proc/self/status")
                .unwrap()
                .lines()
                .any(|line| line.starts_with("SigIgn") && line.ends_with(['1', '3', '5', '7']))
        {
            // Under nohup, armbench ignores it as well.
            sandbox.write("go", "");
            finish(child).exits(0);
            continue;
        }
        kill_process_group(Pid::from_raw(child.id() as i32).unwrap(), sent).unwrap();
        assert_eq!(finish(child).code, code);
        if code.is_none() {
            wait_for("the restore", || {
                !sandbox.path(JOURNAL).exists() && !is_alive(&program)
            });
        }
        assert!(
            sandbox.snapshot() == before && !is_alive(&program) && !sandbox.path(JOURNAL).exists(),
            "{sent:?}"
        );
    }
}

#[test]
fn a_closed_pipe_restores() {
    let sandbox = board();
    let before = sandbox.snapshot();
    let (mut child, _) = start(&sandbox, "--live");
    drop((child.stdout.take(), child.stderr.take()));
    finish(child).exits(141);
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn a_killed_guardian_is_replaced() {
    let sandbox = board();
    let before = sandbox.snapshot();
    let (child, _) = start(&sandbox, "");
    signal(guardian_of(&child), Signal::KILL);
    sandbox.write("go", "");
    finish(child).exits(4).says("guardian was ended");
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn the_next_command_replays_the_journal() {
    for next in [
        "clocks restore",
        "benchmark p --repetitions 1",
        "benchmark p --repetitions 1 --cpu-freq keep --gpu-freq keep",
    ] {
        let sandbox = board();
        let before = sandbox.snapshot();
        leave_pinned(&sandbox);
        assert_ne!(sandbox.snapshot(), before);
        sandbox.run("doctor").exits(4).says("clocks restore");
        sandbox.write("go", "");
        sandbox.ok(next).says("estored policy0");
        assert_eq!(sandbox.snapshot(), before, "{next}");
    }
}

#[test]
fn a_journal_from_an_earlier_boot_is_dropped() {
    let sandbox = board();
    leave_pinned(&sandbox);
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap();
    sandbox.write(
        JOURNAL,
        sandbox.read(JOURNAL).replace(boot.trim(), "earlier"),
    );
    let before = sandbox.snapshot();
    sandbox.ok("clocks restore").says("Nothing to restore");
    assert!(sandbox.snapshot() == before && !sandbox.path(JOURNAL).exists());
}

#[test]
fn a_journal_cannot_aim_writes_at_other_files() {
    let sandbox = board();
    leave_pinned(&sandbox);
    sandbox.files(
        "sys/other",
        &[
            ("scaling_min_freq", "1"),
            ("scaling_max_freq", "1"),
            ("file", "1"),
        ],
    );
    let mut journal: serde_json::Value = serde_json::from_str(&sandbox.read(JOURNAL)).unwrap();
    journal["active"][0]["folder"] = sandbox.path("sys/other").to_str().into();
    journal["active"][1]["settings"] =
        serde_json::json!({ sandbox.path("sys/other/file").to_str().unwrap(): "2" });
    sandbox.write(JOURNAL, journal.to_string());
    sandbox
        .run("clocks restore")
        .exits(4)
        .says("no profile describes")
        .says("no profile lets");
    assert!(
        sandbox
            .snapshot()
            .iter()
            .all(|(file, text)| !file.starts_with("sys/other") || text == "1")
    );

    sandbox.write(JOURNAL, "{\"schema\"");
    sandbox.run("clocks restore").exits(4).says("damaged");
    assert!(sandbox.path(&format!("{JOURNAL}.damaged")).exists());
}

#[test]
fn a_pin_by_hand_holds_until_it_is_released() {
    let sandbox = board();
    sandbox.write("go", "");
    let before = sandbox.snapshot();
    sandbox.ok("clocks pin --cpu-freq min");
    sandbox.ok("clocks pin --cpu-freq 816MHz --gpu-freq 400MHz");
    let held = sandbox.snapshot();
    assert_eq!(
        held[&format!("{CPUFREQ}/policy0/scaling_max_freq")],
        "816000"
    );
    sandbox.ok("benchmark p --repetitions 1");
    assert_eq!(sandbox.snapshot(), held);
    std::fs::remove_file(sandbox.path("go")).unwrap();
    leave_pinned(&sandbox);
    sandbox.ok("clocks show").says("Held by");
    sandbox.ok("clocks restore");
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn a_second_benchmark_waits_and_says_for_whom() {
    let sandbox = board();
    let before = sandbox.snapshot();
    let (first, _) = start(&sandbox, "");
    for line in [
        "benchmark p --no-wait",
        "run p --no-wait",
        "clocks restore --no-wait",
    ] {
        sandbox
            .run(line)
            .exits(4)
            .says(&format!("pid {} of user", first.id()))
            .says("benchmark p");
    }
    let mut second = sandbox.spawn("benchmark p --repetitions 1");
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(second.stderr.take().unwrap()));
    assert!(
        lines
            .next()
            .unwrap()
            .unwrap()
            .contains("waiting for the board")
    );
    sandbox.write("go", "");
    finish(first).exits(0);
    finish(second).exits(0);
    assert_eq!(sandbox.snapshot(), before);
}
