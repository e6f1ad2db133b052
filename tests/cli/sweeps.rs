use crate::boards::{self, GPU};
use crate::running::LATENCY;
use crate::support::*;
use serde_json::{Value, json};

const TWO: &str = "program = 'p'\ninstances = ['old', 'new']\nrepetitions = 2\n";

fn means(sweep: &Value) -> Value {
    each(&each(&sweep["points"], "metric"), "mean")
}

#[test]
fn axes_are_crossed_less_exclusions_and_each_instance_builds_once() {
    let sandbox = Sandbox::new();
    sandbox.two_instances(
        "[ $NAME = old ] && echo took $((SIZE * 10)) ms || echo took $((SIZE * 8)) ms",
    );
    let exclusion = "[[exclude]]\ninstance = 'new'\nenv = { SIZE = 2, FILE = ['a', 'b'] }";
    sandbox.write(
        "s.toml",
        format!("{TWO}[env]\nFILE = ['a', 'b']\nSIZE = [2, 1]\n{exclusion}"),
    );
    sandbox.ok("sweep s.toml --dry-run").says("6 points to run");
    assert!(!sandbox.path("builds").exists() && !sandbox.path("results").exists());

    let sweep = sandbox.json("sweep s.toml", 0);
    assert_eq!(
        (means(&sweep), &sweep["best"]),
        (json!([20.0, 10.0, 8.0, 20.0, 10.0, 8.0]), &json!(2))
    );
    assert_eq!(
        each(&sweep["points"], "verdict"),
        json!([null, null, "faster", null, null, "faster"])
    );
    assert_eq!(sandbox.read("builds").lines().count(), 2);
    assert_eq!(
        sandbox
            .json(
                &format!("results list --tag sweep:{}", sweep["id"].as_str().unwrap()),
                0
            )
            .as_array()
            .unwrap()
            .len(),
        6
    );
    sandbox
        .ok("sweep s.toml --resume")
        .says("Best: FILE=a SIZE=1 instance=new, with latency 8.000 ms")
        .says("too near to tell");
}

#[test]
fn failed_points_and_a_failed_build_do_not_stop_the_rest() {
    let sandbox = Sandbox::new();
    sandbox.two_instances("[ $SIZE != 2 ] && echo took $SIZE ms");
    sandbox.write("new/broken", "");
    sandbox.write("s.toml", format!("{TWO}env.SIZE = [1, 2, 3]"));
    let sweep = sandbox.json("sweep s.toml", 1);
    assert_eq!(
        each(&sweep["points"], "status"),
        json!(["passed", "error", "failed", "error", "passed", "error"])
    );
    assert_eq!(sandbox.read("builds").lines().count(), 2);
    std::fs::remove_file(sandbox.path("new/broken")).unwrap();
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
    for (signal, code) in [("KILL", None), ("INT", Some(130))] {
        let sandbox = boards::rk3399();
        let kill =
            format!("if [ $N = 4 ] && mkdir $ROOT/killed; then kill -{signal} $PPID; sleep 60; fi");
        sandbox.program(
            &format!("{kill}; echo $N >> $ROOT/ran; echo took $N ms"),
            LATENCY,
        );
        sandbox.write(
            "s.toml",
            "program = 'p'\nrepetitions = 1\nenv.N = [1, 2, 3, 4, 5, 6]",
        );
        let before = sandbox.snapshot();
        assert_eq!(
            (sandbox.run("sweep s.toml").code, sandbox.read("ran")),
            (code, "1\n2\n3".into())
        );
        sandbox
            .ok("sweep s.toml --resume --dry-run")
            .says("3 points to run");
        assert_eq!(
            means(&sandbox.json("sweep s.toml --resume", 0)),
            json!([1.0, 2.0, 3.0, 4.0, 5.0, 6.0])
        );
        assert!(sandbox.read("ran") == "1\n2\n3\n4\n5\n6" && sandbox.snapshot() == before);
        sandbox.write("s.toml", sandbox.read("s.toml") + "\nmetric = 'latenyc'");
        sandbox
            .run("sweep s.toml --resume")
            .exits(1)
            .says("did you mean `latency`");
        sandbox.write("s.toml", "program = 'p'\nrepetitions = 2\nenv.N = [1]");
        sandbox
            .run("sweep s.toml --resume")
            .exits(2)
            .says("another repetitions");
    }
}

