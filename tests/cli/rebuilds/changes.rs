//! Each change that a build tool would miss, and those for which its folder is kept.

use super::project::Project;
use crate::support::programs::{LATENCY, PRINT_TIME_IN_C};
use crate::support::{Sandbox, assert_contains, primary};
use rustix::process::Signal;

/// Commands as users write them, with no word about the compiler or its flags.
const MAKE_BY_HAND: &str = "commands = [['make', 'OUT=${BUILD_DIR}', '${OPTIONS}']]";

fn assert_every_change_reaches_the_binary(recipe: &str) {
    let mut project = Project::with_recipe(recipe);
    assert_eq!(project.measure(""), "000000");

    project.set_part(1);
    project.backdate("part.c");
    assert_eq!(project.measure(""), "100000", "an edit with an old date");
    project.set_header(2);
    assert_eq!(project.measure(""), "120000", "a header");
    project.set_default(3);
    assert_eq!(project.measure(""), "123000", "an option's default");

    project.add_instance("--set OPTION=4");
    assert_eq!(project.measure(""), "123400", "a new option");
    project.add_instance("");
    assert_eq!(project.measure(""), "123000", "a removed option");
    assert_eq!(project.measure("--env CFLAGS=-DFLAG=5"), "123050");

    project.install_compiler("cc-b", 6);
    assert_eq!(project.measure("--env CC=cc-b"), "123006");
    project.install_compiler("cc-b", 7);
    assert_eq!(project.measure("--env CC=cc-b"), "123007", "an upgrade");

    project.copy_source();
    project.set_part(8);
    project.add_instance("");
    assert_eq!(project.measure("--env CC=cc-b"), "823007", "another folder");

    project.set_part(9);
    project.stop_in_compiler("compile p --env CC=cc-b", Signal::KILL);
    assert_eq!(project.measure("--env CC=cc-b"), "923007", "a killed build");
}

fn assert_an_edit_compiles_one_file(recipe: &str) {
    let project = Project::with_recipe(recipe);
    project.measure("");
    project.take_compiled();

    project.set_part(1);
    project.write("NOTES.md", "Faster now.");
    assert_eq!(project.measure(""), "100000");
    assert_eq!(project.take_compiled(), ["part.c"]);

    project.set_part(2);
    project.stop_in_compiler("compile p", Signal::INT);
    assert_eq!(project.measure(""), "200000");
    assert_eq!(project.take_compiled(), ["part.c", "part.c"]);
}

#[test]
#[ignore = "needs make"]
fn make_builds_what_was_asked_for() {
    assert_every_change_reaches_the_binary("make");
    assert_an_edit_compiles_one_file("make");
}

#[test]
#[ignore = "needs CMake"]
fn cmake_builds_what_was_asked_for() {
    assert_every_change_reaches_the_binary("cmake");
    assert_an_edit_compiles_one_file("cmake");
}

#[test]
#[ignore = "needs Meson"]
fn meson_builds_what_was_asked_for() {
    assert_every_change_reaches_the_binary("meson");
    assert_an_edit_compiles_one_file("meson");
}

#[test]
#[ignore = "needs CMake"]
fn a_typo_does_not_cost_cmake_its_objects() {
    let project = Project::with_recipe("cmake");
    project.measure("");
    project.write("part.c", "typo");
    project.sandbox.run("compile p").exits(3);
    project.take_compiled();

    project.set_part(1);
    assert_eq!(project.measure(""), "100000");
    assert_eq!(project.take_compiled(), ["part.c"]);
}

#[test]
#[ignore = "needs make"]
fn flags_in_the_users_shell_count_although_the_recipe_does_not_name_them() {
    let project = Project::new(MAKE_BY_HAND);
    let run_with = |flags: &str| {
        let wrapper = ["env", "CC=cc-a", flags];
        let output = project.sandbox.run_under(&wrapper, "--json benchmark p");
        output.exits(0).json()
    };
    let first = run_with("CFLAGS=-DFLAG=1");
    let second = run_with("CFLAGS=-DFLAG=2");

    assert_eq!(primary(&second)["mean"], 1_000_020.0);
    assert_eq!(second["instance"]["environment"]["CFLAGS"], "-DFLAG=2");
    assert_ne!(first["fingerprint"], second["fingerprint"]);
}

#[test]
#[ignore = "needs make"]
fn make_is_not_trusted_with_a_file_that_its_makefile_does_not_list() {
    let project = Project::with_recipe("make");
    let flags = "-DOPTION=0 -DDEFAULT=0";
    let makefile = format!("$(OUT)/main: main.c\n\t$(CC) {flags} -o $@ main.c part.c\n");
    project.write("Makefile", &makefile);
    project.measure("");

    project.set_part(1);
    assert_eq!(project.measure(""), "100000");
}

