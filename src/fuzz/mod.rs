//! What `scripts/fuzz.sh` runs. A target panics when a property fails; refusing its input is fine.

#[cfg(fuzzing)]
mod driver;
mod logs;
mod manifests;
mod messages;
mod records;
mod workbench;

use std::fs;
use std::path::PathBuf;

struct Target {
    name: &'static str,
    /// Returns whether the input was accepted.
    run: fn(&[u8]) -> bool,
    /// Globs of files that it accepts.
    seeds: &'static [&'static str],
    /// Globs of the code whose strings are worth splicing in.
    code: &'static [&'static str],
}

const TARGETS: [Target; 12] = [
    Target {
        name: "armcl-logs",
        run: logs::armcl,
        seeds: &["tests/fixtures/armcl/*"],
        code: &["src/parse/armcl/*.rs"],
    },
    Target {
        name: "other-logs",
        run: logs::others,
        seeds: &["tests/fixtures/suites/*", "tests/fixtures/fuzz/logs/*"],
        code: &["src/parse/*.rs"],
    },
    Target {
        name: "detection",
        run: logs::detection,
        seeds: &[
            "tests/fixtures/armcl/graph*",
            "tests/fixtures/suites/[gock][oclkt]*",
            "tests/fixtures/fuzz/logs/*",
        ],
        code: &["src/parse/**/*.rs"],
    },
    Target {
        name: "programs",
        run: manifests::program,
        seeds: &["programs/*/program.toml", "meta/example/program.toml"],
        code: &["docs/schemas/program.json", "src/project/manifest/*.rs"],
    },
    Target {
        name: "settings",
        run: manifests::settings,
        seeds: &[
            "meta/boards/*",
            "meta/libraries/*",
            "sweeps/*",
            "tests/fixtures/fuzz/settings/*",
        ],
        code: &["docs/schemas/library.json", "src/experiment/sweep/file.rs"],
    },
    Target {
        name: "ck",
        run: manifests::ck,
        seeds: &["tests/fixtures/fuzz/ck/*"],
        code: &["src/project/import/*.rs"],
    },
    Target {
        name: "words",
        run: manifests::words,
        seeds: &["tests/fixtures/fuzz/words/*"],
        code: &[
            "src/support/units/*.rs",
            "src/remote/host/address.rs",
            "src/board/request.rs",
        ],
    },
    Target {
        name: "workbench",
        run: workbench::script,
        seeds: &["tests/fixtures/fuzz/workbench/*"],
        code: &["src/opencl/workbench/**/*.rs"],
    },
    Target {
        name: "journal",
        run: messages::journal,
        seeds: &["tests/fixtures/fuzz/journal/*"],
        code: &[],
    },
    Target {
        name: "agent",
        run: messages::agent,
        seeds: &["tests/fixtures/fuzz/agent/*"],
        code: &["src/remote/host/survey.rs"],
    },
    Target {
        name: "profiler",
        run: records::profiler_log,
        seeds: &["tests/fixtures/fuzz/profiler/*"],
        code: &["forwarder/wire.rs", "src/record/profile.rs"],
    },
    Target {
        name: "results",
        run: records::result,
        seeds: &["tests/fixtures/fuzz/results/*"],
        code: &["docs/schemas/result.json"],
    },
];

fn matches(patterns: &[&str]) -> Vec<PathBuf> {
    let found = |pattern: &&str| {
        let paths: Vec<PathBuf> = glob::glob(pattern).unwrap().flatten().collect();
        assert!(!paths.is_empty(), "no file matches {pattern}");
        paths
    };
    patterns.iter().flat_map(found).collect()
}

/// A path in a temporary folder that lasts as long as the thread.
fn scratch(name: &str) -> PathBuf {
    thread_local!(static FOLDER: tempfile::TempDir = tempfile::tempdir().unwrap());
    FOLDER.with(|folder| folder.path().join(name))
}

/// So that the input goes through the same reading and decoding as a user's file.
fn as_file(name: &str, bytes: &[u8]) -> PathBuf {
    let path = scratch(name);
    fs::create_dir_all(path.parent().unwrap())
        .and_then(|()| fs::write(&path, bytes))
        .unwrap();
    path
}

#[test]
fn each_target_accepts_its_seeds_and_survives_half_of_each() {
    for target in TARGETS {
        matches(target.code);
        for seed in matches(target.seeds) {
            let bytes = fs::read(&seed).unwrap();
            assert!(
                (target.run)(&bytes),
                "{} refuses {}",
                target.name,
                seed.display()
            );
            (target.run)(&bytes[..bytes.len() / 2]);
        }
    }
}
