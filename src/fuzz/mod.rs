//! What `scripts/fuzz.sh` runs. A target panics when a property fails; refusing its input is fine.
//!
//! Each target returns whether armbench accepted the input as valid. The fuzzer ignores that
//! `bool`. The test below asserts it for every seed, since a seed that is refused at once would
//! give the fuzzer no way into the code behind the first check.

#[cfg(fuzzing)]
mod driver;
mod helpers;
mod logs;
mod manifests;
mod messages;
mod records;
mod words;
mod workbench;

use std::path::PathBuf;

/// One kind of input, and the function that checks what armbench makes of it.
struct FuzzTarget {
    name: &'static str,
    /// Returns whether the input was accepted.
    run: fn(&[u8]) -> bool,
    /// Globs of the seeds: valid inputs, which the fuzzer starts from.
    seeds: &'static [&'static str],
    /// Globs of the code whose strings are worth splicing in. They name folders, because a file's
    /// strings move when it is split.
    code: &'static [&'static str],
}

const TARGETS: [FuzzTarget; 12] = [
    FuzzTarget {
        name: "armcl-logs",
        run: logs::armcl_formats,
        seeds: &["tests/fixtures/armcl/*"],
        code: &["src/parse/armcl/**/*.rs"],
    },
    FuzzTarget {
        name: "other-logs",
        run: logs::other_formats,
        seeds: &[
            "tests/fixtures/suites/*",
            "tests/fixtures/runtimes/*",
            "tests/fixtures/fuzz/logs/*",
        ],
        code: &["src/parse/**/*.rs"],
    },
    FuzzTarget {
        name: "detection",
        run: logs::detection,
        seeds: &[
            "tests/fixtures/armcl/graph*",
            "tests/fixtures/suites/*",
            "tests/fixtures/runtimes/*",
            "tests/fixtures/fuzz/logs/*",
        ],
        code: &["src/parse/**/*.rs"],
    },
    FuzzTarget {
        name: "programs",
        run: manifests::program,
        seeds: &["programs/*/program.toml", "meta/example/program.toml"],
        code: &["docs/schemas/program.json", "src/project/manifest/**/*.rs"],
    },
    FuzzTarget {
        name: "settings",
        run: manifests::settings,
        seeds: &[
            "meta/boards/*",
            "meta/libraries/*",
            "sweeps/*",
            "tests/fixtures/fuzz/settings/*",
        ],
        code: &[
            "docs/schemas/library.json",
            "src/board/*.rs",
            "src/experiment/sweep/**/*.rs",
            "src/project/instance/**/*.rs",
            "src/project/manifest/**/*.rs",
        ],
    },
    FuzzTarget {
        name: "ck",
        run: manifests::ck_meta,
        seeds: &["tests/fixtures/fuzz/ck/*"],
        code: &["src/project/import/**/*.rs"],
    },
    FuzzTarget {
        name: "words",
        run: words::values_and_lists,
        seeds: &["tests/fixtures/fuzz/words/*"],
        code: &[
            "src/support/units/**/*.rs",
            "src/support/values/**/*.rs",
            "src/plan/benchmark/**/*.rs",
            "src/plan/selection/**/*.rs",
            "src/remote/host/**/*.rs",
            "src/board/**/*.rs",
        ],
    },
    FuzzTarget {
        name: "workbench",
        run: workbench::script_or_picture,
        seeds: &["tests/fixtures/fuzz/workbench/*"],
        code: &["src/opencl/workbench/**/*.rs"],
    },
    FuzzTarget {
        name: "journal",
        run: messages::guardian,
        seeds: &["tests/fixtures/fuzz/journal/*"],
        code: &["src/board/guardian/**/*.rs"],
    },
    FuzzTarget {
        name: "agent",
        run: messages::agent,
        seeds: &["tests/fixtures/fuzz/agent/*"],
        code: &["src/remote/host/**/*.rs", "src/remote/protocol/**/*.rs"],
    },
    FuzzTarget {
        name: "profiler",
        run: records::profiler_log,
        seeds: &["tests/fixtures/fuzz/profiler/*"],
        code: &[
            "forwarder/**/*.rs",
            "src/opencl/profiler/**/*.rs",
            "src/record/**/*.rs",
        ],
    },
    FuzzTarget {
        name: "results",
        run: records::result,
        seeds: &["tests/fixtures/fuzz/results/*"],
        code: &["docs/schemas/result.json"],
    },
];

/// The files that `globs` match. Panics for a glob that matches nothing, so that moving files does
/// not silently weaken a target.
fn files_matching(globs: &[&str]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for pattern in globs {
        let matches: Vec<PathBuf> = glob::glob(pattern).unwrap().flatten().collect();
        assert!(!matches.is_empty(), "no file matches {pattern}");
        files.extend(matches);
    }
    files
}

#[test]
fn each_glob_of_code_matches_a_file() {
    for target in TARGETS {
        files_matching(target.code);
    }
}

#[test]
fn each_target_accepts_its_seeds_and_survives_half_of_each() {
    for target in TARGETS {
        for seed in files_matching(target.seeds) {
            let bytes = std::fs::read(&seed).unwrap();
            let is_accepted = (target.run)(&bytes);
            assert!(is_accepted, "{} refuses {}", target.name, seed.display());
            (target.run)(&bytes[..bytes.len() / 2]);
        }
    }
}
