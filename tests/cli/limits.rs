//! Input past the limits of `docs/reference/limits.md`, with 512 MiB of address space.

use crate::support::sysfs::JOURNAL;
use crate::support::{Output, Sandbox, assert_contains, numbered};
use serde_json::Value;

const GIB: u64 = 1 << 30;

/// Runs shell code in which `armbench` has little memory.
#[track_caller]
fn run_capped(sandbox: &Sandbox, code: &str) -> Output {
    let script = format!(
        r#"ulimit -v 524288
        armbench() {{ "$0" "$@"; }}
        {code}"#
    );
    sandbox.run_under(&["sh", "-c", &script], "")
}

/// The same, in a sandbox that holds one file.
#[track_caller]
fn run_capped_on(name: &str, content: impl AsRef<[u8]>, code: &str) -> Output {
    let sandbox = Sandbox::new();
    sandbox.write(name, content);
    run_capped(&sandbox, code)
}

/// A TOML list of this many numbers.
fn list_of(count: usize) -> String {
    format!("[{}]", numbered(count, |number| format!("{number},")))
}

#[test]
fn an_endless_or_huge_file_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("log", "");
    for name in [
        "programs/p/program.toml",
        "ck/meta.json",
        "huge.cltb",
        "run/result.json",
    ] {
        sandbox.write_sparse(name, 8 * GIB);
    }

    for (line, message) in [
        ("sweep /dev/zero", "/dev/zero is larger than 1 MiB"),
        ("list p", "program.toml is larger than 1 MiB"),
        ("import ck", "meta.json is larger than 1 MiB"),
        ("run @/dev/zero", "/dev/zero is larger than 1 MiB"),
        (
            "parse log --known-failures /dev/zero",
            "/dev/zero is larger than 16 MiB",
        ),
        ("results show run", "result.json is larger than 1 GiB"),
        ("cl huge.cltb", "huge.cltb is larger than 256 MiB"),
        (
            "cl /dev/zero",
            "/dev/zero:1: this line is larger than 4 MiB",
        ),
        ("cl < /dev/zero", "stdin:1: this line is larger than 4 MiB"),
    ] {
        run_capped(&sandbox, &format!("armbench {line}"))
            .exits(2)
            .says(message);
    }
}

#[test]
fn a_silent_pipe_is_refused() {
    let output = run_capped(&Sandbox::new(), "mkfifo p; armbench sweep p");

    output
        .exits(2)
        .says("p is a pipe, and nothing came through it");
}

#[test]
fn a_pipe_is_read_past_a_pause() {
    let script = "mkfifo p
        { echo 'print int(7)'; sleep 0.2; echo 'print int(8)'; } > p &
        armbench cl p";

    run_capped(&Sandbox::new(), script)
        .exits(0)
        .says("int(7)\nint(8)");
}

#[test]
fn a_huge_journal_is_damaged_and_not_read() {
    let sandbox = Sandbox::new();
    sandbox.write_sparse(JOURNAL, 8 * GIB);

    let output = run_capped(&sandbox, "armbench clocks restore");

    output.exits(4).says("the clock journal is damaged");
}

#[track_caller]
fn list_manifest(text: &str) -> Output {
    run_capped_on("programs/p/program.toml", text, "armbench list p")
}

#[track_caller]
fn assert_manifest_is_refused(text: &str, message: &str) {
    list_manifest(text)
        .exits(2)
        .says(message)
        .says("program.toml:");
}

/// The start of a manifest, to which a test adds keys of the command `a`.
const COMMAND_A: &str = "[commands.a]\nexecutable = 'true'\n";

/// One table that gives `count` commands.
fn family_of_commands(prefix: &str, count: usize) -> String {
    format!(
        "[commands.'{prefix}${{N}}']
        executable = 'true'
        for_each.N = {}
        ",
        list_of(count)
    )
}

/// A command with `count` metrics, whose regexes end in `pattern`.
fn command_with_regexes(count: usize, pattern: &str) -> String {
    let metrics = numbered(count, |index| {
        format!("[[commands.a.metrics]]\nname = 'm{index}'\nregex = '(?<value>1){pattern}'\n")
    });
    format!("{COMMAND_A}{metrics}")
}

#[test]
fn a_manifest_has_at_most_10_000_commands() {
    let two_families = family_of_commands("a", 6_000) + &family_of_commands("b", 6_000);

    list_manifest(&family_of_commands("a", 10_000))
        .exits(0)
        .says("a9999");
    assert_manifest_is_refused(&family_of_commands("a", 10_001), "1 to 10000 commands");
    assert_manifest_is_refused(&two_families, "more than 10000 commands");
}

