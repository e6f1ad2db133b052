//! Selecting runs by tag, target and date, for lists, exports and reports.

use crate::support::programs::LATENCY;
use crate::support::{Sandbox, assert_contains};

fn three_runs() -> Sandbox {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.program("echo took $T ms", LATENCY);
    sandbox.ok("target add rock ssh://board");
    for flags in [
        "--env T=1 --tag nightly --target rock",
        "--env T=2 --tag nightly",
        "--env T=3",
    ] {
        sandbox.ok(&format!("benchmark p --repetitions 1 {flags}"));
    }
    sandbox
}

#[test]
fn a_list_and_an_export_have_the_selected_runs() {
    let sandbox = three_runs();
    for (flags, count) in [
        ("--tag nightly", 2),
        ("--target rock", 1),
        ("--target ssh://board --tag nightly", 1),
        ("--since 1h", 3),
    ] {
        let listed = sandbox.json(&format!("results list {flags}"));
        assert_eq!(listed.as_array().unwrap().len(), count, "{flags}");
        let export = |format| {
            sandbox
                .ok(&format!("results export {flags} --to {format}"))
                .stdout
        };
        assert_eq!(export("csv").matches(",latency,").count(), count, "{flags}");
        assert_eq!(
            export("junit").matches("<testsuite ").count(),
            count,
            "{flags}"
        );
        assert_eq!(
            export("markdown").matches("| latency |").count(),
            count,
            "{flags}"
        );
    }
}

#[test]
fn latest_is_the_newest_selected_run() {
    let sandbox = three_runs();

    sandbox
        .run("results export --tag nightly --to bencher")
        .exits(2)
        .says("`latest`");
    assert_contains(
        &sandbox
            .ok("results export latest --tag nightly --to markdown")
            .stdout,
        "2.000 ms",
    );
    assert_contains(
        &sandbox.ok("report latest --target rock -o -").stdout,
        "1.000 ms",
    );
}

#[test]
fn an_empty_selection_writes_nothing() {
    let sandbox = three_runs();
    for line in ["results export --to csv", "report"] {
        sandbox
            .run(&format!("{line} --until 2020-01-01 -o out"))
            .exits(2)
            .says("no such runs");
        sandbox.assert_absent("out");
    }
}
