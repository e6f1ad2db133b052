//! Twenty at once.

use super::*;
use std::collections::BTreeSet;

fn at_once(sandbox: &Sandbox, line: impl Fn(usize) -> String) -> Vec<Output> {
    let children: Vec<_> = (1..=20)
        .map(|number| sandbox.spawn(&line(number)))
        .collect();
    children.into_iter().map(finish).collect()
}

#[test]
fn each_run_keeps_its_own_result() {
    let sandbox = board();
    sandbox.program("echo took $SIZE ms", LATENCY);
    let clocks = sandbox.snapshot();
    let kinds = [
        "run p",
        "benchmark p --repetitions 2",
        "run p --target ssh://a",
        "benchmark p --target ssh://a",
    ];
    // The target is this machine, and must not pin the same clocks under a lock of its own.
    let line = |number: usize| {
        let keep = if number % 4 == 3 {
            "--cpu-freq keep"
        } else {
            ""
        };
        format!("{} {keep} --env SIZE={number} --json", kinds[number % 4])
    };
    let outputs = at_once(&sandbox, line);
    let runs = stored(&sandbox.path("results"));
    for (output, number) in outputs.into_iter().zip(1..) {
        let run = output.exits(0).json();
        assert!(primary(&run)["mean"] == f64::from(number) && runs.contains(&run));
        assert_eq!(
            sandbox.of_run(&run, "repetition-1.stdout"),
            format!("took {number} ms")
        );
    }
    sandbox.settle();
    assert_eq!((runs.len(), sandbox.snapshot()), (20, clocks));
    assert_eq!(
        [parts(&sandbox.root), tree(&sandbox.temp)].concat(),
        [""; 0]
    );
}

#[test]
fn one_of_them_builds() {
    let sandbox = Sandbox::new();
    sandbox.two_instances("echo took 1 ms");
    for output in at_once(&sandbox, |_| {
        "benchmark p --instance old --repetitions 1".into()
    }) {
        output.exits(0);
    }
    assert_eq!(
        (
            sandbox.read("builds").lines().count(),
            stored(&sandbox.path("results")).len()
        ),
        (1, 20)
    );
}

#[test]
fn no_name_is_given_out_twice() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "meta/libraries/lib.toml",
        "markers = ['meta']\nbuild.commands = [['true']]",
    );
    let added = at_once(&sandbox, |number| {
        format!("instance add lib --source . --set arch={number} --json")
    });
    let names: BTreeSet<String> = added
        .into_iter()
        .map(|output| output.exits(0).json()["name"].to_string())
        .collect();
    assert_eq!(
        (
            names.len(),
            sandbox.json("instance list", 0).as_array().unwrap().len()
        ),
        (20, 20)
    );
    for line in ["target add a ssh://a", "new own"] {
        let (won, lost): (Vec<_>, Vec<_>) = at_once(&sandbox, |_| line.into())
            .into_iter()
            .partition(|output| output.code == Some(0));
        assert_eq!(won.len(), 1, "{line}");
        lost.into_iter()
            .for_each(|output| _ = output.exits(2).says("already"));
    }
    assert_eq!(
        tree(&sandbox.path("programs")),
        ["own", "own/main.c", "own/program.toml"]
    );
}
