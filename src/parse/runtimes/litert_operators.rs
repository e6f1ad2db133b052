//! The table of operators that `benchmark_model --enable_op_profiling=true` prints.
//!
//! ```text
//! INFO: Operator-wise Profiling Info for Regular Benchmark Runs:
//! ============================== Run Order ==============================
//!     [node type]  [first]  [avg ms]  [%]      [cdf%]   [mem KB]  [times called]  [Name]
//!         CONV_2D    0.836     2.811  87.845%  87.845%     0.000               1  [conv1]:0
//! ```
//!
//! A table before it times the initialisation, and two after it repeat it.

use super::litert_delegation::BUILT_IN;
use super::{Namesakes, clipped, has_room, number, time_of};
use crate::parse::Collector;
use crate::record::{Kernel, KernelKind};
use crate::support::text::pattern;

/// Where in the output the reader is.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
enum Place {
    #[default]
    Before,
    AtTitle,
    InTable,
    After,
}

#[derive(Debug, Default)]
pub(super) struct OperatorTable {
    place: Place,
    /// Versions differ in them.
    columns: Vec<String>,
    rows: Vec<Row>,
    namesakes: Namesakes,
}

#[derive(Debug)]
struct Row {
    name: String,
    implementation: String,
    is_delegated: bool,
    milliseconds: f64,
}

impl OperatorTable {
    /// Returns whether the line is one of the table.
    pub(super) fn read_line(&mut self, line: &str) -> bool {
        let is_rule = line.trim_start().starts_with("=====");
        match self.place {
            Place::Before if line.contains("Operator-wise Profiling Info for Regular") => {
                self.place = Place::AtTitle;
            }
            Place::AtTitle if is_rule => self.place = Place::InTable,
            Place::InTable if is_rule => self.place = Place::After,
            Place::InTable if self.columns.is_empty() => {
                let headings = pattern!(r"\[([^\]]+)\]").captures_iter(line);
                self.columns = headings.map(|groups| clipped(&groups[1])).collect();
            }
            Place::InTable if has_room(self.rows.len()) => {
                let row = self.read_row(line);
                self.rows.extend(row);
            }
            _ => return false,
        }
        true
    }

    /// A pasted log may have spaces for its tabs, so the cells are told by their being numbers.
    fn read_row(&mut self, line: &str) -> Option<Row> {
        let row = pattern!(r"^\s*(\S.*?)((?:\s+-?[\d.]+(?:e[-+]?\d+)?%?){5,})\s+(\S.*?)\s*$");
        let (_, [node_type, figures, label]) = row.captures(line)?.extract();
        let figure = |heading: &str| {
            let mut cells = self.columns.iter().skip(1).zip(figures.split_whitespace());
            number(cells.find(|(column, _)| *column == heading)?.1)
        };
        let milliseconds = figure("avg ms")? * figure("times called").unwrap_or(1.0);

        // XNNPACK's rows have no name from the model: `Delegate/Convolution (NHWC, QC8) IGEMM:0`.
        let label = pattern!(r":\d+$").replace(label, "");
        let name = match label.strip_prefix("Delegate/") {
            Some(routine) => routine.split(" (").next()?,
            None => label.trim_start_matches('[').trim_end_matches(']'),
        };
        Some(Row {
            name: self.namesakes.number(name),
            implementation: clipped(node_type),
            is_delegated: label.starts_with("Delegate/") || node_type.contains("Delegate"),
            milliseconds,
        })
    }

    pub(super) fn is_whole(&self) -> bool {
        matches!(self.place, Place::Before | Place::After)
    }

    pub(super) fn undelegated(&self) -> Vec<String> {
        let rows = self.rows.iter().filter(|row| !row.is_delegated);
        rows.map(|row| row.name.clone()).collect()
    }

    pub(super) fn report(&self, delegate: Option<&str>, collector: &mut Collector<'_>) {
        for row in &self.rows {
            let backend = if row.is_delegated {
                delegate
            } else {
                Some(BUILT_IN)
            };
            let operator = Kernel {
                backend: backend.map(String::from),
                implementation: Some(row.implementation.clone()),
                ..Kernel::named(&row.name)
            };
            collector.measure(time_of(
                KernelKind::Operator,
                operator,
                row.milliseconds,
                "ms",
            ));
        }
    }
}
