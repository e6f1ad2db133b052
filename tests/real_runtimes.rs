//! The five runtimes themselves, on tiny models, and ocltst. `scripts/test.sh --full` sets them up.
//!
//! llama.cpp and Arm NN are Debian's builds for arm64, under qemu-user.

mod support;

use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::PathBuf;
use support::{Json, Sandbox, diagnosis_codes, fixture, metric};

/// The size of the input of the tiny .tflite models.
const TFLITE_INPUT_VALUES: i32 = 32 * 32 * 16;

/// A sandbox with the runtimes' folders and the models in it.
fn with_runtimes() -> Sandbox {
    let folder = std::env::var_os("RUNTIMES").expect("run these tests with scripts/test.sh --full");
    let sandbox = Sandbox::new();
    for name in ["wheels", "armnn", "llama", "clr", "models"] {
        sandbox.link(name, PathBuf::from(&folder).join(name).to_str().unwrap());
    }
    sandbox
}

fn with_instance(library: &str, folder: &str) -> Sandbox {
    let sandbox = with_runtimes();
    sandbox.ok(&format!("instance add {library} --prebuilt {folder}"));
    sandbox
}

fn operator_names(run: &Value) -> BTreeSet<&str> {
    let metrics = run["metrics"].items().iter();
    let operators = metrics.filter(|metric| !metric["kernel"].is_null());
    operators.map(|metric| metric["name"].text()).collect()
}

/// Nine times in ten, the heavy model must be called slower than the plain one, with `operator`
/// first. `ARMBENCH_TEST_SEEDS` sets the number of trials.
fn assert_is_blamed(sandbox: &Sandbox, line: &str, ending: &str, operator: &str) {
    let trials = std::env::var("ARMBENCH_TEST_SEEDS").map_or(1, |count| count.parse().unwrap());
    let line =
        format!("{line} --budget 1m --vary MODEL=models/plain.{ending},models/heavy.{ending}");
    let mut blamed = 0;
    for _ in 0..trials {
        let experiment = sandbox.json(&line);
        let changes = experiment["comparisons"].items();
        let first_operator = changes
            .iter()
            .find(|change| change["kind"] == "kernel")
            .unwrap();
        blamed +=
            usize::from(changes[0]["verdict"] == "slower" && first_operator["name"] == operator);
    }
    println!("{operator} was blamed in {blamed} of {trials} trials");
    assert!(10 * blamed >= 9 * trials);
}

#[test]
#[ignore = "needs the runtimes"]
fn onnxruntime_blames_the_heavier_layer() {
    let sandbox = with_instance("onnxruntime", "wheels");

    assert_is_blamed(&sandbox, "benchmark onnxruntime", "onnx", "conv3");
}

#[test]
#[ignore = "needs the runtimes"]
fn armnn_blames_the_heavier_layer() {
    let sandbox = with_instance("armnn", "armnn");

    assert_is_blamed(
        &sandbox,
        "benchmark armnn --env ITERATIONS=3",
        "tflite",
        "Conv2D:0:2",
    );
}

#[test]
#[ignore = "needs the runtimes"]
fn the_outputs_of_one_model_match_and_those_of_another_are_wrong() {
    for (library, folder, ending, data) in [
        ("onnxruntime", "wheels", "onnx", "SEED=3"),
        ("litert", "wheels", "tflite", "SEED=3"),
        (
            "armnn",
            "armnn",
            "tflite",
            "INPUT=input.txt --cmd-key checked",
        ),
    ] {
        let sandbox = with_instance(library, folder);
        let values = (0..TFLITE_INPUT_VALUES).map(|index| format!("{}\n", index % 7 - 3));
        sandbox.write("input.txt", values.collect::<String>());
        sandbox.link(&format!("copy.{ending}"), &format!("models/plain.{ending}"));

        let experiment = sandbox.json(&format!(
            "benchmark {library} --env {data} --env ITERATIONS=2 --repetitions 1 \
             --vary MODEL=models/plain.{ending},copy.{ending},models/heavy.{ending}"
        ));

        let checks = experiment["variants"].each("output_checks");
        assert_eq!(
            [&checks[0][0]["matches"], &checks[1][0]["matches"]],
            [true, false],
            "{checks}"
        );
        assert!(checks[1][0]["differing"].integer() > 1_000, "{checks}");
    }
}

