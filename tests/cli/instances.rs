//! Adding, showing and removing instances, and what `doctor` says of them.

use crate::support::{Json, Sandbox};
use serde_json::json;

#[test]
fn names_are_made_unique_and_adding_twice_changes_nothing() {
    let sandbox = Sandbox::new().with_source_tree();

    sandbox.ok("instance add armcl --source acl");
    sandbox.ok("instance add armcl --source acl");
    sandbox.ok("instance add armcl --source acl --set debug=1");

    assert_eq!(
        sandbox.json("instance list").each("name"),
        json!(["armcl-24.11", "armcl-24.11-2"])
    );
}

#[test]
fn an_instance_is_replaced_only_on_request() {
    let sandbox = Sandbox::new().with_source_tree();
    sandbox.ok("instance add armcl --source acl");
    let add_again = "instance add armcl --source acl --name armcl-24.11 --set debug=1";

    sandbox.run(add_again).exits(2).says("--replace");
    sandbox.ok(&format!("{add_again} --replace"));

    let instance = sandbox.json("instance show armcl-24.11");
    assert_eq!(instance["version"], "v24.11");
    assert_eq!(instance["build_options"]["debug"], "1");
    assert_eq!(instance["build_options"]["opencl"], "1");
}

#[test]
fn removing_an_instance_leaves_the_users_source() {
    let sandbox = Sandbox::new().with_source_tree();
    sandbox.ok("instance add armcl --source acl");

    sandbox.ok("instance remove armcl-24.11");

    sandbox.assert_exists("acl/SConstruct");
}

#[test]
fn bad_instances_are_refused() {
    let sandbox = Sandbox::new().with_source_tree();

    for (arguments, message) in [
        ("armlc --source acl", "did you mean `armcl`?"),
        ("armcl --source nowhere", "nowhere"),
        ("armcl --source sys", "no SConstruct"),
        ("armcl --prebuilt acl", "no build/"),
        ("armcl --source acl --set debgu=1", "did you mean `debug`?"),
        ("armcl --source acl --name ../up", "cannot name an instance"),
        ("armcl --source acl --opencl-library none.so", "none.so"),
    ] {
        sandbox
            .run(&format!("instance add {arguments}"))
            .exits(2)
            .says(message);
    }

    assert_eq!(sandbox.json("instance list"), json!([]));
    sandbox
        .run("compile")
        .exits(2)
        .says("armbench instance add armcl --source DIR");
}

/// Holds a repository whose first of two commits has the tag `v1`.
fn with_tagged_repository() -> Sandbox {
    let sandbox = Sandbox::new().with_repository();
    sandbox.git("acl", "tag v1");
    sandbox.git("acl", "commit --allow-empty -m second");
    sandbox
}

#[test]
#[ignore = "needs git"]
fn a_clone_that_fails_adds_no_instance() {
    let sandbox = with_tagged_repository();

    sandbox
        .run("instance add armcl --git ./nowhere")
        .exits(2)
        .says("cannot clone");
    sandbox
        .run("instance add armcl --git acl --ref v2")
        .exits(2)
        .says("`v1`");

    assert_eq!(sandbox.json("instance list"), json!([]));
}

#[test]
#[ignore = "needs git, SCons and g++"]
fn a_clone_records_its_revision_and_keeps_the_users_edits() {
    let sandbox = with_tagged_repository();
    let benchmark = "benchmark --cmd-key help-benchmark --repetitions 1";
    sandbox.ok("instance add armcl --git acl --ref v1 --name old");

    let clean = sandbox.json(benchmark);
    assert_eq!(
        clean["instance"]["revision"],
        sandbox.git("acl", "rev-parse v1")
    );
    assert_eq!(clean["instance"]["dirty"], false);

    sandbox.write("home/sources/old/examples/graph_alexnet.cpp", "// mine");
    let not_rebuilt = sandbox.json(&format!("{benchmark} --no-compile"));
    assert_eq!(not_rebuilt["instance"]["dirty"], false);
    assert_eq!(sandbox.json(benchmark)["instance"]["dirty"], true);

    sandbox.ok("instance remove old").says("stays");
    sandbox.assert_exists("home/sources/old");
    sandbox.assert_absent("home/builds/old");
}

#[test]
#[ignore = "needs git"]
fn a_clone_without_edits_is_removed_with_its_instance() {
    let sandbox = with_tagged_repository();
    sandbox.ok("instance add armcl --git acl --name new");

    sandbox.ok("instance remove new");

    sandbox.assert_absent("home/sources/new");
}

#[test]
fn doctor_says_what_is_missing() {
    let sandbox = Sandbox::new().with_source_tree();

    sandbox
        .ok("doctor")
        .says("instance add armcl")
        .says("NOPASSWD: /usr/local/libexec/armbench-guardian guardian");

    sandbox.ok("instance add armcl --source acl --name a");
    sandbox.ok("doctor").says("armbench compile --instance a");
}

#[test]
fn doctor_says_what_is_broken_and_that_can_be_removed() {
    let sandbox = Sandbox::new().with_source_tree();
    sandbox.ok("instance add armcl --source acl --name a");
    sandbox.rename("acl", "moved");
    sandbox.write("home/instances/b.toml", "schema = 99");

    sandbox
        .run("doctor")
        .exits(2)
        .says("is gone")
        .says("newer armbench");
    sandbox.ok("instance remove b");
}
