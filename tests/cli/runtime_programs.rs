//! How the bundled runtimes are found and started, on scripts that print recordings.
//! `tests/real_runtimes.rs` has the runtimes themselves.

use crate::support::{Json, Sandbox, diagnosis_codes, fixture, metric};
use serde_json::{Value, json};

/// Shell code that behaves as `onnxruntime_perf_test`, and notes its name and arguments.
fn perf_test(sandbox: &Sandbox) -> String {
    let recordings = fixture("runtimes");
    let (root, recordings) = (sandbox.root_text(), recordings.display());
    format!(
        r#"echo "${{0##*/}} $*" >> '{root}/starts'
        ls > '{root}/listing'
        case $* in *'-p profile'*) cp '{recordings}/onnxruntime-profile.json' profile_2026-01-01.json ;; esac
        cat '{recordings}/onnxruntime.log'"#
    )
}

fn with_onnxruntime(executable: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.script(&format!("ort/{executable}"), &perf_test(&sandbox));
    sandbox.write("models/net.onnx", "weights");
    sandbox.ok("instance add onnxruntime --prebuilt ort");
    sandbox
}

const RUN: &str = "run onnxruntime --env MODEL=models/net.onnx";

#[test]
fn the_operators_come_from_a_second_start_and_the_headline_from_the_first() {
    let sandbox = with_onnxruntime("build/Linux/Release/onnxruntime_perf_test");

    let run = sandbox.json(RUN);

    let plain = "onnxruntime_perf_test -e cpu -x 1 -r 20 -m times -I -s net.onnx";
    assert_eq!(
        sandbox.read("starts"),
        format!("{plain}\n{plain} -p profile")
    );
    assert_eq!(run["headline"]["name"], "inference");
    assert_eq!(metric(&run, "operator/conv2")["kernel"]["backend"], "CPU");
    assert!(metric(&run, "first inference")["mean"].is_number());
}

#[test]
fn a_fallback_that_only_the_second_start_shows_fails_the_run() {
    let sandbox = with_onnxruntime("bin/onnxruntime_perf_test");

    let refused = sandbox.json_exiting(1, &format!("{RUN} --env BACKEND=ACL"));
    let allowed = sandbox.json(&format!("{RUN} --env BACKEND=armcl --env ALLOW_FALLBACK=1"));

    assert_eq!(diagnosis_codes(&refused), json!(["fell-back"]));
    assert!(
        refused["diagnoses"][0]["cause"]
            .text()
            .contains("not on ACL: ReorderInput, conv1")
    );
    assert_eq!(allowed["fallback"]["allowed"], true);
    assert!(
        allowed["warnings"][0]
            .text()
            .starts_with("ALLOW_FALLBACK accepts")
    );
    assert!(sandbox.read("starts").contains("-e acl"));
}

#[test]
fn a_python_environment_runs_the_wheel() {
    let sandbox = with_onnxruntime("bin/python3");

    let run = sandbox.json(RUN);

    assert_eq!(run["command"], "run");
    assert!(run["argv"][1].text().ends_with("onnxruntime/wheel.py"));
    assert!(std::path::Path::new(run["argv"][1].text()).is_file());
}

#[test]
fn an_installed_runtime_is_the_one_on_the_path_of_the_machine_that_runs() {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.write("net.onnx", "weights");
    sandbox.script("bin/onnxruntime_perf_test", &perf_test(&sandbox));
    sandbox.ok("instance add onnxruntime --installed");

    for place in ["", "--target ssh://board"] {
        let run = sandbox.json(&format!("run onnxruntime --env MODEL=net.onnx {place}"));

        assert_eq!(run["argv"][0], "onnxruntime_perf_test");
        assert_eq!(run["instance"]["kind"], "installed");
        assert_eq!(sandbox.read("listing"), "net.onnx");
    }
    sandbox
        .run("instance add armcl --installed")
        .exits(2)
        .says("--source or --prebuilt");
}

