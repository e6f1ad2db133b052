//! `--vary`: a variable, a clock, the CPUs or a build option.

use crate::support::programs::{LATENCY, PRINT_TIME_IN_C};
use crate::support::sysfs::{CPUFREQ, GPU};
use crate::support::{Json, Sandbox, assert_contains, boards, primary};
use serde_json::{Value, json};

fn timing_n() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.program("echo took ${N%,*} ms", LATENCY);
    sandbox
}

fn means(experiment: &Value) -> Value {
    let runs = experiment["runs"].items().iter();
    runs.map(|run| primary(run)["mean"].clone()).collect()
}

#[test]
fn each_value_is_judged_against_the_first_and_the_worst_verdict_stands() {
    let sandbox = timing_n();

    let experiment =
        sandbox.json_exiting(5, "benchmark p --vary N=10,5,20,10 --fail-on-regression");

    let variants = &experiment["variants"];
    assert_eq!(variants.each("label"), json!(["N=5", "N=20", "N=10 #2"]));
    assert_eq!(
        variants.each("verdict"),
        json!(["faster", "slower", "same"])
    );
    assert_eq!(variants.each("blocks"), json!([6, 6, 14]));
    assert_eq!(variants[1]["comparisons"][0]["ratio"], 2.0);
    assert_eq!(variants[2]["run"], experiment["runs"][3]["id"]);
    assert_eq!(experiment["verdict"], "slower");
    assert_eq!(experiment["method"], "paired");
    assert_eq!(experiment["blocks"], 14);
}

#[test]
fn several_variants_share_a_table_and_what_was_varied_is_no_warning() {
    timing_n()
        .ok("benchmark p --vary N=10,5,20")
        .says("Against N=10: 1 slower, 1 faster")
        .says("N=20 is 2.0 times slower than N=10.")
        .never_says("differ");
}

#[test]
fn a_repeated_flag_keeps_its_commas_and_axes_are_crossed() {
    let sandbox = timing_n();

    let experiment = sandbox.json("benchmark p --vary N=1,x --vary N=2,y --vary M=a,b --name e");

    let names = [
        "e@N=1,x, M=a",
        "e@N=1,x, M=b",
        "e@N=2,y, M=a",
        "e@N=2,y, M=b",
    ];
    assert_eq!(experiment["runs"].each("name"), json!(names));
    assert_eq!(means(&experiment), json!([1.0, 1.0, 2.0, 2.0]));
}

#[test]
fn flags_that_make_no_experiment_are_refused_before_any_start() {
    let sandbox = timing_n();
    for (flags, cause) in [
        ("--vary N=1", "only one value"),
        ("--vary N", "a name, `=`, and a value"),
        ("--vary N=1,2 --env N=3", "another flag sets it too"),
        ("--vary cpu-freq=min,max --cpu-freq max", "another flag"),
        ("--vary cpu-frq=min,max", "did you mean `cpu-freq`"),
        ("--vary cpus=0,x", "not big, little or a list"),
        ("--vary rev=a,b", "give --rev once for each"),
        ("--vary set.debug=0,1", "nothing is built for p"),
        (
            "--vary A=1,2,3,4,5,6,7,8,9 --vary B=1,2,3,4,5,6,7,8",
            "72 variants",
        ),
        ("--vary N=1,2 --capture all", "nothing to compare"),
    ] {
        sandbox
            .run(&format!("benchmark p {flags}"))
            .exits(2)
            .says(cause);
    }
    assert_eq!(sandbox.json("results list"), json!([]));
}

#[test]
fn each_variant_runs_at_its_own_clock_and_all_is_restored() {
    let board = boards::rk3399();
    board.program(
        &format!("echo took $((24000000000 / $(cat $ROOT/{GPU}/max_freq))) ms"),
        LATENCY,
    );
    board.write(&format!("{GPU}/max_freq"), "400000000\n");
    let before = board.sysfs_state();

    let experiment = board.json("benchmark p --vary gpu-freq=keep,max,200MHz");

    assert_eq!(means(&experiment), json!([60.0, 30.0, 120.0]));
    let clocks = experiment["runs"].each("clocks");
    let gpu_hz = |clocks: &Value| {
        let mut domains = clocks["domains"].items().iter();
        domains.find(|domain| domain["kind"] == "gpu").unwrap()["hz"].clone()
    };
    let pinned: Value = clocks.items().iter().map(gpu_hz).collect();
    assert_eq!(pinned, json!([null, 800_000_000, 200_000_000]));
    assert_eq!(clocks.each("restored"), json!([true, true, true]));
    assert_eq!(board.sysfs_state(), before);
}

#[test]
fn a_clock_that_one_variant_cannot_have_stops_them_all_before_a_pin() {
    let board = boards::rk3399();
    board.program("touch $ROOT/started", "");
    let untouched = |board: &Sandbox| {
        let file = board.path(&format!("{CPUFREQ}/policy0/scaling_min_freq"));
        file.metadata().unwrap().modified().unwrap()
    };
    let before = untouched(&board);

    let output = board.run("benchmark p --vary gpu-freq=max,123MHz");

    assert_ne!(output.code, Some(0), "{output}");
    board.assert_absent("started");
    assert_eq!(untouched(&board), before);
}

