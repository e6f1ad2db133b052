//! Names from manifests, flags, logs, drivers and boards stay in their folder.

use super::{SWEEP, assert_is_empty, equipped_board, results_in};
use crate::support::{Json, Output, Sandbox, assert_contains, entries_below};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};
use std::fs;
use std::io::Write;
use std::path::Path;
use tar::EntryType;

/// Everything in the sandbox but the folders that armbench and the stand-ins may write in.
fn users_files(sandbox: &Sandbox) -> Vec<String> {
    const WRITABLE: [&str; 4] = ["results", "home", "on-a", "bin"];
    let mut entries = entries_below(&sandbox.root);
    entries.retain(|name| {
        !WRITABLE
            .iter()
            .any(|folder| Path::new(name).starts_with(folder))
    });
    entries
}

/// A board with a library and a program just outside the folders for them, for a name to lead to.
fn board_with_bait() -> Sandbox {
    let board = equipped_board().with_source_tree();
    board.write("up.toml", "markers = ['SConstruct']");
    board.write("up/program.toml", "commands.a.executable = 'true'");
    board
}

#[test]
fn names_in_manifests_are_refused() {
    let board = board_with_bait();
    let before = users_files(&board);

    for manifest in [
        "commands.a = { executable = 'true', outputs = ['../x'] }",
        "commands.a = { executable = 'true', outputs = ['/x'] }",
        "env.X = '../x'\ncommands.a = { executable = 'true', outputs = ['${X}'] }",
        "commands.a = { executable = 'true', parser = 'json', parse_file = 'a/../../x' }",
        "commands.a = { executable = 'true', inputs = ['..'] }",
        "commands.'../a'.executable = 'true'",
        "extends = '../up'",
        "library = '../../up'\ncommands.a.executable = 'true'",
    ] {
        board.manifest(manifest);
        assert_eq!(board.run("run p").code, Some(2), "{manifest}");
    }

    assert_eq!(users_files(&board), before);
    board.assert_absent("results");
}

#[test]
fn names_in_flags_and_in_stored_instances_are_refused() {
    let board = board_with_bait();
    let before = users_files(&board);

    for line in [
        "new ../x",
        "import ck/old --name ../x",
        "instance add ../../up --source acl",
        "instance remove ../../up",
        "target add ../x ssh://a",
        "target remove ../../up",
        "target attach ../../up --forget",
    ] {
        board.run(line).exits(2);
    }
    board.write(
        "home/instances/a.toml",
        "schema = 1
        library = '../../x'
        kind = 'source'
        path = '/'",
    );
    board.run("instance use a").exits(2).says("../../x");

    assert_eq!(users_files(&board), before);
    board.assert_absent("results");
}

#[test]
#[ignore = "needs git"]
fn an_instances_name_does_not_place_its_clone() {
    let sandbox = Sandbox::new().with_repository();
    let before = users_files(&sandbox);

    sandbox
        .run("instance add armcl --git acl --name ../x")
        .exits(2);

    assert_eq!(users_files(&sandbox), before);
    sandbox.assert_absent("home/x");
}

#[test]
fn labels_tests_and_links_lead_nowhere() {
    let board = equipped_board();
    board.write("data", "mine");
    board.program(
        "echo '[ RUN      ] ../../x.y'
        echo '[       OK ] ../../x.y (1 ms)'
        echo '[==========] 1 test from 1 test suite ran.'
        echo spoilt > data
        ln -s $ROOT/data link
        mkdir folder
        ln -s $ROOT folder/up
        echo > folder/real",
        "parser = 'gtest'
        inputs = ['../../data']
        outputs = ['link', 'folder']",
    );
    let before = users_files(&board);

    for target in ["", "--target ssh://a"] {
        let run = board.json(&format!("run p --name ../../x --tag ../y {target}"));

        assert_eq!(
            run["repetitions"][0]["outputs"],
            json!(["repetition-1/folder"])
        );
        board
            .ok("results export ../../x --to junit")
            .says("../../x.y");
        board.ok("results remove ../../x");
    }

    assert_eq!(users_files(&board), before);
    assert_eq!(board.read("data"), "mine");
    assert_is_empty(&board.path("results"));
}

