//! Which graphs a tree can build.

use crate::project::instance::{Kind, Tree};
use crate::support::error::{Error, Result};
use crate::support::text;
use std::fs;

pub(crate) fn target(tree: &Tree<'_>, target: &str) -> Result<String> {
    let Some((prefix, graph)) = ["tests/benchmark_graph_", "examples/graph_"]
        .iter()
        .find_map(|prefix| Some((*prefix, target.strip_prefix(prefix)?)))
    else {
        return Ok(target.into());
    };
    let graph = graph
        .trim_start_matches("benchmark_")
        .trim_start_matches("graph_");
    let is_prebuilt = tree.instance.kind == Kind::Prebuilt;
    let graphs = if is_prebuilt {
        named_like(tree, &format!("build/{prefix}"), "")
    } else {
        named_like(tree, "examples/graph_", ".cpp")
    };
    let instance = format!(
        "instance `{}` ({})",
        tree.instance.name,
        tree.version.as_deref().unwrap_or("version unknown")
    );

    let lacks_harness = if is_prebuilt {
        graphs.is_empty()
    } else {
        tree.has("benchmark-examples") == Some(false)
    };
    if prefix.starts_with("tests/") && lacks_harness {
        let needs = if is_prebuilt {
            "ArmCL v19.11 or later, built with benchmark_examples=1"
        } else {
            "ArmCL v19.11 or later, or a development checkout"
        };
        let help = format!(
            "it needs {needs}; `--cmd-key=run-opencl-{graph}` of test-armcl-opencl times the plain example instead"
        );
        return Err(Error::usage(format!("{instance} has no benchmark_graph_{graph}")).help(help));
    }
    if !text::is_plain_name(graph)
        || (!graphs.is_empty() && !graphs.iter().any(|known| known == graph))
    {
        let name = prefix.rsplit('/').next().unwrap_or(prefix);
        return Err(Error::usage(format!("{instance} has no {name}{graph}"))
            .help(text::suggest(graph, graphs.iter().map(String::as_str))));
    }
    Ok(format!("{prefix}{graph}"))
}

fn named_like(tree: &Tree<'_>, prefix: &str, suffix: &str) -> Vec<String> {
    let (folder, prefix) = prefix.rsplit_once('/').unwrap_or(("", prefix));
    let entries = fs::read_dir(tree.instance.path.join(folder))
        .into_iter()
        .flatten()
        .flatten();
    let mut names: Vec<String> = entries
        .filter_map(|entry| {
            Some(
                entry
                    .file_name()
                    .to_str()?
                    .strip_prefix(prefix)?
                    .strip_suffix(suffix)?
                    .to_owned(),
            )
        })
        .collect();
    names.retain(|name| !name.contains('.'));
    names.sort();
    names
}
