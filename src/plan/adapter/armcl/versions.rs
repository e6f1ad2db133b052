//! Makes up for the ways in which ArmCL's versions differ.

use crate::plan::Launch;
use crate::project::instance::InstanceTree;
use crate::support::values::Variables;

const CXX_FLAGS: &str = "extra_cxx_flags";
const CC_FLAGS: &str = "extra_cc_flags";

/// Of a symptom in the library's manifest.
const NON_UNIFORM_SYMPTOM: &str = "non-uniform-work-groups";

pub(in crate::plan::adapter) fn fit_options(tree: &InstanceTree<'_>, options: &mut Variables) {
    // From v25.03, ArmCL's own -O3 follows the C++ flags, and only the C flags follow that.
    if tree.has_feature("optimises-in-ccflags") == Some(true)
        && optimisation_in(options, CC_FLAGS).is_none()
        && let Some(level) = optimisation_in(options, CXX_FLAGS)
    {
        append(options, CC_FLAGS, &level);
    }
    // Up to v22.05, the graphs rely on other headers to include this one, as GCC 12's do not.
    if tree.has_feature("includes-iterator") == Some(false) && has_npy_header(tree) {
        append(options, CXX_FLAGS, "-include iterator");
    }
}

fn has_npy_header(tree: &InstanceTree<'_>) -> bool {
    tree.instance.path.join("include/libnpy/npy.hpp").exists()
}

/// The `-O` flag that wins among an option's flags.
fn optimisation_in(options: &Variables, option: &str) -> Option<String> {
    let mut flags = options.get(option)?.split_whitespace();
    flags.rfind(|flag| flag.starts_with("-O")).map(String::from)
}

fn append(options: &mut Variables, option: &str, flag: &str) {
    let flags = options.entry(option.into()).or_default();
    if !flags.contains(flag) {
        *flags = format!("{flags} {flag}").trim_start().into();
    }
}

/// An old version takes an OpenCL 3 driver for one without non-uniform work-groups.
pub(super) fn blame_version_for_opencl_3(launch: &mut Launch, tree: &InstanceTree<'_>) {
    if tree.has_feature("opencl-3") != Some(false) {
        return;
    }
    let mut symptoms = launch.symptoms.iter_mut();
    if let Some(symptom) = symptoms.find(|symptom| symptom.code == NON_UNIFORM_SYMPTOM) {
        symptom.cause = "ArmCL found no non-uniform work-groups: up to v22.05 it does not know \
            OpenCL 3, and needs OpenCL 2 or cl_arm_non_uniform_work_group_size"
            .into();
        symptom.cure = "with an OpenCL 3 driver, use ArmCL v22.08 or later".into();
    }
}
