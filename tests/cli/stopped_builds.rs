//! A build tool that is told to stop.

use crate::support::{Sandbox, finish, signal};
use rustix::process::Signal;

#[test]
fn it_gets_time_to_save_its_progress() {
    let sandbox = Sandbox::new();
    let root = sandbox.root_text();
    sandbox.script(
        "bin/tool",
        &format!(
            "cd '{root}'
            trap 'trap \"\" TERM; sleep 2; echo whole > saved; exit 2' TERM
            echo > started
            while :; do sleep 0.1; done"
        ),
    );
    sandbox.manifest("build.commands = [['tool']]\ncommands.main.executable = 'true'");
    let armbench = sandbox.spawn("compile p");
    sandbox.wait_for_file("started");

    signal(armbench.id(), Signal::TERM);

    finish(armbench).exits(143);
    assert_eq!(sandbox.read("saved"), "whole");
}
