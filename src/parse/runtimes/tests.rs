//! What the runtimes' parsers make of our recordings, of cut ones, and of lines that only the
//! runtimes' sources show.

use crate::event::Stream;
use crate::parse::BackendRequest;
use crate::parse::tests::{cut_short, has_only_finite_means, read};
use crate::parse::{Findings, Format, ParsedVerdict, Reader, ReaderOptions};
use crate::record::{Code, Measurement};
use proptest::prelude::*;
use proptest::sample::Index;

macro_rules! recorded {
    ($name:literal) => {
        include_str!(concat!("../../../tests/fixtures/runtimes/", $name))
    };
}

const LOGS: [(Format, &str); 9] = [
    (Format::Armnn, recorded!("armnn-stray.log")),
    (Format::Litert, recorded!("litert-stray.log")),
    (Format::Litert, BENCHMARK_MODEL),
    (Format::LlamaBench, recorded!("llama-bench.jsonl")),
    (Format::LlamaBench, recorded!("llama-bench.md")),
    (Format::LlamaOps, recorded!("llama-ops.log")),
    (Format::Onednn, recorded!("onednn.log")),
    (Format::Onnxruntime, recorded!("onnxruntime.log")),
    (Format::Onnxruntime, recorded!("onnxruntime-profile.json")),
];

const BENCHMARK_MODEL: &str = "INFO: STARTING!
INFO: Explicitly applied XNNPACK delegate, and the model graph will be partially executed by the delegate w/ 2 delegate kernels.
INFO: count=1 curr=900
INFO: count=20 first=310 curr=300 min=290 max=320 avg=301.5 std=4
INFO: Inference timings in us: Init: 2.95034e+06, First inference: 900, Warmup (avg): 900, Inference (avg): 301.5
INFO: Operator-wise Profiling Info for Regular Benchmark Runs:
============================== Run Order ==============================
\t[node type]\t[start]\t[first]\t[avg ms]\t[%]\t[cdf%]\t[mem KB]\t[times called]\t[Name]
\tConvolution (NHWC, F32) IGEMM\t0.000\t0.500\t0.100\t66.0%\t66.0%\t0.000\t2\tDelegate/Convolution (NHWC, F32) IGEMM:0
\tREVERSE_V2\t0.200\t0.500\t0.075\t34.0%\t100.0%\t0.000\t1\t[flip]:1
============================== Top by Computation Time ==============================
";

fn read_asking_for(backend: &str, format: Format, log: &str) -> Findings {
    let request = BackendRequest {
        backend: Some(backend.into()),
        ..BackendRequest::default()
    };
    let options = ReaderOptions {
        format: Some(format),
        backend: Some(&request),
        ..ReaderOptions::default()
    };
    let mut ignore = |_: &ParsedVerdict<'_>| {};
    let mut reader = Reader::new(options, &mut ignore);
    reader.feed(Stream::Stdout, log.as_bytes());
    reader.finish().findings
}

fn cause(findings: Findings) -> Option<String> {
    findings.fallback.map(|fallback| fallback.cause)
}

/// Each as `name = mean on where`.
fn operators(findings: &Findings) -> Vec<String> {
    let describe = |measurement: &Measurement| {
        let kernel = measurement.kernel.as_ref()?;
        Some(format!(
            "{} = {} on {}",
            kernel.name,
            measurement.mean?,
            kernel.ran_on()?
        ))
    };
    findings.measurements.iter().filter_map(describe).collect()
}

