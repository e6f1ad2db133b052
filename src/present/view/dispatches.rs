//! A run's dispatches, one to a row.

use super::{Cell, Column, Table};
use crate::analysis::dispatches::{Dispatch, SlowestDispatches};
use crate::support::text;
use crate::support::units::display::percent;

pub(crate) fn table(slowest: &SlowestDispatches) -> Table {
    let dispatches = &slowest.dispatches;
    let has_tests = dispatches.iter().any(|one| one.test != dispatches[0].test);
    let row = |dispatch: &Dispatch| {
        let share = dispatch
            .ms
            .map(|ms| ms / slowest.total_ms)
            .filter(|share| share.is_finite());
        vec![
            format!("{}#{}", dispatch.kernel, dispatch.number).into(),
            dispatch
                .test
                .clone()
                .filter(|_| has_tests)
                .unwrap_or_default()
                .into(),
            dispatch.layer.clone().unwrap_or_default().into(),
            size(dispatch.gws.as_deref()),
            size(dispatch.lws.as_deref()),
            Cell::quantity(dispatch.ms, "ms"),
            Cell::figure(share, percent),
        ]
    };
    let mut columns = Vec::from(["Dispatch", "Test", "Layer"].map(Column::text));
    columns.extend(["Global", "Local", "Time", "Share"].map(Column::number));
    Table::new(columns, dispatches.iter().map(row)).trimmed()
}

/// Says how many are not in the table.
pub(crate) fn omission(slowest: &SlowestDispatches) -> Option<String> {
    (slowest.omitted > 0).then(|| {
        format!(
            "... and {}",
            text::count(slowest.omitted, "faster dispatch")
        )
    })
}

fn size(sides: Option<&[u64]>) -> Cell {
    let sides = sides.unwrap_or_default().iter().map(u64::to_string);
    sides.collect::<Vec<_>>().join(",").into()
}