#[test]
fn a_manifest_cannot_multiply_a_long_text() {
    let long = "x".repeat(400_000);
    let heirs = numbered(9_000, |index| format!("b{index}.like = 'a'\n"));
    let many_uses = "${N}".repeat(50_000);
    let by_for_each = format!("{}args = ['{long}']", family_of_commands("a", 10_000));
    let by_like = format!("[commands]\na = {{ executable = 'true', args = ['{long}'] }}\n{heirs}");
    let in_description = format!("{COMMAND_A}for_each.N = ['{long}']\ndescription = '{many_uses}'");
    let in_argument = format!("env.N = '{long}'\n{COMMAND_A}args = ['{many_uses}']");

    assert_manifest_is_refused(&by_for_each, "take more than 64 MiB");
    assert_manifest_is_refused(&by_like, "take more than 64 MiB");
    assert_manifest_is_refused(&in_description, "take more than 64 MiB");
    assert_manifest_is_refused(&in_argument, "expands to more than 2 MiB");
}

#[test]
fn a_value_of_for_each_is_not_expanded_again() {
    let manifest = "description = '${A}'
        [commands.a]
        executable = 'true'
        description = 'is ${A}.'
        for_each = { A = ['${B}'], B = ['b'] }";

    list_manifest(manifest).says("is ${B}.");
}

#[test]
fn a_manifests_variables_and_nesting_are_limited() {
    let variables = numbered(1_001, |index| format!("V{index} = 1\n"));
    let long = "x".repeat(400_000);
    let long_near_miss = format!("env.{long}a = 1\n[commands.a]\nexecutable = '${{{long}b}}'");

    assert_manifest_is_refused(&format!("[env]\n{variables}"), "more than 1000 variables");
    assert_manifest_is_refused(&long_near_miss, "unknown variable");
    assert_manifest_is_refused(&format!("a = {}", "[".repeat(500_000)), "recurs");
}

#[test]
fn a_manifests_regexes_are_limited() {
    list_manifest(&command_with_regexes(512, "")).exits(0);

    for (count, pattern, message) in [
        (1, r"\w".repeat(200_000).as_str(), "longer than 16 KiB"),
        (1, r"(\w{1000}){1000}", "exceeds size limit"),
        (513, "", "more than 128 MiB"),
        (500, "(?-u:a{1000}){100}", "more than 128 MiB"),
    ] {
        assert_manifest_is_refused(&command_with_regexes(count, pattern), message);
    }
}

#[test]
fn a_chain_of_programs_ends() {
    let sandbox = Sandbox::new();
    sandbox.write("programs/p0/program.toml", "commands.a.executable = 'true'");
    for index in 1..=17 {
        sandbox.write(
            &format!("programs/p{index}/program.toml"),
            format!("extends = 'p{}'", index - 1),
        );
    }

    run_capped(&sandbox, "armbench list p16").exits(0);
    run_capped(&sandbox, "armbench list p17")
        .exits(2)
        .says("more than 16");
}

#[test]
fn a_sweep_cannot_multiply_without_bound() {
    let values = list_of(10_000);
    let long = "x".repeat(500_000);
    let exclusions = "{ env.A = 1 },".repeat(1_001);

    for (keys, message) in [
        (
            format!("env = {{ A = {values}, B = {values}, C = {values} }}"),
            "more than 10000 points",
        ),
        (
            format!("env = {{ A = {values}, B = '{long}' }}"),
            "more than 64 MiB of settings",
        ),
        (
            format!("env.A = [1, 2]\nexclude = [{exclusions}]"),
            "more than 1000 exclusions",
        ),
    ] {
        let sweep = format!("program = 'cpu-baseline'\n{keys}");

        let output = run_capped_on("s.toml", sweep, "armbench sweep s.toml");

        output.exits(2).says(message).says("s.toml:");
    }
}

#[test]
fn wildcards_among_known_failures_are_limited() {
    let known = numbered(100_000, |index| format!("a{index}*\n"));

    let output = run_capped_on(
        "known",
        known,
        "armbench parse known --known-failures known",
    );

    output
        .exits(2)
        .says("lines with a `*` take more than 1 MiB");
}

#[track_caller]
fn parse_capped(format: &str, log: &str) -> Value {
    run_capped_on(
        "log",
        log,
        &format!("armbench parse log --json --format {format}"),
    )
    .json()
}

#[test]
fn a_log_that_is_not_read_whole_does_not_pass() {
    let rows = numbered(20_000, |index| format!("b{index} 1 ns 1 ns 1\n"));
    let benchmarks = format!("Benchmark Time CPU Iterations\n{rows}last ERROR OCCURRED: 'no'\n");
    let sections = "Transfer bandwidth (GBPS)\nf : 1.00\n".repeat(2_000);
    let clpeak = format!("{sections}Build Log: no\nKernel launch latency : 1.00 us\n");
    let values = format!("{{\"t\": 1,\n\"a\": [{}1]}}\n", "[1],".repeat(4_000_000));

    for (format, log, warning) in [
        ("google-benchmark", benchmarks, "20,000 benchmarks"),
        ("clpeak", clpeak, "2,000 sections"),
        ("json", values, "million values"),
    ] {
        let run = parse_capped(format, &log);

        assert_eq!(run["status"], "incomplete", "{format}");
        assert_contains(&run["warnings"].to_string(), warning);
    }
}