/// A sweep in which a higher clock is faster and draws more power.
pub(crate) fn across_frequencies() -> (Sandbox, Value) {
    let sandbox = boards::rk3399();
    sandbox.files(
        "sys/class/hwmon/hwmon0",
        &[("name", "ina231"), ("power1_input", "1000000")],
    );
    sandbox.program(
        &format!("echo took $((24000000000 / $(cat $ROOT/{GPU}/max_freq))) ms"),
        LATENCY,
    );
    sandbox.write(
        "s.toml",
        "program = 'p'\nrepetitions = 2\ngpu_freq = 'all'\nexclude = [{ gpu_freq = ['0.297GHz', '500MHz'] }]",
    );
    let sweep = sandbox.json("sweep s.toml", 0);
    (sandbox, sweep)
}

#[test]
fn each_point_runs_at_its_frequency_and_has_its_energy() {
    let (sandbox, sweep) = across_frequencies();
    assert_eq!(
        each(&each(&sweep["points"], "settings"), "gpu_freq"),
        json!(["200MHz", "400MHz", "600MHz", "800MHz"])
    );
    assert_eq!(means(&sweep), json!([120.0, 60.0, 40.0, 30.0]));
    assert!(sweep["points"][0]["energy"][0]["mean"].as_f64().unwrap() > 0.0);
    sandbox
        .ok("sweep s.toml --resume")
        .says("Best: gpu_freq=800MHz")
        .says("Least energy/");
}

#[test]
fn mistakes_in_the_file_have_their_line_and_start_nothing() {
    let sandbox = Sandbox::new();
    sandbox.two_instances("echo took 1 ms");
    let many = format!("{:?}", Vec::from_iter(0..101));
    let cases = [
        ("comands = ['main']".into(), "did you mean `commands`"),
        ("commands = ['mian']".into(), "did you mean `main`"),
        ("gpu_freq = [600]".into(), "needs its unit"),
        ("env.SIZE = []".into(), "an empty list"),
        ("env.SIZE = 1.5".into(), "in quotes"),
        (
            "exclude = [{ instance = 'odl' }]".into(),
            "did you mean `old`",
        ),
        ("exclude = [{ env.N = 1 }]".into(), "no axis `env.N`"),
        ("exclude = [{}]".into(), "leaves no point"),
        (
            format!("env = {{ A = {many}, B = {many} }}"),
            "more than 10000 points",
        ),
    ];
    for (line, words) in cases {
        sandbox.write("s.toml", format!("{TWO}{line}"));
        sandbox
            .run("sweep s.toml")
            .exits(2)
            .says("s.toml:4")
            .says(words);
    }
    sandbox.write("s.toml", format!("{TWO}env.SIEZ = [1, 2]"));
    sandbox.run("sweep s.toml").exits(2).says("SIZE");
    assert!(!sandbox.path("builds").exists());
}

#[test]
fn the_shipped_examples_list_their_points() {
    let sandbox = boards::rk3399();
    for file in [
        "SConstruct",
        "SConscript",
        "utils/CommonGraphOptions.h",
        "tests/benchmark_examples/RunExample.cpp",
    ] {
        sandbox.write(&format!("acl/{file}"), "");
    }
    for graph in [
        "alexnet",
        "googlenet",
        "mobilenet",
        "squeezenet",
        "vgg16",
        "vgg19",
    ] {
        sandbox.write(&format!("acl/examples/graph_{graph}.cpp"), "");
    }
    for (instance, example, points) in [
        ("old", "gpu-frequencies", "6 points"),
        ("new", "six-graphs", "12 points"),
    ] {
        sandbox.ok(&format!(
            "instance add armcl --source acl --name {instance}"
        ));
        sandbox
            .ok(&format!(
                "sweep '{}/sweeps/{example}.toml' --dry-run",
                env!("CARGO_MANIFEST_DIR")
            ))
            .says(points);
    }
}
