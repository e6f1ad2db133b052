//! What each release stored must open in every later one. `tests/fixtures/stored/N` is a home and its results, as a release left them.
//! A folder there is never changed. When a format gets a new version, add one: `cargo test --test cli record_the -- --ignored`.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

const JOURNAL: &str = "home/stand-in-clocks/journal.json";

fn boot() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id")
        .unwrap()
        .trim()
        .into()
}

fn releases() -> Vec<PathBuf> {
    fs::read_dir(fixture("stored"))
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect()
}

/// Each file's path below `root`, and its text.
fn files(root: &Path) -> Vec<(String, String)> {
    let entries = walkdir::WalkDir::new(root)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let read = |entry: walkdir::DirEntry| {
        Some((
            entry.path().strip_prefix(root).ok()?.to_str()?.into(),
            fs::read_to_string(entry.path()).ok()?,
        ))
    };
    entries.filter_map(read).collect()
}

/// The user's own files, and a board with limits of the user's.
fn desk() -> Sandbox {
    let sandbox = Sandbox::with_client().with_links();
    sandbox.cluster(0..=1, &[408, 1200, 1800]);
    sandbox.write(
        "sys/devices/system/cpu/cpufreq/policy0/scaling_max_freq",
        "1200000\n",
    );
    sandbox.devfreq("fb000000.gpu", &[300, 600, 900]);
    sandbox.write(
        "sys/devices/platform/fb000000.gpu/power_policy",
        "coarse_demand\n",
    );
    sandbox.zones(&[("soc-thermal", "40000")]);
    sandbox.write(
        "meta/libraries/lib.toml",
        "markers = ['marker']\nbuild.commands = [['true']]",
    );
    sandbox.write("tree/marker", "");
    let (root, log) = (sandbox.root.display(), fixture("suites/gtest.log"));
    sandbox.write("tests.log", fs::read(log).unwrap());
    sandbox.write(
        "programs/p/program.toml",
        format!(
            "library = 'lib'\ndefault_command = 'client'\nenv.SIZE = 1\ncommands.client.executable = '{root}/client'\n\
             commands.tests = {{ executable = 'cat', args = ['{root}/tests.log'], parser = 'gtest' }}\n\
             commands.die = {{ executable = 'sh', args = ['-c', 'echo $$PPID > {root}/pid; sleep 60'] }}"
        ),
    );
    sandbox.write(
        "sizes.toml",
        "program = 'p'\nrepetitions = 1\nenv.SIZE = [1, 2]",
    );
    sandbox
}

/// Stores one of everything, and leaves the board pinned both by `clocks pin` and by a killed run.
fn used_desk() -> Sandbox {
    let sandbox = desk();
    sandbox.ok("instance add lib --source tree --name debug --set debug=1");
    sandbox.ok("instance use debug");
    sandbox
        .ok("target add rock ssh://me@a:2222 --dir /data/armbench --toolchain arm- --unattended 2h --build-on-target");
    sandbox.ok("benchmark p --name profiled --tag kept --repetitions 2 --profile");
    sandbox.run("run p --cmd-key tests --name failing").exits(1);
    sandbox.ok("sweep sizes.toml");
    sandbox.ok("clocks pin --cpu-freq min --gpu-freq keep");
    let child = sandbox.spawn("benchmark p --cmd-key die --name killed");
    sandbox.wait_for_file("pid");
    let guardian = children(child.id())
        .into_iter()
        .find(|(_, line)| line.contains("guardian"))
        .unwrap()
        .0;
    [guardian, child.id()]
        .into_iter()
        .for_each(|pid| signal(pid, rustix::process::Signal::KILL));
    finish(child);
    sandbox
}

fn is_stored(name: &str) -> bool {
    let folders = [
        "home/instances/",
        "home/targets/",
        JOURNAL,
        "results/",
        "sys/",
    ];
    folders.iter().any(|folder| name.starts_with(folder))
        && !name.ends_with(".lock")
        && !name.ends_with("cur_freq")
}

#[test]
#[ignore = "adds a fixture"]
fn record_the_current_formats() {
    let (sandbox, folder) = (
        used_desk(),
        fixture(&format!("stored/{}", releases().len() + 1)),
    );
    for (name, text) in files(&sandbox.root)
        .into_iter()
        .filter(|(name, _)| is_stored(name))
    {
        fs::create_dir_all(folder.join(&name).parent().unwrap()).unwrap();
        fs::write(
            folder.join(name),
            text.replace(sandbox.root.to_str().unwrap(), "/desk")
                .replace(&boot(), "BOOT"),
        )
        .unwrap();
    }
}

