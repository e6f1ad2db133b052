//! Whole graphs on seeded data, and the way from a dispatch to the tuner file.

use crate::built;
use crate::support::{Json, assert_contains};
use serde_json::json;

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn half_precision_moves_the_answer_a_little_and_its_kernels_are_matched() {
    let sandbox = built();
    let graph = "benchmark armcl-graph --env SEED=1 --env ITERATIONS=2 --repetitions 1";

    let types = sandbox.json(&format!("{graph} --cmd-key kernels --vary TYPE=F32,F16"));

    let check = &types["output_checks"][0];
    println!("{check}");
    assert_eq!(
        [&check["matches"], &check["values"]],
        [&json!(true), &json!(1001)]
    );
    assert!(
        (1e-4..0.1).contains(&check["max_error"].number()),
        "{check}"
    );
    let former_names = types["comparisons"].each("name_in_a");
    assert!(
        former_names
            .items()
            .contains(&json!("gemm_mm_reshaped_lhs_nt_rhs_t")),
        "{former_names}"
    );
    sandbox
        .ok("results show --dispatches")
        .says("Conv2d_13_pointwise");
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn the_layout_does_not_change_the_answer_and_a_tight_tolerance_refuses_half_precision() {
    let sandbox = built();
    let graph = "benchmark armcl-graph --env GRAPH=lenet --env SEED=7 --repetitions 1";

    let layouts = sandbox.json(&format!("{graph} --vary LAYOUT=NHWC,NCHW"));
    let types = sandbox.json_exiting(
        5,
        &format!("{graph} --vary TYPE=F32,F16 --env TOLERANCE=1e-5 --fail-on-regression"),
    );

    assert_eq!(layouts["output_checks"].each("matches"), json!([true]));
    assert_eq!(types["verdict"], "wrong");
}

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn a_tuned_size_reaches_its_own_dispatch_and_no_other() {
    let sandbox = built();
    let graph = "armcl-graph --env ITERATIONS=1";
    let run = sandbox.json(&format!("run {graph} --capture 'gemm_reshape_lhs#2'"));

    // With one work-item in a group, the search is sure to find a better size.
    let script = format!("results/{}/capture/replay.cltb", run["id"].text());
    let sizes = regex::Regex::new(r"kernel1\((\([0-9, ]+\)), (?:\([0-9, ]+\), )?").unwrap();
    sandbox.write(
        &script,
        &*sizes.replace_all(&sandbox.read(&script), "kernel1($1, (1, 1, 1), "),
    );
    sandbox
        .ok("cl latest --tune --tuner-file board.csv")
        .says("board.csv now has the size");

    assert_contains(&sandbox.read("board.csv"), "gemm_reshape_lhs_matrix_");
    let tuned = sandbox.json(&format!(
        "benchmark {graph} --env TUNER_FILE=board.csv --repetitions 1"
    ));
    assert_eq!(tuned["tuner_file"]["tuned"], 1);
}
