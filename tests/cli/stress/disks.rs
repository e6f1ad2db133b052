//! Full and read-only disks, in a mount namespace of the test's own.

use super::*;
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

const PAGE: u64 = 4096;
/// What a run sets aside for its result.
const RESERVE: u64 = 256 << 10;

/// A small file system over one folder. Only the commands that `run` starts see it.
struct Disk<'a> {
    sandbox: &'a Sandbox,
    holder: Child,
    /// The way to it from outside.
    path: PathBuf,
}

impl<'a> Disk<'a> {
    fn mount(sandbox: &'a Sandbox, folder: &Path, script: &str) -> Self {
        fs::create_dir_all(folder).unwrap();
        let mut command = Command::new("unshare");
        command.arg(if rustix::process::geteuid().is_root() {
            "-m"
        } else {
            "-rm"
        });
        command
            .args(["sh", "-c", &format!("{script} && echo mounted && read _")])
            .arg(folder);
        let mut holder = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let said = BufReader::new(holder.stdout.take().unwrap()).lines().next();
        assert!(
            said.is_some(),
            "NOT RUN: this test needs root or user namespaces, to mount a file system"
        );
        Self {
            sandbox,
            path: format!("/proc/{}/root{}", holder.id(), folder.display()).into(),
            holder,
        }
    }

    fn small(sandbox: &'a Sandbox, folder: &Path) -> Self {
        Self::mount(sandbox, folder, r#"mount -t tmpfs -o size=2m small "$0""#)
    }

    fn read_only(sandbox: &'a Sandbox, folder: &Path) -> Self {
        Self::mount(
            sandbox,
            folder,
            r#"mount --bind "$0" "$0" && mount -o remount,bind,ro "$0""#,
        )
    }

    fn leave(&self, bytes: u64) {
        fs::write(self.path.join("filler"), "").unwrap();
        let free = rustix::fs::statvfs(&self.path)
            .map(|disk| disk.f_bavail * disk.f_frsize)
            .unwrap();
        fs::write(self.path.join("filler"), vec![0; (free - bytes) as usize]).unwrap();
    }

    fn run(&self, line: &str) -> Output {
        let user = if rustix::process::geteuid().is_root() {
            "-m"
        } else {
            "-U"
        };
        let (pid, root) = (
            self.holder.id().to_string(),
            self.sandbox.root.to_str().unwrap(),
        );
        self.sandbox.run_under(
            &[
                "nsenter",
                "-t",
                &pid,
                user,
                "-m",
                "--preserve-credentials",
                "env",
                "-C",
                root,
            ],
            line,
        )
    }

    /// Runs `line` with more and more room until it passes, so that each of its writes fails once.
    fn squeeze(
        &self,
        line: &str,
        rooms: impl Iterator<Item = u64>,
        check_failure: impl Fn(&Output),
    ) {
        let (clocks, mut failures) = (self.sandbox.snapshot(), 0);
        for room in rooms.take(80) {
            self.leave(room);
            let output = self.run(line);
            assert_eq!(
                parts(&self.path),
                [""; 0],
                "{line} with {room} bytes: {output:#?}"
            );
            if output.code == Some(0) {
                return assert!(failures > 0, "{line} needs no room");
            }
            assert_eq!(self.sandbox.snapshot(), clocks, "{line} with {room} bytes");
            check_failure(&output.says(" space"));
            failures += 1;
        }
        panic!("{line} never passes");
    }
}

impl Drop for Disk<'_> {
    fn drop(&mut self) {
        let _ = self.holder.wait();
    }
}

fn pages(from: u64, step: u64) -> impl Iterator<Item = u64> {
    [0].into_iter()
        .chain((from..).step_by((step * PAGE) as usize))
}

#[test]
fn results_that_fill_up_at_any_write_are_whole_and_do_not_pass() {
    let lines = [
        "run p",
        "benchmark p --repetitions 3",
        "run p --target ssh://a",
        "parse saved.log --save",
    ];
    for line in lines {
        let sandbox = board();
        let disk = Disk::small(&sandbox, &sandbox.path("results"));
        disk.squeeze(line, pages(RESERVE - PAGE, 1), |output| {
            assert!(matches!(output.code, Some(1 | 2 | 4)), "{output:#?}");
            assert!(
                stored(&disk.path)
                    .iter()
                    .all(|run| run["status"] == "failed"),
                "{line}: {output:#?}"
            );
        });
        assert_eq!(stored(&disk.path).pop().unwrap()["status"], "passed");
        sandbox.settle();
    }
}

