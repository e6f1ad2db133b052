//! Sandboxes that behave alike on every machine, and the stand-ins that go in them.

use crate::support::{Output, Sandbox, finish};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Stands for the sandbox's root in snapshots and fixtures.
pub(crate) const ROOT: &str = "/desk";
/// Every root has this length, so that a column of paths is as wide on one machine as on another.
const ROOT_LENGTH: usize = 120;
pub(crate) const CPU_CLOCK: &str = "sys/devices/system/cpu/cpufreq/policy0";
const GPU_CLOCK: &str = "sys/devices/platform/fb000000.gpu/devfreq/fb000000.gpu";

/// An empty workspace, on a board that has no clocks.
pub(crate) fn empty() -> Sandbox {
    let temp = std::env::temp_dir().canonicalize().unwrap();
    let parent_length = temp.join(".tmpXXXXXX/").as_os_str().len();
    assert!(parent_length < ROOT_LENGTH, "TMPDIR is too long");
    let mut sandbox = Sandbox::named(&"d".repeat(ROOT_LENGTH - parent_length));
    if let Some(binary) = std::env::var_os("SNAPSHOT_BINARY") {
        // The help shows the name that armbench was started by.
        sandbox.binary = sandbox.path("armbench");
        std::os::unix::fs::symlink(binary, &sandbox.binary).unwrap();
    }
    sandbox.write("armbench.toml", "");
    sandbox
}

/// An empty workspace, on a board with a CPU cluster, a GPU and a thermometer.
pub(crate) fn with_board() -> Sandbox {
    let sandbox = empty();
    add_cpu(&sandbox);
    add_gpu(&sandbox);
    let zone = [("type", "soc-thermal"), ("temp", "41500")];
    write_values(&sandbox, "sys/class/thermal/thermal_zone0", &zone);
    sandbox.write("sys/firmware/devicetree/base/model", "Stand-in board");
    sandbox
}

fn add_cpu(sandbox: &Sandbox) {
    let values = [
        ("scaling_available_frequencies", "408000 1200000 1800000"),
        ("related_cpus", "0 1"),
        ("scaling_governor", "ondemand"),
        ("scaling_min_freq", "408000"),
        ("scaling_max_freq", "1800000"),
        ("cpuinfo_min_freq", "408000"),
        ("cpuinfo_max_freq", "1800000"),
    ];
    write_values(sandbox, CPU_CLOCK, &values);
    // The current frequency is a link to the lower limit, so it follows a pin.
    sandbox.link(
        &format!("{CPU_CLOCK}/scaling_cur_freq"),
        &format!("{CPU_CLOCK}/scaling_min_freq"),
    );
    sandbox.link("sys/devices/system/cpu/cpu0/cpufreq", CPU_CLOCK);
    sandbox.link("sys/devices/system/cpu/cpu1/cpufreq", CPU_CLOCK);
}

fn add_gpu(sandbox: &Sandbox) {
    let values = [
        ("available_frequencies", "300000000 600000000 900000000"),
        ("min_freq", "300000000"),
        ("max_freq", "900000000"),
        ("governor", "simple_ondemand"),
    ];
    write_values(sandbox, GPU_CLOCK, &values);
    sandbox.link(
        &format!("{GPU_CLOCK}/cur_freq"),
        &format!("{GPU_CLOCK}/min_freq"),
    );
    sandbox.link(
        &format!("{GPU_CLOCK}/device"),
        "sys/devices/platform/fb000000.gpu",
    );
    sandbox.link("sys/class/devfreq/fb000000.gpu", GPU_CLOCK);
}

fn write_values(sandbox: &Sandbox, folder: &str, values: &[(&str, &str)]) {
    for (name, value) in values {
        sandbox.write(&format!("{folder}/{name}"), format!("{value}\n"));
    }
}

/// Adds the prebuilt instances `old` and `new`, whose executables print fixed figures.
/// Neither has `opencl`, so this machine's driver is never asked about itself.
pub(crate) fn add_instances(sandbox: &Sandbox) {
    for name in ["old", "new"] {
        let build = format!("{name}/build");
        sandbox.write(
            &format!("{build}/libarm_compute.so"),
            "arm_compute_version=v24.11 Build options: {'neon': '1', 'opencl': '0'} Git hash=0123abc",
        );
        sandbox.script(
            &format!("{build}/tests/benchmark_graph_mobilenet"),
            &format!("instance={name}\n{}", include_str!("stand_ins/graph.sh")),
        );
        sandbox.script(
            &format!("{build}/tests/arm_compute_validation"),
            &format!("instance={name}\n{}", include_str!("stand_ins/suite.sh")),
        );
        let line = format!("instance add armcl --prebuilt {name} --name {name}");
        run(sandbox, &line).exits(0);
    }
}

/// The sandbox's command, with none of the variables of whoever runs the tests.
pub(crate) fn command(sandbox: &Sandbox, line: &str) -> Command {
    let mut command = sandbox.command(line);
    let own: Vec<(OsString, OsString)> = command
        .get_envs()
        .filter_map(|(name, value)| Some((name.into(), value?.into())))
        .collect();
    command.env_clear().envs(own);
    command
}

pub(crate) fn run(sandbox: &Sandbox, line: &str) -> Output {
    finish(command(sandbox, line).spawn().unwrap())
}

pub(crate) fn hide_root(sandbox: &Sandbox, text: &str) -> String {
    text.replace(sandbox.root.to_str().unwrap(), ROOT)
}

/// The files below `folder`, relative to it and in order.
pub(crate) fn files_in(folder: &Path) -> Vec<PathBuf> {
    walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.path().strip_prefix(folder).unwrap().to_owned())
        .collect()
}

pub(crate) fn copy_in(sandbox: &Sandbox, source: &Path, destination: &str) {
    for file in files_in(source) {
        let content = fs::read(source.join(&file)).unwrap();
        sandbox.write(&format!("{destination}/{}", file.display()), content);
    }
}

/// Writes a fixture. What a release left is never changed, so the file must be new.
pub(crate) fn record_fixture(path: &Path, text: &str) {
    assert!(!path.exists(), "{} is recorded already", path.display());
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}
