//! Users' own programs and libraries, with the real build tools, GoogleTest and Google Benchmark.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;

const MAIN: &str =
    "#include <stdio.h>\nint main(void) { printf(\"took %d ms\\n\", TIME); return 0; }\n";

fn built_with(sandbox: &Sandbox, source: &str, libraries: &str, keys: &str) {
    sandbox.write(
        "programs/p/main.cpp",
        fs::read(fixture(&format!("own/{source}"))).unwrap(),
    );
    let build =
        format!("build.commands = [['g++', 'main.cpp', '-o', '${{BUILD_DIR}}/main', {libraries}]]");
    sandbox.write("programs/p/program.toml", format!("env.FILTER = ''\n{build}\n[commands.c]\nexecutable = '${{BUILD_DIR}}/main'\nfilter_variable = 'FILTER'\n{keys}"));
}

/// Checks a JSON or TOML file against a published schema, with Python's jsonschema.
fn follows(schema: &str, file: &Path) -> bool {
    let script = "import sys, json, tomllib, jsonschema\nload = tomllib.load if sys.argv[2].endswith('toml') else json.load\n\
                  jsonschema.validate(load(open(sys.argv[2], 'rb')), json.load(open(sys.argv[1])))";
    let schema = format!("{}/docs/schemas/{schema}.json", env!("CARGO_MANIFEST_DIR"));
    let output = duct::cmd!("/usr/bin/python3", "-c", script, schema, file)
        .stderr_capture()
        .unchecked()
        .run()
        .unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() || complaint.contains("ValidationError"),
        "{complaint}"
    );
    output.status.success()
}

#[test]
fn new_writes_an_example_that_works() {
    let sandbox = Sandbox::new();
    sandbox.ok("new mine").says("armbench benchmark mine");
    assert_eq!(
        primary(&sandbox.json("benchmark mine --env SIZE=1000 --repetitions 1", 0))["samples"][0]
            .as_array()
            .unwrap()
            .len(),
        5
    );
    sandbox.run("new mine").exits(2).says("exists already");
    sandbox.run("new ../up").exits(2);
}

#[test]
fn a_library_builds_with_make_cmake_or_scons() {
    let cases = [
        (
            "Makefile",
            "$(OUT)/main: main.c\n\tcc -DTIME=$(TIME) -o $@ $<\n",
            "commands = [['make', '-j${JOBS}', 'OUT=${BUILD_DIR}', '${OPTIONS}', '${TARGETS}']]",
        ),
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.10)\nproject(p C)\nadd_executable(main main.c)\nadd_compile_definitions(TIME=${TIME})\n",
            "option = '-D${KEY}=${VALUE}'\ncommands = [['cmake', '-S', '.', '-B', '${BUILD_DIR}', '${OPTIONS}'], ['cmake', '--build', '${BUILD_DIR}', '--target', '${TARGET_NAMES}']]",
        ),
        (
            "SConstruct",
            "out = ARGUMENTS['out']\nSConsignFile(out + '/.scons')\nProgram(out + '/main', Object(out + '/main.o', 'main.c', CPPDEFINES={'TIME': ARGUMENTS['TIME']}))\n",
            "commands = [['scons', 'out=${BUILD_DIR}', '${OPTIONS}', '${TARGETS}']]",
        ),
    ];
    for (file, text, build) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("lib/main.c", MAIN);
        sandbox.write(&format!("lib/{file}"), text);
        sandbox.write(
            "meta/libraries/mine.toml",
            format!("markers = ['{file}']\n[build]\n{build}"),
        );
        sandbox.write(
            "programs/p/program.toml",
            format!(
                "library = 'mine'\n[commands.c]\nexecutable = '${{BUILD_DIR}}/main'\n{}",
                crate::running::LATENCY
            ),
        );
        sandbox.ok("instance add mine --source lib --set TIME=42");
        assert_eq!(
            primary(&sandbox.json("benchmark p --repetitions 1", 0))["mean"],
            42.0,
            "{file}"
        );
        sandbox.ok("compile p").says("up to date");
    }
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
        format!("int answer(void);\n#define TIME answer()\n{MAIN}"),
    );
    let build = "build = { library_files = ['libmine.so'], commands = [['cc', 'main.c', '-o', '${BUILD_DIR}/main', '-L${LIBRARY_BUILD_DIR}', '-lmine']] }";
    sandbox.write(
        "programs/p/program.toml",
        format!("library = 'mine'\n{build}\ncommands.c.executable = '${{BUILD_DIR}}/main'"),
    );
    sandbox.ok("instance add mine --source lib");
    sandbox
        .ok("benchmark p --live --repetitions 1")
        .says("took 7 ms");
}

