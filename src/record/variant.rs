//! What sets one side of an experiment apart.

use crate::support::values::Variables;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The names under which a [`Variant`] has its settings. A clock's is that of its flag.
pub(crate) mod setting_name {
    pub(crate) const COMMAND: &str = "command";
    pub(crate) const INSTANCE: &str = "instance";
    pub(crate) const REVISION: &str = "rev";
    pub(crate) const CPUS: &str = "cpus";
    pub(crate) const LOCAL_SIZE: &str = "lws";
    pub(crate) const VARIABLE_PREFIX: &str = "env.";
    pub(crate) const OPTION_PREFIX: &str = "set.";
}

// The settings that the flags for variants gave to a run.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Variant {
    /// What tells it from the runs that it took turns with. Empty if there were none.
    pub label: String,
    /// By `command`, `instance`, `rev`, `cpu-freq`, `gpu-freq`, `mem-freq`, `cpus`, `lws`, `env.NAME` or `set.OPTION`.
    pub settings: Variables,
    /// The commit that `rev` named, unless that is the working tree.
    pub revision: Option<String>,
}

impl Variant {
    /// The revision that stands for the user's files as they are.
    pub(crate) const WORKING_TREE: &str = ".";

    /// What stands between the settings in a label.
    pub(crate) const LABEL_SEPARATOR: &str = ", ";

    /// The settings that `--set` gave.
    pub(crate) fn build_options(mut self) -> Variables {
        self.settings
            .retain(|name, _| name.starts_with(setting_name::OPTION_PREFIX));
        self.settings
    }

    /// The label for a sentence, in which a lone dot would not read as a name.
    pub(crate) fn title(&self) -> String {
        let parts = self.label.split(Self::LABEL_SEPARATOR);
        let readable = parts.map(|part| match part {
            Self::WORKING_TREE => "working tree",
            other => other,
        });
        readable.collect::<Vec<_>>().join(Self::LABEL_SEPARATOR)
    }
}
