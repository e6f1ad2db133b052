//! How the runs of a job are spelled in JSON: `[["ID", "Passed"], ["ID", {"Signal": 2}]]`.

use super::ReportedRun;
use crate::support::error::ErrorKind;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An `Option<ErrorKind>` that is written as `"Passed"` where serde would write `null`.
#[derive(Serialize, Deserialize)]
enum RunExit {
    Passed,
    #[serde(untagged)]
    NotPassed(ErrorKind),
}

impl RunExit {
    fn new(failure: Option<ErrorKind>) -> Self {
        failure.map_or(Self::Passed, Self::NotPassed)
    }

    fn failure(self) -> Option<ErrorKind> {
        match self {
            Self::Passed => None,
            Self::NotPassed(kind) => Some(kind),
        }
    }
}

pub(super) fn serialize<S: Serializer>(
    runs: &[ReportedRun],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let exits = runs.iter().map(|run| (&run.id, RunExit::new(run.failure)));
    serializer.collect_seq(exits)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<ReportedRun>, D::Error> {
    let exits = Vec::<(String, RunExit)>::deserialize(deserializer)?;
    let runs = exits.into_iter().map(|(id, exit)| ReportedRun {
        id,
        failure: exit.failure(),
    });
    Ok(runs.collect())
}
