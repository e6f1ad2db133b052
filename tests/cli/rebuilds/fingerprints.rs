//! Whatever a run measures is in its fingerprint, and a change of it is never passed over.

use crate::support::programs::{COUNT_STARTS, LATENCY};
use crate::support::{Json, Sandbox, armcl, assert_contains, primary};

const SWEEP: &str = "program = 'p'\nrepetitions = 1\nenv.N = [1, 2]";

/// The program `p` has a build, an input and a script, on a prebuilt library that keeps its files in
/// `out/`. Each repetition runs the shell code in the file `hook`.
fn with_every_ingredient() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("meta/libraries/lib.toml", "prebuilt_folders = ['out']");
    sandbox.write("tree/out/lib/libfast.so.1", "1");
    sandbox.write("programs/p/table", "1");
    sandbox.write("weights", "1");
    sandbox.write("hook", "");

    let root = sandbox.root_text();
    let script = format!("{COUNT_STARTS}; . $ROOT/hook; echo took 1 ms");
    sandbox.script("run.sh", &script);
    sandbox.manifest(&format!(
        "library = 'lib'
        env = {{ ROOT = '{root}', N = 1 }}
        build = {{ commands = [['cp', 'table', '${{BUILD_DIR}}']], ignore = ['out'] }}
        [commands.main]
        executable = '{root}/run.sh'
        inputs = ['{root}/weights']
        {LATENCY}"
    ));
    sandbox.ok("instance add lib --prebuilt tree");
    sandbox
}

/// Each file of [`with_every_ingredient`], and what a warning calls it.
const INGREDIENTS: [(&str, &str); 4] = [
    ("tree/out/lib/libfast.so.1", "the instance lib changed"),
    ("programs/p/table", "the build of the program p changed"),
    ("weights", "the input weights changed"),
    ("run.sh", "run.sh changed"),
];

fn append_to(sandbox: &Sandbox, file: &str) {
    sandbox.tool("sh", &["-c", &format!("echo '# more' >> {file}")]);
}

#[test]
fn each_ingredient_changes_the_fingerprint_and_is_named_in_a_comparison() {
    let sandbox = with_every_ingredient();
    let mut before = sandbox.json("run p");
    assert_eq!(sandbox.json("run p")["fingerprint"], before["fingerprint"]);

    for (file, warning) in INGREDIENTS {
        append_to(&sandbox, file);
        let after = sandbox.json("run p");
        assert_ne!(after["fingerprint"], before["fingerprint"], "{file}");

        let line = format!("compare {} latest", before["id"].text());
        assert_contains(&sandbox.json(&line)["warnings"].to_string(), warning);
        before = after;
    }
}

#[test]
fn a_touched_source_is_the_same_build() {
    let sandbox = with_every_ingredient();
    let before = sandbox.json("run p");
    sandbox.write("programs/p/table", "1");
    assert_eq!(sandbox.json("run p")["fingerprint"], before["fingerprint"]);
}

#[test]
fn a_sweep_names_what_changed_between_its_points() {
    for (file, warning) in INGREDIENTS {
        let sandbox = with_every_ingredient();
        sandbox.write("s.toml", SWEEP);
        sandbox.write(
            "hook",
            format!("[ $n != 1 ] || echo '# more' >> $ROOT/{file}"),
        );

        assert_contains(
            &sandbox.json("sweep s.toml")["warnings"].to_string(),
            warning,
        );
    }
}

#[test]
fn a_resumed_sweep_names_what_changed_since() {
    let sandbox = with_every_ingredient();
    sandbox.write("s.toml", SWEEP);
    sandbox.ok("sweep s.toml").never_says("changed");
    sandbox.ok("results remove latest");

    append_to(&sandbox, "programs/p/table");
    sandbox
        .ok("sweep s.toml --resume")
        .says("the build of the program p changed");
}

#[test]
fn a_run_ends_when_a_file_is_replaced_between_its_repetitions() {
    for file in ["tree/out/lib/libfast.so.1", "weights"] {
        let sandbox = with_every_ingredient();
        sandbox.write("hook", format!("[ $n != 2 ] || echo more >> $ROOT/{file}"));

        let run = sandbox.json_exiting(1, "benchmark p --repetitions 4");
        assert_eq!(run["repetitions"].items().len(), 2);
        assert_contains(
            run["diagnoses"][0]["cause"].text(),
            &format!("{file} changed"),
        );
    }
}

#[test]
fn a_program_is_linked_again_with_a_replaced_library() {
    let sandbox = Sandbox::new();
    sandbox.write("meta/libraries/lib.toml", "");
    sandbox.write("tree/build/libfast.a", "took 1 ms");
    sandbox.manifest(&format!(
        "library = 'lib'
        [build]
        commands = [['cp', '${{LIBRARY_BUILD_DIR}}/libfast.a', '${{BUILD_DIR}}/linked']]
        ignore = ['build']
        [commands.main]
        executable = 'cat'
        args = ['${{BUILD_DIR}}/linked']
        {LATENCY}"
    ));
    sandbox.ok("instance add lib --prebuilt tree");
    sandbox.ok("run p");

    sandbox.write("tree/build/libfast.a", "took 22 ms");
    assert_eq!(primary(&sandbox.json("run p"))["mean"], 22.0);
}

#[test]
fn a_suite_is_not_resumed_on_a_replaced_library() {
    let sandbox = armcl::with_validation_suite();
    sandbox.write("acl/build/libarm_compute.so.42", "1");
    sandbox.once_inside_test(30, "kill -INT $PPID; sleep 300");
    sandbox.run("run --cmd-key run-validation").exits(130);

    sandbox.write("acl/build/libarm_compute.so.42", "22");
    sandbox
        .run("run --resume latest")
        .exits(2)
        .says("built anew");
}

#[test]
fn removing_an_instance_frees_its_builds_for_every_platform_and_no_others() {
    let sandbox = Sandbox::new();
    sandbox.write("meta/libraries/lib.toml", "build.commands = [['true']]");
    let own = [
        "a",
        "a-aarch64-android-0123abcd",
        "a-arm-32",
        "a-x86_64-0123abcd",
    ];
    let others = ["a-32", "a-32-arm", "ab", "a-mine"];
    for name in own.iter().chain(&others) {
        sandbox.write(&format!("tree/build/armbench-{name}/main"), "");
        sandbox.write(&format!("tree/build/armbench-{name}.json"), "");
    }
    sandbox.ok("instance add lib --source tree --name a");
    sandbox.ok("instance add lib --source tree --name a-32");

    sandbox.ok("instance remove a");
    for name in own {
        sandbox.assert_absent(&format!("tree/build/armbench-{name}"));
        sandbox.assert_absent(&format!("tree/build/armbench-{name}.json"));
    }
    for name in others {
        sandbox.assert_exists(&format!("tree/build/armbench-{name}/main"));
    }
}
