//! Odd paths, no home folder, and a locale with a decimal comma.

use super::*;
use serde_json::json;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

const NOT_UTF8: &[u8] = b"caf\xe9";

/// One of each command that makes or reads something.
const TOUR: [&str; 22] = [
    "new own",
    "benchmark own --repetitions 2 --env SIZE=9 --name a",
    "benchmark own --repetitions 2 --env SIZE=9 --name b --target ssh://a",
    "run own --env SIZE=9 --target adb://b --build-on-target",
    "benchmark cpu-baseline --repetitions 1 --env ITERATIONS=1",
    "import ck/old",
    "instance add armcl --git acl --name i",
    "instance list",
    "instance remove i",
    "target add t ssh://a --agent armbench",
    "target list",
    "sweep s.toml",
    "parse saved.log --save",
    "profile --capture add ./client",
    "profile ./client",
    "results export --to trace -o 'é x.json'",
    "results list",
    "compare a b",
    "report a b -o 'é x.html'",
    "clocks pin",
    "clocks restore",
    "results remove a",
];

fn for_tour(sandbox: Sandbox) -> Sandbox {
    sandbox.repository();
    sandbox.compile("client.c", "client", "-l:libOpenCL.so.1");
    equipped(sandbox)
}

/// A copy, since a link would be resolved.
fn move_binary(sandbox: &mut Sandbox, to: &Path) {
    assert!(
        std::process::Command::new("cp")
            .arg(BINARY)
            .arg(to)
            .status()
            .unwrap()
            .success()
    );
    sandbox.binary = to.into();
}

#[test]
fn spaces_accents_and_a_decimal_comma_change_nothing() {
    let mut sandbox = for_tour(Sandbox::named("Zoë a été (1) 日本"));
    sandbox.temp = sandbox.path("t é");
    let (binary, locales) = (
        sandbox.path("arm bénch"),
        format!("LOCPATH={}", sandbox.temp.display()),
    );
    fs::create_dir(&sandbox.temp).unwrap();
    move_binary(&mut sandbox, &binary);
    sandbox.tool(
        "localedef",
        &["-i", "de_DE", "-f", "ISO-8859-1", "t é/de_DE"],
    );
    assert_eq!(
        sandbox.tool("env", &[&locales, "LC_ALL=de_DE", "printf", "%.1f", "1.5"]),
        "1,5"
    );
    let run =
        |line: &str| sandbox.run_under(&["env", &locales, "LC_ALL=de_DE", "LANGUAGE=de"], line);
    let clocks = sandbox.snapshot();
    TOUR.iter().for_each(|line| _ = run(line).exits(0));
    sandbox.write(
        "é s.cltb",
        format!("{ADD}run k((1), a)\nexpect a int(2)\nf = buffer(float(1.5))\nexpect f float(1.5)"),
    );
    run("cl 'é s.cltb'").exits(0).says("2 checks passed");
    crate::builds::write_tree(&sandbox, crate::builds::TODAY);
    run("instance add armcl --source acl").exits(0);
    run("benchmark --cmd-key help-benchmark --repetitions 1").exits(0);
    let runs = stored(&sandbox.path("results"));
    assert!(runs.iter().all(|run| run["status"] == "passed") && sandbox.snapshot() == clocks);
    let baseline = runs
        .iter()
        .find(|run| run["program"] == "cpu-baseline")
        .unwrap();
    assert!(
        !sandbox
            .of_run(baseline, "repetition-1.stdout")
            .contains(',')
    );

    for regex in [
        r"took (?<value>\S+) ms",
        "took (?<value>[0-9.]+)",
        "(?<value>[0-9.]+) ms",
        "(?<value>[0-9.,]+)",
    ] {
        sandbox.program(
            "env printf 'took %.1f ms\\n' 1.5",
            &format!("metrics = [{{ name = 't', regex = '{regex}' }}]"),
        );
        assert_eq!(
            run("run p --json").exits(1).says("`1,5`").json()["metrics"],
            json!([]),
            "{regex}"
        );
    }
}

#[test]
fn commas_between_values_are_no_decimal_commas() {
    let sandbox = Sandbox::new();
    for (printed, regex, samples) in [
        ("1,5", r"^\d+,(?<value>\d+)", json!([[5.0]])),
        ("1.5,2.5", "(?<value>[0-9.]+)", json!([[1.5, 2.5]])),
    ] {
        sandbox.program(
            &format!("echo {printed}"),
            &format!("metrics = [{{ name = 't', regex = '{regex}' }}]"),
        );
        assert_eq!(primary(&sandbox.json("run p", 0))["samples"], samples);
    }
}