#[test]
fn metrics_come_from_json_on_stdout_or_in_a_file() {
    let sandbox = Sandbox::new();
    let timer =
        r#"{"execution_time": 1.5, "execution_time_kernel_0": 0.5, "run_time_state": {"n": 3}}"#;
    sandbox.program(
        &format!("echo '{{\"a\": 9}}'; echo '{timer}' > tmp-ck-timer.json"),
        "parser = 'json'\nparse_file = 'tmp-ck-timer.json'",
    );
    let run = sandbox.json("benchmark p --repetitions 2", 0);
    assert_eq!(
        (
            each(&run["metrics"], "mean"),
            each(&run["metrics"], "primary"),
            &primary(&run)["unit"]
        ),
        (
            json!([1.5, 0.5, 3.0]),
            json!([true, false, false]),
            &json!("s")
        )
    );
    let picked = "parser = 'json'\nmetrics = [{ name = 'rate', json = 'run_time_state.n', unit = 'fps', better = 'higher' }]";
    sandbox.program(&format!("echo starting; echo '{timer}'"), picked);
    assert_eq!(
        each(&sandbox.json("run p", 0)["metrics"], "name"),
        json!(["rate"])
    );
    let failures = [
        ("echo '{\"n\": 1}'", picked, "no-metrics"),
        ("echo hello", "parser = 'json'", "no-metrics"),
        ("true", "parser = 'json'\nparse_file = 'x'", "no-file"),
        (
            "kill -SEGV $$",
            "parser = 'json'\nparse_file = 'x'",
            "crashed",
        ),
    ];
    for (body, keys, code) in failures {
        sandbox.program(body, keys);
        assert_eq!(
            each(&sandbox.json("run p", 1)["diagnoses"], "code"),
            json!([code])
        );
    }
}

#[test]
fn the_real_googletest() {
    let sandbox = Sandbox::new();
    built_with(
        &sandbox,
        "gtest.cpp",
        "'-lgtest', '-lgtest_main'",
        "args = ['--gtest_filter=${FILTER?}']\nparser = 'gtest'",
    );
    let run = sandbox.json("run p", 1);
    assert_eq!(
        run["counts"],
        json!({ "passed": 4, "failed": 2, "crashed": 0, "skipped": 1, "expected_failures": 0, "disabled": 1 })
    );
    assert!(
        run["failures"][0]["message"]
            .as_str()
            .unwrap()
            .contains("Which is: 2")
    );
    let again = sandbox.json(
        run["failure_groups"][1]["command"]
            .as_str()
            .unwrap()
            .trim_start_matches("armbench"),
        1,
    );
    assert_eq!(
        (each(&again["failures"], "test"), &again["counts"]["passed"]),
        (json!(["All/Sizes.AreSmall/1"]), &json!(0))
    );
    assert_eq!(
        sandbox.json("run p -- --gtest_brief=1", 1)["counts"],
        run["counts"]
    );
    assert_eq!(
        sandbox.json("run p --env FILTER=Nothing", 1)["status"],
        "no-tests"
    );
    assert_eq!(
        sandbox.json("run p --env FILTER=*Crashes --env CRASH=1", 1)["failures"][0]["test"],
        "Sum.Crashes"
    );
    sandbox.ok("run p --env FILTER=*Passes");

    // A sanitizer's exit code is not excused by known failures.
    sandbox.write("known", "Sum.Fails\nAll/*");
    for (own, code) in [(1, 0), (23, 1)] {
        sandbox.program(
            &format!(
                "cat '{}'; exit {own}",
                fixture("suites/gtest.log").display()
            ),
            "parser = 'gtest'",
        );
        sandbox.run("run p --known-failures known").exits(code);
    }
}

#[test]
fn the_real_google_benchmark() {
    let sandbox = Sandbox::new();
    built_with(
        &sandbox,
        "benchmark.cpp",
        "'-lbenchmark'",
        "args = ['--benchmark_filter=${FILTER?}', '--benchmark_min_time=0.01']\nparser = 'google-benchmark'",
    );
    for format in ["json", "console"] {
        let run = sandbox.json(
            &format!(
                "run p --env FILTER=Count -- --benchmark_format={format} --benchmark_repetitions=3"
            ),
            0,
        );
        let timed: Vec<&Value> = run["metrics"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|metric| metric["primary"] == true)
            .collect();
        assert_eq!(
            timed
                .iter()
                .map(|one| (
                    one["test"].as_str().unwrap(),
                    one["samples"][0].as_array().unwrap().len()
                ))
                .collect::<Vec<_>>(),
            [("Count/8", 3), ("Count/8000", 3)]
        );
        assert!(timed[1]["unit"] == "us" && timed[1]["mean"].as_f64() > timed[0]["mean"].as_f64());
        let run = sandbox.json(&format!("run p -- --benchmark_format={format}"), 1);
        assert_eq!(
            run["failures"],
            json!([{ "test": "Broken", "status": "failed", "message": "no device" }])
        );
        let run = sandbox.json(&format!("run p --env FILTER=Count -- --benchmark_format={format} --benchmark_repetitions=2 --benchmark_report_aggregates_only"), 0);
        assert!(primary(&run)["mean"].is_f64() && run["counts"]["passed"] == 2);
        assert_eq!(
            sandbox.json(
                &format!("run p --env FILTER=Nothing -- --benchmark_format={format}"),
                1
            )["diagnoses"][0]["code"],
            "no-tests"
        );
    }
}

