//! Seeded sequences of edits, new settings, kills and resumes. Every result that passes must have
//! measured what a clean build of its recorded commit, options, flags and compiler prints.

use super::project::{Project, digits_of};
use crate::support::Json;
use rustix::process::Signal;
use serde_json::Value;

/// `ARMBENCH_TEST_SEEDS=N` tries N sequences for each tool.
const SEEDS_VARIABLE: &str = "ARMBENCH_TEST_SEEDS";
const STEPS: usize = 24;
const COMPILERS: [&str; 2] = ["cc-a", "cc-b"];

/// One sequence while it goes on.
struct Session {
    project: Project,
    random: fastrand::Rng,
    option_flag: String,
    compiler: &'static str,
    flag: u8,
    /// What was done so far, for the message of a failure.
    history: Vec<&'static str>,
}

impl Session {
    fn new(recipe: &str, seed: u64) -> Self {
        let project = Project::with_recipe(recipe);
        project.install_compiler("cc-b", 1);
        project.sandbox.git("src", "init");
        Self {
            project,
            random: fastrand::Rng::with_seed(seed),
            option_flag: String::new(),
            compiler: COMPILERS[0],
            flag: 0,
            history: Vec::new(),
        }
    }

    fn change_something(&mut self) {
        let digit = self.random.u8(1..10);
        let project = &mut self.project;
        let change = match self.random.u8(..12) {
            0..=2 => {
                project.set_part(digit);
                "edit"
            }
            3 => {
                project.set_part(digit);
                project.backdate("part.c");
                "edit with an old date"
            }
            4 | 5 => {
                project.set_header(digit);
                "edit the header"
            }
            6 => {
                project.set_default(digit);
                "edit a default"
            }
            7 => {
                let is_set = !self.option_flag.is_empty();
                self.option_flag = if is_set {
                    String::new()
                } else {
                    format!("--set OPTION={digit}")
                };
                "set or remove the option"
            }
            8 => {
                self.flag = digit;
                "change the flags"
            }
            9 => {
                self.compiler = COMPILERS[usize::from(digit % 2)];
                "choose a compiler"
            }
            10 => {
                project.install_compiler(self.compiler, digit);
                "upgrade the compiler"
            }
            _ => {
                project.copy_source();
                "move the source"
            }
        };
        self.history.push(change);
    }

    fn commit(&self) {
        let project = &self.project;
        project.sandbox.git(&project.source, "add -A");
        project
            .sandbox
            .git(&project.source, "commit --allow-empty -m change");
        project.add_instance(&self.option_flag);
    }

    fn use_the_build(&mut self) {
        let (compiler, flag) = (self.compiler, self.flag);
        let settings = format!("--env CC={compiler} --env CFLAGS=-DFLAG={flag}");
        let signal = [Signal::KILL, Signal::TERM][self.random.usize(..2)];
        let project = &self.project;

        let action = match self.random.u8(..8) {
            0 | 1 => {
                project.stop_in_compiler(&format!("compile p {settings}"), signal);
                "stop a build"
            }
            2 => {
                let axes = format!(
                    "env = {{ CC = '{compiler}', CFLAGS = ['-DFLAG={flag}', ' -DFLAG=0'] }}"
                );
                let file = format!("sweep-{}.toml", self.history.len());
                project
                    .sandbox
                    .write(&file, format!("program = 'p'\nrepetitions = 1\n{axes}"));
                project.stop_in_compiler(&format!("sweep {file}"), signal);
                project.sandbox.ok(&format!("sweep {file} --resume"));
                "stop and resume a sweep"
            }
            _ => {
                project.benchmark(&settings);
                "benchmark"
            }
        };
        self.history.push(action);
    }

    /// What a build of the recorded commit prints, made with nothing but `cc` in an empty folder.
    fn clean_build_of(&self, build: &Value) -> String {
        let (sandbox, source) = (&self.project.sandbox, &self.project.source);
        let revision = build["revision"].text();
        let recorded = |name: &str| sandbox.git(source, &format!("show {revision}:{name}"));
        sandbox.remove("clean");
        for name in ["main.c", "part.c", "config.h"] {
            sandbox.write(&format!("clean/{name}"), recorded(name));
        }

        let makefile = recorded("Makefile");
        let default = &makefile.split_once("DEFAULT = ").unwrap().1[..1];
        let option = build["options"]["OPTION"].as_str().unwrap_or("0");
        let (_, compiler) = build["compiler"].text().split_once("variant ").unwrap();
        let flags = build["environment"]["CFLAGS"].text();
        let script = format!(
            "cd clean && cc {flags} -DDEFAULT={default} -DOPTION={option} -DCOMPILER={compiler} \
             main.c part.c && ./a.out"
        );
        let printed = sandbox.tool("sh", &["-c", &script]);
        printed
            .trim_start_matches("took 1")
            .trim_end_matches(" ms\n")
            .into()
    }

    /// Returns how many results there were.
    fn check_every_result(&self, seed: u64) -> usize {
        let sandbox = &self.project.sandbox;
        let entries = sandbox.json("results list");
        for entry in entries.items() {
            let run = sandbox.json(&format!("results show {}", entry["id"].text()));
            assert_eq!(
                digits_of(&run),
                self.clean_build_of(&run["instance"]),
                "seed {seed}, {:#} after {:?}",
                run["instance"],
                self.history
            );
        }
        entries.items().len()
    }
}

fn assert_results_match_clean_builds(recipe: &str) {
    let seeds = std::env::var(SEEDS_VARIABLE).map_or(1, |count| count.parse().unwrap());
    for seed in 1..=seeds {
        let mut session = Session::new(recipe, seed);
        for _ in 0..STEPS {
            session.change_something();
            session.commit();
            session.use_the_build();
        }
        assert!(session.check_every_result(seed) >= STEPS / 3);
    }
}

#[test]
#[ignore = "needs git and make"]
fn each_result_of_make_is_that_of_a_clean_build() {
    assert_results_match_clean_builds("make");
}

#[test]
#[ignore = "needs git and CMake"]
fn each_result_of_cmake_is_that_of_a_clean_build() {
    assert_results_match_clean_builds("cmake");
}
