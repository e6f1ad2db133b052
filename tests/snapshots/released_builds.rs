//! A build that release 2a1acdf made is still the one that is used: it may have taken hours.
//!
//! The folders' names below and the stamps in `tests/fixtures/released/stamps` are that release's.
//! Three values hash the sandbox's own paths and file times, so they cannot be recorded. The
//! functions `released_*` compute them as that release did, and must never change.

use crate::desk;
use crate::support::{Sandbox, finish, fixture};
use serde_json::Value;
use sha2::{Digest, Sha256};
use std::fmt::Write;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// One `compile`, and the builds that it needs.
struct Case {
    name: &'static str,
    line: &'static str,
    /// Variables of the user's shell.
    environment: &'static [(&'static str, &'static str)],
    builds: &'static [Build],
}

/// Where one build lies, and the folders that it is made from.
struct Build {
    /// `HASH` stands for the hash of the program's folder, which is the first source.
    folder: &'static str,
    sources: &'static [&'static str],
}

const fn of_library(folder: &'static str) -> Build {
    Build {
        folder,
        sources: &["tree"],
    }
}

const CASES: [Case; 10] = [
    Case {
        name: "library",
        line: "compile armcl-graph --instance debug",
        environment: &[],
        builds: &[of_library("home/builds/debug/build")],
    },
    Case {
        name: "library-with-variables",
        line: "compile armcl-graph --instance debug --env ASSERTS=1",
        environment: &[("CXX", "board-g++"), ("CC", "board-gcc")],
        builds: &[of_library("home/builds/debug/build")],
    },
    Case {
        name: "library-in-its-tree",
        line: "compile armcl-graph --instance in-tree",
        environment: &[],
        builds: &[Build {
            folder: "tree-2018/build/armbench-in-tree",
            sources: &["tree-2018"],
        }],
    },
    Case {
        name: "library-for-a-target",
        line: "compile armcl-graph --instance plain --target armv7l",
        environment: &[],
        builds: &[of_library("home/builds/plain/build-arm")],
    },
    Case {
        name: "library-with-a-toolchain",
        line: "compile armcl-graph --instance plain --target aarch64",
        environment: &[],
        builds: &[of_library("home/builds/plain/build-aarch64-79edcefe")],
    },
    Case {
        name: "library-of-32-bits",
        line: "compile test-armcl-opencl-arm32 --cmd-key run-validation --instance plain --target aarch64",
        environment: &[],
        builds: &[of_library("home/builds/plain/build-aarch64-79edcefe-32")],
    },
    Case {
        name: "program",
        line: "compile own",
        environment: &[],
        builds: &[Build {
            folder: "home/program-builds/own-HASH",
            sources: &["programs/own"],
        }],
    },
    Case {
        name: "program-with-variables",
        line: "compile own --env SIZE=64",
        environment: &[("CC", "board-gcc")],
        builds: &[Build {
            folder: "home/program-builds/own-HASH",
            sources: &["programs/own"],
        }],
    },
    Case {
        name: "program-with-a-toolchain",
        line: "compile own --target aarch64",
        environment: &[],
        builds: &[Build {
            folder: "home/program-builds/own-HASH-aarch64-79edcefe",
            sources: &["programs/own"],
        }],
    },
    Case {
        name: "program-on-a-library",
        line: "compile linked --instance debug",
        environment: &[],
        builds: &[
            of_library("home/builds/debug/build"),
            Build {
                folder: "home/builds/debug/program-builds/linked-HASH",
                sources: &["programs/linked", "tree"],
            },
        ],
    },
];

