//! Programs that print far more than a pipe holds.

use crate::support::{Json, Sandbox, boards, diagnosis_codes, finish, wait_for};
use serde_json::json;
use std::os::unix::fs::MetadataExt;
use std::thread;
use std::time::Duration;

const ONE_PASS: &str = "echo \"Running [0] 'a'\"
echo 'Executed 1 test(s) (1 passed, 0 expected failures, 0 failed, 0 crashed, 0 disabled)'";
const CHATTER: &str = "yes 'some ordinary line' | head -n 100000";

/// Shell code that runs `print` while the parser is blocked on the file of verdicts.
fn with_parser_blocked(print: &str) -> String {
    format!(
        "mkfifo ../tests.jsonl
        {ONE_PASS}
        {print}
        read -r verdict < ../tests.jsonl; rm ../tests.jsonl"
    )
}

#[test]
fn a_program_does_not_wait_for_the_parser() {
    let sandbox = Sandbox::new();
    let script = with_parser_blocked(CHATTER);
    sandbox.program(&script, "parser = 'armcl'\ntimeout = '1m'");

    let run = sandbox.json("run p");

    assert_eq!(run["counts"]["passed"], 1);
    assert_eq!(run["warnings"], json!([]));
}

#[test]
fn a_parser_that_takes_a_core_for_a_flood_says_so() {
    let sandbox = Sandbox::new();
    let script = with_parser_blocked("head -c 260M /dev/zero") + "; sleep 3";
    sandbox.program(&script, "parser = 'armcl'\ntimeout = '2m'");

    sandbox
        .ok("benchmark p --repetitions 1")
        .says("parsing it took a core");
}

#[test]
fn one_line_that_matters_is_found_among_many() {
    let sandbox = Sandbox::new();
    let symptom = "[[symptoms]]\ncode = 'bad'\nregex = '^bad (.*)$'\ncause = 'it is $1'\ncure = ''\nfatal = true";
    sandbox.program(
        &format!("{ONE_PASS}\n{CHATTER}\necho \"$LINE\"\n{CHATTER}"),
        &format!("parser = 'armcl'\nenv.LINE = ''\n{symptom}"),
    );
    let run_with = |line: &str| {
        sandbox
            .run(&format!("--json run p --env 'LINE={line}'"))
            .json()
    };

    assert_eq!(run_with("not bad news")["status"], "passed");
    assert_eq!(diagnosis_codes(&run_with("bad news")), json!(["bad"]));
    assert_eq!(run_with("Segmentation fault")["status"], "crashed");
}

#[test]
fn every_sample_of_both_streams_is_counted() {
    let sandbox = Sandbox::new();
    let metric = "[[commands.main.metrics]]\nname = 't'\nregex = 'took ${NUMBER}'\nunit = 'ms'";
    sandbox.program(
        "yes 'took 1' | head -n 30000 & yes 'took 4' | head -n 15000 >&2; wait",
        metric,
    );

    let run = sandbox.json("run p");

    assert_eq!(run["metrics"][0]["samples"][0].items().len(), 45_000);
    assert!((run["headline"]["mean"].number() - 2.0).abs() < 1e-9);
}

#[test]
fn the_parsers_energy_is_not_the_programs() {
    let board = boards::rk3399();
    board.write_values(
        "sys/class/hwmon/hwmon0",
        &[("name", "ina231"), ("power1_input", "1000000")],
    );
    // The parser is still blocked on the file of verdicts when the program exits.
    board.program(
        &format!("mkfifo ../tests.jsonl; ln ../tests.jsonl $ROOT/pipe\n{ONE_PASS}"),
        "parser = 'armcl'",
    );
    let armbench = board.spawn("--json run p");
    wait_for("the pipe", || board.path("pipe").exists());
    thread::sleep(Duration::from_secs(3));

    board.tool("sh", &["-c", "rm results/*/tests.jsonl; head -n 1 pipe"]);

    let run = finish(armbench).exits(0).json();
    let joules_at_one_watt = run["repetitions"][0]["energy"][0]["joules"].number();
    assert!(joules_at_one_watt < 3.0, "{joules_at_one_watt}");
}

#[test]
fn a_huge_log_is_not_copied_for_ck_and_the_next_run_leaves_it_whole() {
    let sandbox = Sandbox::new();
    sandbox.program("head -c $SIZE /dev/zero", "env.SIZE = '1'");
    let benchmark = |size| {
        let line = format!("--json benchmark --repetitions 1 --env SIZE={size}");
        sandbox.run_in("programs/p", &line).exits(0).json()
    };
    let for_ck = || {
        sandbox
            .path("programs/p/tmp/tmp-stdout.tmp")
            .metadata()
            .unwrap()
    };

    let huge = benchmark("64M");
    assert_eq!([for_ck().nlink(), for_ck().len()], [2, 64 << 20]);
    benchmark("3");

    let log = sandbox.path(&format!(
        "results/{}/repetition-1.stdout",
        huge["id"].text()
    ));
    assert_eq!(
        [for_ck().len(), log.metadata().unwrap().len()],
        [3, 64 << 20]
    );
}