/// Each command works, or refuses because of the path; none goes on with another path in its place.
#[test]
fn a_path_that_is_not_utf8_works_or_is_refused() {
    let [build, remote, clone, profile] = [
        "run own --env SIZE=9",
        "run p --target ssh://a",
        "instance add armcl --git acl",
        "profile --capture add ./client",
    ];
    let cases: [(&str, &[&str]); 5] = [
        (
            "results",
            &[
                "run p",
                remote,
                profile,
                "sweep s.toml",
                "results list",
                "report latest -o r.html",
            ],
        ),
        (
            "home",
            &[
                build,
                remote,
                clone,
                profile,
                "clocks pin",
                "clocks restore",
                "doctor",
            ],
        ),
        ("temp", &[build, remote]),
        ("binary", &["benchmark p --repetitions 1", remote, profile]),
        (
            "workspace",
            &[
                build,
                profile,
                "target add t ssh://a --agent x",
                "instance add armcl --source acl",
                "new other",
            ],
        ),
    ];
    let mut sandbox = for_tour(Sandbox::new());
    let usual = (
        sandbox.home.clone(),
        sandbox.temp.clone(),
        sandbox.binary.clone(),
    );
    sandbox.ok("new own");
    for (place, lines) in cases {
        (sandbox.home, sandbox.temp, sandbox.binary) = usual.clone();
        let odd = sandbox.root.join(OsStr::from_bytes(NOT_UTF8));
        let _ = fs::remove_dir_all(&odd);
        fs::create_dir(&odd).unwrap();
        match place {
            "home" => sandbox.home.clone_from(&odd),
            "temp" => sandbox.temp.clone_from(&odd),
            "binary" => move_binary(&mut sandbox, &odd.join("armbench")),
            "workspace" => {
                _ = sandbox.tool("sh", &["-c", "cp -r acl client programs saved.log caf*/"]);
            }
            _ => {}
        }
        for line in lines {
            let mut command = sandbox.command(&format!("--json {}", line.replace(" ./client", "")));
            match place {
                "results" => command.arg("--results-dir").arg(&odd),
                "workspace" => command.current_dir(&odd),
                _ => &mut command,
            };
            let output = finish(
                command
                    .args(line.ends_with("client").then_some("./client"))
                    .spawn()
                    .unwrap(),
            );
            let is_refused = output.code != Some(0) && output.stdout.contains("UTF-8");
            let may_refuse = !["temp", "binary"].contains(&place);
            assert!(
                output.code == Some(0) || (may_refuse && is_refused),
                "{place}, {line}: {output:#?}"
            );
            assert!(
                !sandbox.path("caf\u{fffd}").exists() && !output.json().is_null(),
                "{place}, {line}"
            );
        }
    }
}

#[test]
fn without_a_home_folder_armbench_says_what_to_set() {
    let sandbox = board();
    // A user whom the system does not know, so that no real home folder is found either.
    let homeless = [
        "unshare",
        "--map-user=54321",
        "env",
        "-u",
        "HOME",
        "-u",
        "ARMBENCH_HOME",
    ];
    let xdg = ["CONFIG", "DATA", "STATE"].map(|kind| format!("XDG_{kind}_HOME="));
    let run = |more: &[String], line: &str| {
        sandbox.run_under(
            &homeless
                .into_iter()
                .chain(more.iter().map(String::as_str))
                .collect::<Vec<_>>(),
            line,
        )
    };
    for line in ["benchmark p", "instance list", "clocks pin"] {
        run(&xdg, line)
            .exits(2)
            .says("no home folder")
            .says("ARMBENCH_HOME");
    }
    run(&xdg, "--help").exits(0);
    assert!(!sandbox.path("results").exists());
    let folders = xdg.map(|variable| format!("{variable}{}", sandbox.path("xdg").display()));
    for line in [
        "benchmark p",
        "run p --target ssh://a",
        "target add a ssh://a",
        "results list",
    ] {
        run(&folders, line).exits(0);
    }
    assert!(sandbox.path("xdg/armbench/targets/a.toml").exists());
}
