//! Names from manifests, flags, logs, drivers and boards stay in their folder.

use super::*;
use serde_json::json;

/// Everything in the sandbox but the folders that armbench may write in.
fn outside(sandbox: &Sandbox) -> Vec<String> {
    let is_own = |path: &String| {
        ["results", "home", "on-a", "bin"]
            .iter()
            .any(|own| Path::new(path).starts_with(own))
    };
    tree(&sandbox.root)
        .into_iter()
        .filter(|path| !is_own(path))
        .collect()
}

#[test]
fn names_in_manifests_and_flags_are_refused() {
    let sandbox = board();
    sandbox.repository();
    sandbox.write("up.toml", "markers = ['SConstruct']");
    sandbox.write("up/program.toml", "commands.a.executable = 'true'");
    let before = outside(&sandbox);
    let manifests = [
        "commands.a = { executable = 'true', outputs = ['../x'] }",
        "commands.a = { executable = 'true', outputs = ['/x'] }",
        "env.X = '../x'\ncommands.a = { executable = 'true', outputs = ['${X}'] }",
        "commands.a = { executable = 'true', parser = 'json', parse_file = 'a/../../x' }",
        "commands.a = { executable = 'true', inputs = ['..'] }",
        "commands.'../a'.executable = 'true'",
        "extends = '../up'",
        "library = '../../up'\ncommands.a.executable = 'true'",
    ];
    for manifest in manifests {
        sandbox.write("programs/p/program.toml", manifest);
        assert_eq!(sandbox.run("run p").code, Some(2), "{manifest}");
    }
    let lines = [
        "new ../x",
        "import ck/old --name ../x",
        "instance add ../../up --source acl",
        "instance add armcl --git acl --name ../x",
        "instance remove ../../up",
        "target add ../x ssh://a",
        "target remove ../../up",
        "target attach ../../up --forget",
    ];
    for line in lines {
        assert_eq!(sandbox.run(line).code, Some(2), "{line}");
    }
    sandbox.write(
        "home/instances/a.toml",
        "schema = 1\nlibrary = '../../x'\nkind = 'source'\npath = '/'",
    );
    sandbox.run("instance use a").exits(2).says("../../x");
    assert_eq!(outside(&sandbox), before);
    assert!(!sandbox.path("results").exists());
}

#[test]
fn labels_tests_and_links_lead_nowhere() {
    let sandbox = board();
    sandbox.write("data", "mine");
    let tests = "printf '[ RUN      ] ../../x.y\\n[       OK ] ../../x.y (1 ms)\\n[==========] 1 test from 1 test suite ran.\\n'";
    let links = "echo spoilt > data; ln -s $ROOT/data link; mkdir folder; ln -s $ROOT folder/up; echo > folder/real";
    sandbox.program(
        &format!("{tests}; {links}"),
        "parser = 'gtest'\ninputs = ['../../data']\noutputs = ['link', 'folder']",
    );
    let before = outside(&sandbox);
    for target in ["", "--target ssh://a"] {
        let run = sandbox.json(&format!("run p --name ../../x --tag ../y {target}"), 0);
        assert_eq!(
            run["repetitions"][0]["outputs"],
            json!(["repetition-1/folder"])
        );
        sandbox
            .ok("results export ../../x --to junit")
            .says("../../x.y");
        sandbox.ok("results remove ../../x");
    }
    assert_eq!(
        (outside(&sandbox), sandbox.read("data")),
        (before, "mine".into())
    );
    assert_eq!(tree(&sandbox.path("results")), [""; 0]);
}

