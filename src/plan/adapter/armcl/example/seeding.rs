//! `--seed` and `--tolerance`, two options of armbench's own among a graph's.

use super::request::GraphRequest;
use crate::plan::adapter::LaunchContext;
use crate::plan::{Launch, OutputFile, Shim};
use crate::project::manifest::output_rule;
use crate::support::error::{Error, Result};
use crate::support::values::Variables;

/// The options that would give the graph other data, or read its output.
const DATA_OPTIONS: [&str; 4] = ["data", "image", "labels", "validation-file"];

/// The default tolerances. docs/reference/outputs.md has the errors that they leave room for.
const SINGLE_PRECISION: &str = "1e-3";
const REDUCED_PRECISION: &str = "0.25";

/// Takes the two out of `request`. With a seed, the launch gets the shim and a checked output.
pub(super) fn apply(
    request: &mut GraphRequest,
    launch: &mut Launch,
    context: &LaunchContext<'_>,
) -> Result<()> {
    let tolerance = request.named.shift_remove("tolerance").flatten();
    let Some(seed) = request.named.shift_remove("seed") else {
        return match tolerance {
            Some(_) => Err(
                Error::usage("without SEED, the graph has no output for TOLERANCE")
                    .help("add --env SEED=1"),
            ),
            None => Ok(()),
        };
    };
    let seed = seed.unwrap_or_default();
    let Ok(seed) = seed.parse::<u64>() else {
        return Err(Error::usage(format!(
            "SEED must be a whole number from 0 up, not `{seed}`"
        )));
    };
    check_can_seed(request, context)?;

    // Another seed has another answer, and a quantized graph is another model. So their files have
    // other names, and are not compared.
    let data_type = request.named.get("type").and_then(Option::as_deref);
    let (file, default_tolerance) = match data_type.unwrap_or("F32") {
        "F32" if !request.named.contains_key("fast-math") => {
            (format!("output-{seed}.npy"), SINGLE_PRECISION)
        }
        "F32" | "F16" => (format!("output-{seed}.npy"), REDUCED_PRECISION),
        quantized => (format!("output-{seed}-{quantized}.npy"), "0"),
    };
    let tolerance = tolerance.as_deref().unwrap_or(default_tolerance);
    let rule = output_rule(&file, None, Some(tolerance)).map_err(Error::usage)?;
    launch.outputs.push(OutputFile {
        rule: Some(rule),
        ..OutputFile::kept(file.clone())
    });
    launch.add_shim(Shim {
        name: "seeded_graph".into(),
        env: Variables::from([
            ("ARMBENCH_GRAPH_SEED".into(), seed.to_string()),
            ("ARMBENCH_GRAPH_OUTPUT".into(), file),
        ]),
        notes_file: None,
    });
    Ok(())
}

fn check_can_seed(request: &GraphRequest, context: &LaunchContext<'_>) -> Result<()> {
    let has_data = DATA_OPTIONS
        .iter()
        .any(|option| request.named.contains_key(*option));
    if has_data || !request.positional.is_empty() {
        let error = Error::usage("SEED takes the place of the graph's weights, image and labels");
        return Err(error.help("leave out either SEED or those files"));
    }
    if context.tree.has_feature("seeded-graphs") != Some(true) {
        let name = &context.tree.instance.name;
        let error = Error::usage(format!(
            "SEED needs the headers of ArmCL 20.02 or later, and `{name}` has none"
        ));
        return Err(error.help(
            "add the instance with --source, or put its source beside the prebuilt build/ folder",
        ));
    }
    Ok(())
}
