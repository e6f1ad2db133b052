//! Runs the commands of the README and the docs, on stand-ins for a board, ssh and ArmCL.
//! `tests/manual.sh` reads the blocks.

use crate::manual_pages::read_checkout;
use crate::support::programs::LATENCY;
use crate::support::{
    Json, Output, Sandbox, armcl, assert_contains, checkout, fixture, read_fixture,
};
use serde_json::json;

/// What the pages take for granted: a board, a prebuilt ArmCL, and the user's files.
fn readers_machine() -> Sandbox {
    let sandbox = armcl::with_validation_suite().with_ssh_and_adb();
    sandbox.add_cluster(0..=0, &[408, 1416]);
    sandbox.add_cluster(1..=1, &[408, 1800]);
    sandbox.add_devfreq("ff9a0000.gpu", &[200, 400, 600, 800]);
    sandbox.set_thermal_zones(&[("cpu-thermal", "41000")]);

    for tree in ["ComputeLibrary", "ComputeLibrary-patched"] {
        sandbox.write(&format!("{tree}/SConscript"), "VERSION = 'v24.11'");
        sandbox.write(
            &format!("{tree}/SConstruct"),
            "BoolVariable('debug', '', False)",
        );
    }
    sandbox.write("softmax.log", read_fixture("armcl/validation-softmax.log"));
    sandbox.link("sweeps", checkout("sweeps").to_str().unwrap());
    sandbox.ok("instance use armcl-24.11");
    sandbox
}

fn add_old_and_new(sandbox: &Sandbox) {
    for name in ["old", "new"] {
        sandbox.ok(&format!("instance add armcl --prebuilt acl --name {name}"));
    }
}

