use crate::support::*;
use serde_json::json;

#[test]
fn runs_are_found_in_the_documented_order() {
    let sandbox = Sandbox::new();
    sandbox.program("true", "");
    sandbox.run("results show latest").exits(2).says("no runs");
    let runs = ["--name a --tag x", "--name a", "--tag x"]
        .map(|flags| sandbox.json(&format!("run p {flags}"), 0));
    let id = |index: usize| runs[index]["id"].as_str().unwrap();
    let wanted = [
        ("latest".into(), 2),
        ("a".into(), 1),
        (id(0).into(), 0),
        (format!("results/{}/result.json", id(0)), 0),
        (id(1)[..id(1).len() - 1].into(), 1),
    ];
    for (name, index) in wanted {
        assert_eq!(
            sandbox.json(&format!("results show {name}"), 0),
            runs[index],
            "{name}"
        );
    }
    sandbox.run("results show 2").exits(2).says("ambiguous");
    sandbox.run("results show x").exits(2).says("no run `x`");
    assert_eq!(
        each(&sandbox.json("results list --tag x", 0), "id"),
        json!([id(0), id(2)])
    );

    sandbox
        .run(&format!("results remove {} nothing", id(0)))
        .exits(2);
    sandbox.ok("results remove a");
    sandbox.write(&format!("results/{}/result.json", id(0)), "{");
    assert_eq!(
        each(
            &sandbox.ok("results list --json").says("damaged").json(),
            "id"
        ),
        json!([id(2)])
    );
}

#[test]
fn later_fields_and_status_words_survive() {
    let sandbox = Sandbox::new();
    sandbox.program("true", "");
    let mut run = sandbox.json("run p", 0);
    (run["status"], run["novel"]) = (json!("undreamt"), json!(1));
    sandbox.write("elsewhere/result.json", run.to_string());
    assert_eq!(sandbox.json("results show elsewhere", 0), run);
    sandbox.ok("results show elsewhere").says("undreamt");
    sandbox.run("results remove elsewhere").exits(2);
}

#[test]
fn names_stay_text_in_a_terminal() {
    let sandbox = Sandbox::new();
    sandbox.program("true", "");
    sandbox.ok("run p --name '\x1b]0;owned\x07'");
    assert!(
        !sandbox
            .ok("results list")
            .says("owned")
            .stdout
            .contains(['\x1b', '\x07'])
    );
}

#[test]
fn the_example_result_opens() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/results/example");
    Sandbox::new()
        .ok(&format!("results show '{example}'"))
        .says("passed")
        .says("Share");
}

#[test]
fn lists_filter_and_damaged_runs_hide_no_other() {
    let sandbox = Sandbox::new();
    sandbox.two_instances("echo took 4 ms");
    sandbox.write(
        "programs/q/program.toml",
        "commands.do-it.executable = 'true'",
    );
    let ids = [
        "benchmark p --instance old",
        "benchmark p --instance new --tag t",
        "run q",
        "run q",
    ]
    .map(|line| sandbox.json(line, 0)["id"].clone());
    let file = |index: usize| format!("results/{}/result.json", ids[index].as_str().unwrap());
    let mut old: serde_json::Value = sandbox.read(&file(0)).parse().unwrap();
    old["started"] = json!("2020-02-29T23:59:59.000000Z");
    sandbox.write(&file(0), old.to_string());
    sandbox.write(&file(3), &sandbox.read(&file(3))[..1000]);
    let cases: [(&str, &[usize]); 9] = [
        ("", &[0, 1, 2]),
        ("--program p", &[0, 1]),
        ("--command do_it", &[2]),
        ("--instance new --tag t", &[1]),
        ("--until 2020-02-29", &[0]),
        ("--date 2020-02", &[0]),
        ("--since 2020-03-01", &[1, 2]),
        ("--since 1h", &[1, 2]),
        ("--until 2020-02-29T23:58", &[]),
    ];
    for (flags, expected) in cases {
        let listed = sandbox
            .ok(&format!("results list --json {flags}"))
            .says("damaged")
            .json();
        assert_eq!(
            each(&listed, "id"),
            expected
                .iter()
                .map(|index| ids[*index].clone())
                .collect::<serde_json::Value>(),
            "{flags}"
        );
    }
    assert_eq!(
        sandbox
            .ok("results list")
            .stdout
            .matches("4.000 ms")
            .count(),
        2
    );
    sandbox.run("results list --since 2021-02-29").exits(2);
}
