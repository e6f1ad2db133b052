//! A graph's arguments until v18.05: a number for the target, then its files in a fixed order.

use super::paths;
use super::request::{GraphRequest, GraphTarget};
use crate::plan::Launch;
use crate::plan::adapter::LaunchContext;
use crate::support::error::{Error, Result};

/// Spells `request` as positional arguments. The first is 0 for Neon, 1 for OpenCL, or 2 for OpenCL
/// with the tuner. Those that name existing files are added to `launch.user_files`.
pub(super) fn spell(
    request: GraphRequest,
    executable: &str,
    launch: &mut Launch,
    context: &LaunchContext<'_>,
) -> Result<Vec<String>> {
    check_is_supported(&request, executable, context)?;

    let mut args = Vec::new();
    match request.target {
        Some(GraphTarget::Neon) => args.push("0".into()),
        Some(_) if request.tunes => args.push("2".into()),
        Some(_) => args.push("1".into()),
        None => {}
    }
    for value in request.positional {
        let path = context.user_folder.join(&value);
        if path.exists() {
            args.push(paths::absolute(&value, context.user_folder));
            launch.user_files.push(path);
        } else {
            args.push(value);
        }
    }
    Ok(args)
}

fn check_is_supported(
    request: &GraphRequest,
    executable: &str,
    context: &LaunchContext<'_>,
) -> Result<()> {
    let version = context.tree.version.as_deref().unwrap_or("this version");
    if let Some(key) = request.named.keys().next() {
        let error = Error::usage(format!(
            "{executable} of ArmCL {version} cannot take --{key}"
        ));
        return Err(error.help("named options came with v18.08"));
    }
    if request.tunes && context.tree.has_feature("tuner") == Some(false) {
        let error = Error::usage(format!("the graphs of ArmCL {version} have no tuner"));
        return Err(error.help("it came with v18.02; use ARGS=1"));
    }
    Ok(())
}
