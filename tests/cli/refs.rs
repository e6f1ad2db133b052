//! `instance add --git`: a ref means what git means by it in that repository, at that time.

use crate::support::{Json, Sandbox};

/// The repository `upstream`, with two commits on `main` and the tag `v1` on the first.
fn with_upstream() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "meta/libraries/lib.toml",
        "markers = ['file']\nbuild.commands = [['true']]",
    );
    sandbox.write("upstream/file", "");
    sandbox.git("upstream", "init -b main");
    commit(&sandbox, "upstream");
    sandbox.git("upstream", "tag -a -m one v1");
    commit(&sandbox, "upstream");

    // Through this, git takes the folder for a server, of which it can ask only what any server tells.
    let root = sandbox.root_text();
    let alias = format!("[url \"file://{root}/\"]\ninsteadOf = server:");
    sandbox.write("gitconfig", alias);
    sandbox
}

fn commit(sandbox: &Sandbox, repository: &str) -> String {
    let file = format!("{repository}/file");
    sandbox.write(&file, sandbox.read(&file) + "x");
    sandbox.git(repository, "add file");
    sandbox.git(repository, "commit -m more");
    hash_of(sandbox, repository, "HEAD")
}

fn hash_of(sandbox: &Sandbox, repository: &str, name: &str) -> String {
    let hash = sandbox.git(repository, &format!("rev-parse {name}^{{commit}}"));
    hash.trim().into()
}

fn add(sandbox: &Sandbox, flags: &str) -> crate::support::Output {
    let config = format!("GIT_CONFIG_GLOBAL={}/gitconfig", sandbox.root_text());
    let line = format!("--json instance add lib --name n {flags}");
    sandbox.run_under(&["env", &config], &line)
}

#[track_caller]
fn commit_after(sandbox: &Sandbox, flags: &str) -> String {
    add(sandbox, flags).exits(0).json()["revision"]
        .text()
        .into()
}

#[test]
#[ignore = "needs git"]
fn a_checkouts_origin_main_is_not_its_main() {
    let sandbox = with_upstream();
    sandbox.git(".", "clone upstream work");
    let pushed = hash_of(&sandbox, "work", "HEAD");
    let local = commit(&sandbox, "work");

    for url in ["work", "server:work"] {
        let commit_of =
            |name| commit_after(&sandbox, &format!("--git {url} --ref {name} --replace"));
        assert_eq!(commit_of("origin/main"), pushed);
        assert_eq!(commit_of("main"), local);
    }
    assert_eq!(
        commit_after(&sandbox, "--git work --ref @{upstream} --replace"),
        pushed
    );

    sandbox.git("work", "remote remove origin");
    add(&sandbox, "--git work --ref origin/main --replace")
        .exits(2)
        .says("the choices are: main, v1");
}

#[test]
#[ignore = "needs git"]
fn every_kind_of_ref_is_found_in_a_folder_and_on_a_server() {
    let sandbox = with_upstream();
    sandbox.git("upstream", "checkout --detach");
    let proposed = commit(&sandbox, "upstream");
    sandbox.git("upstream", "update-ref refs/pull/1/head HEAD");
    sandbox.git("upstream", "checkout main");
    let first = hash_of(&sandbox, "upstream", "v1");

    for url in ["upstream", "server:upstream"] {
        let names = [
            "refs/pull/1/head",
            "v1",
            "pull/1/head~1",
            "main^",
            &proposed,
            &first[..8],
            "HEAD",
        ];
        for name in names {
            let found = commit_after(&sandbox, &format!("--git {url} --ref {name} --replace"));
            assert_eq!(
                found,
                hash_of(&sandbox, "upstream", name),
                "{name} in {url}"
            );
        }
        commit_after(
            &sandbox,
            &format!("--git {url} --ref refs/pull/1/head --replace"),
        );
        sandbox.ok("instance remove n").never_says("stays");
    }
    let main = hash_of(&sandbox, "upstream", "main");
    assert_eq!(
        commit_after(&sandbox, "--git server:upstream --ref origin/main"),
        main
    );
}

#[test]
#[ignore = "needs git"]
fn replace_follows_a_branch_wherever_it_goes() {
    for flags in [
        "--git upstream --ref main",
        "--git server:upstream --ref main",
        "--git server:upstream",
    ] {
        let sandbox = with_upstream();
        let replace = format!("{flags} --replace");
        commit_after(&sandbox, &replace);

        let pushed = commit(&sandbox, "upstream");
        add(&sandbox, flags).exits(0).says("--replace moves it");
        assert_eq!(commit_after(&sandbox, &replace), pushed);
        sandbox.ok("instance list").says(&pushed[..10]);
        sandbox.ok("instance show n").says(&pushed);

        sandbox.git("upstream", "reset --hard v1");
        sandbox.write("upstream/file", "rewritten");
        let forced = commit(&sandbox, "upstream");
        assert_eq!(commit_after(&sandbox, &replace), forced);
    }
}

#[test]
#[ignore = "needs git"]
fn a_deleted_branch_is_not_found_among_the_clones_own() {
    let sandbox = with_upstream();
    commit_after(&sandbox, "--git server:upstream --ref main");
    sandbox.git("upstream", "branch -m main trunk");

    add(&sandbox, "--git server:upstream --ref main --replace")
        .exits(2)
        .says("trunk");
}

#[test]
#[ignore = "needs git"]
fn a_refused_move_leaves_the_clone_and_the_users_edits() {
    let sandbox = with_upstream();
    let first = commit_after(&sandbox, "--git upstream --ref v1");
    sandbox.git("upstream", "rm file");
    sandbox.git("upstream", "commit -m gone");

    add(&sandbox, "--git upstream --ref main --replace")
        .exits(2)
        .says("not a source tree");
    assert_eq!(sandbox.json("instance show n")["revision"], first);

    sandbox.write("home/sources/n/file", "mine");
    add(&sandbox, "--git upstream --ref main~1 --replace")
        .exits(2)
        .says("edits or commits of yours");
    assert_eq!(
        commit_after(&sandbox, "--git upstream --ref v1 --set a=1 --replace"),
        first
    );
    assert_eq!(sandbox.read("home/sources/n/file"), "mine");
}

#[test]
fn a_clone_is_kept_for_a_commit_that_only_the_users_tag_holds() {
    let sandbox = with_upstream();
    // A tag of the repository's own is on no branch either.
    sandbox.git("upstream", "checkout --detach");
    commit(&sandbox, "upstream");
    sandbox.git("upstream", "tag v2");
    sandbox.git("upstream", "checkout main");
    commit_after(&sandbox, "--git upstream");
    sandbox.ok("instance remove n");
    sandbox.assert_absent("home/sources/n");

    commit_after(&sandbox, "--git upstream --ref v1");
    sandbox.write("home/sources/n/file", "mine");
    commit(&sandbox, "home/sources/n");
    sandbox.git("home/sources/n", "tag my-fix");
    sandbox.ok("instance remove n");
    sandbox.assert_exists("home/sources/n/file");
}

#[test]
fn a_clone_is_kept_for_an_instance_that_reaches_it_by_another_path() {
    let sandbox = with_upstream();
    sandbox.write("disk/sources/.keep", "");
    sandbox.link(
        "home/sources",
        &format!("{}/disk/sources", sandbox.root_text()),
    );
    commit_after(&sandbox, "--git upstream");
    sandbox.ok("instance add lib --name other --source disk/sources/n");

    sandbox.ok("instance remove n");

    sandbox.assert_exists("disk/sources/n/file");
}