#[test]
#[ignore = "needs make"]
fn make_is_not_trusted_with_a_file_that_another_includes() {
    let project = Project::with_recipe("make");
    project.write("config.h", "#include \"digit.c\"\n");
    project.write("digit.c", "#define HEADER 0\n");
    project.measure("");

    project.write("digit.c", "#define HEADER 1\n");
    project.set_part(2);
    assert_eq!(project.measure(""), "210000");
}

/// The program `p`, whose Makefile builds beside its source.
fn built_in_its_source(build_keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("programs/p/main.c", PRINT_TIME_IN_C);
    sandbox.write("programs/p/Makefile", "main: main.o\n");
    sandbox.manifest(&format!(
        "[build]
        {build_keys}
        environment = {{ CFLAGS = '-DTIME=1' }}
        [commands.main]
        executable = './main'
        {LATENCY}"
    ));
    sandbox
}

#[test]
#[ignore = "needs make"]
fn objects_beside_the_source_are_made_again_with_new_flags() {
    for build_keys in ["commands = [['make']]", "recipe = 'make'"] {
        let sandbox = built_in_its_source(build_keys);
        sandbox.tool("make", &["-C", "programs/p", "CFLAGS=-DTIME=9"]);

        let first = sandbox.json("run p");
        let again = sandbox.json("compile p");
        let other = sandbox.json("run p --env CFLAGS=-DTIME=2");

        assert_eq!(primary(&first)["mean"], 1.0);
        assert!(again["builds"][0]["reason"].is_null(), "{again}");
        assert_eq!(primary(&other)["mean"], 2.0);
        assert_eq!(other["warnings"], serde_json::json!([]));
    }
}

#[test]
#[ignore = "needs make"]
fn objects_that_a_script_leaves_in_the_source_are_warned_of() {
    let sandbox = built_in_its_source("commands = [['sh', '-c', 'make']]");
    sandbox.ok("run p");

    let run = sandbox.json("run p --env CFLAGS=-DTIME=2");
    assert_contains(&run["warnings"].to_string(), "did not make main again");
}

#[test]
fn an_edit_during_the_build_is_warned_of_and_built_next_time() {
    let sandbox = Sandbox::new();
    sandbox.write("programs/p/time", "took 1 ms");
    sandbox.manifest(&format!(
        "build.commands = [['sh', '-c',
            'cp time ${{BUILD_DIR}}; grep -q 2 time || echo took 2 ms > time']]
        [commands.main]
        executable = 'cat'
        args = ['${{BUILD_DIR}}/time']
        {LATENCY}"
    ));

    let first = sandbox.json("run p");
    let second = sandbox.json("run p");

    assert_contains(
        &first["warnings"].to_string(),
        "time changed while `p` was built",
    );
    assert_eq!(primary(&second)["mean"], 2.0);
    assert_eq!(second["warnings"], serde_json::json!([]));
}

#[test]
fn a_folder_is_emptied_for_an_unknown_tool_unless_the_recipe_vouches_for_it() {
    for (notices, builds_in_folder) in [("", 1.0), ("notices = 'everything'", 2.0)] {
        let sandbox = Sandbox::new();
        sandbox.manifest(&format!(
            "[build]
            commands = [['sh', '-c', 'echo >> ${{BUILD_DIR}}/log']]
            {notices}
            [commands.main]
            executable = 'sh'
            args = ['-c', 'echo took $$(wc -l < ${{BUILD_DIR}}/log) ms']
            {LATENCY}"
        ));
        sandbox.ok("compile p");
        sandbox.write("programs/p/new.c", "");

        assert_eq!(primary(&sandbox.json("run p"))["mean"], builds_in_folder);
    }
}

#[test]
#[ignore = "needs SCons"]
fn scons_keeps_its_objects_but_not_those_of_a_killed_build() {
    let project = Project::new(
        "commands = [['scons', '-j1', 'out=${BUILD_DIR}', '${OPTIONS}', '${TARGETS}']]
        ignore = ['.sconsign*']",
    );
    project.write(
        "SConstruct",
        "import os
env = Environment(ENV=os.environ, CC='cc-a')
out = ARGUMENTS['out']
digits = {'OPTION': ARGUMENTS.get('OPTION', 0), 'DEFAULT': 0}
main = env.Object(out + '/main.o', 'main.c', CPPDEFINES=digits)
env.Program(out + '/main', [main, env.Object(out + '/part.o', 'part.c')])",
    );
    project.measure("");
    project.take_compiled();

    project.add_instance("--set OPTION=4");
    assert_eq!(project.measure(""), "000400");
    assert_eq!(project.take_compiled(), ["main.c"]);

    // SCons has no note of the killed build, so to it, going back looks like no change.
    project.add_instance("--set OPTION=5");
    project.stop_in_compiler("compile p", Signal::KILL);
    project.take_compiled();
    project.add_instance("--set OPTION=4");
    project.set_part(1);
    assert_eq!(project.measure(""), "100400");
}
