//! Outputs that are checked: against a golden file, and against a baseline's.

use crate::support::programs::{COUNT_STARTS, LATENCY};
use crate::support::{Json, Sandbox, assert_contains, assert_lacks, diagnosis_codes};
use serde_json::{Value, json};
use std::os::unix::fs::MetadataExt;

/// The program writes the file `$KIND` of its folder as `out`, and is twice as fast unless that is `right`.
fn copying(output: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let script =
        "cp $ROOT/programs/p/$KIND out; [ $KIND = right ] && echo took 10 ms || echo took 5 ms";
    sandbox.program(
        script,
        &format!("env = {{ KIND = 'right' }}\noutputs = [{output}]\n{LATENCY}"),
    );
    sandbox
}

fn floats(values: &[f32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}");
    [
        b"\x93NUMPY\x01\0\x76\0",
        format!("{header:117}\n").as_bytes(),
        data,
    ]
    .concat()
}

/// The check of `found` against `wanted`, as a run reports it.
fn check(keys: &str, found: impl AsRef<[u8]>, wanted: impl AsRef<[u8]>) -> Value {
    let sandbox = copying(&format!("{{ file = 'out', expected = 'golden', {keys} }}"));
    sandbox.write("programs/p/right", found);
    sandbox.write("programs/p/golden", wanted);
    let output = sandbox.run("--json run p");
    let check = output.json()["output_checks"][0].take();
    output.exits(i32::from(check["matches"] == false));
    check
}

/// `near` is within the tolerance of `right`, and `wrong` is not.
fn with_three_answers() -> Sandbox {
    let sandbox = copying("{ file = 'out', type = 'f32', tolerance = 1e-3 }");
    sandbox.write("programs/p/right", floats(&[3.0, 4.0]));
    sandbox.write("programs/p/near", floats(&[3.0, 4.001]));
    sandbox.write("programs/p/wrong", floats(&[3.0, 5.0]));
    sandbox
}

#[test]
fn a_run_that_misses_its_golden_file_fails_and_has_no_figure() {
    let sandbox = copying("{ file = 'out', type = 'f32', tolerance = 1e-4, expected = 'golden' }");
    sandbox.write("programs/p/golden", floats(&[1.0, 2.0, 4.0]));
    sandbox.write("programs/p/right", floats(&[1.0, 2.0, 5.0]));

    let output = sandbox.run("--json benchmark p").exits(1).says(
        "out differs from the expected one in 1 of 3 values (tolerance 1e-4); \
         the largest error, 0.25, is at index 2: 5.0 in place of 4.0",
    );

    let run = output.json();
    assert_eq!(diagnosis_codes(&run), json!(["wrong-output"]));
    assert_eq!(run["headline"], Value::Null);
}

#[test]
fn a_golden_text_with_decimal_commas_is_told_of() {
    let problem = |wanted| check("type = 'text'", "1.5 2.25", wanted)["problem"].take();

    assert_contains(problem("1,5;2,25").text(), "write 1.5 for 1,5");
    assert_lacks(problem("1.5,2.25,3").text(), "comma");
}

#[test]
fn an_error_near_zero_is_scaled_by_the_rms_and_a_nan_is_always_wrong() {
    let wanted = floats(&[0.0, 2.0, 2.0, -2.0, 2.0]);
    let loose = "type = 'f32', tolerance = 1e9";

    let small = check(
        "type = 'F32', tolerance = '1%'",
        floats(&[0.01, 2.0, 2.0, -2.0, 2.0]),
        &wanted,
    );
    let nan = check(loose, floats(&[0.0, f32::NAN, 2.0, -2.0, 2.0]), &wanted);

    assert_eq!(small["matches"], true);
    assert!((small["max_error"].number() - 0.01 / 3.2_f64.sqrt()).abs() < 1e-6);
    assert_eq!(
        [&nan["matches"], &nan["at"], &nan["found"]],
        [&json!(false), &json!(1), &json!("NaN")]
    );
    assert_eq!(
        check(loose, floats(&[f32::NAN]), floats(&[f32::NAN]))["matches"],
        true
    );
}