/// Each kind of file, with the version that it states.
fn versions(root: &Path) -> Vec<(&'static str, String)> {
    let stated = regex::Regex::new(r#"schema"?(?::| =) (\d+)"#).unwrap();
    let version = |(name, text): (String, String)| {
        let kind = [
            "result.json",
            "instances/",
            "targets/",
            "journal.json",
            "sweeps/",
        ]
        .into_iter()
        .find(|kind| name.contains(kind))?;
        Some((kind, stated.captures(&text)?[1].to_owned()))
    };
    files(root)
        .into_iter()
        .filter(|(name, _)| is_stored(name))
        .filter_map(version)
        .collect()
}

#[test]
fn each_current_format_version_has_a_fixture() {
    let kept: Vec<_> = releases()
        .iter()
        .flat_map(|release| versions(release))
        .collect();
    let current = std::collections::BTreeSet::from_iter(versions(&used_desk().root));
    assert_eq!(current.len(), 5);
    assert!(
        current.iter().all(|version| kept.contains(version)),
        "{current:?} are not all among {kept:?}"
    );
}

#[test]
fn what_every_release_stored_opens_whole() {
    assert!(!releases().is_empty());
    for release in releases() {
        let sandbox = desk();
        let untouched = sandbox.snapshot();
        for (name, text) in files(&release) {
            sandbox.write(
                &name,
                text.replace("/desk", sandbox.root.to_str().unwrap())
                    .replace("BOOT", &boot()),
            );
        }
        assert_eq!(
            sandbox.json("instance show", 0)["build_options"],
            json!({ "debug": "1" })
        );
        let target = &sandbox.json("target list", 0)[0];
        let settings =
            ["name", "url", "dir", "toolchain", "unattended"].map(|key| target[key].clone());
        assert_eq!(
            json!(settings),
            json!(["rock", "ssh://me@a:2222", "/data/armbench", "arm-", "2h"])
        );

        let clocks = &sandbox.json("clocks show", 0)["domains"];
        assert_eq!(each(clocks, "held_hz"), json!([408_000_000, null]));
        assert_eq!(each(clocks, "pinned_by_a_run"), json!([true, true]));
        assert_ne!(sandbox.snapshot(), untouched);
        sandbox.ok("clocks restore");
        assert_eq!(sandbox.snapshot(), untouched);
        check_results(&sandbox);
    }
}

fn check_results(sandbox: &Sandbox) {
    let listed = sandbox.json("results list", 0);
    assert_eq!(
        each(&listed, "status"),
        json!(["passed", "failed", "passed", "passed", "incomplete"])
    );
    for id in each(&listed, "id")
        .as_array()
        .unwrap()
        .iter()
        .map(|id| id.as_str().unwrap())
    {
        let stored: Value = sandbox
            .read(&format!("results/{id}/result.json"))
            .parse()
            .unwrap();
        let shown = sandbox.json(&format!("results show {id}"), 0);
        assert!(
            stored
                .as_object()
                .unwrap()
                .iter()
                .all(|(key, value)| shown[key] == *value),
            "{id}"
        );
    }
    sandbox
        .ok("results show profiled")
        .says("policy0 1800 MHz")
        .says("up to 40.0 C")
        .says("Dispatches");
    sandbox
        .ok("results export profiled --to trace")
        .says("traceEvents");
    sandbox
        .ok("results export failing --to junit")
        .says("<failure");
    sandbox.ok("report profiled -o run.html");
    sandbox
        .ok("benchmark p --instance debug --repetitions 2 --profile --cpu-freq keep --gpu-freq keep --results-dir now");
    let now = sandbox.json("results show --results-dir now", 0)["id"].clone();
    let rows = sandbox.json(
        &format!("compare profiled now/{}", now.as_str().unwrap()),
        0,
    )["comparisons"]
        .clone();
    assert!(
        rows.as_array()
            .unwrap()
            .iter()
            .any(|row| row["kind"] == "kernel" && row["presence"] == "both")
    );
    assert_eq!(
        sandbox.json("sweep sizes.toml --resume --dry-run", 0)["points"],
        json!([])
    );
}
