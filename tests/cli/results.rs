use crate::support::*;
use serde_json::json;

#[test]
fn runs_are_found_in_the_documented_order() {
    let sandbox = Sandbox::new();
    sandbox.program("true", "");
    sandbox.run("results show latest").exits(2).says("no runs");
    let runs = ["--name a --tag x", "--name a", "--tag x"].map(|flags| sandbox.json(&format!("run p {flags}"), 0));
    let id = |index: usize| runs[index]["id"].as_str().unwrap();
    let wanted = [
        ("latest".into(), 2),
        ("a".into(), 1),
        (id(0).into(), 0),
        (format!("results/{}/result.json", id(0)), 0),
        (id(1)[..id(1).len() - 1].into(), 1),
    ];
    for (name, index) in wanted {
        assert_eq!(sandbox.json(&format!("results show {name}"), 0), runs[index], "{name}");
    }
    sandbox.run("results show 2").exits(2).says("ambiguous");
    sandbox.run("results show x").exits(2).says("no run `x`");
    assert_eq!(each(&sandbox.json("results list --tag x", 0), "id"), json!([id(0), id(2)]));

    sandbox.run(&format!("results remove {} nothing", id(0))).exits(2);
    sandbox.ok("results remove a");
    sandbox.write(&format!("results/{}/result.json", id(0)), "{");
    assert_eq!(each(&sandbox.ok("results list --json").says("damaged").json(), "id"), json!([id(2)]));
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
    assert!(!sandbox.ok("results list").says("owned").stdout.contains(['\x1b', '\x07']));
}

#[test]
fn the_example_result_opens() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/results/example");
    Sandbox::new().ok(&format!("results show '{example}'")).says("passed").says("Share");
}
