//! On a board that several users share, armbench trusts only what is the user's, and leaves
//! others no more and no fewer rights than they need.

use crate::support::sysfs::JOURNAL;
use crate::support::{Json, Output, Sandbox, boards};
use serde_json::json;
use std::fs::{self, Metadata};
use std::os::unix::fs::{MetadataExt, lchown};

const OTHER_USER: u32 = 65534;

impl Sandbox {
    fn give_away(&self, name: &str) {
        lchown(self.path(name), Some(OTHER_USER), Some(OTHER_USER)).unwrap();
    }

    fn metadata(&self, name: &str) -> Metadata {
        self.path(name).metadata().unwrap()
    }

    fn mode(&self, name: &str) -> u32 {
        self.metadata(name).mode() & 0o777
    }

    #[track_caller]
    fn run_with_umask(&self, umask: &str, line: &str) -> Output {
        let script = format!(r#"umask {umask}; exec "$@""#);
        self.run_under(&["sh", "-c", &script, "sh"], line)
    }
}

/// Whether the test can give files to another user. If not, it says so.
fn is_root() -> bool {
    let is_root = rustix::process::geteuid().is_root();
    if !is_root {
        eprintln!("SKIPPED: only root can give a file to another user");
    }
    is_root
}

/// A workspace with one of each file that armbench finds by itself, and the folder `below`.
fn workspace() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.program("touch $ROOT/ran", "");
    for name in ["armbench.toml", "meta/boards/b.toml", "below/file"] {
        sandbox.write(name, "");
    }
    sandbox.write("meta/libraries/l.toml", "markers = ['main.c']");
    sandbox
}

#[test]
#[ignore = "needs root"]
fn another_users_file_is_used_only_in_a_trusted_workspace() {
    if !is_root() {
        return;
    }
    for name in [
        "armbench.toml",
        "programs",
        "programs/p",
        "programs/p/program.toml",
        "meta",
        "meta/boards/b.toml",
        "meta/libraries/l.toml",
    ] {
        let sandbox = workspace();
        sandbox.give_away(name);

        let advice = format!("armbench trust {}", sandbox.root_text());
        let refused = sandbox.run_in("below", "run p").exits(2);
        refused.says(&format!("{name} belongs to")).says(&advice);
        sandbox.assert_absent("ran");

        sandbox.run_in("below", "trust ..").exits(0);
        sandbox.run_in("below", "run p").exits(0);
        sandbox.ok("trust --remove .");
        sandbox.run("run p").exits(2);
    }
}

#[test]
#[ignore = "needs root"]
fn both_a_link_and_what_it_leads_to_must_be_the_users() {
    if !is_root() {
        return;
    }
    for name in ["programs/p", "elsewhere"] {
        let sandbox = workspace();
        sandbox.rename("programs/p", "elsewhere");
        sandbox.link("programs/p", "elsewhere");
        sandbox.give_away(name);

        sandbox.run("run p").exits(2).says("programs/p belongs to");
    }
}

#[test]
#[ignore = "needs root"]
fn another_users_program_runs_if_it_is_named_and_not_if_we_only_stand_in_it() {
    if !is_root() {
        return;
    }
    let sandbox = workspace();
    sandbox.rename("programs/p", "theirs");
    sandbox.give_away("theirs/program.toml");

    sandbox
        .run_in("theirs", "run")
        .exits(2)
        .says("armbench trust");
    sandbox.assert_absent("ran");

    sandbox.ok("run ./theirs");
}

#[test]
#[ignore = "needs root"]
fn under_sudo_the_files_of_whoever_typed_it_are_the_users() {
    if !is_root() {
        return;
    }
    let sandbox = workspace();
    sandbox.give_away("armbench.toml");

    sandbox
        .run_under(&["env", "SUDO_UID=65534"], "run p")
        .exits(0);
    sandbox
        .run_under(&["env", "SUDO_UID=65533"], "run p")
        .exits(2);
}

#[test]
#[ignore = "needs root"]
fn in_a_folder_like_tmp_no_other_users_name_is_written_through() {
    if !is_root() {
        return;
    }
    let sandbox = workspace();
    sandbox.ok("run p");
    sandbox.set_mode("", 0o1777);
    sandbox.write("precious", "mine");
    sandbox.link("out.csv", "precious");
    sandbox.give_away("out.csv");

    let export = sandbox.run("results export latest --to csv -o out.csv");
    export.exits(2).says("a link that another user made");
    assert_eq!(sandbox.read("precious"), "mine");

    sandbox.give_away("results");
    sandbox.run("run p").exits(2).says("results belongs to");
    sandbox.ok("run p --results-dir mine");
    sandbox.ok("clocks restore");
}

