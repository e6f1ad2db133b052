use crate::boards::{self, CPUFREQ};
use crate::support::*;
use serde_json::json;

/// Each domain as `kind name top-MHz`.
fn found(sandbox: &Sandbox) -> String {
    let shown = sandbox.json("clocks show", 0);
    let describe = |domain: &serde_json::Value| {
        let top = domain["steps_hz"]
            .as_array()
            .unwrap()
            .last()
            .map_or(0, |step| step.as_u64().unwrap() / 1_000_000);
        format!(
            "{} {} {top}",
            domain["kind"].as_str().unwrap(),
            domain["name"].as_str().unwrap()
        )
    };
    shown["domains"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect::<Vec<_>>()
        .join("; ")
}

/// What a pin changes outside cpufreq, as `file=value`; and what differs after the restore.
fn pin_and_restore(sandbox: &Sandbox, flags: &str) -> (String, String) {
    let before = sandbox.snapshot();
    let changes = |with_cpus: bool| {
        let changed = sandbox.snapshot().into_iter().filter(|(file, text)| {
            before[file] != *text && (with_cpus || !file.starts_with(CPUFREQ))
        });
        changed
            .map(|(file, text)| format!("{}={text}", file.rsplit('/').next().unwrap()))
            .collect::<Vec<_>>()
            .join(" ")
    };
    sandbox.ok(&format!("clocks pin {flags}"));
    let pinned = changes(false);
    sandbox.ok("clocks restore");
    (pinned, changes(true))
}

#[test]
fn eight_boards_are_found_pinned_and_restored() {
    // A plain file shows the word that was written back, where the kernel's would show the whole list.
    let cases: [(Sandbox, &str, &str, &str, &[&str]); 8] = [
        (
            boards::rk3588(),
            "cpu policy0 1800; cpu policy4 2304; cpu policy6 2352; gpu fb000000.gpu 1000; memory dmc 2112",
            "min_freq=1000000000 power_policy=always_on",
            "power_policy=coarse_demand",
            &["soc-thermal", "npu-thermal"],
        ),
        (
            boards::rk3399(),
            "cpu policy0 1416; cpu policy4 1800; gpu ff9a0000.gpu 800; memory dmc 856",
            "min_freq=800000000",
            "",
            &["cpu-thermal", "gpu-thermal"],
        ),
        (
            boards::hikey960(),
            "cpu policy0 1844; cpu policy4 2362; gpu e82c0000.mali 1037; memory ddr_devfreq 1866",
            "min_freq=1037000000",
            "",
            &["cls0"],
        ),
        (
            boards::odroid_xu3(),
            "cpu policy0 1400; cpu policy4 2000; gpu 11800000.mali 543; memory 10c20000.memory-controller 825",
            "dvfs_max_lock=543 dvfs_min_lock=543",
            "dvfs_max_lock=480 dvfs_min_lock=0",
            &["cpu0-thermal"],
        ),
        (
            boards::raspberry_pi_4(),
            "cpu policy0 1500",
            "",
            "",
            &["cpu-thermal"],
        ),
        (
            boards::jetson_orin(),
            "cpu policy0 1728; cpu policy4 1728; gpu 17000000.ga10b 1020; memory emc 3199",
            "min_freq=1020000000 railgate_enable=0",
            "",
            &["cpu-thermal"],
        ),
        (
            boards::pixel_3(),
            "cpu policy0 1766; cpu policy4 2803; gpu kgsl-3d0 710",
            "force_clk_on=1 idle_timer=1000000 max_pwrlevel=0 min_pwrlevel=0",
            "",
            &["cpu0-silver-usr"],
        ),
        (
            boards::pixel_6(),
            "cpu policy0 1803; cpu policy4 2253; cpu policy6 2802; gpu 1c500000.mali 848; memory 17000010.devfreq_mif 3172",
            "power_policy=always_on scaling_min_freq=848000",
            "power_policy=adaptive",
            &["BIG"],
        ),
    ];
    for (sandbox, domains, pinned, left, zones) in cases {
        assert_eq!(found(&sandbox), domains);
        assert_eq!(
            each(&sandbox.json("clocks show", 0)["temperatures"], "name"),
            json!(zones)
        );
        assert_eq!(
            pin_and_restore(&sandbox, ""),
            (pinned.into(), left.into()),
            "{domains}"
        );
    }
}

#[test]
fn memory_is_pinned_on_request_in_its_own_unit() {
    assert_eq!(
        pin_and_restore(&boards::pixel_6(), "--gpu-freq keep --mem-freq 3172MHz"),
        ("min_freq=3172000".into(), String::new())
    );
    assert_eq!(
        pin_and_restore(&boards::jetson_orin(), "--gpu-freq keep --mem-freq max"),
        ("mrq_rate_locked=1 rate=3199000000".into(), String::new())
    );
}

#[test]
fn a_gpu_is_known_by_its_driver_or_node_when_its_name_says_nothing() {
    let sandbox = Sandbox::new();
    for index in 0..4 {
        sandbox.devfreq_as(
            &format!("d{index}"),
            &format!("devfreq{index}"),
            &[100, 200 + index],
            1_000_000,
        );
    }
    sandbox.write("sys/bus/platform/drivers/panfrost/bind", "");
    sandbox.link(
        "sys/devices/platform/d1/driver",
        "sys/bus/platform/drivers/panfrost",
    );
    sandbox.write(
        "sys/devices/platform/d2/of_node/compatible",
        "vendor,chip\0arm,mali-bifrost\0",
    );
    sandbox.link("sys/class/misc/mali0/device", "sys/devices/platform/d3");
    assert_eq!(
        found(&sandbox),
        "gpu devfreq3 203; gpu devfreq1 201; gpu devfreq2 202"
    );
}

#[test]
fn vendor_files_without_limits_are_pinned_too() {
    let cases: [(_, &[(&str, &str)], _, _); 3] = [
        (
            "sys/class/misc/mali0/device",
            &[
                ("available_frequencies", "177000000 600000000"),
                ("clock", "177000000"),
                ("dvfs", "mali DVFS is on"),
            ],
            "clock=600000000 dvfs=off",
            "dvfs=on",
        ),
        (
            "sys/proc/gpufreq",
            &[
                (
                    "gpufreq_opp_dump",
                    "[0] freq = 900000, volt = 80000\n[1] freq = 300000, volt = 60000",
                ),
                ("gpufreq_opp_freq", "Keeping OPP frequency is disabled"),
            ],
            "gpufreq_opp_freq=900000",
            "gpufreq_opp_freq=0",
        ),
        (
            "sys/proc/gpufreqv2",
            &[
                (
                    "gpu_working_opp_table",
                    "[00] freq: 848000, volt: 7\n[01] freq: 219000, volt: 5",
                ),
                ("fix_target_opp_index", "fix OPP index is disabled"),
            ],
            "fix_target_opp_index=0",
            "fix_target_opp_index=-1",
        ),
    ];
    for (folder, files, pinned, released) in cases {
        let sandbox = Sandbox::new();
        sandbox.files(folder, files);
        assert_eq!(
            pin_and_restore(&sandbox, "--cpu-freq keep --gpu-freq max").0,
            pinned
        );
        let (file, value) = released.split_once('=').unwrap();
        assert_eq!(sandbox.read(&format!("{folder}/{file}")), value);
    }
}

#[test]
fn boost_steps_count_only_while_boost_is_on() {
    let sandbox = boards::rk3399();
    sandbox.files(
        CPUFREQ,
        &[
            ("boost", "0"),
            ("policy4/scaling_boost_frequencies", "2016000 "),
        ],
    );
    sandbox
        .run("clocks pin --cpu-freq big=2016MHz")
        .exits(2)
        .says("while boost is off");
    assert!(found(&sandbox).contains("policy4 1800"));
    sandbox.files(CPUFREQ, &[("boost", "1")]);
    assert!(found(&sandbox).contains("policy4 2016"));
}

#[test]
fn tables_come_from_the_statistics_or_the_range_when_none_is_listed() {
    let sandbox = boards::rk3399();
    for policy in ["policy0", "policy4"] {
        std::fs::remove_file(
            sandbox.path(&format!("{CPUFREQ}/{policy}/scaling_available_frequencies")),
        )
        .unwrap();
    }
    sandbox.files(
        CPUFREQ,
        &[("policy0/stats/time_in_state", "408000 99999999\n1416000 5")],
    );
    let shown = sandbox.json("clocks show", 0);
    assert_eq!(
        (
            &shown["domains"][0]["steps_hz"],
            &shown["domains"][1]["continuous"]
        ),
        (&json!([408_000_000, 1_416_000_000]), &json!(true))
    );
    sandbox.files(CPUFREQ, &[("policy4/scaling_driver", "intel_pstate")]);
    sandbox
        .run("clocks pin")
        .exits(4)
        .says("leaves the choice of clock to the processor");
}

#[test]
fn users_can_add_a_profile() {
    let sandbox = Sandbox::new();
    sandbox.files(
        "sys/kernel/acme",
        &[("table", "100 250"), ("lo", "100"), ("hi", "250")],
    );
    let profile =
        "[[domains]]\nkind = 'gpu'\nfolders = ['/sys/kernel/acme']\nsteps = [{ file = 'table' }]\n";
    sandbox.write("meta/boards/acme.toml", profile);
    sandbox
        .run("clocks show")
        .exits(2)
        .says("acme.toml:1:1")
        .says("`limits` or `fixed`");
    sandbox.write(
        "meta/boards/acme.toml",
        format!("{profile}limits = {{ min = 'lo', max = 'hi' }}"),
    );
    assert_eq!(
        pin_and_restore(&sandbox, "--cpu-freq keep --gpu-freq max").0,
        "lo=250"
    );
}

#[test]
fn show_gives_steps_limits_governor_and_temperatures() {
    let shown = boards::rk3399()
        .ok("clocks")
        .says("cpu-thermal 41.0 C")
        .stdout;
    let row = shown
        .lines()
        .find(|line| line.starts_with("ff9a0000.gpu"))
        .unwrap()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    assert_eq!(
        row,
        "ff9a0000.gpu GPU simple_ondemand 200 200-800 200 297 400 500 600 800"
    );
}
