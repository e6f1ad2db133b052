//! Wrong and right edits of MobileNet's kernels, captured with no weights and no input.

use crate::built;
use crate::support::{Json, Sandbox};

/// Each pair is a text and what takes the place of its first occurrence in the kernel's body.
/// An empty text stands for the body's start.
type Edit = &'static [(&'static str, &'static str)];

const EMPTY_BODY: Edit = &[("", "return;")];
const SKIPPED_WORK_ITEM: Edit = &[(
    "",
    "if (get_global_id(0) == 1 && get_global_id(1) + get_global_id(2) == 0) return;",
)];
const UNFUSED: Edit = &[(
    "",
    "#pragma OPENCL FP_CONTRACT OFF\n#undef fma\n#define fma(a, b, c) ((a) * (b) + (c))",
)];

const GEMM_ACTIVATION: &str = "#if defined(ACTIVATION_TYPE)";
const GEMM_WRONG: &[Edit] = &[
    EMPTY_BODY,
    SKIPPED_WORK_ITEM,
    &[(GEMM_ACTIVATION, "c0 = -c0;\n#if defined(ACTIVATION_TYPE)")],
    &[(
        GEMM_ACTIVATION,
        "c0 *= (DATA_TYPE)1.01f;\n#if defined(ACTIVATION_TYPE)",
    )],
    &[(GEMM_ACTIVATION, "#if 0")],
];
const GEMM_BACKWARDS: Edit = &[
    ("lhs_addr += (M0 *", "lhs_addr -= (M0 *"),
    ("rhs_addr += (N0 *", "rhs_addr -= (N0 *"),
    (
        "for(int i = 0; i < K; i += K0)",
        "lhs_addr += (K - 1) / K0 * M0 * LHS_STEP_X * LHS_STEP_LOOP * sizeof(DATA_TYPE);
        rhs_addr += (K - 1) / K0 * N0 * RHS_STEP_X * RHS_STEP_LOOP * sizeof(DATA_TYPE);
        for(int i = 0; i < K; i += K0)",
    ),
];

const DEPTHWISE_WRONG: &[Edit] = &[
    EMPTY_BODY,
    SKIPPED_WORK_ITEM,
    &[("TILE(uint, M0, 1,", "c[0].v = -c[0].v; TILE(uint, M0, 1,")],
    &[(
        "TILE(uint, M0, 1,",
        "c[0].v *= (ACC_DATA_TYPE)1.01f; TILE(uint, M0, 1,",
    )],
    &[("T_ACTIVATION(", "// T_ACTIVATION(")],
];
const DEPTHWISE_RIGHT: &[Edit] = &[
    &[
        ("a[xk + m0].v * b[xk].v", "a[2 - xk + m0].v * b[2 - xk].v"),
        (
            "fma(a[xk + m0].v, b[xk].v",
            "fma(a[2 - xk + m0].v, b[2 - xk].v",
        ),
    ],
    &[(
        "#if GPU_ARCH == GPU_ARCH_MIDGARD",
        "#if GPU_ARCH != GPU_ARCH_MIDGARD",
    )],
];

const POOLING_WRONG: &[Edit] = &[
    EMPTY_BODY,
    SKIPPED_WORK_ITEM,
    &[("res0 /= ", "res0 = -res0; res0 /= ")],
    &[("res0 /= ", "res0 *= (ACC_DATA_TYPE)1.01f; res0 /= ")],
];
const POOLING_RIGHT: &[Edit] = &[&[(
    "int y = 0; y < POOL_SIZE_Y; ++y",
    "int y = POOL_SIZE_Y - 1; y >= 0; --y",
)]];

struct Trial {
    kernel: &'static str,
    wrong: &'static [Edit],
    right: &'static [Edit],
}

const SINGLE_PRECISION: [Trial; 6] = [
    Trial {
        kernel: "gemm_mm_reshaped_lhs_nt_rhs_t",
        wrong: GEMM_WRONG,
        right: &[GEMM_BACKWARDS, UNFUSED],
    },
    Trial {
        kernel: "gemm_mm_native",
        wrong: &[EMPTY_BODY, SKIPPED_WORK_ITEM, GEMM_WRONG[2], GEMM_WRONG[3]],
        right: &[UNFUSED],
    },
    Trial {
        kernel: "dwc_native_fp_nhwc",
        wrong: DEPTHWISE_WRONG,
        right: DEPTHWISE_RIGHT,
    },
    Trial {
        kernel: "pooling_layer_MxN_nhwc",
        wrong: POOLING_WRONG,
        right: POOLING_RIGHT,
    },
    Trial {
        kernel: "softmax_x",
        wrong: &[
            EMPTY_BODY,
            &[("data = exp(data);", "data = exp(-data);")],
            &[("((x) / sum_value)", "((x) / sum_value * 1.01f)")],
        ],
        right: &[&[("((x) / sum_value)", "((x) * (1.f / sum_value))")]],
    },
    Trial {
        kernel: "fuse_batchnormalization_layer",
        wrong: &[
            EMPTY_BODY,
            SKIPPED_WORK_ITEM,
            &[("b_old - mean", "b_old + mean")],
            &[("(gamma * w_old)", "(gamma * w_old * 1.01f)")],
        ],
        right: &[&[(
            "(gamma * w_old) / (sqrt(var + EPSILON))",
            "gamma * (w_old * rsqrt(var + EPSILON))",
        )]],
    },
];

