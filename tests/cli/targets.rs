//! Targets, through stand-ins for ssh and for an old adb that run a shell here. `tests/remote` has the real ones.

use crate::running::LATENCY;
use crate::support::*;
use serde_json::json;
use std::fs;

const SSH: &str = r#"echo "$*" | head -c 200 >> "${0%/*}/calls"; echo >> "${0%/*}/calls"
while [ "$1" != -- ]; do shift; done
[ ! -e "${0%/*}/$2.down" ] || { echo "ssh: connect to host $2: No route to host" >&2; exit 255; }
cd "${0%/*}/.." && echo Welcome && ARMBENCH_HOME=$PWD/on-$2 BOARD=$2 exec sh -c "$3""#;

/// It takes no input, mixes the streams, ends lines as a terminal does, and always exits with 0.
const OLD_ADB: &str = r#"export ARMBENCH_HOME=${0%/*}/../on-$2
case $3 in
  push) mkdir -p "${5%/*}" && cp "$4" "$5" ;;
  shell) [ ${#4} -lt 1000 ] && sh -c "$4" < /dev/null 2>&1 | sed -u 's/$/\r/' ;;
esac
exit 0"#;

impl Sandbox {
    pub(crate) fn with_links(self) -> Self {
        self.script("bin/ssh", SSH);
        self.script("bin/adb", OLD_ADB);
        self
    }

    fn sent_files(&self) -> String {
        let files = fs::read_dir(self.path("on-a/agent/files"))
            .unwrap()
            .flatten();
        files
            .map(|file| String::from_utf8_lossy(&fs::read(file.path()).unwrap()).into_owned())
            .collect()
    }
}

#[test]
fn targets_are_added_listed_and_removed_and_no_name_is_an_option() {
    let sandbox = Sandbox::new().with_links();
    sandbox.program("true", "");
    sandbox.ok("target add rock ssh://me@a:2222 --unattended 2h");
    sandbox
        .run("target add rock adb://b")
        .exits(2)
        .says("--replace");
    assert_eq!(
        each(&sandbox.json("target list", 0), "url"),
        json!(["ssh://me@a:2222"])
    );
    for line in [
        "run p --target ssh://-oProxyCommand=x",
        "run p --device_id=-d",
        "target add x adb://-d",
        "target add x ssh://-l@a",
    ] {
        sandbox.run(line).exits(2).says("dash");
    }
    sandbox.run("target add ../x ssh://a").exits(2);
    sandbox
        .run("run p --target rcok")
        .exits(2)
        .says("did you mean `rock`");
    assert!(!sandbox.path("bin/calls").exists());
    sandbox.write("bin/a.down", "");
    sandbox
        .run("run p --target rock")
        .exits(4)
        .says("No route to host")
        .says("ssh -l me -p 2222 a true");
    sandbox.ok("target remove rock");
    assert_eq!(sandbox.json("target", 0), json!([]));
}

#[test]
fn words_bytes_and_exit_codes_arrive_also_through_an_old_adb() {
    let sandbox = Sandbox::new().with_links();
    sandbox.program(
        r#"printf '[%s]' "$@" "$X"; printf '\377\n'; echo oops >&2; exit 3"#,
        "",
    );
    for target in [
        "--target ssh://a",
        "--target_os=android21-arm64 --device_id=b",
    ] {
        let output = sandbox
            .run(&format!(
                r#"run p {target} '--env=X=${{ROOT}} "' -- "a b'\$c" ''"#
            ))
            .exits(1)
            .says("oops");
        assert_eq!(output.stdout, "[a b'$c][][${ROOT} \"]\u{fffd}\n");
        let run = sandbox.json("results show latest", 0);
        assert_eq!(
            (
                &run["repetitions"][0]["exit_code"],
                sandbox.of_run(&run, "repetition-1.stderr")
            ),
            (&json!(3), "oops".into())
        );
    }
}

#[test]
fn files_go_once_and_repetitions_cost_no_round_trip() {
    let sandbox = Sandbox::new().with_links();
    sandbox.program(
        r#"cat data "${0%/*}/beside"; [ -z "$SPOIL" ] || echo spoilt >> "${0%/*}/beside""#,
        "inputs = ['data']",
    );
    sandbox.write("programs/p/data", "1\n");
    sandbox.write("programs/p/beside", "2\n");
    assert_eq!(
        sandbox
            .ok("run p --target ssh://a")
            .says("sending 4 files")
            .stdout,
        "1\n2\n"
    );
    let calls = |flags: &str| {
        sandbox.write("bin/calls", "");
        assert!(
            !sandbox
                .ok(&format!("benchmark p --target ssh://a {flags}"))
                .stderr
                .contains("sending")
        );
        sandbox.read("bin/calls").matches("ControlPath").count()
    };
    assert_eq!(
        [
            calls("--repetitions 1"),
            calls("--repetitions 12 --env SPOIL=1")
        ],
        [3, 3]
    );
    sandbox.write("programs/p/data", "3\n");
    assert_eq!(
        sandbox
            .ok("run p --target ssh://a")
            .says("sending 2 files")
            .stdout,
        "3\n2\n"
    );
    assert_eq!(
        fs::read_dir(sandbox.path("on-a/agent/jobs"))
            .unwrap()
            .count(),
        0
    );
}

#[test]
fn of_a_library_only_what_runs_is_sent_and_never_the_opencl_stub() {
    let sandbox = Sandbox::new().with_links();
    sandbox.write("meta/libraries/lib.toml", "markers = ['build']");
    sandbox.write(
        "programs/p/program.toml",
        "library = 'lib'\ncommands.main.executable = '${BUILD_DIR}/tests/main'",
    );
    sandbox.script(
        "tree/build/tests/main",
        "cd ${LD_LIBRARY_PATH%%:*}; cat libx.so; readlink libx.so",
    );
    for (file, content) in [
        ("libx.so.1", "shared\n"),
        ("libOpenCL.so", "stub"),
        ("opencl-1.2-stubs/libOpenCL.so", "stub"),
        ("tests/other", "other"),
    ] {
        sandbox.write(&format!("tree/build/{file}"), content);
    }
    std::os::unix::fs::symlink("libx.so.1", sandbox.path("tree/build/libx.so")).unwrap();
    sandbox.ok("instance add lib --prebuilt tree");
    assert_eq!(
        sandbox
            .ok("run p --target ssh://a")
            .says("sending 2 files")
            .stdout,
        "shared\nlibx.so.1\n"
    );
    assert!(!sandbox.sent_files().contains("stub"));
}

#[test]
fn a_target_can_build_for_itself_and_only_when_the_source_changes() {
    let sandbox = Sandbox::new().with_links();
    sandbox.two_instances("echo took 1 ms");
    sandbox.ok("target add a ssh://a --build-on-target");
    sandbox
        .run("run p --instance old --target a")
        .exits(2)
        .says("--target=a --build-on-target");
    sandbox
        .ok("compile p --instance old --target a")
        .says("on-a/agent/trees");
    assert!(
        !sandbox
            .ok("benchmark p --instance old --target a")
            .stderr
            .contains("Building")
    );
    sandbox.script("old/main.sh", "echo took 7 ms");
    let comparison = sandbox
        .ok("benchmark p --instance new --instance old --target a --json")
        .says("the source changed")
        .json();
    assert_eq!(comparison["comparisons"][0]["ratio"], 7.0);
    assert!(!sandbox.path("builds").exists());
}

#[test]
fn an_agent_of_another_version_or_machine_is_refused_with_the_command_that_builds_one() {
    let sandbox = Sandbox::new().with_links();
    sandbox.program("true", "");
    sandbox
        .run("run p --target ssh://a --agent /bin/true")
        .exits(4)
        .says("another version of armbench");
    sandbox.script("bin/uname", "echo armv7l");
    sandbox
        .run("run p --target ssh://a")
        .exits(4)
        .says("scripts/dist.sh armv7-unknown-linux-musleabihf");
}

#[test]
fn a_killed_host_attaches_again_and_a_forsaken_job_is_ended() {
    let sandbox = crate::boards::rk3399().with_links();
    sandbox.program(
        "echo $$ > $ROOT/begun; until [ -e $ROOT/go ]; do sleep 0.1; done; echo took 2 ms",
        LATENCY,
    );
    let before = sandbox.snapshot();
    let abandon = |flags: &str| {
        let _ = fs::remove_file(sandbox.path("begun"));
        let mut host = sandbox.spawn(&format!(
            "benchmark p --target ssh://a --repetitions 1 {flags}"
        ));
        let program = sandbox.wait_for_file("begun");
        sandbox.run("target attach").exits(2);
        assert!(host.kill().is_ok() && host.wait().is_ok() && sandbox.snapshot() != before);
        program
    };
    let program = abandon("--unattended 2s");
    wait_for("the end of the job", || {
        !is_alive(&program) && sandbox.snapshot() == before
    });
    sandbox.ok("target list").says("never fetched");
    assert_eq!(
        sandbox
            .run("target attach --json")
            .exits(4)
            .says("no host had followed")
            .json()["status"],
        "interrupted"
    );
    abandon("");
    assert_eq!(
        sandbox.json("target attach ssh://a --stop", 4)["clocks"]["restored"],
        true
    );
    abandon("");
    sandbox.write("go", "");
    assert_eq!(primary(&sandbox.json("target attach", 0))["mean"], 2.0);
    sandbox.run("target attach").exits(2).says("no job");
}

#[test]
fn a_stream_that_is_always_cut_is_an_error_of_the_link_and_no_pass() {
    let sandbox = Sandbox::new().with_links();
    sandbox.program("true", "");
    sandbox.ok("run p --target adb://b");
    sandbox.script(
        "bin/adb",
        &OLD_ADB.replace("| sed -u", "| sed -u -e '/Record/Q' -e"),
    );
    sandbox
        .run("run p --target adb://b --unattended 3s")
        .exits(4)
        .says("the link to adb://b is lost");
    sandbox.script("bin/adb", OLD_ADB);
    assert_eq!(sandbox.json("target attach", 0)["status"], "passed");
}

#[test]
fn a_sweep_spreads_over_boards_and_keeps_each_comparison_on_one() {
    let sandbox = Sandbox::new().with_links();
    sandbox.two_instances(
        "echo $SIZE $BOARD >> $ROOT/where; until grep -q b $ROOT/where; do sleep 0.1; done; echo took $SIZE ms",
    );
    sandbox.write("s.toml", "program = 'p'\ninstances = ['old', 'new']\nrepetitions = 1\nenv.SIZE = [1, 2, 3]\ntargets = ['ssh://a', 'ssh://off', 'ssh://b']");
    sandbox.write("bin/off.down", "");
    let output = sandbox
        .ok("sweep s.toml")
        .says("going on without a target")
        .says("Board");
    assert!(output.stdout.contains("ssh://a") && output.stdout.contains("ssh://b"));
    assert_eq!(
        sandbox
            .read("where")
            .lines()
            .collect::<std::collections::HashSet<_>>()
            .len(),
        3
    );
    assert_eq!(sandbox.read("builds").lines().count(), 2);
}

#[test]
fn clocks_doctor_and_the_profiler_work_there() {
    let sandbox = crate::boards::rk3399().with_links();
    sandbox.compile("client.c", "client", "-l:libOpenCL.so.1");
    assert_eq!(
        sandbox.json("clocks show --target ssh://a", 0),
        sandbox.json("clocks", 0)
    );
    sandbox
        .run("clocks pin --target ssh://a --gpu-freq 450MHz")
        .exits(2)
        .says("400 MHz");
    sandbox
        .ok("doctor --target ssh://a")
        .says("has the agent")
        .says("policy0, policy4");
    sandbox
        .ok("profile --target ssh://a ./client")
        .says("value 20")
        .says("Share");
    assert!(
        sandbox
            .ok("results export --to trace")
            .stdout
            .contains("\"add\"")
    );
}

#[test]
fn a_tuner_file_comes_home_and_goes_back_with_the_users_data() {
    let sandbox = crate::armcl::prebuilt("v24.11").with_links();
    let line = "run --cmd-key benchmark-opencl-alexnet --target ssh://a --env TUNER_FILE=tuner.csv";
    sandbox.ok(&format!("{line} --env ARGS=2 --sleep 0"));
    sandbox.write("weights/conv1.npy", "learnt");
    let run = sandbox.json(&format!("{line} --env ARGS=--data=weights"), 0);
    assert_eq!(
        [sandbox.read("tuner.csv"), sandbox.read("given")],
        ["tuned", "tuned"]
    );
    assert!(
        run["argv"].to_string().contains("--data=")
            && !run["argv"]
                .to_string()
                .contains(sandbox.path("weights").to_str().unwrap())
    );
    assert!(sandbox.sent_files().contains("learnt"));
}
