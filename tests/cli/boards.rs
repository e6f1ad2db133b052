//! Stand-in sysfs trees. In each, the current frequency is a link to the lower limit, so it follows a pin.

use crate::support::Sandbox;
use std::collections::BTreeMap;

pub(crate) const CPUFREQ: &str = "sys/devices/system/cpu/cpufreq";
pub(crate) const GPU: &str = "sys/devices/platform/ff9a0000.gpu/devfreq/ff9a0000.gpu";
const ROCKCHIP: [u64; 8] = [408, 600, 816, 1008, 1200, 1416, 1608, 1800];

fn list(megahertz: &[u64], scale: u64) -> String {
    megahertz
        .iter()
        .map(|step| format!("{} ", step * scale))
        .collect()
}

fn range(first: u64, last: u64, step: usize) -> Vec<u64> {
    (first..=last).step_by(step).collect()
}

impl Sandbox {
    pub(crate) fn files(&self, folder: &str, files: &[(&str, &str)]) {
        files
            .iter()
            .for_each(|(name, text)| self.write(&format!("{folder}/{name}"), format!("{text}\n")));
    }

    pub(crate) fn cluster(&self, cpus: std::ops::RangeInclusive<u32>, megahertz: &[u64]) {
        let folder = format!("{CPUFREQ}/policy{}", cpus.start());
        let (min, max) = (
            format!("{}000", megahertz[0]),
            format!("{}000", megahertz[megahertz.len() - 1]),
        );
        let members = cpus
            .clone()
            .map(|cpu| cpu.to_string())
            .collect::<Vec<_>>()
            .join(" ");
        self.files(
            &folder,
            &[
                ("scaling_available_frequencies", &list(megahertz, 1000)),
                ("related_cpus", &members),
                ("scaling_governor", "ondemand"),
            ],
        );
        self.files(
            &folder,
            &[
                ("scaling_min_freq", &min),
                ("scaling_max_freq", &max),
                ("cpuinfo_min_freq", &min),
                ("cpuinfo_max_freq", &max),
                ("stats/total_trans", "7"),
            ],
        );
        self.link(
            &format!("{folder}/scaling_cur_freq"),
            &format!("{folder}/scaling_min_freq"),
        );
        cpus.for_each(|cpu| {
            self.link(&format!("sys/devices/system/cpu/cpu{cpu}/cpufreq"), &folder);
        });
    }

    /// The entry `name` of the device `device`. `scale` is the files' unit in 1 MHz.
    pub(crate) fn devfreq_as(
        &self,
        device: &str,
        name: &str,
        megahertz: &[u64],
        scale: u64,
    ) -> String {
        let folder = format!("sys/devices/platform/{device}/devfreq/{name}");
        let [min, max] = [megahertz.iter().min(), megahertz.iter().max()]
            .map(|step| (step.unwrap() * scale).to_string());
        self.files(
            &folder,
            &[
                ("available_frequencies", &list(megahertz, scale)),
                ("min_freq", &min),
                ("max_freq", &max),
                ("governor", "simple_ondemand"),
            ],
        );
        self.link(&format!("{folder}/cur_freq"), &format!("{folder}/min_freq"));
        self.link(
            &format!("{folder}/device"),
            &format!("sys/devices/platform/{device}"),
        );
        self.link(&format!("sys/class/devfreq/{name}"), &folder);
        folder
    }

    pub(crate) fn devfreq(&self, name: &str, megahertz: &[u64]) -> String {
        self.devfreq_as(name, name, megahertz, 1_000_000)
    }

    pub(crate) fn zones(&self, zones: &[(&str, &str)]) {
        for (index, (name, temp)) in zones.iter().enumerate() {
            self.files(
                &format!("sys/class/thermal/thermal_zone{index}"),
                &[("type", name), ("temp", temp)],
            );
        }
    }

    /// Every file of the stand-in, with its text.
    pub(crate) fn snapshot(&self) -> BTreeMap<String, String> {
        let files = walkdir::WalkDir::new(self.path("sys"))
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        let name = |entry: &walkdir::DirEntry| {
            entry
                .path()
                .strip_prefix(&self.root)
                .unwrap()
                .to_str()
                .unwrap()
                .to_owned()
        };
        files
            .map(|entry| (name(&entry), self.read(&name(&entry))))
            .collect()
    }
}

fn board(describe: impl Fn(&Sandbox)) -> Sandbox {
    let sandbox = Sandbox::new();
    describe(&sandbox);
    sandbox
}

pub(crate) fn rk3399() -> Sandbox {
    board(|it| {
        it.cluster(0..=3, &ROCKCHIP[..6]);
        it.cluster(4..=5, &ROCKCHIP);
        it.devfreq("ff9a0000.gpu", &[200, 297, 400, 500, 600, 800]);
        it.devfreq("dmc", &[328, 416, 666, 856]);
        it.zones(&[("cpu-thermal", "41000"), ("gpu-thermal", "39500")]);
    })
}

pub(crate) fn rk3588() -> Sandbox {
    board(|it| {
        it.cluster(0..=3, &ROCKCHIP);
        it.cluster(4..=5, &[&ROCKCHIP[..], &[2016, 2208, 2304]].concat());
        it.cluster(6..=7, &[&ROCKCHIP[..], &[2016, 2208, 2352]].concat());
        let descending: Vec<u64> = range(300, 1000, 100).into_iter().rev().collect();
        it.devfreq("fb000000.gpu", &descending);
        it.devfreq("fdab0000.npu", &descending);
        it.devfreq("dmc", &[528, 1068, 1560, 2112]);
        it.files(
            "sys/devices/platform/fb000000.gpu",
            &[("power_policy", "[coarse_demand] always_on")],
        );
        it.zones(&[("soc-thermal", "40000"), ("npu-thermal", "38000")]);
    })
}