#[test]
fn json_that_nests_without_end_does_not_pass() {
    let log = r#"{"tests" : {"#.to_owned() + &"[".repeat(1_000_000);

    assert_eq!(parse_capped("armcl-json", &log)["status"], "incomplete");
}

#[test]
fn measurements_past_their_limit_are_left_out_and_verdicts_are_not() {
    let measurements = format!("OpenCLTimer/{}: AVG=1 ms\n", "k".repeat(4_000)).repeat(4_000);
    let log = format!("Running [0] 'a'\n{measurements}Running [1] 'b'\nERROR: ERROR: no\n");

    let run = parse_capped("armcl", &log);

    assert_contains(
        &run["warnings"].to_string(),
        "only the first 64 MiB of measurements",
    );
    assert_eq!(run["counts"]["failed"], 1);
    assert_eq!(run["failures"][0]["test"], "b");
}

#[test]
fn a_line_without_end_takes_no_memory() {
    let script = "head -c 600000000 /dev/zero | armbench parse - --format cts";

    run_capped(&Sandbox::new(), script)
        .exits(2)
        .says("not in the format cts");
}

#[track_caller]
fn run_script_capped(text: &str) -> Output {
    run_capped_on("s.cltb", text, "armbench cl s.cltb")
}

#[test]
fn a_scripts_lines_are_limited() {
    let too_long = format!("list\na = int({})", "1,".repeat(3 << 20));
    let long = format!("print uchar({}) 1", "7,".repeat(1_000_000));

    run_script_capped(&too_long)
        .exits(1)
        .says("s.cltb:2: this line is larger than 4 MiB");
    run_script_capped(&long)
        .exits(0)
        .says("uchar(7) and 999999 more");
}

#[test]
fn a_scripts_objects_are_limited() {
    let script = numbered(1_000_001, |index| format!("a{index}=null\n"));

    run_script_capped(&script)
        .exits(1)
        .says("1000000 objects")
        .says("s.cltb:1000001");
}

#[test]
fn what_a_script_includes_is_limited() {
    let sandbox = Sandbox::new();
    sandbox.write("many.cltb", "script included.cltb\n".repeat(10_001));

    sandbox.write("included.cltb", "");
    run_capped(&sandbox, "armbench cl many.cltb")
        .exits(1)
        .says("include 10000 others");

    sandbox.write("included.cltb", format!("#{}\n", "x".repeat(4_000_000)));
    run_capped(&sandbox, "armbench cl many.cltb")
        .exits(1)
        .says("all that was read is larger than 256 MiB");
}

#[test]
fn the_data_that_a_script_reads_is_limited() {
    let sandbox = Sandbox::new();
    sandbox.write_sparse("data", 3 * GIB);

    let whole = run_capped(&sandbox, "echo 'a = file(data)' | armbench cl");
    let part = run_capped(
        &sandbox,
        "echo 'a = file(data, 0, 1000000000)' | armbench cl",
    );

    whole.exits(1).says("larger than 2 GiB");
    part.exits(1).says("out of memory");
}

#[test]
fn a_picture_cannot_claim_more_than_it_holds() {
    for (side, message) in [
        (100_000, "more than 1 GiB"),
        (30_000, "too short for the size"),
    ] {
        let picture = png_without_pixels(side);

        let output = run_capped_on("a.png", picture, "echo 'a = file(a.png)' | armbench cl");

        output.exits(1).says(message);
    }
}

fn png_without_pixels(side: u32) -> Vec<u8> {
    const ZLIB_HEADER: [u8; 2] = [0x78, 0x9c];
    let mut file = Vec::new();
    png::Encoder::new(&mut file, side, side)
        .write_header()
        .unwrap()
        .write_chunk(png::chunk::IDAT, &ZLIB_HEADER)
        .unwrap();
    file
}

#[test]
fn a_file_of_flags_cannot_multiply_its_keys() {
    let outer_key = "k".repeat(500_000);
    let inner_keys = numbered(40_000, |key| format!(r#""{key}":1,"#));
    let flags = format!(r#"{{"{outer_key}": {{{inner_keys} "last": 1}}}}"#);

    let output = run_capped_on("flags.json", flags, "armbench run @flags.json");

    output.exits(2).says("too long for a flag");
}