#[test]
fn only_runs_in_the_results_folder_are_removed_or_read() {
    let sandbox = board();
    sandbox.compile("client.c", "client", "-l:libOpenCL.so.1");
    let mut run = sandbox.json("profile --results-dir other ./client", 0);
    let id = run["id"].as_str().unwrap().to_owned();
    sandbox.link("results/link", &format!("other/{id}"));
    let before = outside(&sandbox);
    for name in [
        "link",
        "latest",
        &format!("../other/{id}"),
        &format!("other/{id}"),
        "..",
        ".",
        "''",
    ] {
        sandbox.run(&format!("results remove {name}")).exits(2);
    }
    run["repetitions"][0]["profile"]["calls"] = json!("../../saved.log");
    run["id"] = json!("../other");
    sandbox.write("results/edited/result.json", run.to_string());
    sandbox
        .run("results export edited --to trace")
        .exits(2)
        .says("not in its folder");
    sandbox.ok("results remove edited");
    assert_eq!(outside(&sandbox), before);
}

#[test]
fn a_kernels_name_does_not_place_its_capture() {
    let sandbox = Sandbox::new();
    sandbox.compile("client.c", "client", "-DLIBRARY=\"libOpenCL.so\"");
    sandbox.compile("renamer.c", "renamer.so", "-shared -fPIC");
    let before = outside(&sandbox);
    for name in ["../../../x", &"x".repeat(300)] {
        let line = format!(
            "profile --opencl-library ./renamer.so --env KERNEL_NAME={name} --capture x ./client"
        );
        let run = sandbox.json(&line, 0);
        assert!(sandbox.of_run(&run, "capture/replay.cltb").contains(name));
        assert_eq!(outside(&sandbox), before);
    }
}

/// A tar entry as it comes, without the checks of the crate's own setters.
fn entry(
    archive: &mut tar::Builder<impl std::io::Write>,
    kind: tar::EntryType,
    name: &str,
    content: &str,
) {
    let mut header = tar::Header::new_old();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_mode(0o644);
    let data = if kind.is_file() {
        content
    } else {
        header.set_link_name(content).map(|()| "").unwrap()
    };
    header.set_size(data.len() as u64);
    header.set_cksum();
    archive.append(&header, data.as_bytes()).unwrap();
}

#[test]
fn what_a_board_sends_stays_in_its_runs_folder_and_replaces_no_run() {
    use base64::Engine;
    use tar::EntryType::{Link, Regular, Symlink};
    let sandbox = board();
    let (mut run, root) = (sandbox.json("run p", 0), sandbox.root.to_str().unwrap());
    let earlier = run.clone();
    fs::rename(sandbox.path("bin/ssh"), sandbox.path("bin/link")).unwrap();
    let mut answer_with = |id: &str| {
        (run["id"], run["name"]) = (json!(id), json!("sent"));
        let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(
            Vec::new(),
            Default::default(),
        ));
        entry(
            &mut archive,
            Regular,
            &format!("{id}/result.json"),
            &run.to_string(),
        );
        entry(&mut archive, Symlink, &format!("{id}/up"), root);
        entry(
            &mut archive,
            Link,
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
            entry(&mut archive, Regular, name, "spoilt");
        }
        let piece = base64::engine::general_purpose::STANDARD
            .encode(archive.into_inner().unwrap().finish().unwrap());
        let edits =
            format!(r#"s|"Record":".*"|"Record":"{piece}"|; s|"Ran":\[\["[^"]*"|"Ran":[["{id}"|"#);
        sandbox.script(
            "bin/ssh",
            &format!("\"${{0%/*}}/link\" \"$@\" | sed -u '{edits}'"),
        );
        sandbox.run("run p --target ssh://a")
    };
    let before = outside(&sandbox);
    answer_with("fine").exits(0);
    answer_with("..").exits(4).says("did not send");
    answer_with(earlier["id"].as_str().unwrap())
        .exits(4)
        .says("another run")
        .says("target attach");
    assert_eq!(
        (outside(&sandbox), sandbox.read("s.toml")),
        (before, SWEEP.into())
    );
    assert_eq!(stored(&sandbox.path("results"))[0], earlier);
    assert_eq!(fs::read_dir(sandbox.path("results")).unwrap().count(), 2);
}
