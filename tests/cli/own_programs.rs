//! Users' own programs and libraries, with the real build tools, GoogleTest and Google Benchmark.

use crate::support::programs::{LATENCY, PRINT_TIME_IN_C};
use crate::support::{
    Json, Sandbox, assert_contains, diagnosis_codes, primary, primary_metrics, read_fixture,
    without_costs,
};
use serde_json::json;

#[test]
fn new_writes_an_example_that_works() {
    let sandbox = Sandbox::new();

    sandbox.ok("new mine").says("armbench benchmark mine");

    let run = sandbox.json("benchmark mine --env SIZE=1000 --repetitions 1");
    assert_eq!(primary(&run)["samples"][0].items().len(), 5);
    sandbox.run("new mine").exits(2).says("exists already");
    sandbox.run("new ../up").exits(2);
}

/// Checks that a library is built once with its option `TIME`. Its source is `main.c` and the
/// `build_file`, and `build_keys` are its `[build]` table.
#[track_caller]
fn assert_library_builds(build_file: &str, content: &str, build_keys: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("lib/main.c", PRINT_TIME_IN_C);
    sandbox.write(&format!("lib/{build_file}"), content);
    sandbox.write(
        "meta/libraries/mine.toml",
        format!("markers = ['{build_file}']\n[build]\n{build_keys}"),
    );
    sandbox.manifest(&format!(
        "library = 'mine'
        [commands.c]
        executable = '${{BUILD_DIR}}/main'
        {LATENCY}"
    ));
    sandbox.ok("instance add mine --source lib --set TIME=42");

    let run = sandbox.json("benchmark p --repetitions 1");

    assert_eq!(primary(&run)["mean"], 42.0);
    sandbox.ok("compile p").says("up to date");
}

#[test]
#[ignore = "needs make"]
fn a_library_builds_with_make() {
    assert_library_builds(
        "Makefile",
        "$(OUT)/main: main.c\n\tcc -DTIME=$(TIME) -o $@ $<\n",
        "commands = [['make', '-j${JOBS}', 'OUT=${BUILD_DIR}', '${OPTIONS}', '${TARGETS}']]",
    );
}

#[test]
#[ignore = "needs CMake and make"]
fn a_library_builds_with_cmake() {
    assert_library_builds(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.10)
        project(p C)
        add_executable(main main.c)
        add_compile_definitions(TIME=${TIME})",
        "option = '-D${KEY}=${VALUE}'
        commands = [
            ['cmake', '-S', '.', '-B', '${BUILD_DIR}', '${OPTIONS}'],
            ['cmake', '--build', '${BUILD_DIR}', '--target', '${TARGET_NAMES}'],
        ]",
    );
}

#[test]
#[ignore = "needs SCons"]
fn a_library_builds_with_scons() {
    const SCONSTRUCT: &str = "
out = ARGUMENTS['out']
SConsignFile(out + '/.scons')
Program(out + '/main', Object(out + '/main.o', 'main.c', CPPDEFINES={'TIME': ARGUMENTS['TIME']}))
";
    assert_library_builds(
        "SConstruct",
        SCONSTRUCT,
        "commands = [['scons', 'out=${BUILD_DIR}', '${OPTIONS}', '${TARGETS}']]",
    );
}

#[test]
fn a_programs_own_build_can_link_to_its_library() {
    let sandbox = Sandbox::new();
    sandbox.write("lib/lib.c", "int answer(void) { return 7; }");
    sandbox.write(
        "meta/libraries/mine.toml",
        "build.commands = [['cc', '-shared', '-fPIC', '-o', '${BUILD_DIR}/libmine.so', 'lib.c']]",
    );
    sandbox.write(
        "programs/p/main.c",
        format!("int answer(void);\n#define TIME answer()\n{PRINT_TIME_IN_C}"),
    );
    sandbox.manifest(
        "library = 'mine'
        commands.c.executable = '${BUILD_DIR}/main'
        [build]
        library_files = ['libmine.so']
        commands = [['cc', 'main.c', '-o', '${BUILD_DIR}/main', '-L${LIBRARY_BUILD_DIR}', '-lmine']]",
    );
    sandbox.ok("instance add mine --source lib");

    sandbox
        .ok("benchmark p --live --repetitions 1")
        .says("took 7 ms");
}

const CK_TIMER: &str =
    r#"{"execution_time": 1.5, "execution_time_kernel_0": 0.5, "run_time_state": {"n": 3}}"#;

const RATE_FROM_JSON: &str = "parser = 'json'
metrics = [{ name = 'rate', json = 'run_time_state.n', unit = 'fps', better = 'higher' }]";