#[test]
fn a_program_that_fills_the_disk_does_not_cost_the_earlier_repetitions() {
    let sandbox = board();
    let fill = "[ $n != 3 ] || cat /dev/zero > $ROOT/results/filler 2> /dev/null";
    sandbox.program(
        &format!("{}; {fill}; echo took $n ms", crate::running::COUNT),
        LATENCY,
    );
    let (disk, clocks) = (
        Disk::small(&sandbox, &sandbox.path("results")),
        sandbox.snapshot(),
    );
    let run = disk
        .run("benchmark p --json")
        .exits(1)
        .says("No space left")
        .json();
    assert_eq!(
        json!([run["status"], primary(&run)["samples"]]),
        json!(["failed", [[1.0], [2.0]]])
    );
    assert_eq!(
        (stored(&disk.path), sandbox.snapshot()),
        (vec![run], clocks)
    );
}

#[test]
fn a_sweep_on_a_full_disk_resumes() {
    let sandbox = board();
    let disk = Disk::small(&sandbox, &sandbox.path("results"));
    disk.squeeze("sweep s.toml --resume", pages(RESERVE, 2), |output| {
        assert!(matches!(output.code, Some(1 | 2)));
    });
    assert_eq!(
        stored(&disk.path)
            .iter()
            .filter(|run| run["status"] == "passed")
            .count(),
        2
    );
}

#[test]
fn a_profile_or_capture_that_does_not_fit_is_no_pass() {
    let sandbox = Sandbox::with_client();
    for flags in ["", "--capture add"] {
        let disk = Disk::small(&sandbox, &sandbox.path("results"));
        // The program's own output would not fit either, and be the first complaint.
        let line = format!("profile {flags} -- sh -c './client > /dev/null'");
        disk.leave(RESERVE + 4 * PAGE);
        disk.run(&line).exits(1).says("the profile is incomplete");
        let step = if flags.is_empty() { 8 } else { 2 };
        disk.squeeze(&line, pages(RESERVE + 17 * PAGE, step), |output| {
            assert!(matches!(output.code, Some(1 | 2)));
        });
        let mut runs = stored(&disk.path);
        let last = runs.pop().unwrap();
        assert!(
            last["status"] == "passed" && runs.iter().all(|run| run["status"] == "failed"),
            "{line}"
        );
        assert!(runs.iter().all(|run| run["headline"].is_null()));
        if !flags.is_empty() {
            disk.run(&format!(
                "cl results/{}/capture/replay.cltb",
                last["id"].as_str().unwrap()
            ))
            .exits(0)
            .says("passed");
        }
    }
}

#[test]
fn a_full_home_registers_builds_and_pins_wholly_or_not_at_all() {
    let sandbox = board();
    sandbox.repository();
    sandbox.ok("new own");
    let disk = Disk::small(&sandbox, &sandbox.home);
    let is_empty =
        |what: &str| assert_eq!(disk.run(&format!("{what} list --json")).json(), json!([]));
    disk.squeeze("target add a ssh://a", pages(PAGE, 1), |_| {
        is_empty("target");
    });
    disk.squeeze(
        "instance add armcl --git acl --name a",
        pages(PAGE, 4),
        |_| {
            is_empty("instance");
            assert_eq!(tree(&disk.path.join("sources")), [""; 0]);
        },
    );
    disk.squeeze("compile own", pages(PAGE, 2), |output| {
        assert_eq!(output.code, Some(3));
    });
    disk.run("run own --env SIZE=9").exits(0);
    disk.squeeze("benchmark p --require-pinned", pages(PAGE, 1), |output| {
        assert_eq!(output.code, Some(4));
    });
    let clocks = sandbox.snapshot();
    disk.squeeze("clocks pin", pages(PAGE, 1), |output| {
        assert_eq!(output.code, Some(4));
    });
    disk.leave(0);
    disk.run("clocks restore").exits(0);
    assert_eq!(sandbox.snapshot(), clocks);
}

#[test]
fn a_full_temporary_folder_stops_only_a_remote_job_and_loses_none() {
    let sandbox = board();
    sandbox.program(
        "[ -z \"$FILL\" ] || cat /dev/zero > $TMPDIR/filler 2> /dev/null; echo took 2 ms",
        LATENCY,
    );
    let disk = Disk::small(&sandbox, &sandbox.temp);
    disk.leave(0);
    disk.run("benchmark p").exits(0);
    disk.run("run p --target ssh://a")
        .exits(2)
        .says("No space left");
    disk.leave(1 << 20);
    disk.run("run p --target ssh://a --env FILL=1")
        .exits(4)
        .says("No space left")
        .says("target attach");
    disk.leave(1 << 20);
    assert_eq!(
        disk.run("target attach --json").exits(0).json()["status"],
        "passed"
    );
    assert_eq!(tree(&disk.path), ["filler"]);
}

