use crate::builds::with_tree;
use crate::support::*;
use serde_json::json;

pub(crate) fn git(sandbox: &Sandbox, folder: &str, line: &str) -> String {
    let args = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        .map(String::from)
        .into_iter()
        .chain(shlex::split(line).unwrap());
    duct::cmd("git", args)
        .dir(sandbox.path(folder))
        .stderr_null()
        .read()
        .unwrap()
}

#[test]
fn names_are_made_unique_and_adding_twice_changes_nothing() {
    let sandbox = with_tree();
    for flags in ["", "", "--set debug=1"] {
        sandbox.ok(&format!("instance add armcl --source acl {flags}"));
    }
    assert_eq!(
        each(&sandbox.json("instance list", 0), "name"),
        json!(["armcl-24.11", "armcl-24.11-2"])
    );
    sandbox
        .run("instance add armcl --source acl --name armcl-24.11 --set debug=1")
        .exits(2)
        .says("--replace");
    sandbox.ok("instance add armcl --source acl --name armcl-24.11 --set debug=1 --replace");
    let shown = sandbox.json("instance show armcl-24.11", 0);
    assert_eq!(
        (
            &shown["version"],
            &shown["build_options"]["debug"],
            &shown["build_options"]["opencl"]
        ),
        (&json!("v24.11"), &json!("1"), &json!("1"))
    );
    sandbox.ok("instance remove armcl-24.11");
    assert!(sandbox.path("acl/SConstruct").exists());
}

#[test]
fn bad_instances_are_refused() {
    let sandbox = with_tree();
    let cases = [
        ("armlc --source acl", "did you mean `armcl`?"),
        ("armcl --source nowhere", "nowhere"),
        ("armcl --source sys", "no SConstruct"),
        ("armcl --prebuilt acl", "no build/"),
        ("armcl --source acl --set debgu=1", "did you mean `debug`?"),
        ("armcl --source acl --name ../up", "cannot name an instance"),
        ("armcl --source acl --opencl-library none.so", "none.so"),
        ("armcl --git ./nowhere", "cannot clone"),
    ];
    for (line, words) in cases {
        sandbox
            .run(&format!("instance add {line}"))
            .exits(2)
            .says(words);
    }
    assert_eq!(sandbox.json("instance list", 0), json!([]));
    sandbox
        .run("compile")
        .exits(2)
        .says("armbench instance add armcl --source DIR");
}

#[test]
fn a_clone_records_its_revision_and_keeps_the_users_edits() {
    let sandbox = with_tree();
    for line in [
        "init",
        "add .",
        "commit -m first",
        "tag v1",
        "commit --allow-empty -m second",
    ] {
        git(&sandbox, "acl", line);
    }
    sandbox
        .run("instance add armcl --git acl --ref v2")
        .exits(2)
        .says("`v1`");
    let revision = |flags: &str| {
        let instance = sandbox.json(
            &format!("benchmark --cmd-key help-benchmark --repetitions 1 {flags}"),
            0,
        )["instance"]
            .clone();
        (
            instance["revision"].as_str().unwrap().to_owned(),
            instance["dirty"].clone(),
        )
    };
    sandbox.ok("instance add armcl --git acl --ref v1 --name old");
    assert_eq!(
        revision(""),
        (git(&sandbox, "acl", "rev-parse v1"), json!(false))
    );
    sandbox.write("home/sources/old/examples/graph_alexnet.cpp", "// mine");
    assert_eq!(
        (revision("--no-compile").1, revision("").1),
        (json!(false), json!(true))
    );
    sandbox.ok("instance remove old").says("stays");
    assert!(sandbox.path("home/sources/old").exists() && !sandbox.path("home/builds/old").exists());
    sandbox.ok("instance add armcl --git acl --name new");
    sandbox.ok("instance remove new");
    assert!(!sandbox.path("home/sources/new").exists());
}

#[test]
fn doctor_says_what_is_missing_and_what_is_broken() {
    let sandbox = with_tree();
    sandbox
        .ok("doctor")
        .says("instance add armcl")
        .says("NOPASSWD: /usr/local/libexec/armbench-guardian guardian");
    sandbox.ok("instance add armcl --source acl --name a");
    sandbox.ok("doctor").says("armbench compile --instance a");
    std::fs::rename(sandbox.path("acl"), sandbox.path("moved")).unwrap();
    sandbox.write("home/instances/b.toml", "schema = 99");
    sandbox
        .run("doctor")
        .exits(2)
        .says("is gone")
        .says("newer armbench");
    sandbox.ok("instance remove b");
}
