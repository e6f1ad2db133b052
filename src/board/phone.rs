//! What Android's own commands tell of a phone, and do to it, without root.

use super::sysfs::Sysfs;
use crate::support::android::is_android;
use crate::support::text::pattern;
use crate::support::values::Variables;
use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

/// A service that has hung must not stop a run.
const PATIENCE: Duration = Duration::from_secs(5);

/// The `mType` of the sensors of the CPU, the GPU, the skin, the NPU and the whole chip. Others,
/// such as the battery's current, are not even temperatures.
const CHIP_SENSOR_TYPES: [&str; 5] = ["0", "1", "3", "9", "13"];

/// Drivers give placeholders outside this, such as -256 C, for a block that is off.
pub(super) const PLAUSIBLE_CELSIUS: Range<f64> = -50.0..200.0;

/// Android's names for its thermal statuses, from 0.
const THERMAL_STATUSES: [&str; 7] = [
    "none",
    "light",
    "moderate",
    "severe",
    "critical",
    "emergency",
    "shutdown",
];
/// From this status on, Android says that the user feels the throttling.
const THROTTLING_STATUS: usize = 2;

/// An Android device, whose commands may be used.
#[derive(Debug, Clone, Copy)]
pub(super) struct Phone;

/// What `dumpsys thermalservice` says.
#[derive(Debug, Default, PartialEq)]
pub(super) struct ThermalReport {
    status: usize,
    /// Of the hottest sensor.
    pub celsius: Option<f64>,
}

impl Phone {
    /// With a stand-in for `/sys`, only stand-ins for the commands count, and never a real phone's.
    pub(super) fn behind(sysfs: &Sysfs) -> Option<Self> {
        static HAS_STAND_INS: LazyLock<bool> =
            LazyLock::new(|| !is_android() && which::which("getprop").is_ok());
        let is_phone = match sysfs.stand_in() {
            None => is_android(),
            Some(_) => *HAS_STAND_INS,
        };
        is_phone.then_some(Self)
    }
}

/// Android's system properties.
pub(super) struct Properties(Variables);

impl Properties {
    pub(super) fn of(_: Phone) -> Self {
        Self::read(&ask(&["getprop"]).unwrap_or_default())
    }

    fn read(listing: &str) -> Self {
        let pairs = pattern!(r"(?m)^\[([^\]]+)\]: \[(.+)\]\r?$").captures_iter(listing);
        Self(pairs.map(|pair| (pair[1].into(), pair[2].into())).collect())
    }

    /// Such as `Google Pixel 5`.
    pub(super) fn model(&self) -> Option<String> {
        let model = self.0.get("ro.product.model")?;
        Some(match self.0.get("ro.product.manufacturer") {
            Some(maker) if !model.starts_with(maker) => format!("{maker} {model}"),
            _ => model.clone(),
        })
    }

    /// Such as `Android 11 (RQ3A.210805.001.A1)`.
    pub(super) fn system(&self) -> Option<String> {
        let release = self.0.get("ro.build.version.release")?;
        let build = self
            .0
            .get("ro.build.display.id")
            .or(self.0.get("ro.build.id"));
        Some(match build {
            Some(build) => format!("Android {release} ({build})"),
            None => format!("Android {release}"),
        })
    }

    pub(super) fn serial_number(&self) -> Option<String> {
        self.0.get("ro.serialno").cloned()
    }
}

impl ThermalReport {
    /// `None` before Android 10, or if the service does not answer.
    pub(super) fn of(_: Phone) -> Option<Self> {
        Self::read(&ask(&["dumpsys", "thermalservice"]).ok()?)
    }

    fn read(dump: &str) -> Option<Self> {
        let status = pattern!(r"(?m)^Thermal Status: (\d+)").captures(dump)?[1]
            .parse()
            .ok()?;
        // The block of cached temperatures before this one is stale.
        let (_, current) = dump
            .split_once("Current temperatures from HAL:")
            .unwrap_or_default();
        let sensor = pattern!(r"^\s+Temperature\{mValue=(-?[0-9.]+), mType=(-?\d+),");
        let lines = current
            .lines()
            .skip(1)
            .take_while(|line| line.starts_with([' ', '\t']));
        let celsius = lines
            .filter_map(|line| sensor.captures(line))
            .filter(|found| CHIP_SENSOR_TYPES.contains(&&found[2]))
            .filter_map(|found| found[1].parse().ok())
            .filter(|celsius| PLAUSIBLE_CELSIUS.contains(celsius))
            .reduce(f64::max);
        Some(Self { status, celsius })
    }

