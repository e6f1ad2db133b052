//! Short statements about a run, each under a topic.

mod conditions;
mod origin;
mod profile;
mod resources;

pub(crate) use conditions::{clocks, conditions, doubts};
pub(crate) use origin::{moment, origin};

/// What a run says on one topic.
#[derive(Debug)]
pub(crate) struct Fact {
    pub topic: Topic,
    /// Never empty. It may have several lines.
    pub text: String,
}

/// What a fact is about. Code picks facts by this, and shows them under its label.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Topic {
    // Where the run was made, and from what.
    Run,
    Started,
    Board,
    System,
    Library,
    Compiler,
    BuildOptions,
    Variables,

    // What the profiler saw besides kernels.
    Building,
    DeviceIdle,
    Transfers,
    Maps,
    Allocations,
    LocalSizes,

    // How the run went.
    Backend,
    ColdPass,
    Variant,
    Commit,
    Target,
    Shards,
    Tests,
    Outputs,
    TunerFile,
    Part,
    Continues,
    Repetitions,
    Resources,
    Counters,
    Stopped,
    Order,
    Clocks,
    Heat,
    Energy,
    OpenCl,
}

impl Topic {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Run => "Run",
            Self::Started => "Started",
            Self::Board => "Board",
            Self::System => "System",
            Self::Library => "Library",
            Self::Compiler => "Compiler",
            Self::BuildOptions => "Build options",
            Self::Variables => "Variables",
            Self::Building => "Building",
            Self::DeviceIdle => "Device idle",
            Self::Transfers => "Transfers",
            Self::Maps => "Maps",
            Self::Allocations => "Allocations",
            Self::LocalSizes => "Local sizes",
            Self::Backend => "Ran on",
            Self::ColdPass => "Cold pass",
            Self::Variant => "Variant",
            Self::Commit => "Commit",
            Self::Target => "Target",
            Self::Shards => "Shards",
            Self::Tests => "Tests",
            Self::Outputs => "Outputs",
            Self::TunerFile => "Tuner file",
            Self::Part => "Part",
            Self::Continues => "Continues",
            Self::Repetitions => "Repetitions",
            Self::Resources => "Resources",
            Self::Counters => "Counters",
            Self::Stopped => "Stopped",
            Self::Order => "Order",
            Self::Clocks => "Clocks",
            Self::Heat => "Heat",
            Self::Energy => "Energy",
            Self::OpenCl => "OpenCL",
        }
    }
}

/// A fact for each of the topics on which there is something to say.
fn known(texts: impl IntoIterator<Item = (Topic, Option<String>)>) -> Vec<Fact> {
    texts
        .into_iter()
        .filter_map(|(topic, text)| Some(Fact { topic, text: text? }))
        .filter(|fact| !fact.text.is_empty())
        .collect()
}