pub(crate) fn hikey960() -> Sandbox {
    board(|it| {
        it.cluster(0..=3, &[533, 999, 1402, 1709, 1844]);
        it.cluster(4..=7, &[903, 1421, 1805, 2112, 2362]);
        it.devfreq("e82c0000.mali", &[178, 400, 533, 807, 960, 1037]);
        it.link(
            "sys/class/misc/mali0/device",
            "sys/devices/platform/e82c0000.mali",
        );
        it.devfreq("ddr_devfreq", &[400, 685, 1067, 1244, 1866]);
        it.zones(&[("cls0", "50000")]);
    })
}

pub(crate) fn odroid_xu3() -> Sandbox {
    board(|it| {
        it.cluster(0..=3, &range(200, 1400, 100));
        it.cluster(4..=7, &range(200, 2000, 100));
        it.files(
            "sys/devices/11800000.mali",
            &[
                ("dvfs_table", "543 480 420 350 266 177"),
                ("dvfs_min_lock", "-1"),
                ("dvfs_max_lock", "350 / 480"),
            ],
        );
        it.link(
            "sys/devices/11800000.mali/clock",
            "sys/devices/11800000.mali/dvfs_min_lock",
        );
        it.devfreq(
            "10c20000.memory-controller",
            &[165, 206, 275, 413, 543, 633, 728, 825],
        );
        it.devfreq("soc:bus_wcore", &[84, 111, 222, 333, 400]);
        it.devfreq("soc:bus_g3d", &[84, 111, 222]);
        it.zones(&[("cpu0-thermal", "55000")]);
    })
}

pub(crate) fn raspberry_pi_4() -> Sandbox {
    board(|it| {
        it.cluster(0..=3, &range(600, 1500, 100));
        it.files(
            "sys/devices/platform/soc/soc:firmware",
            &[("get_throttled", "50000")],
        );
        it.files(
            "sys/class/hwmon/hwmon1",
            &[("name", "rpi_volt"), ("in0_lcrit_alarm", "0")],
        );
        it.zones(&[("cpu-thermal", "48000")]);
    })
}

pub(crate) fn jetson_orin() -> Sandbox {
    board(|it| {
        it.cluster(0..=3, &[115, 192, 269, 1651, 1728]);
        it.cluster(4..=5, &[115, 192, 269, 1651, 1728]);
        it.devfreq("17000000.ga10b", &range(306, 1020, 102));
        [
            "15340000.vic",
            "15380000.nvjpg",
            "15480000.nvdec",
            "15a50000.ofa",
        ]
        .iter()
        .for_each(|name| _ = it.devfreq(name, &[115, 729]));
        it.files(
            "sys/devices/platform/17000000.ga10b",
            &[("railgate_enable", "1")],
        );
        it.files(
            "sys/kernel/debug/bpmp/debug/clk/emc",
            &[
                ("min_rate", "204000000"),
                ("max_rate", "3199000000"),
                ("rate", "2133000000"),
                ("mrq_rate_locked", "0"),
            ],
        );
        it.zones(&[
            ("cpu-thermal", "45000"),
            ("cv0-thermal", "45000"),
            ("gpu-thermal", "-256000"),
        ]);
    })
}

pub(crate) fn pixel_3() -> Sandbox {
    board(|it| {
        it.cluster(0..=3, &[300, 576, 1056, 1766]);
        it.cluster(4..=7, &[825, 1459, 2400, 2803]);
        let table = [710, 675, 596, 520, 414, 342, 257];
        let devfreq = it.devfreq("5000000.qcom,kgsl-3d0", &table);
        it.files(
            "sys/class/kgsl/kgsl-3d0",
            &[
                ("gpu_available_frequencies", &list(&table, 1_000_000)),
                ("min_pwrlevel", "6"),
                ("max_pwrlevel", "1"),
                ("thermal_pwrlevel", "0"),
                ("force_clk_on", "0"),
                ("idle_timer", "80"),
            ],
        );
        it.link("sys/class/kgsl/kgsl-3d0/devfreq", &devfreq);
        [
            "soc:qcom,gpubw",
            "soc:qcom,cpubw",
            "soc:qcom,llccbw",
            "soc:qcom,memlat-cpu0",
        ]
        .iter()
        .for_each(|name| _ = it.devfreq_as(name, name, &[381, 6881], 1));
        it.devfreq("soc:qcom,l3-cpu0", &[300, 1478]);
        it.zones(&[("cpu0-silver-usr", "36000"), ("maxfg", "30000")]);
    })
}

pub(crate) fn pixel_6() -> Sandbox {
    board(|it| {
        it.cluster(0..=3, &[300, 1098, 1803]);
        it.cluster(4..=5, &[400, 1197, 2253]);
        it.cluster(6..=7, &[500, 1826, 2802]);
        let gpu = "sys/devices/platform/1c500000.mali";
        it.files(
            gpu,
            &[
                ("available_frequencies", "848000 762000 471000 151000"),
                ("scaling_min_freq", "151000"),
                ("scaling_max_freq", "848000"),
                ("power_policy", "coarse_demand [adaptive] always_on"),
            ],
        );
        it.link(
            &format!("{gpu}/cur_freq"),
            &format!("{gpu}/scaling_min_freq"),
        );
        it.devfreq_as(
            "17000010.devfreq_mif",
            "17000010.devfreq_mif",
            &[421, 3172],
            1000,
        );
        it.devfreq_as(
            "17000020.devfreq_int",
            "17000020.devfreq_int",
            &[100, 533],
            1000,
        );
        it.zones(&[
            ("BIG", "44000"),
            ("soc", "87"),
            ("vdroop1", "3000"),
            ("battery", "29000"),
        ]);
    })
}