#[test]
#[ignore = "needs root"]
fn a_target_takes_no_workspace_and_no_agent_of_another_user() {
    if !is_root() {
        return;
    }
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.write("on-a/armbench.toml", "");
    sandbox.give_away("on-a/armbench.toml");
    sandbox.ok("clocks show --target ssh://a");

    let mut agents = fs::read_dir(sandbox.path("on-a/agent/agents")).unwrap();
    let name = agents.next().unwrap().unwrap().file_name();
    let agent = format!("on-a/agent/agents/{}", name.display());
    sandbox.remove(&agent);
    sandbox.script(&agent, &format!("touch {}/ran", sandbox.root_text()));
    sandbox.give_away(&agent);

    sandbox.ok("clocks show --target ssh://a");
    sandbox.assert_absent("ran");
}

#[test]
fn trusted_folders_are_added_listed_and_removed() {
    let sandbox = workspace();
    sandbox.link("shortcut", "below");

    sandbox.ok("trust shortcut");
    assert_eq!(
        sandbox.json("trust")["trusted"],
        json!([sandbox.path("below")])
    );
    sandbox.run("trust absent").exits(2);
    sandbox
        .run("trust armbench.toml")
        .exits(2)
        .says("not a folder");
    sandbox
        .run("trust --remove meta")
        .exits(2)
        .says("not trusted");

    sandbox.remove("below");
    sandbox.ok("trust --remove below");
    assert!(sandbox.json("trust")["trusted"].items().is_empty());
}

#[test]
fn a_replaced_file_keeps_its_mode_and_a_new_one_follows_the_umask() {
    let sandbox = workspace();
    sandbox.ok("run p");

    for line in [
        "results export latest --to csv -o out",
        "report latest -o out",
    ] {
        for (umask, mode) in [("077", 0o600), ("022", 0o644), ("002", 0o664)] {
            sandbox.remove("out");
            sandbox.run_with_umask(umask, line).exits(0);
            assert_eq!(sandbox.mode("out"), mode, "{line}");

            for other_umask in ["000", "077"] {
                sandbox.run_with_umask(other_umask, line).exits(0);
                assert_eq!(sandbox.mode("out"), mode, "{line}");
            }
        }
    }
}

#[test]
#[ignore = "needs root"]
fn a_file_that_root_replaces_keeps_its_owner() {
    if !is_root() {
        return;
    }
    let sandbox = workspace();
    sandbox.ok("run p");
    sandbox.write("out", "");
    sandbox.give_away("out");
    sandbox.set_mode("out", 0o640);

    sandbox.ok("results export latest --to csv -o out");

    let out = sandbox.metadata("out");
    assert!(out.len() > 0);
    assert_eq!([out.uid(), out.gid()], [OTHER_USER; 2]);
    assert_eq!(sandbox.mode("out"), 0o640);
}

#[test]
fn whatever_the_umask_the_next_user_can_read_the_journal_and_take_the_boards_lock() {
    let board = boards::rk3399();

    board.run_with_umask("077", "clocks pin").exits(0);

    assert_eq!(board.mode(JOURNAL), 0o644);
    assert_eq!(board.mode("home/stand-in-clocks"), 0o755);
    assert_eq!(board.mode("home/board.lock"), 0o644);
    assert_eq!(board.mode("home/stand-in-clocks/guardian.lock"), 0o600);
}

#[test]
#[ignore = "needs root"]
fn in_a_shared_home_one_user_restores_what_another_pinned() {
    if !is_root() {
        return;
    }
    let mut board = boards::rk3399();
    fs::create_dir_all(&board.home).unwrap();
    board.tool("cp", &[board.binary.to_str().unwrap(), "armbench"]);
    board.binary = board.path("armbench");
    board.tool("chmod", &["-R", "a+rwX", ".."]);
    let before = board.sysfs_state();
    board.run_with_umask("077", "clocks pin").exits(0);
    assert_ne!(board.sysfs_state(), before);

    let other_user = [
        "setpriv",
        "--reuid=65534",
        "--regid=65534",
        "--clear-groups",
    ];
    board.run_under(&other_user, "clocks restore").exits(0);

    assert_eq!(board.sysfs_state(), before);
}

#[test]
fn a_grant_is_added_to_those_of_other_users() {
    let answer = boards::rk3399().run("doctor --json").json();

    let mut checks = answer["checks"].items().iter();
    let rights = checks
        .find(|check| check["name"] == "clock rights")
        .unwrap();
    let advice = rights["detail"].text();
    assert!(
        advice.ends_with("| sudo tee -a /etc/sudoers.d/armbench"),
        "{advice}"
    );
}