#[test]
fn only_runs_in_the_results_folder_are_removed() {
    let board = equipped_board();
    let run = board.json("run p --results-dir other");
    let folder = format!("other/{}", run["id"].text());
    board.link("results/link", &folder);
    let before = users_files(&board);

    for name in [
        "link",
        "latest",
        &format!("../{folder}"),
        &folder,
        "..",
        ".",
        "''",
    ] {
        board.run(&format!("results remove {name}")).exits(2);
    }

    assert_eq!(users_files(&board), before);
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn paths_in_an_edited_result_are_neither_read_nor_removed() {
    let board = equipped_board().with_client();
    let mut run = board.json("profile --results-dir other ./client");
    run["repetitions"][0]["profile"]["calls"] = json!("../../saved.log");
    run["id"] = json!("../other");
    board.write("results/edited/result.json", run.to_string());
    let before = users_files(&board);

    board
        .run("results export edited --to trace")
        .exits(2)
        .says("not in its folder");
    board.ok("results remove edited");

    assert_eq!(users_files(&board), before);
}

#[test]
#[ignore = "needs OpenCL's headers"]
fn a_kernels_name_does_not_place_its_capture() {
    let sandbox = Sandbox::new();
    sandbox.compile_opencl("client.c", "client", r#"-DLIBRARY="libOpenCL.so""#);
    sandbox.compile_opencl("renamer.c", "renamer.so", "-shared -fPIC");
    let before = users_files(&sandbox);

    for name in ["../../../x", &"x".repeat(300)] {
        let run = sandbox.json(&format!(
            "profile --opencl-library ./renamer.so --env KERNEL_NAME={name} --capture x ./client"
        ));

        assert_contains(&sandbox.read_in_run(&run, "capture/replay.cltb"), name);
        assert_eq!(users_files(&sandbox), before);
    }
}

#[test]
fn what_a_board_sends_stays_in_its_runs_folder_and_replaces_no_run() {
    let board = equipped_board();
    let earlier = board.json("run p");
    board.rename("bin/ssh", "bin/honest-ssh");
    let before = users_files(&board);

    let new_id = run_with_forged_answer(&board, &earlier, "fine");
    let parent_folder = run_with_forged_answer(&board, &earlier, "..");
    let taken_id = run_with_forged_answer(&board, &earlier, earlier["id"].text());

    new_id.exits(0);
    parent_folder.exits(4).says("did not send");
    taken_id.exits(4).says("another run").says("target attach");
    assert_eq!(users_files(&board), before);
    assert_eq!(board.read("s.toml"), SWEEP);
    assert_eq!(results_in(&board.path("results"))[0], earlier);
    assert_eq!(fs::read_dir(board.path("results")).unwrap().count(), 2);
}

/// Runs on a target whose answer is replaced with a copy of `model` that has this id.
fn run_with_forged_answer(board: &Sandbox, model: &Value, id: &str) -> Output {
    let mut run = model.clone();
    run["id"] = json!(id);
    run["name"] = json!("sent");
    let archive = BASE64_STANDARD.encode(escaping_archive(&run, board.root_text()));

    let replace_archive = format!(r#"s|"Record":".*"|"Record":"{archive}"|"#);
    let replace_id = format!(r#"s|"Ran":\[\["[^"]*"|"Ran":[["{id}"|"#);
    board.script(
        "bin/ssh",
        &format!(r#""${{0%/*}}/honest-ssh" "$@" | sed -u '{replace_archive}; {replace_id}'"#),
    );
    board.run("run p --target ssh://a")
}

/// A `.tar.gz` of a run's folder, with entries that would write to the sandbox's root.
fn escaping_archive(run: &Value, root: &str) -> Vec<u8> {
    let id = run["id"].text();
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::default()));

    append_file(&mut archive, &format!("{id}/result.json"), &run.to_string());
    append_link(&mut archive, EntryType::Symlink, &format!("{id}/up"), root);
    append_link(
        &mut archive,
        EntryType::Link,
        &format!("{id}/hard"),
        &format!("{root}/s.toml"),
    );
    for name in [
        &format!("{id}/up/x"),
        &format!("{id}/hard"),
        "../../x",
        "../x",
        &format!("{root}/x"),
    ] {
        append_file(&mut archive, name, "spoilt");
    }
    archive.into_inner().unwrap().finish().unwrap()
}

fn append_file(archive: &mut tar::Builder<impl Write>, name: &str, content: &str) {
    let mut header = unchecked_header(EntryType::Regular, name);
    header.set_size(content.len() as u64);
    header.set_cksum();
    archive.append(&header, content.as_bytes()).unwrap();
}

fn append_link(archive: &mut tar::Builder<impl Write>, kind: EntryType, name: &str, target: &str) {
    let mut header = unchecked_header(kind, name);
    header.set_link_name(target).unwrap();
    header.set_size(0);
    header.set_cksum();
    archive.append(&header, std::io::empty()).unwrap();
}

/// The crate's own setter would refuse these names.
fn unchecked_header(kind: EntryType, name: &str) -> tar::Header {
    let mut header = tar::Header::new_old();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_mode(0o644);
    header
}
