//! Why a run did not pass.

use crate::support::error::Error;
use schemars::JsonSchema;
use serde::de::value::{self, StrDeserializer};
use serde::{Deserialize, Serialize};

/// What a diagnosis is about. It is stored as a word, which users' scripts may test.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Code {
    CannotRun,
    Interrupted,
    Killed,
    Crashed,
    TimedOut,
    HungAtExit,
    ExitCode,
    TestsFailed,
    TestsNotRun,
    NoTests,
    NoSummary,
    NoMetrics,
    NoFile,
    MixedFormats,
    UnconfirmedCrash,
    ShardLost,
    Throttled,
    ClocksNotRestored,
    ExampleDeclined,
    WrongSetting,
    WrongBackend,
    FellBackToCpu,
    SilentInstrument,
    NoOpencl,
    NoOpenclDriver,
    NoDispatches,
    NoTimes,
    ProfileIncomplete,
    LocalSizeRefused,
    NothingCaptured,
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
        Self {
            code,
            cause: cause.into(),
            cure: cure.into(),
            is_disk_full: false,
        }
    }

    /// An error of armbench's own that ended the run.
    pub(crate) fn of_error(code: Code, error: &Error) -> Self {
        let cure = error.help.as_deref().unwrap_or_default();
        Self {
            is_disk_full: error.is_disk_full,
            ..Self::new(code, &error.message, cure)
        }
    }
}