/// Spares the seconds that `cpu-baseline` measures for, and the static C library that its build for
/// a target needs. The test of installing runs it as it is shipped.
fn lighten_cpu_baseline(sandbox: &Sandbox) {
    let manifest = "programs/cpu-baseline/program.toml";
    sandbox.copy_cpu_baseline();
    sandbox.edit(
        manifest,
        r#"SECONDS_EACH = "0.3""#,
        r#"SECONDS_EACH = "0.01""#,
    );
    sandbox.edit(manifest, r#"TRIAD_MB = "96""#, r#"TRIAD_MB = "4""#);
    sandbox.edit(manifest, "-static", "");
}

#[test]
fn the_introductions_command_works() {
    Sandbox::new()
        .follow("quick", "docs/index.md")
        .says("slower");
}

#[test]
#[ignore = "needs git, Make, patch, PoCL and OpenCL's headers"]
fn the_tutorial_finds_and_fixes_its_kernel() {
    let sandbox = Sandbox::new();
    sandbox.link("examples", checkout("examples").to_str().unwrap());

    let output = sandbox.follow("quick", "docs/tutorial.md");

    let culprit = output
        .stdout
        .lines()
        .find(|line| line.ends_with("is the first slow commit"));
    assert_contains(&read_checkout("docs/tutorial.md"), culprit.unwrap());
    output
        .says("The kernel contrast explains")
        .says("contrast differs from the original")
        .says("contrast is faster than the original")
        .says("faster than fix@main");
    sandbox.assert_exists("pixels/fix.html");
}

#[test]
#[ignore = "needs git"]
fn the_commands_on_armcl_work() {
    let sandbox = readers_machine();
    sandbox.write("mali/libmali.so", "");
    sandbox.commit_all("ComputeLibrary");
    sandbox.git("ComputeLibrary", "tag v24.11");
    let root = sandbox.root_text();
    let clone_from_here = format!(
        r#"[url "{root}/ComputeLibrary"]
        insteadOf = https://github.com/ARM-software/ComputeLibrary
        [protocol "https"]
        allow = never"#
    );
    sandbox.write(".gitconfig", clone_from_here);
    let tunes_board_csv = sandbox
        .read(armcl::EXECUTABLE)
        .replace("tuner.csv", "board.csv");
    sandbox.script(armcl::EXECUTABLE, &tunes_board_csv);

    sandbox
        .follow("quick", "docs/how-to/armcl.md")
        .says("12 passed");

    assert_eq!(sandbox.read("given-tuning"), "tuned");
}

#[test]
fn the_commands_on_coming_from_ck_work() {
    let sandbox = readers_machine();
    sandbox.write(
        "CK/my-repo/program/my-program/.cm/meta.json",
        r#"{"run_cmds": {"a": {"run_time": {"run_cmd_main": "true"}}}}"#,
    );

    sandbox.follow("quick", "docs/how-to/from-ck.md");

    assert_eq!(
        sandbox.json("results show alexnet")["instance"]["name"],
        "ck"
    );
    sandbox.ok("run my-program");
}

#[test]
#[ignore = "needs git"]
fn the_commands_on_experiments_work() {
    let sandbox = readers_machine();
    sandbox.script("gemm", "sleep 0.0$(($1 / 128)); echo took 7 ms");
    sandbox.link("programs/gemm/gemm", "gemm");
    sandbox.write(
        "programs/gemm/program.toml",
        format!("[commands.gemm]\nexecutable = './gemm'\nargs = ['128']\n{LATENCY}"),
    );
    sandbox.commit_all("programs/gemm");
    sandbox.git("programs/gemm", "branch -M main");

    let output = sandbox.follow("quick", "docs/how-to/compare.md");

    output.says("working tree is the same as main");
}

#[test]
fn the_commands_on_manifests_work() {
    let sandbox = readers_machine();
    sandbox.write(
        "programs/gemm/gemm.c",
        r#"int puts(const char *);
        int main(void) { return puts("took 7 ms") < 0; }"#,
    );

    sandbox
        .follow("quick", "docs/how-to/own-program.md")
        .says("7.000 ms");
}

#[test]
fn the_references_commands_work() {
    let sandbox = readers_machine();
    lighten_cpu_baseline(&sandbox);

    sandbox
        .follow("quick", "docs/reference/manifests.md")
        .says("TRIAD_MB");
    sandbox
        .follow("quick", "docs/reference/builds.md")
        .says("is built");
    sandbox
        .follow("quick", "docs/reference/statistics.md")
        .says("before");
    sandbox
        .follow("quick", "docs/reference/results.md")
        .says("exit_code");
}

#[test]
fn the_commands_on_clocks_work() {
    let sandbox = readers_machine();
    let before = sandbox.sysfs_state();

    sandbox
        .follow("quick", "docs/how-to/clocks.md")
        .says("policy1 1800 MHz");

    assert_eq!(sandbox.sysfs_state(), before);
}

#[test]
fn the_example_of_a_board_profile_works() {
    let sandbox = Sandbox::new();
    let gpu = "sys/kernel/acme-gpu";
    sandbox.write_values(
        gpu,
        &[("table", "400 600"), ("lowest", "400"), ("highest", "600")],
    );
    sandbox.link_within(gpu, "now", "lowest");

    sandbox
        .follow("quick", "docs/reference/boards.md")
        .says("600");
}

#[test]
fn the_commands_on_phones_work() {
    let sandbox = readers_machine();
    lighten_cpu_baseline(&sandbox);

    sandbox
        .follow("quick", "docs/how-to/phone.md")
        .says("sgemm");
}

#[test]
fn the_commands_on_targets_work() {
    let sandbox = readers_machine();
    add_old_and_new(&sandbox);
    lighten_cpu_baseline(&sandbox);
    sandbox.give_own_clocks("rock5b.lan");
    sandbox.give_own_clocks("pi");

    sandbox
        .follow("quick", "docs/how-to/board.md")
        .says("Shard 4 of 4");

    // Each board pinned its own clocks, and none the sandbox's.
    for run in sandbox.json("results list").items() {
        let run = sandbox.json(&format!("results show {}", run["id"]));
        assert_ne!(run["clocks"]["sysfs"], json!(sandbox.path("sys")));
    }
}

#[test]
#[ignore = "needs clpeak and PoCL"]
fn the_commands_on_opencl_work() {
    readers_machine()
        .follow("quick", "docs/how-to/opencl.md")
        .says("adding");
}

#[test]
fn the_commands_on_outputs_work() {
    Sandbox::new()
        .follow("quick", "docs/how-to/check-outputs.md")
        .says("the largest error, 0.0573, is at index 0: 1.54977 in place of 1.64393");
}

#[test]
fn the_commands_on_sweeps_work() {
    let sandbox = readers_machine();
    add_old_and_new(&sandbox);

    sandbox
        .follow("quick", "docs/how-to/sweep.md")
        .says("6 points to run");
}

#[test]
fn the_commands_on_suites_work() {
    let sandbox = readers_machine();
    sandbox.once_inside_test(20, armcl::FAIL);
    let log = fixture("suites/cts-image-streams-2d.log");
    sandbox.script(
        "OpenCL-CTS/build/bin/test_image_streams",
        &format!("cat '{}'", log.display()),
    );

    sandbox
        .follow("quick", "docs/how-to/suites.md")
        .says("the failures of");
}

/// A project in git whose executable sleeps ten times as long from its fifth commit on.
fn with_fastmath(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let makefile = "$(OUT)/bench: bench.c\n\t$(CC) -o $@ bench.c\n";
    sandbox.write(&format!("{folder}/Makefile"), makefile);
    sandbox.git(folder, "init -b main");
    for number in 0..9 {
        let microseconds = if number < 4 { 10_000 } else { 100_000 };
        let code = format!(
            "#include <unistd.h>\nint main(void) {{ return usleep({microseconds}); }} // {number}"
        );
        sandbox.write(&format!("{folder}/bench.c"), code);
        sandbox.git(folder, "add Makefile bench.c");
        let subject = match number {
            4 => "Check the bounds".into(),
            _ => format!("Tidy up, part {number}"),
        };
        sandbox.write("subject", subject);
        sandbox.git(folder, "commit -F ../subject");
    }
    sandbox.git(folder, "tag v1.0 HEAD~8");
    sandbox
}

#[test]
#[ignore = "needs git and Make"]
fn the_commands_on_your_own_library_work() {
    with_fastmath("fastmath")
        .follow("quick", "docs/how-to/own-library.md")
        .says("slower than v1.0");
}

#[test]
#[ignore = "needs git and Make"]
fn the_commands_on_bisecting_work() {
    with_fastmath("fastmath")
        .follow("quick", "docs/how-to/bisect.md")
        .says("UTC: Check the bounds");
}

#[test]
#[ignore = "needs git and Make"]
fn the_commands_on_sharing_work() {
    let sandbox = with_fastmath("fastmath");
    let colleague = with_fastmath("fastmath");
    colleague.ok("new --library fastmath");
    let theirs = colleague.json("benchmark fastmath")["id"].text().to_owned();
    sandbox.link(
        "Downloads/theirs",
        colleague
            .path(&format!("results/{theirs}"))
            .to_str()
            .unwrap(),
    );

    sandbox
        .follow("quick", "docs/how-to/share.md")
        .says("the rerun");
}

/// Follows a page as a CI job would: in the project's checkout, which has its manifests.
fn follow_as_job(page: &str) -> (Sandbox, Output) {
    let sandbox = with_fastmath("checkout");
    sandbox.git("checkout", "update-ref refs/remotes/origin/main v1.0");
    sandbox
        .run_in("checkout", "new fastmath --library .")
        .exits(0);
    let set_up = "```sh\ncd checkout\nRESULTS=~/kept\n```\n";
    sandbox.write("page.md", set_up.to_owned() + &read_checkout(page));

    let output = sandbox.run_page("quick", &sandbox.path("page.md")).exits(0);
    (sandbox, output)
}

#[test]
#[ignore = "needs git and Make"]
fn the_commands_on_gates_work() {
    let (sandbox, _) = follow_as_job("docs/how-to/gate.md");

    assert!(
        sandbox
            .read("checkout/gate.md")
            .starts_with("### Against base: 1 slower")
    );
}

#[test]
#[ignore = "needs git and Make"]
fn the_commands_on_nightlies_work() {
    let (sandbox, output) = follow_as_job("docs/how-to/nightly.md");

    output.says("fastmath bench on");
    sandbox.assert_exists("checkout/public/index.html");
}

#[test]
fn a_command_that_fails_fails_its_page() {
    let sandbox = Sandbox::new();
    let page = [
        "```sh",
        "false # exit 1",
        "armbench nonsense # exit 1",
        "```",
        "",
    ];
    sandbox.write("page.md", page.join("\n"));

    let output = sandbox.run_page("quick", &sandbox.path("page.md"));

    output.exits(1).says("exit 2: armbench nonsense");
}
