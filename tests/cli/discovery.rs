//! Finding a board's clocks in its sysfs, and which files a pin writes there.

use crate::support::sysfs::{CPUFREQ, SysfsState, Unit};
use crate::support::{Json, Sandbox, boards};
use serde_json::{Value, json};

const PIN_ONLY_THE_GPU: &str = "--cpu-freq keep --gpu-freq max";

/// Each clock as `KIND NAME HIGHEST-MHZ`.
fn clocks_of(board: &Sandbox) -> Vec<String> {
    let shown = board.json("clocks show");
    shown["domains"]
        .items()
        .iter()
        .map(describe_clock)
        .collect()
}

fn describe_clock(domain: &Value) -> String {
    let highest_hz = domain["steps_hz"].items().last().map_or(0, Json::integer);
    format!(
        "{} {} {}",
        domain["kind"].text(),
        domain["name"].text(),
        highest_hz / 1_000_000
    )
}

/// How the files differ from before a pin, as `FILE=VALUE FILE=VALUE`.
struct Changes {
    /// This leaves out cpufreq, which is alike on every board.
    while_pinned: String,
    after_restore: String,
}

fn pin_and_restore(board: &Sandbox, flags: &str) -> Changes {
    let before = board.sysfs_state();

    board.ok(&format!("clocks pin {flags}"));
    let mut pinned = board.sysfs_state();
    pinned.retain(|file, _| !file.starts_with(CPUFREQ));
    board.ok("clocks restore");

    Changes {
        while_pinned: describe_changes(&before, &pinned),
        after_restore: describe_changes(&before, &board.sysfs_state()),
    }
}

fn describe_changes(before: &SysfsState, after: &SysfsState) -> String {
    let mut changes = Vec::new();
    for (file, text) in after {
        if before[file] != *text {
            let (_, name) = file.rsplit_once('/').unwrap();
            changes.push(format!("{name}={text}"));
        }
    }
    changes.join(" ")
}

/// What armbench must make of a board.
struct Expected<'a> {
    clocks: &'a [&'a str],
    thermal_zones: &'a [&'a str],
    while_pinned: &'a str,
    /// A plain file shows the word that was written back, where the kernel's would show the whole
    /// list again. So a file can differ here although it was restored.
    after_restore: &'a str,
}

impl Expected<'_> {
    #[track_caller]
    fn check(&self, board: &Sandbox) {
        assert_eq!(clocks_of(board), self.clocks);
        let zones = board.json("clocks show")["temperatures"].each("name");
        assert_eq!(zones, json!(self.thermal_zones));

        let changes = pin_and_restore(board, "");
        assert_eq!(changes.while_pinned, self.while_pinned);
        assert_eq!(changes.after_restore, self.after_restore);
    }
}

#[test]
fn the_rk3588_is_found_pinned_and_restored() {
    let expected = Expected {
        clocks: &[
            "cpu policy0 1800",
            "cpu policy4 2304",
            "cpu policy6 2352",
            "gpu fb000000.gpu 1000",
            "memory dmc 2112",
        ],
        thermal_zones: &["soc-thermal", "npu-thermal"],
        while_pinned: "min_freq=1000000000 power_policy=always_on",
        after_restore: "power_policy=coarse_demand",
    };

    expected.check(&boards::rk3588());
}

#[test]
fn the_rk3399_is_found_pinned_and_restored() {
    let expected = Expected {
        clocks: &[
            "cpu policy0 1416",
            "cpu policy4 1800",
            "gpu ff9a0000.gpu 800",
            "memory dmc 856",
        ],
        thermal_zones: &["cpu-thermal", "gpu-thermal"],
        while_pinned: "min_freq=800000000",
        after_restore: "",
    };

    expected.check(&boards::rk3399());
}

#[test]
fn the_hikey960_is_found_pinned_and_restored() {
    let expected = Expected {
        clocks: &[
            "cpu policy0 1844",
            "cpu policy4 2362",
            "gpu e82c0000.mali 1037",
            "memory ddr_devfreq 1866",
        ],
        thermal_zones: &["cls0"],
        while_pinned: "min_freq=1037000000",
        after_restore: "",
    };

    expected.check(&boards::hikey960());
}

