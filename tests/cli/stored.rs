//! What each release stored must open in every later one.
//!
//! `tests/fixtures/stored/N` is a home and its results, as a release left them, and is never
//! changed. When a format gets a new version, add a folder with
//! `RECORD=1 cargo test --test cli record_the_current_formats -- --ignored`.

use crate::support::sysfs::{CPUFREQ, JOURNAL, SysfsState, boot_id};
use crate::support::{Json, Sandbox, entries_below, fixture, kill_with_guardian, read_fixture};
use regex::Regex;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// What stands in a fixture for the sandbox's root, and for the machine's boot id.
const ROOT_PLACEHOLDER: &str = "/desk";
const BOOT_PLACEHOLDER: &str = "BOOT";

/// A part of the path of each kind of file that states its format's version.
const VERSIONED_FILES: [&str; 5] = [
    "result.json",
    "instances/",
    "targets/",
    "journal.json",
    "sweeps/",
];

fn releases() -> Vec<PathBuf> {
    let entries = fs::read_dir(fixture("stored")).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// The text of each file below `root` that belongs in a fixture, by its relative path.
fn stored_files(root: &Path) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for name in entries_below(root) {
        if belongs_in_fixture(&name)
            && let Ok(text) = fs::read_to_string(root.join(&name))
        {
            files.insert(name, text);
        }
    }
    files
}

fn belongs_in_fixture(name: &str) -> bool {
    let places = [
        "home/instances/",
        "home/targets/",
        JOURNAL,
        "results/",
        "sys/",
    ];
    let locks_and_links = [".lock", "cur_freq"];
    places.iter().any(|place| name.starts_with(place))
        && !locks_and_links.iter().any(|ending| name.ends_with(ending))
}

/// The user's own files, and a board with limits of the user's.
fn fresh_workspace() -> Sandbox {
    let sandbox = Sandbox::new().with_ssh_and_adb();
    sandbox.add_cluster(0..=1, &[408, 1200, 1800]);
    sandbox.write_values(CPUFREQ, &[("policy0/scaling_max_freq", "1200000")]);
    sandbox.add_devfreq("fb000000.gpu", &[300, 600, 900]);
    sandbox.write_values(
        "sys/devices/platform/fb000000.gpu",
        &[("power_policy", "coarse_demand")],
    );
    sandbox.set_thermal_zones(&[("soc-thermal", "40000")]);

    sandbox.write(
        "meta/libraries/lib.toml",
        "markers = ['marker']\nbuild.commands = [['true']]",
    );
    sandbox.write("tree/marker", "");
    sandbox.write("tests.log", read_fixture("suites/gtest.log"));
    let root = sandbox.root_text();
    sandbox.manifest(&format!(
        "library = 'lib'
        default_command = 'client'
        env.SIZE = 1
        [commands]
        client.executable = '{root}/client'
        tests = {{ executable = 'cat', args = ['{root}/tests.log'], parser = 'gtest' }}
        die = {{ executable = 'sh', args = ['-c', 'echo $$PPID > {root}/pid; sleep 300'] }}"
    ));
    sandbox.write(
        "sizes.toml",
        "program = 'p'\nrepetitions = 1\nenv.SIZE = [1, 2]",
    );
    sandbox
}

/// Stores one of everything, and leaves the board pinned both by `clocks pin` and by a killed run.
fn used_workspace() -> Sandbox {
    let sandbox = fresh_workspace().with_client();
    sandbox.ok("instance add lib --source tree --name debug --set debug=1");
    sandbox.ok("instance use debug");
    sandbox.ok(
        "target add rock ssh://me@a:2222 --dir /data/armbench --toolchain arm- \
        --unattended 2h --build-on-target",
    );

    sandbox.ok("benchmark p --name profiled --tag kept --repetitions 2 --profile");
    sandbox.run("run p --cmd-key tests --name failing").exits(1);
    sandbox.ok("sweep sizes.toml");

    sandbox.ok("clocks pin --cpu-freq min --gpu-freq keep");
    let armbench = sandbox.spawn("benchmark p --cmd-key die --name killed");
    sandbox.wait_for_file("pid");
    kill_with_guardian(armbench);
    sandbox
}

/// Puts what a release stored into a workspace.
fn unpack(release: &Path, sandbox: &Sandbox) {
    for (name, text) in stored_files(release) {
        let text = text.replace(BOOT_PLACEHOLDER, &boot_id());
        sandbox.write(&name, text.replace(ROOT_PLACEHOLDER, sandbox.root_text()));
    }
}