#[test]
fn a_target_whose_disk_fills_says_so() {
    let sandbox = board();
    let fill = "[ -z \"$FILL\" ] || cat /dev/zero > $ROOT/on-a/agent/jobs/filler 2> /dev/null";
    sandbox.program(&format!("{fill}; echo took 2 ms"), LATENCY);
    let disk = Disk::small(&sandbox, &sandbox.path("on-a/agent/jobs"));
    disk.leave(0);
    disk.run("run p --target ssh://a")
        .exits(4)
        .says("the disk of ssh://a is full");
    disk.leave(1 << 20);
    let run = disk
        .run("run p --target ssh://a --env FILL=1 --json")
        .exits(1)
        .says("the disk of ssh://a is full")
        .json();
    assert_eq!(
        (&run["status"], tree(&disk.path)),
        (&json!("failed"), vec!["filler".into()])
    );
}

#[test]
fn a_file_of_the_users_is_replaced_whole_or_not_at_all() {
    let sandbox = equipped(crate::armcl::prebuilt("v24.11"));
    sandbox.ok("benchmark p --name one");
    sandbox.write("save.cltb", "a = buffer(8)\nsave a out/file");
    sandbox.link("link", "out/file");
    let disk = Disk::small(&sandbox, &sandbox.path("out"));
    fs::write(disk.path.join("file"), "old").unwrap();
    disk.leave(0);
    let tuner =
        "run --cmd-key benchmark-opencl-alexnet --env ARGS=2 --env TUNER_FILE=out/tuner.csv";
    let exports = [
        "results export one --to csv -o out/file",
        "report one -o out/file",
        "report one -o link",
    ];
    for (line, code) in exports
        .map(|line| (line, 2))
        .into_iter()
        .chain([(tuner, 0), ("cl save.cltb", 1)])
    {
        disk.run(line).exits(code).says("No space left");
        assert_eq!(
            fs::read_to_string(disk.path.join("file")).unwrap(),
            "old",
            "{line}"
        );
        assert_eq!(tree(&disk.path), ["file", "filler"]);
    }
}

#[test]
fn a_new_program_is_whole_or_absent() {
    let sandbox = board();
    let disk = Disk::small(&sandbox, &sandbox.path("programs"));
    for (line, name) in [("new own", "own"), ("import ck/old", "old")] {
        disk.squeeze(line, pages(PAGE, 1), |output| {
            assert!(output.code == Some(2) && !disk.path.join(name).exists());
        });
        disk.run(&format!("list {name}")).exits(0);
    }
}

#[test]
fn read_only_results_are_read_and_nothing_is_started_for_them() {
    let sandbox = board();
    sandbox.program("echo >> $ROOT/starts; echo took 2 ms", LATENCY);
    ["a", "b"]
        .iter()
        .for_each(|name| _ = sandbox.ok(&format!("benchmark p --repetitions 2 --name {name}")));
    let (disk, before) = (
        Disk::read_only(&sandbox, &sandbox.path("results")),
        tree(&sandbox.path("results")),
    );
    let writers = [
        "run p",
        "benchmark p",
        "run p --target ssh://a",
        "profile true",
        "sweep s.toml",
        "parse saved.log --save",
    ];
    for line in writers {
        disk.run(line)
            .exits(2)
            .says("Read-only")
            .says("--results-dir");
    }
    disk.run("results remove a").exits(2).says("Read-only");
    for line in [
        "results list",
        "results show a",
        "results export a --to junit",
        "compare a b",
        "report a b -o r",
    ] {
        disk.run(line).exits(0);
    }
    assert_eq!(
        (
            tree(&disk.path),
            fs::read(sandbox.path("starts")).unwrap().len()
        ),
        (before, 4)
    );
}

#[test]
fn a_read_only_home_is_named_and_changes_no_clock() {
    let sandbox = board();
    sandbox.repository();
    sandbox.ok("run p");
    let (disk, clocks) = (Disk::read_only(&sandbox, &sandbox.home), sandbox.snapshot());
    let cases = [
        ("instance add armcl --source acl", 2),
        ("target add a ssh://a", 2),
        ("compile cpu-baseline", 2),
        ("run p --target ssh://a", 2),
        ("clocks pin", 4),
        ("benchmark p --require-pinned", 4),
    ];
    for (line, code) in cases {
        disk.run(line)
            .exits(code)
            .says("Read-only")
            .says(sandbox.home.to_str().unwrap());
    }
    disk.run("run p").exits(0);
    assert_eq!(sandbox.snapshot(), clocks);
}
