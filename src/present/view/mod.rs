//! Results in words and tables, for the terminal, Markdown and HTML to lay out.

pub(crate) mod bisection;
pub(crate) mod comparison;
pub(crate) mod dispatches;
pub(crate) mod facts;
pub(crate) mod history;
pub(crate) mod kernels;
mod labels;
pub(crate) mod output_history;
mod outputs;
pub(crate) mod rerun;
pub(crate) mod run;
pub(crate) mod sides;
pub(crate) mod sweep;
mod table;
pub(crate) mod variants;

pub(super) use labels::MetricLabels;
pub(super) use table::quantity_or_dash;
pub(crate) use table::{Alignment, Cell, Column, Table, Tone};

/// The answer, and the sentences that support it.
#[derive(Debug)]
pub(crate) struct Lead {
    pub title: String,
    pub tone: Tone,
    pub details: Vec<String>,
}

impl Lead {
    fn new(title: String, tone: Tone) -> Self {
        Self {
            title,
            tone,
            details: Vec::new(),
        }
    }
}
