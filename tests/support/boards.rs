//! Sandboxes whose sysfs is laid out like that of a real board.

use super::Sandbox;
use super::sysfs::Unit;
use std::ops::RangeInclusive;

const ROCKCHIP_MHZ: [u64; 8] = [408, 600, 816, 1008, 1200, 1416, 1608, 1800];

fn steps(range: RangeInclusive<u64>, distance: usize) -> Vec<u64> {
    range.step_by(distance).collect()
}

pub(crate) fn rk3399() -> Sandbox {
    let board = Sandbox::new();
    board.add_cluster(0..=3, &ROCKCHIP_MHZ[..6]);
    board.add_cluster(4..=5, &ROCKCHIP_MHZ);
    board.add_devfreq("ff9a0000.gpu", &[200, 297, 400, 500, 600, 800]);
    board.add_devfreq("dmc", &[328, 416, 666, 856]);
    board.set_thermal_zones(&[("cpu-thermal", "41000"), ("gpu-thermal", "39500")]);
    board
}

pub(crate) fn rk3588() -> Sandbox {
    let board = Sandbox::new();
    board.add_cluster(0..=3, &ROCKCHIP_MHZ);
    board.add_cluster(4..=5, &[&ROCKCHIP_MHZ[..], &[2016, 2208, 2304]].concat());
    board.add_cluster(6..=7, &[&ROCKCHIP_MHZ[..], &[2016, 2208, 2352]].concat());

    let descending = [1000, 900, 800, 700, 600, 500, 400, 300];
    board.add_devfreq("fb000000.gpu", &descending);
    board.add_devfreq("fdab0000.npu", &descending);
    board.add_devfreq("dmc", &[528, 1068, 1560, 2112]);
    board.write_values(
        "sys/devices/platform/fb000000.gpu",
        &[("power_policy", "[coarse_demand] always_on")],
    );

    board.set_thermal_zones(&[("soc-thermal", "40000"), ("npu-thermal", "38000")]);
    board
}

pub(crate) fn hikey960() -> Sandbox {
    let board = Sandbox::new();
    board.add_cluster(0..=3, &[533, 999, 1402, 1709, 1844]);
    board.add_cluster(4..=7, &[903, 1421, 1805, 2112, 2362]);

    board.add_devfreq("e82c0000.mali", &[178, 400, 533, 807, 960, 1037]);
    board.link(
        "sys/class/misc/mali0/device",
        "sys/devices/platform/e82c0000.mali",
    );
    board.add_devfreq("ddr_devfreq", &[400, 685, 1067, 1244, 1866]);

    board.set_thermal_zones(&[("cls0", "50000")]);
    board
}

pub(crate) fn odroid_xu3() -> Sandbox {
    let board = Sandbox::new();
    board.add_cluster(0..=3, &steps(200..=1400, 100));
    board.add_cluster(4..=7, &steps(200..=2000, 100));

    let gpu = "sys/devices/11800000.mali";
    board.write_values(
        gpu,
        &[
            ("dvfs_table", "543 480 420 350 266 177"),
            ("dvfs_min_lock", "-1"),
            ("dvfs_max_lock", "350 / 480"),
        ],
    );
    board.link_within(gpu, "clock", "dvfs_min_lock");

    let memory = [165, 206, 275, 413, 543, 633, 728, 825];
    board.add_devfreq("10c20000.memory-controller", &memory);
    board.add_devfreq("soc:bus_wcore", &[84, 111, 222, 333, 400]);
    board.add_devfreq("soc:bus_g3d", &[84, 111, 222]);

    board.set_thermal_zones(&[("cpu0-thermal", "55000")]);
    board
}

pub(crate) fn raspberry_pi_4() -> Sandbox {
    let board = Sandbox::new();
    board.add_cluster(0..=3, &steps(600..=1500, 100));
    board.write_values(
        "sys/devices/platform/soc/soc:firmware",
        &[("get_throttled", "50000")],
    );
    board.write_values(
        "sys/class/hwmon/hwmon1",
        &[("name", "rpi_volt"), ("in0_lcrit_alarm", "0")],
    );
    board.set_thermal_zones(&[("cpu-thermal", "48000")]);
    board
}

