//! Input past the limits of docs/limits.md, with 512 MiB of address space.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;
use std::process::Command;

/// `line` is a shell's, in which `ab` is armbench.
fn capped(sandbox: &Sandbox, line: &str) -> Output {
    let (model, mut shell) = (sandbox.command(""), Command::new("sh"));
    shell
        .args([
            "-c",
            &format!("ulimit -v 524288; ab() {{ \"$0\" \"$@\"; }}; {line}"),
            BINARY,
        ])
        .current_dir(&sandbox.root);
    shell.envs(
        model
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    let pipe = std::process::Stdio::piped;
    finish(
        shell
            .stdin(std::process::Stdio::null())
            .stdout(pipe())
            .stderr(pipe())
            .spawn()
            .unwrap(),
    )
}

fn with_file(name: &str, content: impl AsRef<[u8]>, line: &str) -> Output {
    let sandbox = Sandbox::new();
    sandbox.write(name, content);
    capped(&sandbox, line)
}

fn numbered(count: usize, one: impl Fn(usize) -> String) -> String {
    (0..count).map(one).collect()
}

fn list(count: usize) -> String {
    format!("[{}]", numbered(count, |index| format!("{index},")))
}

fn manifest(text: &str) -> Output {
    with_file("programs/p/program.toml", text, "ab list p")
}

fn parse(format: &str, log: String) -> Value {
    with_file(
        "log",
        log,
        &format!("ab parse log --json --format {format}"),
    )
    .json()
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
        sandbox.write(name, "");
        fs::File::create(sandbox.path(name))
            .unwrap()
            .set_len(8 << 30)
            .unwrap();
    }
    let cases = [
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
    ];
    for (line, message) in cases {
        capped(&sandbox, &format!("ab {line}"))
            .exits(2)
            .says(message);
    }
}

#[test]
fn a_pipe_is_read_and_a_silent_one_is_refused() {
    let sandbox = Sandbox::new();
    capped(&sandbox, "mkfifo p; ab sweep p")
        .exits(2)
        .says("p is a pipe, and nothing came through it");
    capped(
        &sandbox,
        "{ echo 'print int(7)'; sleep 0.2; echo 'print int(8)'; } > p & ab cl p",
    )
    .exits(0)
    .says("int(7)\nint(8)");
}

#[test]
fn a_huge_journal_is_damaged_and_not_read() {
    let sandbox = Sandbox::new();
    sandbox.write("home/stand-in-clocks/journal.json", "");
    fs::File::create(sandbox.path("home/stand-in-clocks/journal.json"))
        .unwrap()
        .set_len(8 << 30)
        .unwrap();
    capped(&sandbox, "ab clocks restore")
        .exits(4)
        .says("the clock journal is damaged");
}

