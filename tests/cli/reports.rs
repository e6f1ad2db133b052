//! Reports, as Chromium shows them.

use crate::support::programs::{COUNT_STARTS, LATENCY};
use crate::support::runs::HOSTILE_NAMES;
use crate::support::sysfs::CPUFREQ;
use crate::support::{Json, Sandbox, assert_lacks, boards, runs};
use serde_json::{Value, json};

/// Follows a report. When the page has loaded, it replaces it with the UTF-8 bytes of an answer,
/// which no escaping can spoil. A test's `EXPRESSION` can call `all`, `texts` and `section`.
const PROBE: &str = "<script>
    const all = (selector, within = document) => [...within.querySelectorAll(selector)];
    const texts = (selector, within) => all(selector, within).map((one) => one.textContent);
    const section = (title) => all('section').find((one) => one.firstChild.textContent.startsWith(title));

    const blocked = [];
    addEventListener('securitypolicyviolation', (event) => blocked.push(event.blockedURI));
    addEventListener('load', () => {
        const references = all('[src], [href]:not([href^=data])').map((one) => one.outerHTML);
        const answer = {
            other_files: [...blocked, ...references],
            scrolls_sideways: document.documentElement.scrollWidth > innerWidth,
            value: EXPRESSION,
        };
        const bytes = new TextEncoder().encode(JSON.stringify(answer));
        document.body.textContent = 'ANSWER' + [...bytes] + 'ANSWER';
    });
</script>";

const CHROMIUM_FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--user-data-dir=browser",
    "--dump-dom",
];

/// Writes the report of `runs`, and evaluates a JavaScript expression in it.
/// No page may hold a number that is not finite, ask for another file, or scroll sideways.
#[track_caller]
fn evaluate(sandbox: &Sandbox, runs: &str, browser_flags: &[&str], expression: &str) -> Value {
    sandbox.ok(&format!("report {runs} -o report.html"));
    // The sandbox's path is random, and may hold any letters.
    let report = sandbox.read("report.html");
    assert_lacks(&report.replace(sandbox.root_text(), ""), "NaN");
    assert_lacks(&report, "\"inf");

    sandbox.write(
        "probed.html",
        report + &PROBE.replace("EXPRESSION", expression),
    );
    let answer = decode_answer(&load(sandbox, "probed.html", browser_flags));

    assert_eq!(answer["other_files"], json!([]));
    assert_eq!(answer["scrolls_sideways"], false);
    answer["value"].clone()
}

fn load(sandbox: &Sandbox, page: &str, browser_flags: &[&str]) -> String {
    let mut args = [browser_flags, &CHROMIUM_FLAGS].concat();
    if rustix::process::geteuid().is_root() {
        args.push("--no-sandbox");
    }
    args.push(page);
    sandbox.tool("chromium", &args)
}

fn decode_answer(page: &str) -> Value {
    let numbers = page.split("ANSWER").nth(1).unwrap().split(',');
    let bytes: Vec<u8> = numbers
        .map(|byte| byte.parse().expect("the probe failed"))
        .collect();
    serde_json::from_slice(&bytes).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn a_comparison_leads_with_its_verdict_and_its_tables_sort() {
    let sandbox = runs::two_graphs();
    let kernels = "texts('tbody td:first-child', section('Kernels'))";
    let click = "all('button', section('Kernels'))[2].click()";
    let expression = format!(
        r"{{
            first_line: document.body.innerText.split('\n')[0],
            kernels: {kernels},
            after_one_click: ({click}, {kernels}),
            after_two_clicks: ({click}, {kernels}),
            samples: all('circle.sample').length,
            commands: texts('pre')[0].split('\n'),
        }}"
    );

    let page = evaluate(&sandbox, "old new", &["--window-size=500,800"], &expression);

    let expected = json!({
        "first_line": "new is 33.9% slower than old",
        "kernels": ["gemm", "fused", "im2col", "pool"],
        "after_one_click": ["pool", "fused", "gemm", "im2col"],
        "after_two_clicks": ["gemm", "fused", "pool", "im2col"],
        "samples": 6,
        "commands": [
            "armbench benchmark p --cmd-key=main --repetitions=3 --name=before",
            "armbench benchmark p --cmd-key=main --repetitions=3 --name=after",
            "armbench compare before after",
        ],
    });
    assert_eq!(page, expected);
}