#[test]
fn a_model_brings_its_other_parts() {
    let sandbox = with_onnxruntime("bin/onnxruntime_perf_test");
    for name in [
        "net.onnx.data",
        "other.onnx",
        "big-00001-of-00002.gguf",
        "big-00002-of-00002.gguf",
    ] {
        sandbox.write(&format!("models/{name}"), name);
    }
    let inputs = |model: &str| -> Vec<Value> {
        let run = sandbox.json(&format!("run onnxruntime --env MODEL=models/{model}"));
        run["inputs"]
            .items()
            .iter()
            .map(|input| input["name"].clone())
            .collect()
    };

    assert_eq!(inputs("net.onnx"), ["net.onnx", "net.onnx.data"]);
    assert_eq!(inputs("big-00001-of-00002.gguf").len(), 2);
}

#[test]
fn what_is_missing_or_unknown_is_refused_before_anything_starts() {
    let sandbox = with_onnxruntime("bin/onnxruntime_perf_test");
    sandbox.ok("instance add onednn --installed");

    for (line, message) in [
        ("run onnxruntime", "--env MODEL=FILE"),
        ("run onnxruntime --env MODEL=absent.onnx", "absent.onnx"),
        ("run onnxruntime --env MODEL=models", "not a file"),
        (
            &format!("{RUN} --env BACKEND=gpu"),
            "one of cpu, armcl, xnnpack",
        ),
        ("run onednn", "after `--`"),
        ("run litert --env MODEL=models/net.onnx", "--installed"),
    ] {
        sandbox.run(line).exits(2).says(message);
    }
    sandbox.assert_absent("starts");
}

#[test]
fn a_new_wheel_in_an_environment_is_another_build() {
    let sandbox = with_onnxruntime("bin/python3");
    let packages = "ort/lib/python3.11/site-packages";
    let fingerprint_after = |file: &str| {
        sandbox.write(&format!("{packages}/{file}"), file);
        sandbox.json(RUN)["instance"]["fingerprint"].clone()
    };

    let first = fingerprint_after("onnxruntime/capi/state.so");

    assert_eq!(fingerprint_after("numpy/core.so"), first);
    assert_ne!(fingerprint_after("onnxruntime/capi/provider.so"), first);
}

#[test]
fn a_program_with_another_onednn_inside_does_not_pass_for_the_instance() {
    let sandbox = Sandbox::new();
    let log = fixture("runtimes/onednn.log");
    sandbox.script("app", &format!("cat '{}'", log.display()));
    sandbox.write("dnnl/CMakeLists.txt", r#"set(PROJECT_VERSION "3.7.2")"#);
    sandbox.ok("instance add onednn --prebuilt dnnl");

    let run = sandbox.json_exiting(1, "run onednn -- ./app");

    assert_eq!(diagnosis_codes(&run), json!(["wrong-library"]));
    assert_eq!(run["headline"], Value::Null);
}

#[test]
#[ignore = "needs git"]
fn a_bisection_names_the_commit_and_the_operator() {
    let sandbox = Sandbox::new();
    let recordings = fixture("runtimes");
    sandbox.write("net.onnx", "weights");
    sandbox.write("ort/VERSION_NUMBER", "1.20.0\n");
    sandbox.write("ort/tools/ci_build/build.py", "");
    // `python3 build.py --build_dir FOLDER`
    sandbox.script(
        "bin/python3",
        r#"mkdir -p "$3/Release" && cp main.sh "$3/Release/onnxruntime_perf_test""#,
    );
    sandbox.script("bin/cmake", "");
    for (commit, more) in [("one", ""), ("two", ""), ("heavier", "1"), ("four", "1")] {
        let script = format!(
            r#"# {commit}
            sed -E '/"conv3/s/"dur" :[0-9]+/"dur" :{more}500/' '{}/onnxruntime-profile.json' > profile_1.json
            echo 'Average inference time cost: {more}2 ms'"#,
            recordings.display()
        );
        sandbox.script("ort/main.sh", &script);
        if commit == "one" {
            sandbox.commit_all("ort");
        } else {
            sandbox.git("ort", &format!("commit -qam {commit}"));
        }
    }
    sandbox.ok("instance add onnxruntime --source ort");

    let output = sandbox.ok("bisect onnxruntime --env MODEL=net.onnx --good HEAD~3 --bad HEAD");

    output
        .says("heavier")
        .says("The operator conv3 explains 100%");
}