    /// Such as `Android's thermal status "severe"`, if the status means throttling.
    pub(super) fn alarm(&self) -> Option<String> {
        let name = THERMAL_STATUSES.get(self.status).unwrap_or(&"unknown");
        (self.status >= THROTTLING_STATUS).then(|| format!("Android's thermal status \"{name}\""))
    }
}

/// Has the phone hold its clocks where its vendor chose, or lets them go. It came with Android 11.
pub(super) fn set_fixed_performance(_: Phone, is_enabled: bool) -> Result<(), CommandFailure> {
    let state = is_enabled.to_string();
    ask(&["cmd", "power", "set-fixed-performance-mode-enabled", &state]).map(drop)
}

/// Why one of Android's commands gave no answer.
pub(super) struct CommandFailure {
    pub message: String,
    /// If so, it may still take effect.
    pub has_timed_out: bool,
}

/// Returns what the command printed.
fn ask(words: &[&str]) -> Result<String, CommandFailure> {
    let failure = |cause: &str| CommandFailure {
        message: format!("`{}` failed: {cause}", words.join(" ")),
        has_timed_out: false,
    };
    let command = duct::cmd(words[0], &words[1..])
        .stdin_null()
        .stderr_to_stdout();
    let process = command
        .stdout_capture()
        .unchecked()
        .start()
        .map_err(|cause| failure(&cause.to_string()))?;
    let Ok(Some(output)) = process.wait_timeout(PATIENCE) else {
        let _ = process.kill();
        return Err(CommandFailure {
            has_timed_out: true,
            ..failure("it does not answer")
        });
    };

    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    if !output.status.success() {
        return Err(failure(
            printed.lines().next().unwrap_or("it gave no reason"),
        ));
    }
    Ok(printed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const DUMP: &str = "IsStatusOverride: false\nThermal Status: 3\nCached temperatures:\n\
        \tTemperature{mValue=90.0, mType=0, mName=cpu0, mStatus=0}\nHAL Ready: true\n\
        Current temperatures from HAL:\n\
        \tTemperature{mValue=41.5, mType=0, mName=cpu0, mStatus=0}\n\
        \tTemperature{mValue=100.0, mType=8, mName=soc, mStatus=0}\n\
        \tTemperature{mValue=NaN, mType=1, mName=gpu1, mStatus=0}\n\
        \tTemperature{mValue=44.25, mType=1, mName=gpu0, mStatus=0}\n\
        Current cooling devices from HAL:\n\
        \tTemperature{mValue=99.0, mType=0, mName=other, mStatus=0}\n";

    #[test]
    fn only_the_chips_current_temperatures_count() {
        let report = ThermalReport::read(DUMP).unwrap();
        assert_eq!(report.celsius, Some(44.25));
        assert_eq!(
            report.alarm().unwrap(),
            "Android's thermal status \"severe\""
        );

        assert_eq!(
            ThermalReport::read("Thermal Status: 1\n").unwrap().alarm(),
            None
        );
        assert_eq!(
            ThermalReport::read("Can't find service: thermalservice"),
            None
        );
    }

    #[test]
    fn a_maker_is_named_once() {
        let model = |maker: &str, model: &str| {
            let listing =
                format!("[ro.product.manufacturer]: [{maker}]\n[ro.product.model]: [{model}]\n");
            Properties::read(&listing).model().unwrap()
        };
        assert_eq!(model("Google", "Pixel 5"), "Google Pixel 5");
        assert_eq!(model("OnePlus", "OnePlus 9"), "OnePlus 9");
        assert_eq!(model("", "X"), "X");
    }

    proptest! {
        #![proptest_config(crate::support::seeded::config())]

        #[test]
        fn a_dump_that_is_cut_gives_no_stale_temperature(end in 0..DUMP.len()) {
            let celsius = ThermalReport::read(&DUMP[..end]).and_then(|report| report.celsius);
            prop_assert!([None, Some(41.5), Some(44.25)].contains(&celsius));
        }
    }
}