/// A compiler or `SCons`: it makes each file that an argument names, and counts its starts.
const BUILD_TOOL: &str = r#"[ "$1" != --version ] || { echo "stand-in 1.0"; exit; }
[ "$1" != --dry-run ] || exit 0
echo >> "${0%/bin/*}/starts"
for word; do case $word in /*) mkdir -p "${word%/*}"; echo built > "$word" ;; esac; done"#;

/// Runs the script here, on a machine whose architecture is the host's name.
const SSH: &str = r#"while [ "$1" != -- ]; do shift; done
MACHINE=$2 exec sh -c "$3""#;

const OWN_PROGRAM: &str = r#"
env.SIZE = 512
commands.main.executable = "${BUILD_DIR}/main"

[build]
commands = [["${CC}", "-j${JOBS}", '-DNAME="a $$b\é"', "-DSIZE=${SIZE}", "-o", "${BUILD_DIR}/main", "main.c"]]
environment = { CC = "cc", CFLAGS = "-O2" }
"#;

const LINKED_PROGRAM: &str = r#"
library = "armcl"
commands.main.executable = "${BUILD_DIR}/main"

[build]
commands = [["${CXX}", "-I${SOURCE_DIR}", "-L${LIBRARY_BUILD_DIR}", "-o", "${TARGETS}"]]
environment = { CXX = "g++" }
library_files = ["libarm_compute.so"]
"#;

fn workshop() -> Sandbox {
    let sandbox = desk::empty();
    for prefix in ["", "board-", "arm-linux-gnueabihf-"] {
        sandbox.script(&format!("bin/{prefix}gcc"), BUILD_TOOL);
        sandbox.script(&format!("bin/{prefix}g++"), BUILD_TOOL);
    }
    sandbox.script("bin/cc", BUILD_TOOL);
    sandbox.script("bin/scons", BUILD_TOOL);
    sandbox.script("bin/ssh", SSH);
    sandbox.script("bin/uname", r#"echo "$MACHINE""#);

    write_tree(&sandbox, "tree", "");
    write_tree(
        &sandbox,
        "tree-2018",
        "variant_dir='#build/%s' % env['build_dir']",
    );
    sandbox.write("programs/own/program.toml", OWN_PROGRAM);
    sandbox.write("programs/own/main.c", "");
    sandbox.write("programs/linked/program.toml", LINKED_PROGRAM);

    // The defaults of `arch` and `neon` depend on the machine, unless the build is for a target.
    let options = "--set arch=armv8a --set neon=1 --set debug=1 --set 'extra_cxx_flags=-O1 -g'";
    let lines = [
        &format!("instance add armcl --name debug --source tree {options}"),
        &format!("instance add armcl --name in-tree --source tree-2018 {options}"),
        "instance add armcl --name plain --source tree",
        "target add armv7l ssh://armv7l",
        "target add aarch64 ssh://aarch64 --toolchain board-",
    ];
    for line in lines {
        desk::run(&sandbox, line).exits(0);
    }
    sandbox
}

fn write_tree(sandbox: &Sandbox, folder: &str, sconstruct: &str) {
    sandbox.write(&format!("{folder}/SConstruct"), sconstruct);
    sandbox.write(&format!("{folder}/SConscript"), "VERSION = 'v24.11'");
    let files = [
        "docs/ignored.md",
        "examples/graph_mobilenet.cpp",
        "tests/benchmark_examples/RunExample.cpp",
        "utils/CommonGraphOptions.h",
    ];
    for file in files {
        sandbox.write(&format!("{folder}/{file}"), "text");
    }
}

fn sha256(text: &str) -> String {
    let mut hex = String::new();
    for byte in Sha256::digest(text) {
        write!(hex, "{byte:02x}").unwrap();
    }
    hex
}

fn released_folder(sandbox: &Sandbox, build: &Build) -> PathBuf {
    let hash = sha256(sandbox.path(build.sources[0]).to_str().unwrap());
    sandbox.path(&build.folder.replace("HASH", &hash[..8]))
}

fn released_signature(file: &Path) -> String {
    let metadata = file.metadata().unwrap();
    format!(
        "{} {}.{} {}.{}",
        metadata.len(),
        metadata.mtime(),
        metadata.mtime_nsec(),
        metadata.ctime(),
        metadata.ctime_nsec()
    )
}

fn released_source_digest(sandbox: &Sandbox, build: &Build) -> String {
    let is_ignored = |file: &Path| file.starts_with("docs") || file.starts_with("build");
    let mut listing = String::new();
    for source in build.sources {
        let source = sandbox.path(source);
        listing += source.to_str().unwrap();
        for file in desk::files_in(&source) {
            if !is_ignored(&file) {
                let file = source.join(file);
                listing += file.to_str().unwrap();
                listing += &released_signature(&file);
            }
        }
    }
    sha256(&listing)
}

fn read_json(file: &Path) -> Value {
    let text = fs::read_to_string(file);
    let text = text.unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    text.parse().unwrap()
}

fn stamp_file(folder: &Path) -> PathBuf {
    folder.with_added_extension("json")
}

impl Case {
    fn recorded_stamp_file(&self, index: usize) -> PathBuf {
        fixture(&format!("released/stamps/{}-{index}.json", self.name))
    }

    /// Returns what `compile --json` says of each build.
    fn compile(&self, sandbox: &Sandbox) -> Vec<Value> {
        let mut command = desk::command(sandbox, &format!("--json {}", self.line));
        command.envs(self.environment.iter().copied());
        let answer = finish(command.spawn().unwrap()).exits(0).json();
        let builds = answer["builds"].as_array().unwrap().clone();
        assert_eq!(builds.len(), self.builds.len(), "{}", self.name);
        builds
    }

    /// Lays out each folder and its stamp as the release left them.
    fn lay_out(&self, sandbox: &Sandbox) {
        for (index, build) in self.builds.iter().enumerate() {
            let mut stamp = read_json(&self.recorded_stamp_file(index));
            stamp["source"] = released_source_digest(sandbox, build).into();
            if let Some(compiler) = stamp["compiler"][0].as_str() {
                let compiler = sandbox.path("bin").join(compiler);
                stamp["compiler"][1] = released_signature(&compiler).into();
            }
            let folder = released_folder(sandbox, build);
            for target in stamp["targets"].as_array().unwrap() {
                let file = folder.join(target.as_str().unwrap());
                fs::create_dir_all(file.parent().unwrap()).unwrap();
                fs::write(file, "built").unwrap();
            }
            fs::write(folder.join("object.o"), "hours of work").unwrap();
            fs::write(stamp_file(&folder), stamp.to_string()).unwrap();
        }
    }

    fn assert_objects_are_kept(&self, sandbox: &Sandbox) {
        for build in self.builds {
            let object = released_folder(sandbox, build).join("object.o");
            assert!(object.exists(), "{} was cleaned", self.name);
        }
    }
}

#[test]
fn a_released_build_is_found_and_is_up_to_date() {
    for case in CASES {
        let sandbox = workshop();
        case.lay_out(&sandbox);
        for (answer, build) in case.compile(&sandbox).iter().zip(case.builds) {
            let folder = released_folder(&sandbox, build);
            assert_eq!(answer["folder"].as_str(), folder.to_str(), "{}", case.name);
            assert_eq!(answer["reason"], Value::Null, "{}", case.name);
        }
        assert!(!sandbox.path("starts").exists(), "{}", case.name);
        case.assert_objects_are_kept(&sandbox);
    }
}

/// SCons notices every edit. The programs' own build commands are not known to, and start anew.
#[test]
fn an_edit_continues_a_released_build_of_the_library_in_its_folder() {
    for case in CASES {
        let sandbox = workshop();
        case.lay_out(&sandbox);
        sandbox.write(&format!("{}/added.c", case.builds[0].sources[0]), "");
        for answer in case.compile(&sandbox) {
            assert_eq!(answer["reason"], "the source changed", "{}", case.name);
        }
        for build in case.builds {
            let is_library = !build.folder.contains("program-builds");
            let object = released_folder(&sandbox, build).join("object.o");
            assert_eq!(object.exists(), is_library, "{}", case.name);
        }
    }
}

#[test]
fn a_new_build_has_the_released_folder_and_identity() {
    for case in CASES {
        let sandbox = workshop();
        case.compile(&sandbox);
        for (index, build) in case.builds.iter().enumerate() {
            let stamp = read_json(&stamp_file(&released_folder(&sandbox, build)));
            let recorded = read_json(&case.recorded_stamp_file(index));
            assert_eq!(stamp["identity"], recorded["identity"], "{}", case.name);
        }
    }
}

#[test]
#[ignore = "records a fixture from SNAPSHOT_BINARY"]
fn record_stamps() {
    for case in CASES {
        let sandbox = workshop();
        case.compile(&sandbox);
        for (index, build) in case.builds.iter().enumerate() {
            let stamp = stamp_file(&released_folder(&sandbox, build));
            let text = fs::read_to_string(stamp).unwrap();
            desk::record_fixture(&case.recorded_stamp_file(index), &text);
        }
    }
}