#[test]
#[ignore = "needs the runtimes"]
fn operators_keep_their_identity_from_run_to_run() {
    for (library, folder, model) in [
        ("onnxruntime", "wheels", "stray.onnx"),
        ("armnn", "armnn", "plain.tflite"),
    ] {
        let sandbox = with_instance(library, folder);
        let line = format!("benchmark {library} --env MODEL=models/{model} --repetitions 3");

        let runs = [sandbox.json(&line), sandbox.json(&line)];

        assert!(operator_names(&runs[0]).len() >= 4);
        assert_eq!(operator_names(&runs[0]), operator_names(&runs[1]));
        for metric in runs[0]["metrics"].items() {
            assert_eq!(metric["counted"].items().len(), 3, "{}", metric["name"]);
        }
        assert_eq!(
            sandbox.json(&format!("compare {} {}", runs[0]["id"], runs[1]["id"]))["backend_changes"],
            Value::Null
        );
    }
}

#[test]
#[ignore = "needs the runtimes"]
fn every_silent_fallback_fails_and_can_be_allowed() {
    for (library, folder, settings, cause) in [
        (
            "onnxruntime",
            "wheels",
            "plain.onnx --env BACKEND=armcl",
            "this build has no acl",
        ),
        (
            "onnxruntime",
            "wheels",
            "plain.onnx --env BACKEND=nonsense",
            "the whole model",
        ),
        (
            "litert",
            "wheels",
            "stray.tflite",
            "not on XNNPACK: stray (REVERSE_V2)",
        ),
        (
            "litert",
            "wheels",
            "plain.tflite --env BACKEND=npu",
            "the whole model",
        ),
        (
            "armnn",
            "armnn",
            "stray.tflite",
            "CpuRef, not on CpuAcc: ReverseV2:0:4",
        ),
        (
            "armnn",
            "armnn",
            "plain.tflite --env BACKEND=CpuAc --env ITERATIONS=1",
            "4 operators ran on CpuRef",
        ),
        (
            "llama-cpp",
            "llama",
            "plain.gguf --env BACKEND=gpu",
            "found no other device",
        ),
        (
            "llama-cpp",
            "llama",
            "plain.gguf --env BACKEND=kleidiai",
            "GGML_CPU_KLEIDIAI",
        ),
    ] {
        let sandbox = with_instance(library, folder);
        let line = format!("run {library} --env MODEL=models/{settings}");

        let refused = sandbox.json_exiting(1, &line);
        let allowed = sandbox.json(&format!("{line} --env ALLOW_FALLBACK=1"));

        assert_eq!(diagnosis_codes(&refused), json!(["fell-back"]), "{line}");
        support::assert_contains(refused["diagnoses"][0]["cause"].text(), cause);
        assert_eq!(allowed["fallback"]["allowed"], true, "{line}");
    }
}

#[test]
#[ignore = "needs the runtimes"]
fn a_file_that_is_no_model_fails_with_the_runtimes_reason() {
    for (library, folder) in [
        ("onnxruntime", "wheels"),
        ("litert", "wheels"),
        ("armnn", "armnn"),
        ("llama-cpp", "llama"),
    ] {
        let sandbox = with_instance(library, folder);
        sandbox.write("text.tflite", "no model at all");

        let run = sandbox.json_exiting(1, &format!("run {library} --env MODEL=text.tflite"));

        assert_eq!(run["headline"], Value::Null, "{library}");
        assert_ne!(diagnosis_codes(&run), json!(["fell-back"]), "{library}");
    }
}

#[test]
#[ignore = "needs the runtimes"]
fn armnn_has_armcls_kernels_under_its_layers_and_tells_when_a_layer_moves() {
    let sandbox = with_instance("armnn", "armnn");
    let line = "run armnn --env MODEL=models/plain.tflite --env ITERATIONS=2";

    let run = sandbox.json(&format!("{line} --name neon"));
    sandbox.ok(&format!("{line} --env BACKEND=reference --name plain"));

    let mut kernels = run["metrics"]
        .items()
        .iter()
        .map(|metric| &metric["kernel"]);
    assert!(
        kernels
            .any(|kernel| kernel["node"] == "Conv2D:0:1" && kernel["name"].text().contains("a64_"))
    );
    assert!(metric(&run, "first inference")["mean"].number() > 0.0);
    sandbox
        .ok("compare neon plain")
        .says("moved from CpuAcc (")
        .says(") to CpuRef.");
}

