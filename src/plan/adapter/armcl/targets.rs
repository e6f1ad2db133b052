//! Which graphs a tree can build.

use super::options;
use crate::project::instance::{InstanceKind, InstanceTree};
use crate::support::error::{Error, Result};
use crate::support::text;
use crate::support::values::Variables;
use std::fs;
use std::path::Path;

/// The two executables that ArmCL makes of each graph.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum GraphForm {
    /// Wrapped in the test framework, which times it.
    Benchmark,
    Example,
}

impl GraphForm {
    /// Its folder in the build.
    fn folder(self) -> &'static str {
        match self {
            Self::Benchmark => "tests",
            Self::Example => "examples",
        }
    }

    /// What stands before the graph's name in the file's.
    fn prefix(self) -> &'static str {
        match self {
            Self::Benchmark => "benchmark_graph_",
            Self::Example => "graph_",
        }
    }

    /// The graph's name, if `target` is a graph in this form: `alexnet` for
    /// `examples/graph_alexnet`. A doubled prefix is dropped too, since users may give a whole
    /// file's name where the manifest wants only the graph's.
    fn graph_in(self, target: &str) -> Option<&str> {
        let file = target.strip_prefix(self.folder())?.strip_prefix('/')?;
        let graph = file.strip_prefix(self.prefix())?;
        Some(
            graph
                .trim_start_matches("benchmark_")
                .trim_start_matches("graph_"),
        )
    }
}

/// A graph's path in the build, if the tree has that graph. Any other target passes as it is.
pub(in crate::plan::adapter) fn resolve_target(
    tree: &InstanceTree<'_>,
    options: &Variables,
    target: &str,
) -> Result<String> {
    for form in [GraphForm::Benchmark, GraphForm::Example] {
        if let Some(graph) = form.graph_in(target) {
            check_builds_graphs(tree, options)?;
            return resolve_graph(tree, form, graph);
        }
    }
    Ok(target.into())
}

fn check_builds_graphs(tree: &InstanceTree<'_>, options: &Variables) -> Result<()> {
    let is_old = tree.has_feature("graph-backends") == Some(false)
        || tree.has_feature("first-graph-api") == Some(true);
    let needs_both_backends = is_old && !tree.instance.is_prebuilt();
    let mut backends = ["neon", "opencl"].into_iter();
    match backends.find(|backend| options::is_off(options, backend)) {
        Some(off) if needs_both_backends => {
            let error = Error::usage(format!("{} builds no graphs with {off}=0", describe(tree)));
            Err(error.help(
                "up to v18.03 they need both neon=1 and opencl=1, and so an Arm machine or a --target",
            ))
        }
        _ => Ok(()),
    }
}

fn resolve_graph(tree: &InstanceTree<'_>, form: GraphForm, graph: &str) -> Result<String> {
    let graphs = graphs_of(tree, form);
    if form == GraphForm::Benchmark
        && let Some(needs) = unmet_benchmark_needs(tree, &graphs)
    {
        let error = Error::usage(format!("{} has no benchmark_graph_{graph}", describe(tree)));
        return Err(error.help(format!(
            "it needs {needs}; `armbench benchmark armcl-example --env GRAPH={graph}` times the plain example instead"
        )));
    }

    let file = format!("{}{graph}", form.prefix());
    // A tree that shows no graphs at all gets the benefit of the doubt.
    let may_exist = graphs.is_empty() || graphs.iter().any(|known| known == graph);
    if !may_exist || !text::is_plain_name(graph) {
        let error = Error::usage(format!("{} has no {file}", describe(tree)));
        return Err(error.help(text::suggest(graph, graphs.iter().map(String::as_str))));
    }
    Ok(format!("{}/{file}", form.folder()))
}

/// What a tree would have to be to have graph benchmarks, if it has none.
fn unmet_benchmark_needs(tree: &InstanceTree<'_>, graphs: &[String]) -> Option<&'static str> {
    if tree.instance.kind == InstanceKind::Prebuilt {
        graphs
            .is_empty()
            .then_some("ArmCL v19.11 or later, built with benchmark_examples=1")
    } else if tree.has_feature("benchmark-examples") == Some(false) {
        Some("ArmCL v19.11 or later, or a development checkout")
    } else {
        None
    }
}

fn describe(tree: &InstanceTree<'_>) -> String {
    let version = tree.version.as_deref().unwrap_or("version unknown");
    format!("instance `{}` ({version})", tree.instance.name)
}

/// A prebuilt tree has the graphs that were built, and any other those whose source it has.
fn graphs_of(tree: &InstanceTree<'_>, form: GraphForm) -> Vec<String> {
    let root = &tree.instance.path;
    if tree.instance.kind == InstanceKind::Prebuilt {
        names_between(&root.join("build").join(form.folder()), form.prefix(), "")
    } else {
        names_between(&root.join("examples"), "graph_", ".cpp")
    }
}

/// What stands between `prefix` and `suffix` in the names of the folder's files, sorted.
fn names_between(folder: &Path, prefix: &str, suffix: &str) -> Vec<String> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };
    let mut names = Vec::new();
    for entry in entries.flatten() {
        let file_name = entry.file_name();
        let name = file_name
            .to_str()
            .and_then(|name| name.strip_prefix(prefix)?.strip_suffix(suffix));
        // Object files lie beside the executables.
        if let Some(name) = name
            && !name.contains('.')
        {
            names.push(name.to_owned());
        }
    }
    names.sort();
    names
}