#[test]
fn the_published_schemas_are_current_and_tell_good_from_bad() {
    let (sandbox, checkout) = (Sandbox::new(), Path::new(env!("CARGO_MANIFEST_DIR")));
    for name in ["program", "library", "result"] {
        let published =
            fs::read_to_string(checkout.join(format!("docs/schemas/{name}.json"))).unwrap();
        assert!(
            sandbox.ok(&format!("schema {name}")).stdout == published,
            "run: armbench schema {name} > docs/schemas/{name}.json"
        );
    }
    for (schema, glob) in [
        ("program", "programs/*/program.toml"),
        ("program", "meta/example/*.toml"),
        ("library", "meta/libraries/*"),
        ("result", "results/example/result.json"),
    ] {
        for file in glob::glob(&format!(
            "{}/{glob}",
            glob::Pattern::escape(checkout.to_str().unwrap())
        ))
        .unwrap()
        .flatten()
        {
            assert!(follows(schema, &file), "{}", file.display());
        }
    }
    let board = crate::boards::rk3399();
    board.program("true", "");
    let parsed = sandbox.json(
        &format!("parse '{}'", fixture("suites/gtest.log").display()),
        1,
    );
    for mut run in [board.json("benchmark p --repetitions 1", 0), parsed] {
        sandbox.write("result.json", run.to_string());
        assert!(follows("result", &sandbox.path("result.json")));
        run["counts"]["passed"] = json!("many");
        sandbox.write("result.json", run.to_string());
        assert!(!follows("result", &sandbox.path("result.json")));
    }
    sandbox.write("bad.toml", "commands.c.exectuable = 'x'");
    assert!(!follows("program", &sandbox.path("bad.toml")));
}

#[test]
fn an_imported_ck_program_builds_and_runs() {
    let sandbox = Sandbox::new();
    let meta = json!({
        "compiler_env": "CK_CC", "source_files": ["main.c"], "target_file": "a", "build_compiler_vars": { "TIME": 3 }, "run_vars": { "WORDS": "a b", "N": 1 },
        "run_deps": { "weights": {} }, "novelty": 1,
        "run_cmds": {
            "plain": { "ignore_return_code": "yes", "run_time": { "run_cmd_main": "$#BIN_FILE#$ $<<WORDS>>$" } },
            "by script": { "run_time": { "run_cmd_main": "..$#dir_sep#$run$#script_ext#$ $<<N>>$ > tmp-ck-timer.json", "fine_grain_timer_file": "tmp-ck-timer.json" } },
        },
    });
    sandbox.write("ck/old/.cm/meta.json", meta.to_string());
    sandbox.write("ck/old/main.c", MAIN);
    sandbox.script("ck/old/run.sh", "echo \"{\\\"execution_time\\\": $1}\"");
    let left = sandbox.json("import ck/old", 0)["not_carried_over"].to_string();
    assert!(
        ["run_deps: install weights", "novelty", "ignore_return_code"]
            .iter()
            .all(|what| left.contains(what)),
        "{left}"
    );
    let run = sandbox
        .ok("run old --cmd-key plain --json")
        .says("took 3 ms")
        .json();
    assert_eq!(
        run["argv"].as_array().unwrap()[1..],
        [json!("a"), json!("b")]
    );
    assert_eq!(
        primary(&sandbox.json("run old --cmd-key by-script --env N=4", 0))["mean"],
        4.0
    );
    sandbox.run("import ck/old").exits(2).says("exists already");
    for bad in ["[]", "{", "{}", r#"{"run_cmds": {"a": 5}}"#] {
        sandbox.write("bad.json", bad);
        sandbox.run("import bad.json").exits(2).says("bad.json");
    }
    assert!(!sandbox.path("programs/bad").exists());
}

#[test]
fn every_public_ck_program_imports() {
    let Some(folder) = shared("ck") else { return };
    let sandbox = Sandbox::new();
    for path in fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().unwrap() == "json")
    {
        let meta: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let name = sandbox.json(&format!("import '{}'", path.display()), 0)["name"]
            .as_str()
            .unwrap()
            .to_owned();
        assert_eq!(
            sandbox.json(&format!("list {name}"), 0)["commands"]
                .as_array()
                .unwrap()
                .len(),
            meta["run_cmds"].as_object().unwrap().len(),
            "{name}"
        );
    }
}