#[test]
fn another_length_shape_or_last_digit_never_matches() {
    let four = floats(&[1.0; 4]);
    let problem =
        |keys, found: &[u8], wanted: &[u8]| check(keys, found, wanted)["problem"].text().to_owned();

    assert_eq!(
        problem("type = 'f32'", &four[..12], &four),
        "it has 3 values, and not 4"
    );
    assert_eq!(
        problem("type = 'f32'", &[], &four),
        "it has 0 values, and not 4"
    );
    assert_eq!(
        problem("type = 'f32'", &four[..15], &four),
        "it ends inside a value of 4 bytes"
    );
    assert_contains(
        &problem(
            "type = 'npy'",
            &npy("<f4", "2, 2", &four),
            &npy("<f4", "4,", &four),
        ),
        "shape",
    );
    assert_eq!(
        problem("type = 'npy'", &four, &npy("<f4", "4,", &four)),
        "it is not a .npy file"
    );
    let [even, odd] = [u64::MAX - 1, u64::MAX].map(u64::to_le_bytes);
    assert_eq!(check("type = 'u64'", even, odd)["differing"], 1);
}

#[test]
fn numbers_match_however_they_are_stored_or_spelled() {
    let half = npy("<f2", "2,", &[0x00, 0x3c, 0x00, 0xc0]);
    let big_endian = npy(">i2", "1, 2", &[0, 1, 0xff, 0xfe]);
    let in_utf16: Vec<u8> = "\u{feff}Sums\r\n\r\n1;-2\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();

    assert_eq!(check("type = 'npy'", half, big_endian)["matches"], true);
    assert_eq!(
        check("type = 'text'", "1.0e0, -2.", in_utf16)["matches"],
        true
    );
}

#[test]
fn a_check_that_cannot_be_made_does_not_pass() {
    let sandbox = copying("{ file = 'out', type = 'text', expected = 'golden' }");
    sandbox.write("programs/p/right", "fine");

    sandbox.run("run p").exits(2).says("golden is no file");
    sandbox.write("programs/p/golden", "fine");
    sandbox.run("run p").exits(1).says("it has no numbers");
    sandbox
        .run("run p --env KIND=absent")
        .exits(1)
        .says("did not write out, which is to be checked");
}

#[test]
fn a_mistake_in_the_table_is_shown_at_its_line() {
    for (table, message) in [
        (
            "{ file = 'out', type = 'float' }",
            "`float` is no type of output",
        ),
        (
            "{ file = 'out', tolerance = 0.1 }",
            "a tolerance needs a `type`",
        ),
        (
            "{ file = 'out', type = 'f32', tolerance = -1 }",
            "from 0 up",
        ),
        ("{ file = 'out', tolerence = 1 }", "tolerence"),
        ("{ file = '../out' }", "inside the working folder"),
        ("3", "a table with a `file`"),
    ] {
        copying(table)
            .run("run p")
            .exits(2)
            .says(message)
            .says("program.toml:5");
    }
}

#[test]
fn a_faster_wrong_variant_is_wrong_and_fails_the_gate_in_every_form() {
    let sandbox = with_three_answers();

    let line = "benchmark p --vary KIND=right,near,wrong --name x";
    let experiment = sandbox.json_exiting(5, &format!("{line} --fail-on-regression"));

    assert_eq!(experiment["verdict"], "wrong");
    assert_eq!(
        experiment["variants"].each("verdict"),
        json!(["faster", "wrong"])
    );
    assert_lacks(&experiment["variants"][1].to_string(), "faster");
    sandbox
        .ok(line)
        .says("1 wrong, 1 faster")
        .says("Output error")
        .says("2.5e-4");

    let pair = "x@KIND=wrong --baseline x@KIND=right";
    sandbox
        .ok(&format!("results export {pair} --to markdown"))
        .says("gives a wrong output")
        .never_says("faster");
    sandbox
        .ok(&format!("results export {pair} --to junit"))
        .says("<failure");
    sandbox.ok("report x@KIND=right x@KIND=wrong -o page.html");
    assert_contains(&sandbox.read("page.html"), "in 1 of 2 values");
}