#[test]
fn each_variant_is_kept_on_its_own_cpus() {
    let sandbox = Sandbox::new();
    sandbox.program("echo took $(nproc) ms", LATENCY);
    let allowed = crate::support::status_field(std::process::id(), "Cpus_allowed_list:").unwrap();
    let first = allowed.split([',', '-']).next().unwrap();

    let experiment = sandbox.json(&format!(
        "benchmark p --vary cpus={first} --vary cpus={allowed}"
    ));

    let all: f64 = sandbox.tool("nproc", &[]).trim().parse().unwrap();
    assert_eq!(means(&experiment), json!([1.0, all]));
}

#[test]
fn a_variable_of_the_build_gets_a_build_of_its_own_and_spares_the_usual_one() {
    let sandbox = Sandbox::new();
    sandbox.write("programs/p/main.c", PRINT_TIME_IN_C);
    sandbox.manifest(&format!(
        "env = {{ TIME = 7 }}
        build.commands = [['cc', '-DTIME=${{TIME}}', 'main.c', '-o', '${{BUILD_DIR}}/main']]
        [commands.main]
        executable = '${{BUILD_DIR}}/main'
        {LATENCY}"
    ));
    sandbox.ok("compile p");

    let experiment = sandbox.json("benchmark p --vary TIME=7,8,9");

    assert_eq!(means(&experiment), json!([7.0, 8.0, 9.0]));
    sandbox
        .ok("benchmark p --vary TIME=9,8")
        .never_says("Building");
    sandbox.ok("run p").says("took 7 ms").never_says("Building");
}

#[test]
#[ignore = "needs SCons and g++"]
fn a_librarys_option_is_varied_and_its_builds_go_with_the_instance() {
    for sandbox in [
        Sandbox::new().with_source_tree(),
        Sandbox::new().with_source_tree_of_2018(),
    ] {
        sandbox.ok("instance add armcl --source acl --name a");
        sandbox.manifest(
            r"library = 'armcl'
            [commands.main]
            executable = '${BUILD_DIR}/tests/arm_compute_benchmark'
            metrics = [{ name = 'debug', regex = 'debug=(?<value>\d)', unit = '' }]",
        );

        let experiment = sandbox.json("benchmark p --vary set.debug=0,1 --repetitions 2");

        assert_eq!(means(&experiment), json!([0.0, 1.0]));
        assert_eq!(experiment["warnings"], json!([]));
        sandbox
            .ok("benchmark p --set debug=1")
            .never_says("Building");
        sandbox
            .run("benchmark p --vary set.debgu=0,1")
            .exits(2)
            .says("did you mean `debug`");

        sandbox.ok("instance remove a");
        let left = sandbox.tool("find", &[".", "-name", "arm_compute_benchmark"]);
        assert_eq!(left, "");
    }
}

#[test]
fn a_report_has_the_line_that_repeats_the_experiment() {
    let sandbox = timing_n();
    sandbox.ok("benchmark p --vary N=1,2 --name e --seed 3 --budget 1m --warmup 1");

    sandbox.ok("report e@N=1 e@N=2");

    assert_contains(
        &sandbox.read("report.html"),
        "armbench benchmark p --cmd-key=main --repetitions=auto --budget=1m --warmup=1 \
         --vary=N=1 --vary=N=2 --seed=3",
    );
}

#[test]
fn variants_take_turns_on_a_target_too() {
    let sandbox = timing_n().with_ssh_and_adb();

    let output = sandbox.ok("--json benchmark p --vary N=10,10 --target ssh://a");

    let experiment = output.says("After 5 blocks, N=10 #2 is between").json();
    assert_eq!(experiment["verdict"], "same");
    assert_eq!(experiment["runs"][1]["target"]["url"], "ssh://a");
}

#[test]
fn stored_variants_are_listed_suggested_and_reported_together() {
    let sandbox = timing_n();
    sandbox.ok("benchmark p --vary N=3,4");
    sandbox.ok("benchmark p --vary N=10,20,5 --name e");

    sandbox.ok("results list").says("(N=4)");
    sandbox.run("results show e").exits(2).says("e@N=20");
    sandbox.run("compare e").exits(2).says("has 3 variants");
    sandbox.ok("report e");
    assert_contains(
        &sandbox.read("report.html"),
        "Against e@N=10: 1 slower, 1 faster",
    );
}

#[test]
fn a_variant_that_fails_is_called_so_and_the_others_get_their_verdicts() {
    let output = timing_n().run("benchmark p --vary N=10,none,20");

    output
        .exits(1)
        .says("Against N=10: 1 did not pass, 1 slower")
        .never_says("vanished");
}

#[test]
fn an_experiments_name_means_its_newest_pair() {
    let sandbox = timing_n();
    sandbox.ok("benchmark p --vary N=10,30 --name pair");
    sandbox.ok("benchmark p --vary N=20,10 --name pair");
    sandbox.ok("benchmark p --env N=1");

    sandbox
        .ok("compare pair")
        .says("pair@N=10 is 50.0% faster than pair@N=20");
    sandbox
        .run("compare piar")
        .exits(2)
        .says("did you mean `pair`");
}
