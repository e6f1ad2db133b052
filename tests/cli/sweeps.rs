//! Sweeps: their points, their failures, and resuming them.

use crate::support::programs::LATENCY;
use crate::support::{Json, Sandbox, armcl, boards, checkout, runs};
use serde_json::{Value, json};

/// The first three lines of a sweep over the instances `old` and `new`.
const TWO_INSTANCES: &str = "program = 'p'
instances = ['old', 'new']
repetitions = 2
";

const SIX_POINTS: &str = "program = 'p'
repetitions = 1
env.N = [1, 2, 3, 4, 5, 6]
";

fn means(sweep: &Value) -> Value {
    sweep["points"].each("metric").each("mean")
}

#[test]
fn axes_are_crossed_less_exclusions_and_each_instance_builds_once() {
    let sandbox = Sandbox::new();
    sandbox.add_two_instances(
        "[ $NAME = old ] && echo took $((SIZE * 10)) ms || echo took $((SIZE * 8)) ms",
    );
    let axes = "
        [env]
        FILE = ['a', 'b']
        SIZE = [2, 1]

        [[exclude]]
        instance = 'new'
        env = { SIZE = 2, FILE = ['a', 'b'] }";
    sandbox.write("s.toml", format!("{TWO_INSTANCES}{axes}"));

    sandbox.ok("sweep s.toml --dry-run").says("6 points to run");
    sandbox.assert_absent("builds");
    sandbox.assert_absent("results");

    let sweep = sandbox.json("sweep s.toml");
    assert_eq!(means(&sweep), json!([20.0, 10.0, 8.0, 20.0, 10.0, 8.0]));
    assert_eq!(sweep["best"], 2);
    assert_eq!(
        sweep["points"].each("verdict"),
        json!([null, null, "faster", null, null, "faster"])
    );
    assert_eq!(sandbox.build_count(), 2);

    let tagged = sandbox.json(&format!("results list --tag sweep:{}", sweep["id"].text()));
    assert_eq!(tagged.items().len(), 6);
    sandbox
        .ok("sweep s.toml --resume")
        .says("Against old: 2 faster")
        .never_says("Best");
}

#[test]
fn failed_points_and_a_failed_build_do_not_stop_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.add_two_instances("[ $SIZE != 2 ] && echo took $SIZE ms");
    sandbox.write("new/broken", "");
    sandbox.write("s.toml", format!("{TWO_INSTANCES}env.SIZE = [1, 2, 3]"));

    let sweep = sandbox.json_exiting(1, "sweep s.toml");

    assert_eq!(
        sweep["points"].each("status"),
        json!(["passed", "error", "failed", "error", "passed", "error"])
    );
    assert_eq!(sandbox.build_count(), 2);

    // Once the build is mended, only its points run: two repetitions each, or one that fails.
    sandbox.remove("new/broken");
    sandbox.write("order", "");
    sandbox
        .run("sweep s.toml --resume")
        .exits(1)
        .says("2 of 6 points did not pass")
        .says("SIZE=2 instance=old: the program exited");
    assert_eq!(sandbox.read("order"), ["new"; 5].join("\n"));
}

#[test]
fn after_a_kill_resume_runs_exactly_what_is_missing() {
    for (signal_name, code) in [("KILL", None), ("INT", Some(130))] {
        let board = boards::rk3399();
        let script = format!(
            "if [ $N = 4 ] && mkdir $ROOT/killed; then kill -{signal_name} $PPID; sleep 300; fi
            echo $N >> $ROOT/ran
            echo took $N ms"
        );
        board.program(&script, LATENCY);
        board.write("s.toml", SIX_POINTS);
        let before = board.sysfs_state();

        assert_eq!(board.run("sweep s.toml").code, code);
        assert_eq!(board.read("ran"), "1\n2\n3");

        board
            .ok("sweep s.toml --resume --dry-run")
            .says("3 points to run");
        let sweep = board.json("sweep s.toml --resume");
        assert_eq!(means(&sweep), json!([1.0, 2.0, 3.0, 4.0, 5.0, 6.0]));
        assert_eq!(board.read("ran"), "1\n2\n3\n4\n5\n6");
        assert_eq!(board.sysfs_state(), before);
    }
}

