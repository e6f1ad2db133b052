//! Why a run did not pass.

use crate::support::error::{Error, tells_of_full_disk};
use schemars::JsonSchema;
use serde::de::value::{self, StrDeserializer};
use serde::{Deserialize, Serialize};

/// What a diagnosis is about. It is stored as a word, which users' scripts may test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[expect(clippy::enum_variant_names, reason = "the names are the stored words")]
pub(crate) enum Code {
    /// armbench could not start the program, or keep its output.
    CannotRun,
    BuildFailed,
    /// armbench was told to stop.
    Interrupted,
    /// Something else killed the program, most often for want of memory.
    Killed,
    /// The program died of a signal.
    Crashed,
    TimedOut,
    /// The program finished its work, and then did not exit.
    HungAtExit,
    /// The program exited with a code that means failure.
    ExitCode,
    TestsFailed,
    /// Selected tests did not run, as when their asset files are missing.
    TestsNotRun,
    /// No test ran.
    NoTests,
    /// The output stops before its format's end marker.
    NoSummary,
    /// A measurement was expected, and none came.
    NoMetrics,
    /// A metric's regex matched only a part of a number, or one whose value depends on a locale.
    CutNumber,
    /// A primary time or rate was zero or negative.
    ZeroFigure,
    /// The program did not write a file that its manifest promises.
    NoFile,
    /// An output is not the one that the manifest expects.
    WrongOutput,
    /// A saved log also holds a second format, which was not read.
    MixedFormats,
    /// A suite died, and the test that it was in did not die when run alone.
    UnconfirmedCrash,
    /// One shard of a suite gave no result.
    ShardLost,
    /// The shards of a suite did not all run the same build.
    MixedBuilds,
    /// The board did not hold its clocks.
    Throttled,
    ClocksNotRestored,
    /// An ArmCL example printed its usage and did not run.
    ExampleDeclined,
    /// A graph printed another value for a parameter than the one asked for.
    WrongSetting,
    /// A graph ran on another backend than the one asked for.
    WrongBackend,
    /// OpenCL was asked for, and the graph ran on the CPU.
    FellBackToCpu,
    /// A runtime ran all or part of a model on another backend than the one asked for.
    FellBack,
    /// A runtime printed an error that ended its work.
    RuntimeError,
    /// A runtime's own time limit was missed.
    OverThreshold,
    /// The program ran on another copy of the library than the instance's.
    WrongLibrary,
    /// A metric's samples have units that do not convert.
    MixedUnits,
    /// An instrument was asked for, and gave nothing.
    SilentInstrument,
    /// The profiler found no OpenCL library to forward to.
    NoOpencl,
    /// ArmCL said that it found no OpenCL library.
    NoOpenclDriver,
    /// The profiler saw no kernel enqueued.
    NoDispatches,
    /// The profiler saw dispatches, and none has a device time.
    NoTimes,
    /// The profiler's log has a gap.
    ProfileIncomplete,
    /// The driver refused a local size that was put in the place of the program's own.
    LocalSizeRefused,
    /// `--lws` names a kernel that the program never ran.
    NoSuchKernel,
    /// No dispatch matched `--capture`.
    NothingCaptured,
    /// A dispatch that matched `--capture` could not be saved.
    CaptureIncomplete,
    /// The code of a symptom that a manifest brings, or one from a later release.
    #[serde(untagged)]
    Other(String),
}

impl Code {
    /// The code that is stored as `word`.
    pub(crate) fn named(word: &str) -> Self {
        let spelling = StrDeserializer::<value::Error>::new(word);
        Self::deserialize(spelling).unwrap_or_else(|_| Self::Other(word.into()))
    }
}

/// Why a run did not pass, and what to do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Diagnosis {
    #[schemars(with = "String")]
    pub code: Code,
    pub cause: String,
    pub cure: String,
    // Known only to the process that made the diagnosis.
    #[serde(skip)]
    pub is_disk_full: bool,
}

impl Diagnosis {
    pub(crate) fn new(code: Code, cause: impl Into<String>, cure: impl Into<String>) -> Self {
        let cause = cause.into();
        Self {
            code,
            // A cause often quotes the program, or the forwarder inside it.
            is_disk_full: tells_of_full_disk(&cause),
            cause,
            cure: cure.into(),
        }
    }

    /// An error of armbench's own that ended the run.
    pub(crate) fn of_error(code: Code, error: &Error) -> Self {
        let cure = error.help.as_deref().unwrap_or_default();
        let mut diagnosis = Self::new(code, &error.message, cure);
        diagnosis.is_disk_full |= error.is_disk_full;
        diagnosis
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symptom_may_have_one_of_our_codes_or_its_own() {
        assert_eq!(Code::named("no-opencl-driver"), Code::NoOpenclDriver);
        assert_eq!(Code::named("mine"), Code::Other("mine".into()));
    }
}
