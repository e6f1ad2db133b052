//! Reads a launch's arguments as ArmCL does.

use crate::plan::Launch;
use crate::project::manifest::Roots;

pub(super) fn has_flag(launch: &Launch, flag: &str) -> bool {
    launch.args.iter().any(|arg| arg.0 == flag)
}

/// The value in `FLAG=VALUE`. Of a repeated option, ArmCL takes the last.
pub(super) fn value_of(launch: &Launch, flag: &str, roots: &Roots) -> Option<String> {
    let prefix = format!("{flag}=");
    launch
        .args
        .iter()
        .rev()
        .find_map(|arg| arg.text(roots).strip_prefix(&prefix).map(String::from))
}