#[test]
#[ignore = "needs Chromium"]
fn a_report_follows_the_readers_colour_scheme() {
    let sandbox = runs::two_graphs();
    let light = "--blink-settings=preferredColorScheme=1";
    let dark = "--blink-settings=preferredColorScheme=0";
    let background = "getComputedStyle(document.body).backgroundColor";

    assert_eq!(
        evaluate(&sandbox, "old", &[light], background),
        "rgb(255, 255, 255)"
    );
    assert_eq!(
        evaluate(&sandbox, "old", &[dark], background),
        "rgb(20, 24, 29)"
    );
}

#[test]
#[ignore = "needs Chromium"]
fn the_names_of_tests_stay_text() {
    let sandbox = runs::hostile_suites();
    let expression = "{
        scripts: document.scripts.length,
        title: document.title,
        failure: texts('td:first-child', section('Failures'))[0],
    }";

    let page = evaluate(&sandbox, "good bad", &[], expression);

    assert_eq!(page["scripts"], 2, "only the report's own and the probe");
    assert_eq!(page["title"], "bad has 7 new failures since good");
    assert_eq!(page["failure"], HOSTILE_NAMES[0]);
}

#[test]
#[ignore = "needs Chromium"]
fn the_names_of_runs_and_kernels_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.store_graph("<img>", "ms", &[("<img src=x> #0", 1.0)]);
    let expression = "{ images: all('img').length, kernel: texts('td', section('Kernels'))[1] }";

    let page = evaluate(&sandbox, "latest", &[], expression);

    assert_eq!(page, json!({ "images": 0, "kernel": "<img src=x>" }));
}

#[test]
#[ignore = "needs Chromium"]
fn throttling_is_marked_and_like_runs_make_a_history() {
    let board = boards::rk3399();
    board.write("sys/class/thermal/thermal_zone0/temp", "50000");
    // The sixth start is the last repetition of the last run.
    let script = format!(
        "{COUNT_STARTS}
        [ $n != 6 ] || echo 408000 > $ROOT/{CPUFREQ}/policy0/scaling_max_freq
        echo took 5 ms
        echo took 6 ms"
    );
    board.program(&script, LATENCY);
    for flags in ["", "--env OTHER=1", "--retries 0"] {
        board.ok(&format!("benchmark p --repetitions 2 {flags}"));
    }
    let expression = "{
        captions: texts('figcaption'),
        shaded_spans: all('rect.left-out').length,
        samples_left_out: all('.left-out circle').length,
        runs_in_history: all('circle', section('History')).length,
    }";

    let page = evaluate(&board, "latest", &[], expression);

    let expected = json!({
        "captions": [
            "latency, in ms",
            "Clocks, in MHz",
            "Temperature, in °C",
            "latency, in ms, with its 95% interval",
        ],
        "shaded_spans": 2,
        "samples_left_out": 2,
        "runs_in_history": 2,
    });
    assert_eq!(page, expected);
}

#[test]
#[ignore = "needs Chromium"]
fn a_sweep_has_its_curves_whether_its_file_or_its_runs_are_named() {
    let board = runs::frequency_sweep();
    let ids = board.json("sweep s.toml")["points"].each("run");
    let ids: Vec<_> = ids.items().iter().map(Json::text).collect();
    let expression = "{
        heading: texts('h1')[0],
        points: all('figure', section('Curves')).map((figure) => all('circle', figure).length),
    }";

    for named in ["s.toml", &ids.join(" ")] {
        let page = evaluate(&board, named, &[], expression);

        assert_eq!(
            page["heading"],
            "Best: gpu_freq=800MHz, with latency 30.00 ms"
        );
        assert_eq!(page["points"], json!([4, 4]), "{named}");
    }
}

#[test]
fn a_historys_axis_holds_every_interval() {
    let sandbox = Sandbox::new();
    for name in ["a", "b", "c"] {
        sandbox.store_latencies(name, &[10.0, 14.0]);
    }

    sandbox.ok("report a b c");

    // The interval of each mean reaches from -13 to 37.
    let page = sandbox.read("report.html");
    let history = &page[page.find("<h2>History").unwrap()..];
    assert!(history.contains(">-20</text>") && history.contains(">40</text>"));
}
