//! A sweep's points as tables: before they run, and with their figures.

use super::{axis_title, is_contest, magnitude};
use crate::analysis::ranking::{PointFigure, RankedPoint, Ranking};
use crate::plan::adapter::naming::short_metric_name;
use crate::present::view::comparison::ratio_as_change;
use crate::present::view::{Cell, Column, Table, Tone, outputs};
use crate::record::{Commit, Point};
use indexmap::IndexSet;
use std::collections::HashSet;

/// The points of a dry run, with all their settings and what would keep them from running.
pub(crate) fn points(points: &[Point]) -> Table {
    let axes: Vec<String> = Point::axes_of(points)
        .into_iter()
        .map(String::from)
        .collect();
    let mut columns = leading_columns(&axes);
    columns.push(Column::text("Cannot run"));

    let rows = points.iter().enumerate().map(|(index, point)| {
        let error = point.error.as_deref().unwrap_or_default();
        let mut cells = leading_cells(index, point, &axes);
        cells.push(error.lines().next().unwrap_or_default().into());
        cells
    });
    Table::new(columns, rows).trimmed()
}

/// The points in the sweep's order, with their figures and verdicts.
pub(crate) fn table(ranking: &Ranking) -> Table {
    let layout = RankingLayout::of(ranking);
    let points = ranking.points.iter().enumerate();
    let rows = points.map(|(index, point)| layout.row(index, point));
    Table::new(layout.columns(), rows).trimmed()
}

/// What the columns and all the rows of a ranking's table must agree on.
struct RankingLayout<'a> {
    ranking: &'a Ranking,
    /// Each has a column of its own.
    rails: IndexSet<&'a str>,
    /// The short name of the metric, if all points have the same. Otherwise each row names its own.
    shared_metric: Option<&'a str>,
    /// The index of each workload's best point, if it has rivals other than its baseline.
    best: HashSet<usize>,
}

impl<'a> RankingLayout<'a> {
    fn of(ranking: &'a Ranking) -> Self {
        let figures = ranking
            .points
            .iter()
            .filter_map(|point| point.metric.as_ref());
        let names: IndexSet<&str> = figures
            .map(|figure| short_metric_name(&figure.name))
            .collect();
        let workloads = ranking.by_workload(|point| point.metric.as_ref());
        let contests = workloads.iter().filter(|placings| is_contest(placings));
        Self {
            best: contests.map(|placings| placings[0].index).collect(),
            ranking,
            rails: ranking.rails(),
            shared_metric: (names.len() == 1).then(|| names[0]),
        }
    }

    fn columns(&self) -> Vec<Column> {
        let mut columns = leading_columns(&self.ranking.axes);
        columns.extend([
            Column::text("Commit"),
            Column::text("Board"),
            Column::text("Status"),
            Column::text("Metric"),
            Column::number(self.shared_metric.unwrap_or("Mean")),
            Column::number("95% interval"),
        ]);
        columns.extend(self.rails.iter().copied().map(Column::number));
        columns.extend([
            Column::number(outputs::ERROR_COLUMN),
            Column::number("Change"),
            Column::text("Verdict"),
            // The mark of the best point needs no title.
            Column::text(""),
            Column::number("Run"),
        ]);
        columns
    }

    fn row(&self, index: usize, ranked: &RankedPoint) -> Vec<Cell> {
        let mut cells = leading_cells(index, &ranked.point, &self.ranking.axes);
        let commit = ranked
            .stored
            .as_ref()
            .and_then(|stored| stored.run.commit());
        cells.push(commit.map(Commit::label).unwrap_or_default().into());
        cells.push(remote_board(ranked).into());
        cells.push(Cell::status(&ranked.status));
        cells.extend(self.figure_cells(ranked.metric.as_ref()));

        for rail in &self.rails {
            let joules = ranked.energy_of(rail).map(|figure| figure.mean);
            cells.push(Cell::quantity(joules, "J"));
        }

        let mark = if self.best.contains(&index) {
            "best"
        } else {
            ""
        };
        cells.extend([
            outputs::error_cell(&ranked.outputs),
            Cell::figure(ranked.ratio, ratio_as_change),
            verdict_cell(ranked),
            Cell::from(mark).toned(Tone::Good),
            ranked.point.run.as_deref().unwrap_or_default().into(),
        ]);
        cells
    }

    /// The metric's name, its mean and its interval.
    fn figure_cells(&self, figure: Option<&PointFigure>) -> [Cell; 3] {
        let Some(figure) = figure else {
            return [
                Cell::default(),
                Cell::quantity(None, ""),
                Cell::plus_minus(None),
            ];
        };
        let name = match self.shared_metric {
            Some(_) => "",
            None => short_metric_name(&figure.name),
        };
        [
            name.into(),
            Cell::quantity(Some(figure.mean), &figure.unit),
            Cell::plus_minus(precision(figure)),
        ]
    }
}

/// The columns that both tables start with: the point's number, and its setting on each axis.
fn leading_columns(axes: &[String]) -> Vec<Column> {
    let mut columns = vec![Column::number("#")];
    columns.extend(axes.iter().map(|axis| Column::text(axis_title(axis))));
    columns
}

fn leading_cells(index: usize, point: &Point, axes: &[String]) -> Vec<Cell> {
    let number = (index + 1) as f64;
    let mut cells = vec![Cell::figure(Some(number), |number| number.to_string())];
    for axis in axes {
        let setting = point.settings.get(axis).map_or("", String::as_str);
        cells.push(Cell {
            order: magnitude(setting),
            ..setting.into()
        });
    }
    cells
}

/// It says so if the verdict is not that of the figure in its row.
fn verdict_cell(ranked: &RankedPoint) -> Cell {
    let mut cell = ranked.verdict.map(Cell::verdict).unwrap_or_default();
    if ranked
        .own_change()
        .is_some_and(|own| ranked.verdict.is_some_and(|verdict| verdict != own.verdict))
    {
        cell.text += " in another metric";
    }
    cell
}

/// The board that the point was sent to. Empty if it ran on this machine, or not at all.
fn remote_board(ranked: &RankedPoint) -> &str {
    match &ranked.stored {
        Some(stored) if stored.run.target.is_some() => stored.run.board_label(),
        _ => "",
    }
}

/// Half the 95% interval, as a fraction of the mean.
fn precision(figure: &PointFigure) -> Option<f64> {
    let fraction = (figure.ci_high? - figure.mean) / figure.mean.abs();
    fraction.is_finite().then_some(fraction)
}
