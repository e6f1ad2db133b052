//! How an agent is found, or built. `scripts/install-test.sh` builds real ones.

use crate::support::{Sandbox, assert_contains, assert_lacks};

/// Its target `ssh://a` calls itself a 32-bit Arm machine. Rust's tools only note how they were called.
fn with_foreign_target() -> Sandbox {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.program("true", "");
    sandbox.script("bin/uname", "echo armv7l");
    sandbox.script("bin/rustc", "echo /nowhere");
    let root = sandbox.root_text();
    sandbox.script("bin/rustup", &format!("echo rustup $* >> {root}/calls"));
    sandbox.script(
        "bin/python3",
        &format!("echo python3 $* >> {root}/calls; mkdir -p $6"),
    );
    sandbox.script(
        "bin/cargo",
        &format!("echo cargo $* $(ls) >> {root}/calls; echo 'error: no network' >&2; exit 1"),
    );
    sandbox
}

#[test]
fn nothing_is_fetched_or_built_without_a_yes() {
    let sandbox = with_foreign_target();

    sandbox
        .run("run p --target ssh://a")
        .exits(4)
        .says("no build of armbench fits ssh://a (arm)")
        .says("rustup target add armv7-unknown-linux-musleabihf")
        .says("add --yes");
    sandbox
        .run_on_terminal("run p --target ssh://a", "n\n")
        .exits(4)
        .says("Build it? [y/N]");

    sandbox.assert_absent("calls");
}

#[test]
fn after_a_yes_the_carried_source_is_built_and_a_failure_is_shown() {
    let sandbox = with_foreign_target();
    sandbox.write("home/agent-build/source/src/of-another-release.rs", "");

    sandbox
        .run("run p --target ssh://a --yes")
        .exits(3)
        .says("error: no network")
        .says("build.log");

    let calls = sandbox.read("calls");
    assert_contains(&calls, "rustup target add armv7-unknown-linux-musleabihf");
    assert_contains(
        &calls,
        "musleabihf Cargo.lock Cargo.toml build forwarder meta programs src",
    );
    assert_lacks(&calls, "sudo");
    sandbox.assert_absent("home/agent-build/source/src/of-another-release.rs");
}

#[test]
fn the_agents_of_a_release_archive_are_found_beside_armbench() {
    let mut sandbox = with_foreign_target();
    sandbox.write("archive/agents/armbench-armv7", "not whole");
    sandbox.tool(
        "cp",
        &[sandbox.binary.to_str().unwrap(), "archive/armbench"],
    );
    sandbox.binary = sandbox.path("archive/armbench");

    let output = sandbox.run("run p --target ssh://a");

    output
        .exits(4)
        .says("archive/agents/armbench-armv7 is no executable");
}

#[test]
fn an_unknown_kind_of_agent_comes_with_the_known_ones() {
    let output = Sandbox::new().run("target build-agent aarch64");

    output.exits(2).says("aarch64-linux-android");
}

#[test]
fn a_login_script_may_leave_its_line_open() {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.program("true", "");
    let greeting = sandbox
        .read("bin/ssh")
        .replace("echo Welcome", r"printf '\033]0;board\007'");
    sandbox.script("bin/ssh", &greeting);

    sandbox.ok("run p --target ssh://a");

    assert_contains(&sandbox.read("bin/calls"), "-o RemoteCommand=none");
}