#[test]
fn one_wrong_repetition_is_enough_and_a_baseline_that_varies_is_named() {
    let sandbox = Sandbox::new();
    sandbox.program(
        &format!(
            "{COUNT_STARTS}; [ $n = $SPOILT ] && echo 2 > out || echo 1 > out; echo took 5 ms"
        ),
        &format!("env = {{ SPOILT = 0 }}\noutputs = [{{ file = 'out' }}]\n{LATENCY}"),
    );
    sandbox.ok("benchmark p --name steady");
    sandbox.ok("benchmark p --name racy --env SPOILT=8");

    sandbox
        .run("compare steady racy --fail-on-regression")
        .exits(5);
    sandbox
        .ok("compare racy steady --fail-on-regression")
        .says("own repetitions disagree");
}

#[test]
fn a_gate_does_not_pass_an_output_that_is_gone() {
    let sandbox = with_three_answers();
    sandbox.ok("benchmark p --name a --repetitions 1");
    let run = sandbox.json("benchmark p --name b --repetitions 1 --env KIND=wrong");

    sandbox.remove(&format!("results/{}/repetition-1", run["id"].text()));

    sandbox
        .run("compare a b --fail-on-regression")
        .exits(6)
        .says("out is not checked");
}

#[test]
fn a_plain_output_is_named_only_if_it_differs_between_the_sides_alone() {
    let sandbox = Sandbox::new();
    sandbox.program(
        &format!("{COUNT_STARTS}; mkdir d; echo $n > log; echo $N > d/answer; echo 1 > same; echo took 5 ms"),
        &format!("env = {{ N = 1 }}\noutputs = ['log', './d/', 'same']\n{LATENCY}"),
    );

    let line = "benchmark p --vary N=1,2 --repetitions 3 --fail-on-regression";

    assert_eq!(sandbox.json(line)["differing_outputs"], json!(["d/answer"]));
    sandbox.ok(line).says("wrote different outputs: d/answer.");
}

#[test]
fn a_wrong_point_of_a_sweep_is_not_ranked_or_drawn() {
    let sandbox = with_three_answers();
    sandbox.write("programs/p/wrong", floats(&[3.0, 9.0]));
    sandbox.edit(
        "programs/p/main.sh",
        "echo took 5 ms",
        "echo took $((10 - ${#KIND})) ms",
    );
    sandbox.write(
        "s.toml",
        "program = 'p'\nrepetitions = 2\nenv.KIND = ['right', 'wrong', 'near']",
    );

    let sweep = sandbox.json_exiting(5, "sweep s.toml --fail-on-regression");

    assert_eq!(
        sweep["points"].each("verdict"),
        json!([null, "wrong", null])
    );
    assert_eq!(sweep["best"], 2);
    sandbox.ok(&format!("report {} -o page.html", sweep["id"].text()));
    let page = sandbox.read("page.html");
    assert_contains(&page, "KIND=near: 6.000 ms, error 2.5e-4");
    assert_contains(&page, "KIND=wrong is wrong, and not ranked");
    assert_lacks(&page, "wrong: 5.000 ms");
}

#[test]
fn equal_outputs_are_stored_once_also_from_a_target_and_survive_a_removal() {
    let sandbox = copying("{ file = 'out', expected = '../../golden' }").with_ssh_and_adb();
    for name in ["programs/p/right", "golden"] {
        sandbox.write(name, "x".repeat(100_000));
    }

    let runs = ["", "--target ssh://a"]
        .map(|flag| sandbox.json(&format!("benchmark p --repetitions 2 {flag}")));

    assert_eq!(runs[1]["output_checks"][0]["values"], 100_000);
    let last = sandbox.path(&format!(
        "results/{}/repetition-2/out",
        runs[1]["id"].text()
    ));
    assert_eq!(last.metadata().unwrap().nlink(), 4);
    sandbox.ok(&format!("results remove {}", runs[0]["id"].text()));
    assert_eq!(std::fs::read(last).unwrap().len(), 100_000);
    sandbox.ok("results remove latest");
    assert_eq!(sandbox.path("results").read_dir().unwrap().count(), 0);
}