#[test]
#[ignore = "is no test: it adds a fixture"]
fn record_the_current_formats() {
    assert!(
        std::env::var_os("RECORD").is_some(),
        "set RECORD=1 to add a fixture"
    );
    let sandbox = used_workspace();
    let release = fixture(&format!("stored/{}", releases().len() + 1));

    for (name, text) in stored_files(&sandbox.root) {
        let file = release.join(name);
        let text = text.replace(sandbox.root_text(), ROOT_PLACEHOLDER);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text.replace(&boot_id(), BOOT_PLACEHOLDER)).unwrap();
    }
}

/// Each kind of file below `root` with the version that it states, such as `result.json 1`.
fn format_versions(root: &Path) -> BTreeSet<String> {
    let stated = Regex::new(r#"schema"?(?::| =) (\d+)"#).unwrap();
    let mut versions = BTreeSet::new();
    for (name, text) in stored_files(root) {
        if let Some(kind) = VERSIONED_FILES.iter().find(|kind| name.contains(**kind))
            && let Some(version) = stated.captures(&text)
        {
            versions.insert(format!("{kind} {}", &version[1]));
        }
    }
    versions
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn each_current_format_version_has_a_fixture() {
    let kept: BTreeSet<_> = releases()
        .iter()
        .flat_map(|release| format_versions(release))
        .collect();

    let current = format_versions(&used_workspace().root);

    assert_eq!(current.len(), VERSIONED_FILES.len(), "{current:?}");
    assert!(
        current.is_subset(&kept),
        "{current:?} are not all among {kept:?}"
    );
}

#[test]
fn what_every_release_stored_opens_whole() {
    assert!(!releases().is_empty(), "there are no fixtures");
    for release in releases() {
        let sandbox = fresh_workspace();
        let untouched = sandbox.sysfs_state();

        unpack(&release, &sandbox);

        assert_instance_and_target_open(&sandbox);
        assert_pins_are_found_and_restored(&sandbox, &untouched);
        assert_results_lose_no_field(&sandbox);
        assert_results_are_shown_exported_and_resumed(&sandbox);
    }
}

fn assert_instance_and_target_open(sandbox: &Sandbox) {
    assert_eq!(
        sandbox.json("instance show")["build_options"],
        json!({ "debug": "1" })
    );

    let target = &sandbox.json("target list")[0];
    assert_eq!(target["name"], "rock");
    assert_eq!(target["url"], "ssh://me@a:2222");
    assert_eq!(target["dir"], "/data/armbench");
    assert_eq!(target["toolchain"], "arm-");
    assert_eq!(target["unattended"], "2h");
}

fn assert_pins_are_found_and_restored(sandbox: &Sandbox, untouched: &SysfsState) {
    let domains = &sandbox.json("clocks show")["domains"];
    assert_eq!(domains.each("held_hz"), json!([408_000_000, null]));
    assert_eq!(domains.each("pinned_by_a_run"), json!([true, true]));
    assert_ne!(&sandbox.sysfs_state(), untouched);

    sandbox.ok("clocks restore");
    assert_eq!(&sandbox.sysfs_state(), untouched);
}

fn assert_results_lose_no_field(sandbox: &Sandbox) {
    let listed = sandbox.json("results list");
    assert_eq!(
        listed.each("status"),
        json!(["passed", "failed", "passed", "passed", "incomplete"])
    );

    for run in listed.items() {
        let id = run["id"].text();
        let stored: Value = sandbox.read_in_run(run, "result.json").parse().unwrap();
        let shown = sandbox.json(&format!("results show {id}"));
        for (key, value) in stored.as_object().unwrap() {
            assert_eq!(&shown[key], value, "`{key}` of {id}");
        }
    }
}

fn assert_results_are_shown_exported_and_resumed(sandbox: &Sandbox) {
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

    let sweep = sandbox.json("sweep sizes.toml --resume --dry-run");
    assert_eq!(sweep["points"], json!([]));
}

#[test]
#[ignore = "needs PoCL and OpenCL's headers"]
fn the_kernels_that_every_release_profiled_compare_with_todays() {
    for release in releases() {
        let sandbox = fresh_workspace().with_client();
        unpack(&release, &sandbox);
        sandbox.ok("clocks restore");
        let today = sandbox.json(
            "benchmark p --instance debug --repetitions 2 --profile \
            --cpu-freq keep --gpu-freq keep --results-dir today",
        );

        let comparison = sandbox.json(&format!("compare profiled today/{}", today["id"].text()));

        let rows = &comparison["comparisons"];
        let is_matched_kernel = |row: &Value| row["kind"] == "kernel" && row["presence"] == "both";
        assert!(
            rows.items().iter().any(is_matched_kernel),
            "no kernel matches in {rows:#}"
        );
    }
}
