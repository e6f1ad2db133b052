//! What armbench knows about one library beyond its data in `meta/`: how to spell its arguments,
//! and how to tell from its output that it did what was asked.
//!
//! An [`Adapter`] completes a launch while it is planned. What the executor needs of the library
//! later travels in the launch, as [`Checks`], a [`Suite`] and a [`Listing`].

mod armcl;
mod context;
pub(crate) mod naming;

pub(crate) use armcl::dispatch_notes::DispatchNotes;
pub(super) use context::LaunchContext;

use crate::event::Events;
use crate::parse::{ParsedVerdict, Reading};
use crate::plan::Launch;
use crate::project::instance::InstanceTree;
use crate::project::manifest::Adapter;
use crate::record::{Diagnosis, OpenClDevice};
use crate::support::error::Result;
use crate::support::values::Variables;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

impl Adapter {
    /// The real name of a file that a command wants built, if this tree can build it.
    pub(super) fn resolve_target(
        self,
        tree: &InstanceTree<'_>,
        options: &Variables,
        target: &str,
    ) -> Result<String> {
        match self {
            Self::Armcl => armcl::resolve_target(tree, options, target),
        }
    }

    /// Adds to build options what this version of the library needs, for them to work as in others.
    pub(super) fn fit_options_to_version(self, tree: &InstanceTree<'_>, options: &mut Variables) {
        match self {
            Self::Armcl => armcl::versions::fit_options(tree, options),
        }
    }

    /// Puts the arguments in the instance's dialect, and adds what is needed to run and check the
    /// program.
    pub(super) fn adapt(
        self,
        launch: &mut Launch,
        context: &LaunchContext<'_>,
        events: Events<'_>,
    ) -> Result<()> {
        match self {
            Self::Armcl => armcl::adapt(launch, context, events),
        }
    }

    /// Takes the kernel timers out of a launch that also has a headline, and notes in it how to
    /// start with them.
    pub(super) fn time_kernels_apart(self, launch: &mut Launch) {
        match self {
            Self::Armcl => armcl::time_kernels_apart(launch),
        }
    }

    /// The OpenCL libraries that the library tries, in order.
    pub(crate) fn opencl_names(self) -> Vec<String> {
        match self {
            Self::Armcl => armcl::opencl_names(),
        }
    }

    /// Whether a build with these options loads an OpenCL driver.
    pub(crate) fn uses_opencl(self, build_options: &Variables) -> bool {
        match self {
            Self::Armcl => armcl::uses_opencl(build_options),
        }
    }

    /// What the library needs and `device` lacks, in words that can follow "lacks".
    pub(crate) fn missing_opencl_feature(self, device: &OpenClDevice) -> Option<&'static str> {
        match self {
            Self::Armcl => armcl::missing_opencl_feature(device),
        }
    }

    /// The adapter whose needs are checked when no instance says which library is meant.
    pub(crate) const DEFAULT: Self = Self::Armcl;

    /// The name of its library's file in `meta/libraries`, as `instance add` takes it.
    pub(crate) fn library_name(self) -> &'static str {
        match self {
            Self::Armcl => armcl::LIBRARY_NAME,
        }
    }

    /// What messages call the library.
    pub(crate) fn display_name(self) -> &'static str {
        match self {
            Self::Armcl => armcl::DISPLAY_NAME,
        }
    }

    /// The tools without which the library cannot be built.
    pub(crate) fn build_tools(self) -> &'static [BuildTool] {
        match self {
            Self::Armcl => &armcl::BUILD_TOOLS,
        }
    }

    /// Whether a repetition's output is only a file that an adapter asked for, and so nothing to
    /// tell the user of.
    pub(crate) fn is_own_file(output: &str) -> bool {
        let own = [armcl::SAMPLES_FILE, armcl::dispatch_notes::NOTES_FILE];
        output
            .rsplit_once('/')
            .is_some_and(|(_, name)| own.contains(&name))
    }

    /// Makes the launch do its work only once.
    pub(crate) fn make_one_pass(self, launch: &mut Launch) {
        match self {
            Self::Armcl => armcl::make_one_pass(launch),
        }
    }
}

/// The file from which a library takes its local sizes. Only one library has such a file.
pub(crate) mod tuner_file {
    pub(crate) use super::armcl::tuner_file::{with_size, with_size_for_all};
}

/// A program that a library's build needs.
#[derive(Debug, Clone, Copy)]
pub(crate) struct BuildTool {
    pub name: &'static str,
    /// What it is "needed for".
    pub purpose: &'static str,
    /// The Debian package that has it.
    pub package: &'static str,
}

/// What a launch's output must show.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Checks {
    Armcl(armcl::ArmclChecks),
}

impl Checks {
    /// The adapter that made them.
    pub(crate) fn adapter(&self) -> Adapter {
        match self {
            Self::Armcl(_) => Adapter::Armcl,
        }
    }

    /// Reasons why the numbers are not those of the run that was asked for.
    pub(crate) fn faults(&self, reading: &Reading) -> Vec<Diagnosis> {
        match self {
            Self::Armcl(checks) => checks.faults(reading),
        }
    }
}

/// How to list a suite's tests, and run some by id.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Suite {
    Armcl(armcl::ValidationSuite),
}

/// As many tests as one start of a suite can be given.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct TestBatch {
    /// The argument that selects them.
    pub arg: String,
    pub last_id: u64,
}

impl Suite {
    /// The argument that makes the program list the tests that it would run.
    pub(crate) fn list_arg(&self) -> &str {
        match self {
            Self::Armcl(suite) => suite.list_arg(),
        }
    }

    /// Whether a listed test gets a verdict when the suite runs.
    pub(crate) fn would_run(&self, listed: &ParsedVerdict<'_>) -> bool {
        match self {
            Self::Armcl(_) => !armcl::is_disabled(listed),
        }
    }

    /// The argument that selects the test `id` alone.
    pub(crate) fn arg_for_one(&self, id: u64) -> String {
        match self {
            Self::Armcl(suite) => suite.arg_for_one(id),
        }
    }

    /// Takes the first of `ids`, as many as fit. `None` if there are none.
    pub(crate) fn batch(
        &self,
        ids: impl Iterator<Item = RangeInclusive<u64>>,
    ) -> Option<TestBatch> {
        match self {
            Self::Armcl(suite) => suite.batch(ids),
        }
    }

    /// Why this suite skips tests, for a run in which it skipped `count`.
    pub(crate) fn why_skipped(&self, count: u64) -> Diagnosis {
        match self {
            Self::Armcl(_) => armcl::why_skipped(count),
        }
    }
}

/// How to list all of a program's tests, for when the user's filter matched none.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Listing {
    Armcl(armcl::FullListing),
}

impl Listing {
    /// The arguments that list all the tests. They take the place of the launch's own.
    pub(crate) fn args(&self) -> &[String] {
        match self {
            Self::Armcl(listing) => &listing.args,
        }
    }

    /// The user's filter, which is a regular expression.
    pub(crate) fn filter(&self) -> &str {
        match self {
            Self::Armcl(listing) => &listing.filter,
        }
    }

    /// What it takes to run a listed test, besides a filter that matches it.
    pub(crate) fn remark_on(&self, listed: &ParsedVerdict<'_>) -> Option<&'static str> {
        match self {
            Self::Armcl(_) => armcl::remark_on(listed),
        }
    }

    /// Says that the filter matched nothing. The clause `nearest` names the tests that come
    /// closest.
    pub(crate) fn no_match(&self, nearest: &str) -> Diagnosis {
        match self {
            Self::Armcl(listing) => listing.no_match(nearest),
        }
    }
}