#[test]
fn the_odroid_xu3_is_found_pinned_and_restored() {
    let expected = Expected {
        clocks: &[
            "cpu policy0 1400",
            "cpu policy4 2000",
            "gpu 11800000.mali 543",
            "memory 10c20000.memory-controller 825",
        ],
        thermal_zones: &["cpu0-thermal"],
        while_pinned: "dvfs_max_lock=543 dvfs_min_lock=543",
        after_restore: "dvfs_max_lock=480 dvfs_min_lock=0",
    };

    expected.check(&boards::odroid_xu3());
}

#[test]
fn the_raspberry_pi_4_is_found_pinned_and_restored() {
    let expected = Expected {
        clocks: &["cpu policy0 1500"],
        thermal_zones: &["cpu-thermal"],
        while_pinned: "",
        after_restore: "",
    };

    expected.check(&boards::raspberry_pi_4());
}

#[test]
fn the_jetson_orin_is_found_pinned_and_restored() {
    let expected = Expected {
        clocks: &[
            "cpu policy0 1728",
            "cpu policy4 1728",
            "gpu 17000000.ga10b 1020",
            "memory emc 3199",
        ],
        thermal_zones: &["cpu-thermal"],
        while_pinned: "min_freq=1020000000 railgate_enable=0",
        after_restore: "",
    };

    expected.check(&boards::jetson_orin());
}

#[test]
fn the_pixel_3_is_found_pinned_and_restored() {
    let expected = Expected {
        clocks: &["cpu policy0 1766", "cpu policy4 2803", "gpu kgsl-3d0 710"],
        thermal_zones: &["cpu0-silver-usr"],
        while_pinned: "force_clk_on=1 idle_timer=1000000 max_pwrlevel=0 min_pwrlevel=0",
        after_restore: "",
    };

    expected.check(&boards::pixel_3());
}

#[test]
fn the_pixel_6_is_found_pinned_and_restored() {
    let expected = Expected {
        clocks: &[
            "cpu policy0 1803",
            "cpu policy4 2253",
            "cpu policy6 2802",
            "gpu 1c500000.mali 848",
            "memory 17000010.devfreq_mif 3172",
        ],
        thermal_zones: &["BIG"],
        while_pinned: "power_policy=always_on scaling_min_freq=848000",
        after_restore: "power_policy=adaptive",
    };

    expected.check(&boards::pixel_6());
}

#[test]
fn memory_is_pinned_on_request_in_its_own_unit() {
    let pixel = pin_and_restore(&boards::pixel_6(), "--gpu-freq keep --mem-freq 3172MHz");
    let jetson = pin_and_restore(&boards::jetson_orin(), "--gpu-freq keep --mem-freq max");

    assert_eq!(pixel.while_pinned, "min_freq=3172000");
    assert_eq!(pixel.after_restore, "");
    assert_eq!(jetson.while_pinned, "mrq_rate_locked=1 rate=3199000000");
    assert_eq!(jetson.after_restore, "");
}

#[test]
fn a_gpu_is_known_by_its_driver_or_node_when_its_name_says_nothing() {
    let board = Sandbox::new();
    for index in 0..4 {
        board.add_devfreq_of(
            &format!("d{index}"),
            &format!("devfreq{index}"),
            Unit::Hertz,
            &[100, 200 + index],
        );
    }
    board.write("sys/bus/platform/drivers/panfrost/bind", "");
    board.link(
        "sys/devices/platform/d1/driver",
        "sys/bus/platform/drivers/panfrost",
    );
    board.write(
        "sys/devices/platform/d2/of_node/compatible",
        "vendor,chip\0arm,mali-bifrost\0",
    );
    board.link("sys/class/misc/mali0/device", "sys/devices/platform/d3");

    assert_eq!(
        clocks_of(&board),
        ["gpu devfreq3 203", "gpu devfreq1 201", "gpu devfreq2 202"]
    );
}

#[test]
fn a_mali_without_limits_is_pinned_by_turning_dvfs_off() {
    let board = Sandbox::new();
    board.write_values(
        "sys/class/misc/mali0/device",
        &[
            ("available_frequencies", "177000000 600000000"),
            ("clock", "177000000"),
            ("dvfs", "mali DVFS is on"),
        ],
    );

    let changes = pin_and_restore(&board, PIN_ONLY_THE_GPU);

    assert_eq!(changes.while_pinned, "clock=600000000 dvfs=off");
    assert_eq!(board.read("sys/class/misc/mali0/device/dvfs"), "on");
}