#[test]
fn metrics_come_from_a_json_file_and_then_not_from_stdout() {
    let sandbox = Sandbox::new();
    sandbox.program(
        &format!(r#"echo '{{"a": 9}}'; echo '{CK_TIMER}' > tmp-ck-timer.json"#),
        "parser = 'json'
        parse_file = 'tmp-ck-timer.json'",
    );

    let run = sandbox.json("benchmark p --repetitions 2");

    assert_eq!(
        without_costs(&run["metrics"]).each("mean"),
        json!([1.5, 0.5, 3.0])
    );
    assert_eq!(
        without_costs(&run["metrics"]).each("primary"),
        json!([true, false, false])
    );
    assert_eq!(primary(&run)["unit"], "s");
}

#[test]
fn a_manifest_picks_its_metrics_from_json_on_stdout() {
    let sandbox = Sandbox::new();
    sandbox.program(&format!("echo starting; echo '{CK_TIMER}'"), RATE_FROM_JSON);

    let run = sandbox.json("run p");

    assert_eq!(without_costs(&run["metrics"]).each("name"), json!(["rate"]));
}

#[test]
fn missing_json_gets_one_diagnosis() {
    let sandbox = Sandbox::new();
    let from_file = "parser = 'json'\nparse_file = 'x'";

    for (script, keys, code) in [
        (r#"echo '{"n": 1}'"#, RATE_FROM_JSON, "no-metrics"),
        ("echo hello", "parser = 'json'", "no-metrics"),
        ("true", from_file, "no-file"),
        ("kill -SEGV $$", from_file, "crashed"),
    ] {
        sandbox.program(script, keys);

        let run = sandbox.json_exiting(1, "run p");

        assert_eq!(diagnosis_codes(&run), json!([code]), "{script}");
    }
}

/// Holds the program `p`, which g++ builds from a file of `tests/fixtures/own`.
fn with_cpp_program(source: &str, libraries: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "programs/p/main.cpp",
        read_fixture(&format!("own/{source}")),
    );
    sandbox.manifest(&format!(
        "env.FILTER = ''
        build.commands = [['g++', 'main.cpp', '-o', '${{BUILD_DIR}}/main', {libraries}]]
        [commands.c]
        executable = '${{BUILD_DIR}}/main'
        filter_variable = 'FILTER'
        {keys}"
    ));
    sandbox
}

// The build takes most of the time, so one test does all the checks.
#[test]
#[ignore = "needs g++ and GoogleTest"]
fn the_real_googletest_is_read_filtered_and_run_again() {
    let sandbox = with_cpp_program(
        "gtest.cpp",
        "'-lgtest', '-lgtest_main'",
        "args = ['--gtest_filter=${FILTER?}']
        parser = 'gtest'",
    );

    let run = sandbox.json_exiting(1, "run p");
    let counts = json!({
        "passed": 4, "failed": 2, "crashed": 0, "skipped": 1, "expected_failures": 0, "disabled": 1,
    });
    assert_eq!(run["counts"], counts);
    assert_contains(run["failures"][0]["message"].text(), "Which is: 2");

    let suggested = run["failure_groups"][1]["command"].text();
    let again = sandbox.json_exiting(1, suggested.trim_start_matches("armbench"));
    assert_eq!(
        again["failures"].each("test"),
        json!(["All/Sizes.AreSmall/1"])
    );
    assert_eq!(again["counts"]["passed"], 0);

    let brief = sandbox.json_exiting(1, "run p -- --gtest_brief=1");
    assert_eq!(brief["counts"], counts);
    let unmatched = sandbox.json_exiting(1, "run p --env FILTER=Nothing");
    assert_eq!(unmatched["status"], "no-tests");
    let crashed = sandbox.json_exiting(1, "run p --env FILTER=*Crashes --env CRASH=1");
    assert_eq!(crashed["failures"][0]["test"], "Sum.Crashes");
    sandbox.ok("run p --env FILTER=*Passes");
}

#[test]
fn known_failures_excuse_googletests_exit_code_and_not_a_sanitizers() {
    let sandbox = Sandbox::new();
    sandbox.write("log", read_fixture("suites/gtest.log"));
    sandbox.write("known", "Sum.Fails\nAll/*");

    sandbox.program("cat $ROOT/log; exit 1", "parser = 'gtest'");
    sandbox.ok("run p --known-failures known");

    sandbox.program("cat $ROOT/log; exit 23", "parser = 'gtest'");
    sandbox.run("run p --known-failures known").exits(1);
}

#[test]
#[ignore = "needs g++ and Google Benchmark"]
fn the_real_google_benchmark_is_read_in_both_formats() {
    let sandbox = with_cpp_program(
        "benchmark.cpp",
        "'-lbenchmark'",
        "args = ['--benchmark_filter=${FILTER?}', '--benchmark_min_time=0.01']
        parser = 'google-benchmark'",
    );

    for format in ["json", "console"] {
        let format_flag = format!("--benchmark_format={format}");
        assert_repetitions_and_aggregates_are_read(&sandbox, &format_flag);
        assert_errors_and_empty_filters_fail(&sandbox, &format_flag);
    }
}

fn assert_repetitions_and_aggregates_are_read(sandbox: &Sandbox, format_flag: &str) {
    let counting = format!("run p --env FILTER=Count -- {format_flag}");

    let run = sandbox.json(&format!("{counting} --benchmark_repetitions=3"));
    let [short, long] = primary_metrics(&run)[..] else {
        panic!("expected two primary metrics in {run:#}");
    };
    assert_eq!(short["test"], "Count/8");
    assert_eq!(long["test"], "Count/8000");
    assert_eq!(short["samples"][0].items().len(), 3);
    assert_eq!(long["samples"][0].items().len(), 3);
    assert_eq!(long["unit"], "us");
    // It does a thousand times the work, which no load on the machine makes up for.
    assert!(long["mean"].number() > short["mean"].number(), "{run:#}");

    let aggregates = sandbox.json(&format!(
        "{counting} --benchmark_repetitions=2 --benchmark_report_aggregates_only"
    ));
    assert!(primary(&aggregates)["mean"].is_f64(), "{aggregates:#}");
    assert_eq!(aggregates["counts"]["passed"], 2);
}

fn assert_errors_and_empty_filters_fail(sandbox: &Sandbox, format_flag: &str) {
    let all = sandbox.json_exiting(1, &format!("run p -- {format_flag}"));
    let none = sandbox.json_exiting(1, &format!("run p --env FILTER=Nothing -- {format_flag}"));

    assert_eq!(
        all["failures"],
        json!([{ "test": "Broken", "status": "failed", "message": "no device" }])
    );
    assert_eq!(none["diagnoses"][0]["code"], "no-tests");
}