/// A profile with one pass for each time, which every node takes.
fn profile(nodes: &[(&str, &str)], times: &[u32]) -> String {
    let mut events = Vec::new();
    for time in times {
        for (name, provider) in nodes {
            let args = format!(r#"{{"op_name": "Op", "provider": "{provider}ExecutionProvider"}}"#);
            events.push(format!(
                r#"{{"cat": "Node", "name": "{name}_kernel_time", "dur": {time}, "args": {args}}}"#
            ));
        }
        events.push(r#"{"cat": "Session", "name": "model_run", "dur": 99}"#.into());
    }
    format!("[{}]", events.join(",\n"))
}

#[test]
fn nodes_keep_their_names_when_the_optimiser_swaps_them() {
    let one = profile(
        &[("Reorder_token_3", "CPU"), ("Reorder", "CPU")],
        &[90, 2, 4],
    );
    let other = profile(
        &[("Reorder", "CPU"), ("Reorder_token_7", "CPU")],
        &[90, 2, 4],
    );

    for log in [one, other] {
        let found = operators(&read(Format::Onnxruntime, &log));
        assert_eq!(
            found,
            ["Reorder = 3 on CPU (Op)", "Reorder (2) = 3 on CPU (Op)"]
        );
    }
}

#[test]
fn only_a_transpose_that_the_runtime_added_may_stay_on_the_cpu() {
    let cause_with = |name| {
        let log = profile(&[(name, "CPU"), ("conv", "Xnnpack")], &[1]);
        cause(read_asking_for("xnnpack", Format::Onnxruntime, &log))
    };

    assert_eq!(cause_with("Transpose_token_9"), None);
    assert_eq!(
        cause_with("/head/Transpose").unwrap(),
        "1 operator ran on CPU, not on Xnnpack: /head/Transpose"
    );
}

#[test]
fn a_provider_that_took_nothing_is_a_fallback() {
    let log = profile(&[("conv", "CPU")], &[1]);

    assert_eq!(
        cause(read_asking_for("cpu", Format::Onnxruntime, &log)),
        None
    );
    assert_eq!(
        cause(read_asking_for("armcl", Format::Onnxruntime, &log)).unwrap(),
        "1 operator ran on CPU, not on ACL: conv"
    );
}

#[test]
fn perf_tests_times_come_in_one_unit() {
    let log = "Session creation time cost: 0.25 s
        First inference time cost: 196 ms
        Total inference time cost: 0.5 s
        Average inference time cost total: 100.5 ms
        Min Latency: 0.0625 s";

    let found = read(Format::Onnxruntime, log).measurements;

    let means: Vec<_> = found
        .iter()
        .map(|one| (&*one.name, one.mean.unwrap()))
        .collect();
    assert_eq!(
        means,
        [
            ("inference", 100.5),
            ("first inference", 196.0),
            ("initialisation", 250.0)
        ]
    );
    assert_eq!(found[0].min, Some(62.5));
}

#[test]
fn a_delegates_row_costs_all_its_calls_and_the_other_rows_fell_back() {
    let findings = read(Format::Litert, BENCHMARK_MODEL);

    assert_eq!(
        operators(&findings),
        [
            "Convolution = 0.2 on XNNPACK (Convolution (NHWC, F32) IGEMM)",
            "flip = 0.075 on built-in kernels (REVERSE_V2)"
        ]
    );
    assert_eq!(findings.fallback.unwrap().operators, ["flip"]);
    assert_eq!(
        cause(read_asking_for("cpu", Format::Litert, BENCHMARK_MODEL)),
        None
    );
}

#[test]
fn xnnpack_is_no_gpu() {
    let log = BENCHMARK_MODEL.replace("partially", "completely");

    assert_eq!(
        cause(read_asking_for("xnnpack", Format::Litert, &log)),
        None
    );
    assert_eq!(
        cause(read_asking_for("gpu", Format::Litert, &log)).unwrap(),
        "the whole model ran on XNNPACK: LiteRT made no gpu delegate"
    );
}

#[test]
fn a_layer_on_the_gpu_takes_the_time_of_its_kernels() {
    let log = r#"{
        "ArmNN": {
        "inference_measurements_#1": {
        "Execute_#2": {
        "ClConvolution2dWorkload_Execute_#3": {
        "OpenClKernelTimer/0: gemm_mm GWS[8,8,1] LWS[2,2,1]_#3": {
        "raw": [
        900.0,
        70.0
        ],
        },
        "Wall clock time_#3": {
        "raw": [
        9.0,
        1.0
        ],"#;

    let found = operators(&read(Format::Armnn, log));

    assert_eq!(found, ["Convolution2d = 70 on GpuAcc (gemm_mm)"]);
}

#[test]
fn llama_must_have_all_layers_on_the_gpu_and_weights_in_kleidiai() {
    let on_gpu = r#"{"backends": "Vulkan", "gpu_info": "Mali-G610", "n_gen": 8, "avg_ts": 5}"#;
    let cause_of = |backend, log: &str| cause(read_asking_for(backend, Format::LlamaBench, log));
    let partly = format!("load_tensors: offloaded 10/17 layers to GPU\n{on_gpu}");
    let kleidiai = format!("load_tensors: CPU_KLEIDIAI model buffer size = 1 MiB\n{on_gpu}");

    assert_eq!(cause_of("gpu", on_gpu), None);
    assert_eq!(
        cause_of("gpu", &partly).unwrap(),
        "7 of 17 layers ran on the CPU"
    );
    assert!(cause_of("gpu", &on_gpu.replace("Mali-G610", "")).is_some());
    assert_eq!(cause_of("kleidiai", &kleidiai), None);
    assert!(cause_of("kleidiai", on_gpu).is_some());
}

#[test]
fn a_wrong_result_of_an_operator_fails_its_case() {
    let log = "Backend 1/2: Vulkan0
        ADD(type=f32): OK
        [MUL] NMSE = 0.5 > 0.1   MUL(type=f32): FAIL
        SIN(type=f16): not supported [Vulkan0]
        COS(type=f32): a driver's remark
        OK
        1/2 backends passed";

    let findings = read(Format::LlamaOps, log);

    assert_eq!(
        crate::parse::tests::counts(&findings),
        "2 passed, 1 failed, 1 skipped"
    );
    assert_eq!(findings.failure_messages, ["[MUL] NMSE = 0.5 > 0.1"]);
}

#[test]
fn onednn_is_judged_by_its_heavy_primitives() {
    let log = "dnnl_verbose,exec,cpu,pooling,ref:any,undef,,,,mb1,1
        dnnl_verbose,exec,cpu,matmul,jit:sve_256,undef,,,,4x4,9
        dnnl_verbose,exec,cpu,matmul,jit:sve_256,undef,,,,4x4,2
        dnnl_verbose,exec,cpu,matmul,jit:sve_256,undef,,,,4x4,4\n";

    let findings = read_asking_for("cpu", Format::Onednn, log);

    assert_eq!(
        operators(&findings)[1],
        "matmul 4x4 = 6 on cpu (jit:sve_256)"
    );
    assert_eq!(cause(findings), None);
    assert_eq!(
        cause(read_asking_for("armcl", Format::Onednn, log)).unwrap(),
        "1 operator ran on jit:sve_256, not on armcl: matmul 4x4"
    );
}

#[test]
fn an_inference_time_that_is_no_number_is_an_error() {
    let findings = read(
        Format::Armnn,
        "Info: Inference time: nan ms\nInfo: Shutdown time: 1 ms.\n",
    );

    assert_eq!(findings.faults[0].code, Code::RuntimeError);
}

fn headlines(findings: &Findings) -> Vec<&Measurement> {
    findings
        .measurements
        .iter()
        .filter(|one| one.primary)
        .collect()
}

proptest! {
    #![proptest_config(crate::support::seeded::config())]

    #[test]
    fn a_cut_log_invents_no_time(index in 0..LOGS.len(), cut in any::<Index>()) {
        let (format, log) = LOGS[index];
        let whole = read(format, log);
        let part = read(format, cut_short(log, cut));

        // The mean of oneDNN's first few calls is a true one, and is no figure of the whole log.
        for found in headlines(&part).into_iter().filter(|_| format != Format::Onednn) {
            let is_cold_pass = found.note.is_some() && found.samples.len() == 1;
            let is_real = headlines(&whole).iter().any(|real| {
                let has_same_mean = real.mean == found.mean;
                has_same_mean || (!found.samples.is_empty() && real.samples.starts_with(&found.samples))
            });
            prop_assert!(is_real || is_cold_pass || found.mean.is_none(), "{found:?}");
        }
    }

    #[test]
    fn shuffled_lines_give_only_finite_numbers(index in 0..LOGS.len(), picks in prop::collection::vec(any::<Index>(), 0..60)) {
        let (format, log) = LOGS[index];
        let lines: Vec<&str> = log.lines().collect();
        let shuffled: Vec<&str> = picks.iter().map(|pick| *pick.get(&lines)).collect();

        prop_assert!(has_only_finite_means(&read(format, &shuffled.join("\n"))));
    }
}
