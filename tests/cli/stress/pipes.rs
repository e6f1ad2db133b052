//! Readers that have gone, are slow, or have no room.

use super::*;

const PRINTERS: [&str; 17] = [
    "list",
    "list p --json",
    "find p",
    "compile p",
    "benchmark p --repetitions 1",
    "benchmark p --repetitions 1 --target ssh://a",
    "sweep s.toml",
    "parse saved.log",
    "results list",
    "results show a --json",
    "results export a --to csv",
    "compare a a",
    "report a -o -",
    "clocks show",
    "instance list",
    "schema result",
    "cl show.cltb",
];

fn sandbox() -> Sandbox {
    let sandbox = board();
    sandbox.write("show.cltb", "help");
    sandbox.ok("benchmark p --repetitions 2 --name a");
    sandbox
}

#[test]
fn a_reader_that_has_gone_is_no_error() {
    let sandbox = sandbox();
    for line in PRINTERS.into_iter().chain(["--help"]) {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = sandbox.command(line);
        assert_eq!(
            finish(
                command
                    .stdout(closed.try_clone().unwrap())
                    .stderr(closed)
                    .spawn()
                    .unwrap()
            )
            .code,
            Some(0),
            "{line}"
        );
    }
    assert!(
        stored(&sandbox.path("results"))
            .iter()
            .all(|run| run["status"] == "passed")
    );
}

#[test]
fn head_ends_a_run_that_would_print_for_ever() {
    let sandbox = board();
    sandbox.program("while echo tick; do sleep 0.01; done", "");
    let clocks = sandbox.snapshot();
    for line in [
        "run p",
        "benchmark p --live",
        "benchmark p --live --target ssh://a",
    ] {
        let head = [
            "bash",
            "-c",
            r#""$@" | head -1; exit ${PIPESTATUS[0]}"#,
            "bash",
        ];
        assert_eq!(sandbox.run_under(&head, line).exits(141).stdout, "tick\n");
        sandbox.settle();
        assert_eq!(
            sandbox.json("results show latest", 0)["status"],
            "interrupted"
        );
        assert_eq!(sandbox.snapshot(), clocks);
    }
}

#[test]
fn output_that_is_lost_is_an_error_and_the_result_stays() {
    let sandbox = sandbox();
    for line in PRINTERS
        .into_iter()
        .chain(["run p", "run p --target ssh://a"])
    {
        let full = fs::File::create("/dev/full").unwrap();
        let output = finish(sandbox.command(line).stdout(full).spawn().unwrap());
        assert_eq!(output.code, Some(1), "{line}: {output:#?}");
        assert_eq!(
            output.stderr.matches("No space left").count(),
            1,
            "{line}: {output:#?}"
        );
    }
    assert_eq!(
        each(&stored(&sandbox.path("results")).into(), "status"),
        serde_json::json!(vec!["passed"; 7])
    );
}

#[test]
fn a_slow_reader_of_a_target_costs_no_memory() {
    let sandbox = board();
    let held_kilobytes = |megabytes: usize| {
        sandbox.program(&format!("head -c {megabytes}M /dev/zero"), "");
        let _ = fs::remove_dir_all(sandbox.path("results"));
        let child = sandbox.spawn("run p --target ssh://a");
        let has_come = |path: &String| !path.starts_with('.') && path.ends_with("result.json");
        wait_for("the result", || {
            tree(&sandbox.path("results")).iter().any(has_come)
        });
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        assert_eq!(finish(child).exits(0).stdout.len(), megabytes << 20);
        let held = status
            .lines()
            .find_map(|line| line.strip_prefix("RssAnon:"))
            .unwrap();
        held.trim_end_matches("kB").trim().parse::<u64>().unwrap()
    };
    let (little, much) = (held_kilobytes(1), held_kilobytes(11));
    assert!(much < little + 6_000, "{little} kB, then {much} kB");
}