#[test]
fn a_manifest_cannot_multiply_without_bound() {
    let (long, run) = ("x".repeat(400_000), "executable = 'true'");
    let each = |name: &str, count: usize| {
        format!(
            "[commands.'{name}${{N}}']\n{run}\nfor_each.N = {}\n",
            list(count)
        )
    };
    let regexes = |count: usize, regex: &str| {
        let rule = |index| {
            format!("[[commands.a.metrics]]\nname = 'm{index}'\nregex = '(?<value>1){regex}'\n")
        };
        format!("[commands.a]\n{run}\n{}", numbered(count, rule))
    };
    let cases = [
        (each("a", 10_001), "1 to 10000 commands"),
        (
            each("a", 6_000) + &each("b", 6_000),
            "more than 10000 commands",
        ),
        (
            each("a", 10_000) + &format!("args = ['{long}']"),
            "take more than 64 MiB",
        ),
        (
            format!(
                "[commands]\na = {{ {run}, args = ['{long}'] }}\n{}",
                numbered(9_000, |index| format!("b{index}.like = 'a'\n"))
            ),
            "take more than 64 MiB",
        ),
        (
            format!(
                "[commands.a]\n{run}\nfor_each.N = ['{long}']\ndescription = '{}'",
                "${N}".repeat(50_000)
            ),
            "take more than 64 MiB",
        ),
        (
            format!(
                "env.A = '{long}'\n[commands.a]\n{run}\nargs = ['{}']",
                "${A}".repeat(50_000)
            ),
            "expands to more than 2 MiB",
        ),
        (
            format!(
                "[env]\n{}",
                numbered(1_001, |index| format!("V{index} = 1\n"))
            ),
            "more than 1000 variables",
        ),
        (
            format!("env.{long}a = 1\n[commands.a]\nexecutable = '${{{long}b}}'"),
            "unknown variable",
        ),
        (format!("a = {}", "[".repeat(500_000)), "recurs"),
        (regexes(1, &r"\w".repeat(200_000)), "longer than 16 KiB"),
        (regexes(1, r"(\w{1000}){1000}"), "exceeds size limit"),
        (regexes(513, ""), "more than 128 MiB"),
        (regexes(500, r"(?-u:a{1000}){100}"), "more than 128 MiB"),
    ];
    for (text, message) in cases {
        manifest(&text).exits(2).says(message).says("program.toml:");
    }
    manifest(&each("a", 10_000)).exits(0).says("a9999");
    manifest(&regexes(512, "")).exits(0);
    manifest("description = '${A}'\n[commands.a]\nexecutable = 'true'\ndescription = 'is ${A}.'\nfor_each = { A = ['${B}'], B = ['b'] }")
        .says("is ${B}.");
}

#[test]
fn a_chain_of_programs_ends() {
    let sandbox = Sandbox::new();
    sandbox.write("programs/p0/program.toml", "commands.a.executable = 'true'");
    (1..=17).for_each(|index| {
        sandbox.write(
            &format!("programs/p{index}/program.toml"),
            format!("extends = 'p{}'", index - 1),
        );
    });
    capped(&sandbox, "ab list p16").exits(0);
    capped(&sandbox, "ab list p17")
        .exits(2)
        .says("more than 16");
}

#[test]
fn a_sweep_cannot_multiply_without_bound() {
    let cases = [
        (
            format!("env = {{ A = {0}, B = {0}, C = {0} }}", list(10_000)),
            "more than 10000 points",
        ),
        (
            format!(
                "env = {{ A = {}, B = '{}' }}",
                list(10_000),
                "x".repeat(500_000)
            ),
            "more than 64 MiB of settings",
        ),
        (
            format!(
                "env.A = [1, 2]\nexclude = [{}]",
                "{ env.A = 1 },".repeat(1_001)
            ),
            "more than 1000 exclusions",
        ),
    ];
    for (text, message) in cases {
        with_file(
            "s.toml",
            format!("program = 'cpu-baseline'\n{text}"),
            "ab sweep s.toml",
        )
        .exits(2)
        .says(message)
        .says("s.toml:");
    }
}

#[test]
fn wildcards_among_known_failures_are_limited() {
    let known = numbered(100_000, |index| format!("a{index}*\n"));
    with_file("known", known, "ab parse known --known-failures known")
        .exits(2)
        .says("lines with a `*` take more than 1 MiB");
}

#[test]
fn a_log_that_is_not_read_whole_does_not_pass() {
    let table = numbered(20_000, |index| format!("b{index} 1 ns 1 ns 1\n"));
    let cases = [
        (
            "google-benchmark",
            format!("Benchmark Time CPU Iterations\n{table}last ERROR OCCURRED: 'no'\n"),
            "20,000 benchmarks",
        ),
        (
            "clpeak",
            "Transfer bandwidth (GBPS)\nf : 1.00\n".repeat(2_000)
                + "Build Log: no\nKernel launch latency : 1.00 us\n",
            "2,000 sections",
        ),
        (
            "json",
            format!("{{\"t\": 1,\n\"a\": [{}1]}}\n", "[1],".repeat(4_000_000)),
            "million values",
        ),
    ];
    for (format, log, warning) in cases {
        let run = parse(format, log);
        assert_eq!(run["status"], "incomplete", "{format}");
        assert!(
            run["warnings"].to_string().contains(warning),
            "{}",
            run["warnings"]
        );
    }
    let deep = parse(
        "armcl-json",
        format!("{{\"tests\" : {{{}", "[".repeat(1_000_000)),
    );
    assert_eq!(deep["status"], "incomplete");
}

