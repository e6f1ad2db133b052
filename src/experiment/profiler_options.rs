//! From the profiler's flags, and the variables of CK's dvdt-prof, to what a plan needs.

use crate::plan::{Capture, Intercept, Profiling};
use crate::record::LocalSize;
use crate::support::error::{Error, Result};
use crate::support::values::Variables;
use std::path::{Path, PathBuf};

/// What the user asked of the OpenCL profiler. Any of these turns it on.
#[derive(Debug, Clone, Default)]
pub(crate) struct ProfilerOptions {
    /// `--profile` itself.
    pub is_requested: bool,
    pub local_sizes: Vec<LocalSize>,
    pub capture: Option<Capture>,
    /// Whether to record all that dvdt-prof did.
    pub acts_as_dvdt_prof: bool,
    pub intercept: Option<Intercept>,
    pub forwarder: Option<PathBuf>,
}

impl ProfilerOptions {
    /// The profiler's settings for a plan, or `None` if it stays off. dvdt-prof's variables are
    /// taken out of `env`, and a relative path starts from `current_folder`.
    pub(super) fn resolve(
        self,
        env: &mut Variables,
        current_folder: &Path,
    ) -> Result<Option<Profiling>> {
        let local_sizes = self.dvdt_local_sizes(env)?;
        let is_on = self.is_requested
            || self.capture.is_some()
            || self.acts_as_dvdt_prof
            || self.intercept.is_some()
            || self.forwarder.is_some()
            || !self.local_sizes.is_empty()
            || !local_sizes.is_empty();
        if !is_on {
            return Ok(None);
        }
        let mut profiling = Profiling {
            intercept: self.intercept.unwrap_or_default(),
            local_sizes,
            details: self.acts_as_dvdt_prof,
            capture: self.capture,
            forwarder: self.forwarder.map(|path| current_folder.join(path)),
        };
        for size in self.local_sizes {
            profiling.set_local_size(size);
        }
        Ok(Some(profiling))
    }

    /// The local sizes that dvdt-prof's variables ask for, such as `DVDT_PROF_LWS=gemm_mm:4,16`.
    fn dvdt_local_sizes(&self, env: &mut Variables) -> Result<Vec<LocalSize>> {
        let null_switch = self.take_dvdt_variable("DVDT_PROF_LWS_NULL", env);
        let list = self.take_dvdt_variable("DVDT_PROF_LWS", env);

        let mut words = Vec::new();
        let leaves_all_to_driver = !matches!(null_switch.as_str(), "" | "0" | "no");
        if leaves_all_to_driver {
            words.push("*:null");
        }
        words.extend(list.trim_matches('"').split_whitespace());
        words.into_iter().map(parse_dvdt_local_size).collect()
    }

    /// Removes the variable from `env` and returns its value, which is empty if it is not set. With
    /// `--dvdt-prof`, a variable that `env` lacks is read from armbench's own environment.
    fn take_dvdt_variable(&self, name: &str, env: &mut Variables) -> String {
        match env.shift_remove(name) {
            Some(value) => value,
            None if self.acts_as_dvdt_prof => std::env::var(name).unwrap_or_default(),
            None => String::new(),
        }
    }
}

fn parse_dvdt_local_size(word: &str) -> Result<LocalSize> {
    word.parse()
        .map_err(|help| Error::usage(format!("DVDT_PROF_LWS has `{word}`")).help(help))
}