const HALF_PRECISION: [Trial; 2] = [
    Trial {
        kernel: "dwc_native_fp_nhwc",
        wrong: DEPTHWISE_WRONG,
        right: DEPTHWISE_RIGHT,
    },
    Trial {
        kernel: "pooling_layer_MxN_nhwc",
        wrong: POOLING_WRONG,
        right: POOLING_RIGHT,
    },
];

/// Its last dispatch sums 1,024 products, where half precision rounds most.
const LONGEST_HALF_SUM: [Trial; 1] = [Trial {
    kernel: "gemm_mm_reshaped_lhs_t_rhs_nt",
    wrong: GEMM_WRONG,
    right: &[&[(
        "",
        "#undef ARM_VFMA\n#define ARM_VFMA(N0, a, b, c) c = CONVERT(CONVERT(a, VEC_DATA_TYPE(float, N0)) * CONVERT(b, VEC_DATA_TYPE(float, N0)) + CONVERT(c, VEC_DATA_TYPE(float, N0)), VEC_DATA_TYPE(half, N0));",
    )]],
}];

#[test]
#[ignore = "builds ArmCL; run scripts/test.sh --full"]
fn no_wrong_edit_passes_and_no_right_one_is_refused() {
    let sandbox = built();

    let mistakes = [
        misjudged(&sandbox, "F32", "*", &SINGLE_PRECISION),
        misjudged(&sandbox, "F16", "*", &HALF_PRECISION),
        misjudged(
            &sandbox,
            "F16",
            "gemm_mm_reshaped_lhs_t_rhs_nt#14",
            &LONGEST_HALF_SUM,
        ),
    ];

    assert!(
        mistakes.concat().is_empty(),
        "{}",
        mistakes.concat().join("\n")
    );
}

fn misjudged(sandbox: &Sandbox, data_type: &str, capture: &str, trials: &[Trial]) -> Vec<String> {
    let run = sandbox.json(&format!(
        "run armcl-graph --env ITERATIONS=1 --env TYPE={data_type} --capture '{capture}'"
    ));
    let folder = format!("results/{}/capture", run["id"].text());
    let sources = run["capture"]["sources"].items();

    let mut mistakes = Vec::new();
    for Trial {
        kernel,
        wrong,
        right,
    } in trials
    {
        let source = sources
            .iter()
            .find(|source| source["kernel"] == *kernel)
            .unwrap();
        let file = format!("{folder}/{}", source["file"].text());
        let original = std::fs::read_to_string(sandbox.path(&file)).unwrap();
        let script = if sources.len() == 1 { "replay" } else { kernel };

        for (edits, wanted) in [
            (wrong, "differs from the original"),
            (right, "agrees with the original"),
        ] {
            for edit in *edits {
                sandbox.write(&file, edited(&original, kernel, edit));
                let output = sandbox.run(&format!("cl {folder}/{script}.cltb"));
                let said = format!("{}{}", output.stdout, output.stderr);
                println!(
                    "{data_type} {}",
                    said.lines()
                        .find(|line| line.contains("the original"))
                        .unwrap_or_default()
                );
                if !said.contains(wanted)
                    || (output.code == Some(0)) != wanted.starts_with("agrees")
                {
                    mistakes.push(format!("{data_type} {kernel} {edit:?}{output}"));
                }
            }
        }
        sandbox.write(&file, original);
    }
    mistakes
}

fn edited(source: &str, kernel: &str, edit: Edit) -> String {
    let declaration = source.find(&format!("void {kernel}(")).unwrap();
    let start = declaration + source[declaration..].find("\n{\n").unwrap() + "\n{\n".len();
    let mut body = source[start..].to_owned();
    for (from, to) in edit {
        assert!(body.contains(from), "{kernel} has no {from}");
        let end_of_line = if from.is_empty() { "\n" } else { "" };
        body = body.replacen(from, &format!("{to}{end_of_line}"), 1);
    }
    source[..start].to_owned() + &body
}