#[test]
fn mediateks_gpufreq_is_pinned_by_frequency() {
    let board = Sandbox::new();
    let table = "[0] freq = 900000, volt = 80000\n[1] freq = 300000, volt = 60000";
    board.write_values(
        "sys/proc/gpufreq",
        &[
            ("gpufreq_opp_dump", table),
            ("gpufreq_opp_freq", "Keeping OPP frequency is disabled"),
        ],
    );

    let changes = pin_and_restore(&board, PIN_ONLY_THE_GPU);

    assert_eq!(changes.while_pinned, "gpufreq_opp_freq=900000");
    assert_eq!(board.read("sys/proc/gpufreq/gpufreq_opp_freq"), "0");
}

#[test]
fn mediateks_gpufreqv2_is_pinned_by_index() {
    let board = Sandbox::new();
    let table = "[00] freq: 848000, volt: 7\n[01] freq: 219000, volt: 5";
    board.write_values(
        "sys/proc/gpufreqv2",
        &[
            ("gpu_working_opp_table", table),
            ("fix_target_opp_index", "fix OPP index is disabled"),
        ],
    );

    let changes = pin_and_restore(&board, PIN_ONLY_THE_GPU);

    assert_eq!(changes.while_pinned, "fix_target_opp_index=0");
    assert_eq!(board.read("sys/proc/gpufreqv2/fix_target_opp_index"), "-1");
}

#[test]
fn boost_steps_count_only_while_boost_is_on() {
    let board = boards::rk3399();
    board.write_values(
        CPUFREQ,
        &[
            ("boost", "0"),
            ("policy4/scaling_boost_frequencies", "2016000 "),
        ],
    );

    board
        .run("clocks pin --cpu-freq big=2016MHz")
        .exits(2)
        .says("while boost is off");
    assert_eq!(clocks_of(&board)[1], "cpu policy4 1800");

    board.write_values(CPUFREQ, &[("boost", "1")]);
    assert_eq!(clocks_of(&board)[1], "cpu policy4 2016");
}

/// An RK3399 whose clusters list no steps. Only the little one has statistics.
fn board_without_tables() -> Sandbox {
    let board = boards::rk3399();
    for policy in ["policy0", "policy4"] {
        board.remove(&format!("{CPUFREQ}/{policy}/scaling_available_frequencies"));
    }
    board.write_values(
        CPUFREQ,
        &[("policy0/stats/time_in_state", "408000 99999999\n1416000 5")],
    );
    board
}

#[test]
fn steps_come_from_the_statistics_or_the_range_when_none_is_listed() {
    let shown = board_without_tables().json("clocks show");

    assert_eq!(
        shown["domains"][0]["steps_hz"],
        json!([408_000_000, 1_416_000_000])
    );
    assert_eq!(shown["domains"][1]["continuous"], true);
}

#[test]
fn a_processor_that_chooses_its_own_clock_is_not_pinned() {
    let board = board_without_tables();
    board.write_values(CPUFREQ, &[("policy4/scaling_driver", "intel_pstate")]);

    board
        .run("clocks pin")
        .exits(4)
        .says("leaves the choice of clock to the processor");
}

#[test]
fn users_can_add_a_profile() {
    let board = Sandbox::new();
    board.write_values(
        "sys/kernel/acme",
        &[("table", "100 250"), ("lo", "100"), ("hi", "250")],
    );
    let without_limits = "[[domains]]
        kind = 'gpu'
        folders = ['/sys/kernel/acme']
        steps = [{ file = 'table' }]";

    board.write("meta/boards/acme.toml", without_limits);
    board
        .run("clocks show")
        .exits(2)
        .says("acme.toml:1:1")
        .says("`limits` or `fixed`");

    board.write(
        "meta/boards/acme.toml",
        format!("{without_limits}\nlimits = {{ min = 'lo', max = 'hi' }}"),
    );
    assert_eq!(
        pin_and_restore(&board, PIN_ONLY_THE_GPU).while_pinned,
        "lo=250"
    );
}

#[test]
fn show_gives_steps_limits_governor_and_temperatures() {
    let table = boards::rk3399()
        .ok("clocks")
        .says("cpu-thermal 41.0 C")
        .stdout;

    let row = table.lines().find(|line| line.starts_with("ff9a0000.gpu"));
    let cells: Vec<_> = row
        .expect("the GPU has no row")
        .split_whitespace()
        .collect();
    assert_eq!(
        cells.join(" "),
        "ff9a0000.gpu GPU simple_ondemand 200 200-800 200 297 400 500 600 800"
    );
}