#[test]
fn measurements_past_their_room_are_left_out_and_verdicts_are_not() {
    let name = format!("OpenCLTimer/{}", "k".repeat(4_000));
    let log = format!(
        "Running [0] 'a'\n{}Running [1] 'b'\nERROR: ERROR: no\n",
        format!("{name}: AVG=1 ms\n").repeat(4_000)
    );
    let run = parse("armcl", log);
    assert!(
        run["warnings"]
            .to_string()
            .contains("only the first 64 MiB of measurements"),
        "{}",
        run["warnings"]
    );
    assert_eq!(
        json!([run["counts"]["failed"], run["failures"][0]["test"]]),
        json!([1, "b"])
    );
}

#[test]
fn a_line_without_end_takes_no_memory() {
    capped(
        &Sandbox::new(),
        "head -c 600000000 /dev/zero | ab parse - --format cts",
    )
    .exits(2)
    .says("not in the format cts");
}

#[test]
fn a_script_stays_within_its_limits() {
    let script = |text: String| with_file("s.cltb", text, "ab cl s.cltb");
    script(format!("list\na = int({})", "1,".repeat(3 << 20)))
        .exits(1)
        .says("s.cltb:2: this line is larger than 4 MiB");
    script(format!("print uchar({}) 1", "7,".repeat(1_000_000)))
        .exits(0)
        .says("uchar(7) and 999999 more");
    script(numbered(1_000_001, |index| format!("a{index}=null\n")))
        .exits(1)
        .says("1000000 objects")
        .says("s.cltb:1000001");

    let sandbox = Sandbox::new();
    sandbox.write("many.cltb", "script empty.cltb\n".repeat(10_001));
    sandbox.write("empty.cltb", "");
    capped(&sandbox, "ab cl many.cltb")
        .exits(1)
        .says("include 10000 others");
    sandbox.write("empty.cltb", format!("#{}\n", "x".repeat(4_000_000)));
    capped(&sandbox, "ab cl many.cltb")
        .exits(1)
        .says("all that was read is larger than 256 MiB");
    fs::File::create(sandbox.path("data"))
        .unwrap()
        .set_len(3 << 30)
        .unwrap();
    capped(&sandbox, "echo 'a = file(data)' | ab cl")
        .exits(1)
        .says("larger than 2 GiB");
    capped(&sandbox, "echo 'a = file(data, 0, 1000000000)' | ab cl")
        .exits(1)
        .says("out of memory");
}

#[test]
fn a_picture_cannot_claim_more_than_it_holds() {
    for (side, message) in [
        (100_000, "more than 1 GiB"),
        (30_000, "too short for the size"),
    ] {
        let mut file = Vec::new();
        png::Encoder::new(&mut file, side, side)
            .write_header()
            .unwrap()
            .write_chunk(png::chunk::IDAT, &[0x78, 0x9c])
            .unwrap();
        with_file("a.png", file, "echo 'a = file(a.png)' | ab cl")
            .exits(1)
            .says(message);
    }
}

#[test]
fn a_file_of_flags_cannot_multiply_its_keys() {
    let text = format!(
        "{{\"{}\": {{{} \"last\": 1}}}}",
        "k".repeat(500_000),
        numbered(40_000, |key| format!("\"{key}\":1,"))
    );
    with_file("flags.json", text, "ab run @flags.json")
        .exits(2)
        .says("too long for a flag");
}