#[test]
fn a_file_that_has_changed_is_checked_on_resume() {
    let sandbox = Sandbox::new();
    sandbox.program("echo took $N ms", LATENCY);
    sandbox.write("s.toml", SIX_POINTS);
    sandbox.ok("sweep s.toml");

    sandbox.write("s.toml", format!("{SIX_POINTS}metric = 'latenyc'"));
    sandbox
        .run("sweep s.toml --resume")
        .exits(1)
        .says("did you mean `latency`");

    sandbox.write(
        "s.toml",
        SIX_POINTS.replace("repetitions = 1", "repetitions = 2"),
    );
    sandbox
        .run("sweep s.toml --resume")
        .exits(2)
        .says("another repetitions");
}

#[test]
fn each_point_runs_at_its_frequency_and_has_its_energy() {
    let board = runs::frequency_sweep();

    let sweep = board.json("sweep s.toml");

    let frequencies = sweep["points"].each("settings").each("gpu_freq");
    assert_eq!(frequencies, json!(["200MHz", "400MHz", "600MHz", "800MHz"]));
    assert_eq!(means(&sweep), json!([120.0, 60.0, 40.0, 30.0]));
    let energy = &sweep["points"][0]["energy"][0];
    assert!(energy["mean"].number() > 0.0, "{energy}");
    board
        .ok("sweep s.toml --resume")
        .says("Best: gpu_freq=800MHz")
        .says("Least energy/");
}

#[test]
fn mistakes_in_the_file_have_their_line_and_start_nothing() {
    let sandbox = Sandbox::new();
    sandbox.add_two_instances("echo took 1 ms");
    let values: Vec<_> = (0..101).collect();
    let too_many = format!("env = {{ A = {values:?}, B = {values:?} }}");

    for (fourth_line, message) in [
        ("comands = ['main']", "did you mean `commands`"),
        ("commands = ['mian']", "did you mean `main`"),
        ("gpu_freq = [600]", "needs its unit"),
        ("env.SIZE = []", "an empty list"),
        ("env.SIZE = 1.5", "in quotes"),
        ("exclude = [{ instance = 'odl' }]", "did you mean `old`"),
        ("exclude = [{ env.N = 1 }]", "no axis `env.N`"),
        ("exclude = [{}]", "leaves no point"),
        (&too_many, "more than 10000 points"),
    ] {
        sandbox.write("s.toml", format!("{TWO_INSTANCES}{fourth_line}"));
        sandbox
            .run("sweep s.toml")
            .exits(2)
            .says("s.toml:4")
            .says(message);
    }
    sandbox.write("s.toml", format!("{TWO_INSTANCES}env.SIEZ = [1, 2]"));
    sandbox.run("sweep s.toml").exits(2).says("SIZE");

    sandbox.assert_absent("builds");
}

#[test]
fn the_shipped_examples_list_their_points() {
    let board = boards::rk3399();
    board.write("acl/SConstruct", "");
    board.write("acl/SConscript", "");
    board.write("acl/utils/CommonGraphOptions.h", "");
    board.write("acl/tests/benchmark_examples/RunExample.cpp", "");
    for graph in armcl::GRAPHS {
        board.write(&format!("acl/examples/graph_{graph}.cpp"), "");
    }
    board.link("sweeps", checkout("sweeps").to_str().unwrap());

    board.ok("instance add armcl --source acl --name old");
    board
        .ok("sweep sweeps/gpu-frequencies.toml --dry-run")
        .says("6 points");

    board.ok("instance add armcl --source acl --name new");
    board
        .ok("sweep sweeps/six-graphs.toml --dry-run")
        .says("12 points");
}

#[test]
fn the_last_line_on_a_failed_build_has_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.manifest(
        "build.commands = [['sh', '-c', 'echo error: no such header; exit 1']]
        [commands.main]
        executable = '${BUILD_DIR}/main'",
    );
    sandbox.write("s.toml", "program = 'p'\nenv.N = [1, 2]");

    let output = sandbox.run("sweep s.toml").exits(1);

    let last_line = output.stderr.lines().last().unwrap();
    assert!(last_line.contains("no such header"), "{output}");
}
