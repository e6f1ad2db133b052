//! Lines that fail a run whose results all look good: a shell's word of a death, and fatal
//! symptoms.

use crate::support::{Json, Sandbox, assert_contains, diagnosis_codes, read_fixture};
use serde_json::json;

const TEST_STARTS: &str = "[==========] Running 1 test from 1 test suite.\n[ RUN      ] A.b\n";
const TEST_ENDS: &str = "[       OK ] A.b (1 ms)\n[==========] 1 test from 1 test suite ran.\n";

#[test]
fn a_log_of_any_format_that_ends_in_a_death_has_crashed() {
    let sandbox = Sandbox::new();
    let recordings = [
        "suites/ckw.log",
        "suites/cts-image-streams-2d.log",
        "suites/cts-list.log",
        "suites/ocltst-memcombine.log",
        "suites/clpeak-h100.log",
        "suites/google-benchmark.json",
        "armcl/graph-alexnet.log",
        "armcl/graph-alexnet.json",
        "armcl/plain-squeezenet.log",
        "armcl/benchmark-list.log",
    ];
    let plain_json = r#"{"execution_time": 1}"#.to_owned();

    for log in recordings.map(read_fixture).into_iter().chain([plain_json]) {
        sandbox.write("log", format!("{log}\nBus error\nme@board:~$ "));

        let run = sandbox.json_exiting(1, "parse log");

        assert_eq!(run["status"], "crashed", "{}", run["format"]);
    }
}

#[test]
fn what_real_shells_print_of_a_death_is_understood() {
    let sandbox = Sandbox::new();
    sandbox.write("whole", [TEST_STARTS, TEST_ENDS].concat());

    for shell in ["sh", "bash"] {
        for signal in ["SEGV", "ABRT", "BUS", "ILL", "FPE", "KILL"] {
            sandbox.script("dies", &format!("cat whole; kill -{signal} $$"));
            let script = "exec 2>&1; ulimit -c 0; export LC_ALL=C; ./dies; true";
            sandbox.write("log", sandbox.tool(shell, &["-c", script]) + "\n");

            let run = sandbox.json_exiting(1, "parse log");

            assert_eq!(run["status"], "crashed", "{shell} {signal}");
            assert_eq!(run["counts"]["passed"], 1);
        }
    }
}

#[test]
fn a_death_counts_between_two_suites_and_not_inside_a_test_that_passes() {
    let sandbox = Sandbox::new();
    let between = [TEST_STARTS, TEST_ENDS, "Killed\n", TEST_STARTS, TEST_ENDS];
    sandbox.write("between", between.concat());
    sandbox.write("inside", [TEST_STARTS, "Killed\n", TEST_ENDS].concat());

    assert_eq!(
        sandbox.json_exiting(1, "parse between")["status"],
        "crashed"
    );
    assert_eq!(sandbox.json("parse inside")["status"], "passed");
}

#[test]
fn the_abort_that_reports_failed_tests_is_no_crash() {
    let sandbox = Sandbox::new();
    let log = "ATest\nTEST 0: [FAILED]\n  what():  One or more tests failed\nAborted\n";
    sandbox.write("log", log);

    assert_eq!(sandbox.json_exiting(1, "parse log")["status"], "failed");
}

#[test]
fn a_death_that_a_script_hides_is_seen() {
    let sandbox = Sandbox::new();
    let results = format!("printf '{TEST_STARTS}{TEST_ENDS}'");

    sandbox.program(&format!("{results}; echo Aborted"), "parser = 'gtest'");
    let on_stdout = sandbox.json_exiting(1, "run p");
    sandbox.program(&format!("{results}; echo Aborted >&2"), "parser = 'gtest'");
    let on_stderr = sandbox.json("run p");

    assert_eq!(on_stdout["status"], "crashed");
    assert_contains(on_stderr["warnings"][0].text(), "`Aborted`");
}

#[test]
fn a_fatal_symptom_fails_the_run_wherever_it_is_printed() {
    const LIBRARY: &str = "markers = ['marker']
        build.commands = [['true']]
        symptoms = [{ code = 'slow', regex = 'no GPU', cause = 'a', cure = 'b', fatal = true }]";
    let sandbox = Sandbox::new();
    sandbox.write("meta/libraries/lib.toml", LIBRARY);
    sandbox.write("tree/marker", "");
    sandbox.ok("instance add lib --source tree");
    let in_a_parsed_line = format!("printf '{TEST_STARTS}[----------] no GPU\n{TEST_ENDS}'");

    for (script, keys) in [
        ("echo no GPU", ""),
        ("echo no GPU >&2", ""),
        ("printf '%5000s' 'no GPU'", ""),
        (
            "echo no GPU, took 5",
            "metrics = [{ name = 't', regex = 'took ${NUMBER}' }]",
        ),
        (&in_a_parsed_line, "parser = 'gtest'"),
    ] {
        sandbox.script("programs/p/main.sh", script);
        sandbox.manifest(&format!(
            "library = 'lib'\n[commands.main]\nexecutable = './main.sh'\n{keys}"
        ));

        let run = sandbox.json_exiting(1, "run p");

        assert_eq!(diagnosis_codes(&run), json!(["slow"]), "{script}");
    }
}
