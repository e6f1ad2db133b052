//! Results in words and tables, for the terminal, Markdown and HTML to lay out.

pub(crate) mod comparison;
pub(crate) mod kernels;
pub(crate) mod run;
pub(crate) mod sweep;

use crate::analysis::compare::Verdict;
use crate::record::Status;
pub(crate) use crate::support::units::display::{number, percent, quantity};

#[derive(Debug, Default)]
pub(crate) struct Table {
    /// A title that starts with `>` has its column aligned right.
    pub header: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub(crate) fn new(header: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        Self {
            header: header.iter().map(|title| title.to_string()).collect(),
            rows: rows.into_iter().collect(),
        }
    }

    /// Leaves out the columns that say nothing.
    pub(crate) fn trimmed(mut self) -> Self {
        for column in (1..self.header.len()).rev() {
            if self
                .rows
                .iter()
                .all(|row| matches!(row[column].text.as_str(), "" | "-"))
            {
                self.header.remove(column);
                self.rows.iter_mut().for_each(|row| _ = row.remove(column));
            }
        }
        self
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Cell {
    pub text: String,
    /// What to sort by, where that is not the text.
    pub order: Option<f64>,
    pub tone: Tone,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
    Unsure,
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }
}

impl Cell {
    pub(crate) fn of(value: Option<f64>, show: impl FnOnce(f64) -> String) -> Self {
        Self {
            text: value.map_or_else(|| "-".into(), show),
            order: value,
            tone: Tone::Plain,
        }
    }

    pub(crate) fn quantity(value: Option<f64>, unit: &str) -> Self {
        Self::of(value, |value| quantity(value, unit))
    }

    pub(crate) fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    pub(crate) fn verdict(verdict: Verdict) -> Self {
        let tone = match verdict {
            Verdict::Same => Tone::Plain,
            Verdict::Faster => Tone::Good,
            Verdict::Inconclusive => Tone::Unsure,
            Verdict::Slower => Tone::Bad,
        };
        Self::from(verdict.word()).toned(tone)
    }

    pub(crate) fn status(status: &Status) -> Self {
        Self::from(status.word()).toned(if *status == Status::Passed {
            Tone::Good
        } else {
            Tone::Bad
        })
    }
}

/// The answer, and the sentences that support it.
#[derive(Debug, Default)]
pub(crate) struct Lead {
    pub title: String,
    pub tone: Tone,
    pub details: Vec<String>,
}
