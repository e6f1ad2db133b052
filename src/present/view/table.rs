//! A table of texts that does not know how it will be laid out.

use crate::analysis::compare::Verdict;
use crate::record::Status;
use crate::support::units::display::{percent, quantity};

/// What stands in place of a figure that is not known.
pub(super) const NO_FIGURE: &str = "-";

/// Rows of cells, each row with a cell for every column.
#[derive(Debug)]
pub(crate) struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
}

/// The head of a column.
#[derive(Debug, Clone)]
pub(crate) struct Column {
    pub title: String,
    pub alignment: Alignment,
}

/// The side of its column that a text keeps to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Alignment {
    Left,
    Right,
}

/// One text in a table.
#[derive(Debug, Clone, Default)]
pub(crate) struct Cell {
    pub text: String,
    /// What to sort by, where that is not the text.
    pub order: Option<f64>,
    pub tone: Tone,
}

/// What kind of news a text is, for layouts that have colour or emphasis.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Tone {
    #[default]
    Plain,
    Good,
    Bad,
    Unsure,
}

impl Table {
    pub(crate) fn new(
        columns: impl IntoIterator<Item = Column>,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        Self {
            columns: columns.into_iter().collect(),
            rows: rows.into_iter().collect(),
        }
    }

    /// Leaves out the columns that say nothing. The first, which names the rows, always stays.
    pub(crate) fn trimmed(mut self) -> Self {
        for column in (1..self.columns.len()).rev() {
            if self.rows.iter().all(|row| row[column].is_blank()) {
                self.columns.remove(column);
                for row in &mut self.rows {
                    row.remove(column);
                }
            }
        }
        self
    }
}

impl Column {
    /// A column of words, aligned left.
    pub(crate) fn text(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            alignment: Alignment::Left,
        }
    }

    /// A column of figures, aligned right.
    pub(crate) fn number(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            alignment: Alignment::Right,
        }
    }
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
    /// A figure as `show` spells it, or a dash. It sorts by its value.
    pub(crate) fn figure(value: Option<f64>, show: impl FnOnce(f64) -> String) -> Self {
        Self {
            text: value.map_or_else(|| NO_FIGURE.into(), show),
            order: value,
            tone: Tone::Plain,
        }
    }

    pub(crate) fn quantity(value: Option<f64>, unit: &str) -> Self {
        Self::figure(value, |value| quantity(value, unit))
    }

    /// Half the width of an interval, given as a fraction of its mean.
    pub(super) fn plus_minus(fraction: Option<f64>) -> Self {
        Self::figure(fraction, |fraction| format!("±{}", percent(fraction)))
    }

    pub(super) fn verdict(verdict: Verdict) -> Self {
        Self::from(verdict.word()).toned(Tone::of_verdict(verdict))
    }

    pub(crate) fn status(status: &Status) -> Self {
        Self::from(status.word()).toned(Tone::of_status(status))
    }

    pub(super) fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    fn is_blank(&self) -> bool {
        self.text.is_empty() || self.text == NO_FIGURE
    }
}

impl Tone {
    pub(super) fn of_verdict(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Same => Self::Plain,
            Verdict::Faster => Self::Good,
            Verdict::Inconclusive => Self::Unsure,
            Verdict::Slower | Verdict::Wrong => Self::Bad,
        }
    }

    pub(super) fn of_status(status: &Status) -> Self {
        match status {
            Status::Passed => Self::Good,
            _ => Self::Bad,
        }
    }
}

/// A quantity as a cell would show it, for use outside a table.
pub(crate) fn quantity_or_dash(value: Option<f64>, unit: &str) -> String {
    Cell::quantity(value, unit).text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blank_columns_are_trimmed_except_the_first() {
        let columns = ["Name", "Unknown", "Known", "Empty"].map(Column::text);
        let row = vec![
            Cell::default(),
            Cell::quantity(None, "ms"),
            Cell::quantity(Some(1.0), "ms"),
            Cell::default(),
        ];

        let table = Table::new(columns, [row]).trimmed();

        let titles: Vec<&str> = table
            .columns
            .iter()
            .map(|column| column.title.as_str())
            .collect();
        assert_eq!(titles, ["Name", "Known"]);
        assert_eq!(table.rows[0][1].text, "1.000 ms");
    }
}
