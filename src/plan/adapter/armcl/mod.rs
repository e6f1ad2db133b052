//! The Arm Compute Library's executables and their arguments.
//!
//! A graph example is an executable of its own, or is wrapped in ArmCL's test framework as a
//! benchmark. The framework also runs the validation suite and the other benchmarks.

mod args;
mod checks;
pub(super) mod dispatch_notes;
mod example;
mod framework;
mod instruments;
pub(super) mod naming;
mod options;
mod suite;
mod targets;
pub(super) mod tuner_file;
pub(super) mod versions;

pub(super) use checks::ArmclChecks;
pub(super) use framework::SAMPLES_FILE;
pub(super) use instruments::time_kernels_apart;
pub(super) use suite::{FullListing, ValidationSuite, is_disabled, remark_on, why_skipped};
pub(super) use targets::resolve_target;

use super::{BuildTool, Checks, LaunchContext, Suite};
use crate::event::Events;
use crate::parse::Format;
use crate::plan::{Launch, OpenCl};
use crate::project::manifest::{Rooted, SOURCE_DIR};
use crate::record::OpenClDevice;
use crate::support::error::Result;
use crate::support::values::Variables;
use checks::Backend;

pub(super) const LIBRARY_NAME: &str = "armcl";
pub(super) const DISPLAY_NAME: &str = "ArmCL";

pub(super) const BUILD_TOOLS: [BuildTool; 2] = [
    BuildTool {
        name: "g++",
        purpose: "building ArmCL",
        package: "g++",
    },
    BuildTool {
        name: "scons",
        purpose: "building ArmCL",
        package: "scons",
    },
];

/// In the source tree.
const KERNEL_SOURCES: &str = "src/core/CL/cl_kernels";

pub(super) fn opencl_names() -> Vec<String> {
    ["libOpenCL.so", "libGLES_mali.so", "libmali.so"]
        .map(String::from)
        .into()
}

pub(super) fn uses_opencl(build_options: &Variables) -> bool {
    !options::is_off(build_options, "opencl")
}

pub(super) fn missing_opencl_feature(device: &OpenClDevice) -> Option<&'static str> {
    if device.non_uniform_work_groups {
        None
    } else {
        Some("non-uniform work-groups")
    }
}

pub(super) fn adapt(
    launch: &mut Launch,
    context: &LaunchContext<'_>,
    events: Events<'_>,
) -> Result<()> {
    let target = context.target.as_deref().unwrap_or_default();
    let executable = target.rsplit('/').next().unwrap_or_default();

    let mut checks = ArmclChecks::default();
    if executable.starts_with("graph_") {
        example::adapt_plain(executable, launch, context, &mut checks)?;
    } else if executable.starts_with("benchmark_graph_") {
        example::adapt_wrapped(executable, launch, context, &mut checks)?;
        framework::adapt(launch, context, &mut checks, events)?;
    } else if executable.starts_with("arm_compute_") {
        framework::adapt(launch, context, &mut checks, events)?;
    }

    let runs_tests = !args::has_flag(launch, "--help") && !args::has_flag(launch, "--list-tests");
    if uses_opencl(context.options) {
        launch.opencl = Some(OpenCl {
            names: opencl_names(),
            driver: context.tree.instance.opencl_library.clone(),
            is_hosts_driver: false,
            is_used: runs_tests && checks.backend != Some(Backend::Neon),
            takes_first_device: true,
        });
    }
    link_kernel_sources(launch, context);
    versions::blame_version_for_opencl_3(launch, context.tree);
    if (context.is_profiled || checks.times_opencl_kernels()) && executable.contains("graph_") {
        dispatch_notes::ask_for(launch, context);
    }

    if runs_tests && launch.parser == Some(Format::Armcl) {
        if executable == "arm_compute_validation" {
            launch.suite = ValidationSuite::of(launch, context.roots).map(Suite::Armcl);
        }
        launch.checks = Some(Checks::Armcl(checks));
    }
    Ok(())
}

/// A launch that a profiler counts the dispatches of needs only one iteration.
pub(super) fn make_one_pass(launch: &mut Launch) {
    for arg in launch
        .args
        .iter_mut()
        .filter(|arg| arg.0.starts_with("--iterations="))
    {
        *arg = Rooted::literal("--iterations=1");
    }
}

/// Links `cl_kernels` in the working folder to the kernels' sources, because a build without
/// embedded kernels reads them from there.
fn link_kernel_sources(launch: &mut Launch, context: &LaunchContext<'_>) {
    let options = context.options;
    let is_embedded =
        options.contains_key("embed_kernels") && !options::is_off(options, "embed_kernels");
    if !is_embedded && context.tree.instance.path.join(KERNEL_SOURCES).is_dir() {
        let sources = Rooted::root(SOURCE_DIR).join(KERNEL_SOURCES);
        launch.links.insert("cl_kernels".into(), sources);
    }
}