#[test]
#[ignore = "needs the runtimes"]
fn llamas_operators_are_timed_and_checked_and_an_empty_choice_is_no_pass() {
    let sandbox = with_instance("llama-cpp", "llama");
    let timing = "run llama-cpp --cmd-key operators --env OPERATOR=ARGMAX";

    let timed = sandbox.json(&format!("{timing} -- -p ne=.32,10,"));
    let checked = sandbox.json("run llama-cpp --cmd-key check --env OPERATOR=SQR -- -p f32");

    assert_eq!(
        Vec::from_iter(operator_names(&timed)),
        ["operator/ARGMAX(type=f32,ne=[32,10,1,1])"]
    );
    assert!(checked["counts"]["passed"].number() >= 1.0);
    for nothing in ["-- -p nothing", "--env BACKEND=Vulkan0"] {
        let run = sandbox.run(&format!("--json {timing} {nothing}")).json();
        assert_eq!(run["status"], "no-tests");
    }
}

fn with_onednn_program() -> Sandbox {
    let sandbox = with_runtimes();
    let source = fixture("own/onednn.cpp");
    sandbox.tool("g++", &[source.to_str().unwrap(), "-ldnnl", "-o", "app"]);
    sandbox
}

#[test]
#[ignore = "needs the runtimes"]
fn onednns_reference_routine_is_a_fallback() {
    let sandbox = with_onednn_program();
    sandbox.ok("instance add onednn --installed");

    sandbox.ok("run onednn --name fast -- ./app 64");
    sandbox
        .run("run onednn -- ./app 64 ref")
        .exits(1)
        .says("ran on ref:any");
    sandbox.ok("run onednn --name slow --env ALLOW_FALLBACK=1 -- ./app 64 ref");

    sandbox
        .ok("compare fast slow")
        .says("The primitive matmul 64x64")
        .says("to cpu (ref:any)");
}

#[test]
#[ignore = "needs the runtimes"]
fn the_pages_commands_work() {
    let sandbox = with_onednn_program();
    for (link, target) in [
        (".venv", "wheels"),
        ("old", "wheels"),
        ("new", "wheels"),
        ("llama.cpp", "llama"),
        ("minilm.onnx", "models/plain.onnx"),
        ("resnet18.tflite", "models/plain.tflite"),
        ("smollm2-q4_0.gguf", "models/plain.gguf"),
        ("smollm2-q8_0.gguf", "models/plain.gguf"),
    ] {
        sandbox.link(link, target);
    }

    sandbox.follow("runtimes", "docs/how-to/runtimes/onnxruntime.md");
    sandbox.follow("runtimes", "docs/how-to/runtimes/litert.md");
    sandbox.follow("runtimes", "docs/how-to/runtimes/armnn.md");
    sandbox.follow("runtimes", "docs/how-to/runtimes/llama-cpp.md");
    sandbox.follow("runtimes", "docs/how-to/runtimes/onednn.md");
}

#[test]
#[ignore = "needs the runtimes"]
fn ocltst_is_built_from_its_source_and_times_mem_combine() {
    let sandbox = with_runtimes();
    // Its own speed does not matter, and it builds sooner so.
    sandbox.ok("instance add ocltst --source clr/opencl --set CMAKE_BUILD_TYPE=None");
    sandbox.ok("compile ocltst");
    sandbox.compile_opencl("any-device.c", "any-device.so", "-shared -fPIC");

    let run = sandbox.json(&format!(
        "run ocltst --cmd-key mem-combine --env ARGS=-c --env LD_PRELOAD={}",
        sandbox.path("any-device.so").display()
    ));

    assert_eq!(run["counts"]["passed"], 11);
    let metrics = run["metrics"].items().iter();
    let rates: Vec<&Value> = metrics.filter(|metric| metric["primary"] == true).collect();
    assert_eq!(rates.len(), 11);
    assert!(rates.iter().all(|rate| rate["mean"].as_f64() > Some(0.0)));
}
