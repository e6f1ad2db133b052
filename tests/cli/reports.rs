//! Reports, as Chromium shows them.

use crate::boards::{self, CPUFREQ};
use crate::comparing::two_graphs;
use crate::exports::{HOSTILE, hostile_suite};
use crate::running::LATENCY;
use crate::support::*;
use serde_json::{Value, json};

const HELPERS: &str = "
    const all = (selector, within = document) => [...within.querySelectorAll(selector)];
    const texts = (selector, within) => all(selector, within).map((one) => one.textContent);
    const section = (title) => all('section').find((one) => one.firstChild.textContent.startsWith(title));
    const blocked = [];
    addEventListener('securitypolicyviolation', (event) => blocked.push(event.blockedURI));";

/// Writes a report, and evaluates `expression` in it. No page may ask for another file or scroll sideways.
fn in_browser(sandbox: &Sandbox, runs: &str, flags: &[&str], expression: &str) -> Value {
    sandbox.ok(&format!("report {runs} -o report.html"));
    let probe = format!(
        "<script>{HELPERS} addEventListener('load', () => {{
            const asked = [...blocked, ...all('[src], [href]:not([href^=data])').map((one) => one.outerHTML)];
            const overflows = document.documentElement.scrollWidth > innerWidth;
            document.body.textContent = 'ANSWER' + [...new TextEncoder().encode(JSON.stringify([asked, overflows, {expression}]))] + 'ANSWER';
        }})</script>"
    );
    let report = sandbox.read("report.html");
    assert!(!report.contains("NaN") && !report.contains("\"inf"));
    sandbox.write("probed.html", report + &probe);
    let fixed = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update \
        --disable-sync --user-data-dir=browser --dump-dom probed.html";
    let as_root = rustix::process::geteuid()
        .is_root()
        .then_some("--no-sandbox");
    let page = sandbox.tool(
        "chromium",
        &as_root
            .into_iter()
            .chain(flags.iter().copied())
            .chain(fixed.split_whitespace())
            .collect::<Vec<_>>(),
    );
    let bytes: Vec<u8> = page
        .split("ANSWER")
        .nth(1)
        .unwrap()
        .split(',')
        .map(|byte| byte.parse().expect("the probe failed"))
        .collect();
    let answer: Value = serde_json::from_slice(&bytes).unwrap();
    assert_eq!((&answer[0], &answer[1]), (&json!([]), &json!(false)));
    answer[2].clone()
}

#[test]
fn a_comparison_leads_with_its_verdict_and_its_tables_sort() {
    let sandbox = two_graphs();
    let kernels = "texts('tbody td:first-child', section('Kernels'))";
    let sorted = format!("(all('button', section('Kernels'))[2].click(), {kernels})");
    let expression = format!(
        "[document.body.innerText.split('\\n')[0], {kernels}, {sorted}, {sorted}, all('circle.sample').length, texts('pre')[0]]"
    );
    let expected = json!([
        "new is 33.9% slower than old",
        ["gemm", "fused", "im2col", "pool"],
        ["pool", "fused", "gemm", "im2col"],
        ["gemm", "fused", "pool", "im2col"],
        6,
        "armbench benchmark p --cmd-key=main --repetitions=3 --name=before\n\
         armbench benchmark p --cmd-key=main --repetitions=3 --name=after\n\
         armbench compare before after",
    ]);
    assert_eq!(
        in_browser(&sandbox, "old new", &["--window-size=500,800"], &expression),
        expected
    );
    let background = |scheme: u8| {
        let flag = format!("--blink-settings=preferredColorScheme={scheme}");
        in_browser(
            &sandbox,
            "old",
            &[&flag],
            "getComputedStyle(document.body).backgroundColor",
        )
    };
    assert_eq!(
        [background(1), background(0)],
        ["rgb(255, 255, 255)", "rgb(20, 24, 29)"]
    );
}

#[test]
fn names_stay_text() {
    let sandbox = hostile_suite();
    let expression = "[document.scripts.length, document.title, texts('td:first-child', section('Failures'))[0]]";
    assert_eq!(
        in_browser(&sandbox, "good bad", &[], expression),
        json!([2, "bad has 7 new failures since good", HOSTILE[0]])
    );
    sandbox.graph("<img>", "ms", &[("<img src=x> #0", 1.0)]);
    let expression = "[all('img').length, texts('td', section('Kernels'))[1]]";
    assert_eq!(
        in_browser(&sandbox, "latest", &[], expression),
        json!([0, "<img src=x>"])
    );
}

#[test]
fn throttling_is_marked_and_like_runs_make_a_history() {
    let sandbox = boards::rk3399();
    sandbox.write("sys/class/thermal/thermal_zone0/temp", "50000");
    let cap = format!(
        "[ $(wc -l < $ROOT/count) != 6 ] || echo 408000 > $ROOT/{CPUFREQ}/policy0/scaling_max_freq"
    );
    sandbox.program(
        &format!("echo >> $ROOT/count; {cap}; echo took 5 ms; echo took 6 ms"),
        LATENCY,
    );
    for flags in ["", "--env OTHER=1", "--retries 0"] {
        sandbox.ok(&format!("benchmark p --repetitions 2 {flags}"));
    }
    let expression = "[texts('figcaption'), all('rect.left-out').length, all('.left-out circle').length, all('circle', section('History')).length]";
    let titles = [
        "latency, in ms",
        "Clocks, in MHz",
        "Temperature, in °C",
        "latency, in ms, with its 95% interval",
    ];

    assert_eq!(
        in_browser(&sandbox, "latest", &[], expression),
        json!([titles, 2, 2, 2])
    );
}

#[test]
fn a_sweep_has_its_curves() {
    let (sandbox, sweep) = crate::sweeps::across_frequencies();
    let expression = "[texts('h1')[0], all('figure', section('Curves')).map((figure) => all('circle', figure).length)]";
    let runs = each(&sweep["points"], "run")
        .as_array()
        .unwrap()
        .iter()
        .map(Value::to_string)
        .collect::<Vec<_>>()
        .join(" ");
    for wanted in ["s.toml", &runs] {
        assert_eq!(
            in_browser(&sandbox, wanted, &[], expression),
            json!(["Best: gpu_freq=800MHz, with latency 30.00 ms", [4, 4]])
        );
    }
}
