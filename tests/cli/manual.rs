//! Runs the commands of the README and the docs, on stand-ins for a board, ssh and ArmCL. `tests/manual.sh` reads the blocks.

use crate::support::*;
use crate::validation::{FAIL, SUITE};
use std::fs;
use std::path::{Path, PathBuf};

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<PathBuf> {
    let docs = fs::read_dir(checkout().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|end| end == "md"))
        .chain([checkout().join("README.md")])
        .collect()
}

/// What the pages take for granted: a board, the user's files, and the instances `old` and `new`.
fn reader() -> Sandbox {
    let sandbox = crate::armcl::prebuilt("v24.11").with_links();
    sandbox.cluster(0..=0, &[408, 1416]);
    sandbox.cluster(1..=1, &[408, 1800]);
    sandbox.devfreq("ff9a0000.gpu", &[200, 400, 600, 800]);
    sandbox.zones(&[("cpu-thermal", "41000")]);
    fs::remove_file(sandbox.path("acl/build/tests/arm_compute_validation")).unwrap();
    sandbox.script("acl/build/tests/arm_compute_validation", SUITE);
    for tree in ["ComputeLibrary", "ComputeLibrary-patched"] {
        sandbox.files(
            tree,
            &[
                ("SConscript", "VERSION = 'v24.11'"),
                ("SConstruct", "BoolVariable('debug', '', False)"),
            ],
        );
    }
    sandbox.write(
        "old.log",
        fs::read(fixture("armcl/graph-alexnet.log")).unwrap(),
    );
    sandbox.link("sweeps", checkout().join("sweeps").to_str().unwrap());
    sandbox.ok("instance use armcl-24.11");
    sandbox
}

fn with_two_instances() -> Sandbox {
    let sandbox = reader();
    for name in ["old", "new"] {
        sandbox.ok(&format!("instance add armcl --prebuilt acl --name {name}"));
    }
    sandbox
}

#[test]
fn readme() {
    reader()
        .follow("quick", "README.md")
        .says("12 passed")
        .says("ff9a0000.gpu");
}

#[test]
fn armcl() {
    let sandbox = reader();
    sandbox.write("mali/libmali.so", "");
    let commit = "-c user.name=test -c user.email=test@localhost commit -qm test";
    sandbox.tool(
        "sh",
        &[
            "-c",
            &format!(
                "cd ComputeLibrary && git init -q && git add . && git {commit} && git tag v24.11"
            ),
        ],
    );
    let (here, there) = (
        sandbox.path("ComputeLibrary"),
        "https://github.com/ARM-software/ComputeLibrary",
    );
    sandbox.write(
        ".gitconfig",
        format!(
            "[url \"{}\"]\ninsteadOf = {there}\n[protocol \"https\"]\nallow = never",
            here.display()
        ),
    );
    sandbox.script(
        "acl/stub",
        &sandbox.read("acl/stub").replace("tuner.csv", "board.csv"),
    );
    sandbox.follow("quick", "docs/armcl.md");
    assert_eq!(sandbox.read("given"), "tuned");
}

#[test]
fn from_ck() {
    let sandbox = reader();
    sandbox.write(
        "CK/my-repo/program/my-program/.cm/meta.json",
        r#"{"run_cmds": {"a": {"run_time": {"run_cmd_main": "true"}}}}"#,
    );
    sandbox.follow("quick", "docs/from-ck.md");
    assert_eq!(
        sandbox.json("results show alexnet", 0)["instance"]["name"],
        "ck"
    );
    sandbox.ok("run my-program");
}

#[test]
fn manifests() {
    let sandbox = reader();
    sandbox.write(
        "programs/gemm/gemm.c",
        "int puts(const char *);\nint main(void) { return puts(\"took 7 ms\") < 0; }",
    );
    sandbox
        .follow("quick", "docs/manifests.md")
        .says("7.000 ms");
}

#[test]
fn results() {
    reader().follow("quick", "docs/results.md").says("before");
}

#[test]
fn clocks() {
    let sandbox = reader();
    sandbox.files(
        "sys/kernel/acme-gpu",
        &[("table", "400 600"), ("lowest", "400"), ("highest", "600")],
    );
    sandbox.link("sys/kernel/acme-gpu/now", "sys/kernel/acme-gpu/lowest");
    let before = sandbox.snapshot();
    sandbox
        .follow("quick", "docs/clocks.md")
        .says("policy1 1800 MHz");
    assert_eq!(sandbox.snapshot(), before);
}

#[test]
fn targets() {
    with_two_instances()
        .follow("quick", "docs/targets.md")
        .says("Shard 4 of 4");
}

#[test]
fn opencl() {
    reader().follow("quick", "docs/opencl.md").says("adding");
}

#[test]
fn sweeps() {
    with_two_instances()
        .follow("quick", "docs/sweeps.md")
        .says("6 points to run");
}

#[test]
fn suites() {
    let sandbox = reader();
    sandbox.write("at-20", format!("rm $root/at-20; {FAIL}"));
    let log = fixture("suites/cts-image-streams-2d.log");
    sandbox.script(
        "OpenCL-CTS/build/bin/test_image_streams",
        &format!("cat '{}'", log.display()),
    );
    sandbox
        .follow("quick", "docs/suites.md")
        .says("the failures of");
}

#[test]
fn a_command_that_fails_fails_its_page() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "page.md",
        "```sh\nfalse # exit 1\narmbench nonsense # exit 1\n```\n",
    );
    let output = finish(
        sandbox
            .page("quick", &sandbox.path("page.md"))
            .spawn()
            .unwrap(),
    );
    output.exits(1).says("exit 2: armbench nonsense");
}

#[test]
fn every_block_of_commands_has_a_test() {
    let read = |path: &str| fs::read_to_string(checkout().join(path)).unwrap();
    let callers = [
        read(".ci/run"),
        read("scripts/test.sh"),
        read("scripts/remote-test.sh"),
    ]
    .concat();
    for page in pages() {
        let (name, text) = (
            page.strip_prefix(checkout()).unwrap().display(),
            fs::read_to_string(&page).unwrap(),
        );
        for (kind, commands) in text
            .split("\n```sh")
            .skip(1)
            .filter_map(|block| block.split_once('\n'))
        {
            let is_run = match kind.trim() {
                "" => {
                    read("tests/cli/manual.rs").contains(&format!("follow(\"quick\", \"{name}\")"))
                }
                "armcl" => {
                    read("tests/real_armcl.rs").contains(&format!("follow(\"armcl\", \"{name}\")"))
                }
                "install" => read("scripts/install-test.sh").contains(&format!("install {name}")),
                "ci" => callers.contains(commands.split_whitespace().next().unwrap()),
                other => other == "untried",
            };
            assert!(is_run, "nothing runs the `sh{kind}` block of {name}");
        }
    }
}

#[test]
fn every_link_leads_somewhere() {
    let anchor = |heading: &str| {
        let words = heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
        {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let headings = fs::read_to_string(&target).unwrap_or_default();
            let has_anchor = headings
                .lines()
                .any(|line| line.starts_with('#') && anchor(line) == wanted);
            assert!(
                target.exists() && (wanted.is_empty() || has_anchor),
                "{}: {link}",
                page.display()
            );
        }
    }
}