pub(crate) fn jetson_orin() -> Sandbox {
    let board = Sandbox::new();
    board.add_cluster(0..=3, &[115, 192, 269, 1651, 1728]);
    board.add_cluster(4..=5, &[115, 192, 269, 1651, 1728]);

    board.add_devfreq("17000000.ga10b", &steps(306..=1020, 102));
    board.write_values(
        "sys/devices/platform/17000000.ga10b",
        &[("railgate_enable", "1")],
    );
    for media_engine in [
        "15340000.vic",
        "15380000.nvjpg",
        "15480000.nvdec",
        "15a50000.ofa",
    ] {
        board.add_devfreq(media_engine, &[115, 729]);
    }
    board.write_values(
        "sys/kernel/debug/bpmp/debug/clk/emc",
        &[
            ("min_rate", "204000000"),
            ("max_rate", "3199000000"),
            ("rate", "2133000000"),
            ("mrq_rate_locked", "0"),
        ],
    );

    board.set_thermal_zones(&[
        ("cpu-thermal", "45000"),
        ("cv0-thermal", "45000"),
        ("gpu-thermal", "-256000"),
    ]);
    board
}

pub(crate) fn pixel_3() -> Sandbox {
    let board = Sandbox::new();
    board.add_cluster(0..=3, &[300, 576, 1056, 1766]);
    board.add_cluster(4..=7, &[825, 1459, 2400, 2803]);

    let gpu = "5000000.qcom,kgsl-3d0";
    let gpu_steps = [710, 675, 596, 520, 414, 342, 257];
    board.add_devfreq(gpu, &gpu_steps);
    board.write_values(
        "sys/class/kgsl/kgsl-3d0",
        &[
            ("gpu_available_frequencies", &Unit::Hertz.table(&gpu_steps)),
            ("min_pwrlevel", "6"),
            ("max_pwrlevel", "1"),
            ("thermal_pwrlevel", "0"),
            ("force_clk_on", "0"),
            ("idle_timer", "80"),
        ],
    );
    board.link(
        "sys/class/kgsl/kgsl-3d0/devfreq",
        &format!("sys/devices/platform/{gpu}/devfreq/{gpu}"),
    );

    for bus in ["gpubw", "cpubw", "llccbw", "memlat-cpu0"] {
        let name = format!("soc:qcom,{bus}");
        board.add_devfreq_of(&name, &name, Unit::Megahertz, &[381, 6881]);
    }
    board.add_devfreq("soc:qcom,l3-cpu0", &[300, 1478]);

    board.set_thermal_zones(&[("cpu0-silver-usr", "36000"), ("maxfg", "30000")]);
    board
}

pub(crate) fn pixel_6() -> Sandbox {
    let board = Sandbox::new();
    board.add_cluster(0..=3, &[300, 1098, 1803]);
    board.add_cluster(4..=5, &[400, 1197, 2253]);
    board.add_cluster(6..=7, &[500, 1826, 2802]);

    let gpu = "sys/devices/platform/1c500000.mali";
    board.write_values(
        gpu,
        &[
            ("available_frequencies", "848000 762000 471000 151000"),
            ("scaling_min_freq", "151000"),
            ("scaling_max_freq", "848000"),
            ("power_policy", "coarse_demand [adaptive] always_on"),
        ],
    );
    board.link_within(gpu, "cur_freq", "scaling_min_freq");

    let memory = "17000010.devfreq_mif";
    let interconnect = "17000020.devfreq_int";
    board.add_devfreq_of(memory, memory, Unit::Kilohertz, &[421, 3172]);
    board.add_devfreq_of(interconnect, interconnect, Unit::Kilohertz, &[100, 533]);

    board.set_thermal_zones(&[
        ("BIG", "44000"),
        ("soc", "87"),
        ("vdroop1", "3000"),
        ("battery", "29000"),
    ]);
    board
}
