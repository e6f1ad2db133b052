//! Builds that are done, of which a run needs only to record what they were made from.

use crate::build::Build;
use crate::record::Provenance;
use serde::{Deserialize, Serialize};

/// What one build was made from.
#[derive(Debug, Clone, Serialize, Deserialize)]
// A job on a target has it as a pair, which serde reads back by the fields' order.
#[serde(into = "(bool, Provenance)")]
pub(crate) struct FinishedBuild {
    /// Whether it is the library's build, and not the program's own.
    pub is_library: bool,
    pub provenance: Provenance,
}

impl FinishedBuild {
    /// `None` for a build that a run does not record.
    pub(crate) fn new(build: &Build, provenance: Provenance) -> Option<Self> {
        (!build.is_shim).then_some(Self {
            is_library: build.is_library,
            provenance,
        })
    }
}

impl From<FinishedBuild> for (bool, Provenance) {
    fn from(build: FinishedBuild) -> Self {
        (build.is_library, build.provenance)
    }
}

/// The builds that a host made for a plan, in the order they were made.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct FinishedBuilds(Vec<FinishedBuild>);

impl FinishedBuilds {
    pub(crate) fn add(&mut self, build: &Build, provenance: Provenance) {
        self.0.extend(FinishedBuild::new(build, provenance));
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &FinishedBuild> {
        self.0.iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_job_has_them_as_a_list_of_pairs() {
        let stored = json!([[true, Provenance::default()]]);
        let builds: FinishedBuilds = serde_json::from_value(stored.clone()).unwrap();
        assert!(builds.iter().all(|build| build.is_library));
        assert_eq!(json!(builds), stored);
    }
}
