//! Where one run's device time went.

use super::{Cell, Table, percent, quantity};
use crate::record::{Activity, Run, Status, Work};
use crate::support::text;
use indexmap::IndexMap;
use indicatif::BinaryBytes;

/// Per repetition.
#[derive(Default, Clone, Copy)]
struct Row {
    time: f64,
    dispatches: f64,
    untimed: f64,
}

impl Row {
    fn plus(self, other: Self) -> Self {
        Self {
            time: self.time + other.time,
            dispatches: self.dispatches + other.dispatches,
            untimed: self.untimed + other.untimed,
        }
    }
}

/// The profiler's table if there is one, else that of the program's own timers.
pub(crate) fn table(run: &Run, most: usize) -> Table {
    let profiles = profiles(run);
    if profiles.is_empty() {
        timers(run, most)
    } else {
        profile(&profiles, most)
    }
}

/// Those of the repetitions that the metrics come from.
fn profiles(run: &Run) -> Vec<&Activity> {
    let is_counted = |index: &usize| {
        run.metrics
            .iter()
            .any(|metric| metric.kernel.is_some() && metric.counted.contains(index))
    };
    (0..run.repetitions.len())
        .filter(is_counted)
        .filter_map(|index| run.repetitions[index].profile.as_ref())
        .collect()
}

fn profile(profiles: &[&Activity], most: usize) -> Table {
    let (mut rows, count): (IndexMap<&str, Row>, _) = (IndexMap::new(), profiles.len() as f64);
    for kernel in profiles.iter().flat_map(|profile| &profile.kernels) {
        let row = rows.entry(&kernel.name).or_default();
        let (dispatches, untimed) = (
            kernel.dispatches as f64 / count,
            kernel.untimed as f64 / count,
        );
        *row = row.plus(Row {
            time: kernel.total_ms / count,
            dispatches,
            untimed,
        });
    }
    ranked(rows, "Kernel, per repetition", "ms", most)
}

fn timers(run: &Run, most: usize) -> Table {
    let series = run
        .kernel_instruments()
        .first()
        .map(|instrument| run.kernel_series(instrument))
        .unwrap_or_default();
    let (mut rows, unit): (IndexMap<&str, Row>, _) = (
        IndexMap::new(),
        series.first().map_or("", |first| first.unit),
    );
    for one in series.iter().filter(|one| one.unit == unit) {
        let row = rows.entry(one.name).or_default();
        *row = row.plus(Row {
            time: one.mean().unwrap_or_default(),
            dispatches: one.dispatches.unwrap_or_default(),
            untimed: 0.0,
        });
    }
    ranked(rows, "Kernel, per iteration", unit, most)
}

fn ranked(mut rows: IndexMap<&str, Row>, heading: &str, unit: &str, most: usize) -> Table {
    rows.sort_by(|_, a, _, b| b.time.total_cmp(&a.time));
    let all = rows.values().copied().fold(Row::default(), Row::plus);
    let cells = |name: String, row: Row| {
        let timed = Some(row.dispatches - row.untimed).filter(|timed| *timed > 0.0);
        vec![
            name.into(),
            Cell::of(Some(row.dispatches), |count| {
                ((count * 100.0).round() / 100.0).to_string()
            }),
            Cell::quantity(timed.map(|_| row.time), unit),
            Cell::quantity(timed.map(|timed| row.time / timed), unit),
            Cell::of(
                timed
                    .filter(|_| all.time > 0.0)
                    .map(|_| row.time / all.time),
                percent,
            ),
            Cell::of(Some(row.untimed).filter(|_| all.untimed > 0.0), |count| {
                format!("{:.0}", count.ceil())
            }),
        ]
    };
    let others = (rows.len() > most).then(|| {
        let name = format!("({})", text::count(rows.len() - most, "other kernel"));
        cells(
            name,
            rows.values()
                .skip(most)
                .copied()
                .fold(Row::default(), Row::plus),
        )
    });
    let shown = rows
        .iter()
        .take(most)
        .map(|(name, row)| cells(name.to_string(), *row));
    Table::new(
        &[
            heading,
            ">Dispatches",
            ">Total",
            ">Mean",
            ">Share",
            ">Untimed",
        ],
        shown.chain(others),
    )
    .trimmed()
}

/// The rest of a profile, per repetition.
pub(super) fn facts(run: &Run) -> Vec<(&'static str, Option<String>)> {
    let (profiles, Some(profile)) = (profiles(run), &run.profile) else {
        return Vec::new();
    };
    let mean = |value: &dyn Fn(&Activity) -> f64| {
        profiles.iter().map(|one| value(one)).sum::<f64>() / profiles.len() as f64
    };
    let work = |of: fn(&Activity) -> Work, noun: &str| {
        let [calls, bytes, untimed] = [
            |work: Work| work.calls,
            |work: Work| work.bytes,
            |work: Work| work.untimed,
        ]
        .map(|value| mean(&|one| value(of(one)) as f64).ceil() as u64);
        let bytes = if bytes > 0 {
            format!(", {}", BinaryBytes(bytes))
        } else {
            String::new()
        };
        let time = quantity(mean(&|one| of(one).total_ms), "ms");
        let time = match untimed {
            0 => time,
            _ if untimed == calls => "untimed".into(),
            _ => format!("{time} with {untimed} untimed"),
        };
        (calls > 0).then(|| format!("{}{bytes}, {time}", text::count(calls, noun)))
    };
    let (idle, span) = (mean(&|one| one.idle_ms), mean(&|one| one.span_ms));
    let idle = (span > 0.0).then(|| match mean(&|one| one.untimed as f64) {
        0.0 => format!(
            "{} between kernels, {:.0}% of the {} from first to last",
            quantity(idle, "ms"),
            100.0 * idle / span,
            quantity(span, "ms")
        ),
        _ => "unknown, because some dispatches were not timed".into(),
    });
    let sizes = profile
        .local_sizes
        .iter()
        .filter(|_| run.status == Status::Passed);
    let sizes = sizes.map(|size| {
        format!(
            "{size} overridden in {}",
            text::count(size.dispatches, "dispatch")
        )
    });
    vec![
        ("Building", work(|one| one.builds, "build")),
        ("Device idle", idle),
        ("Transfers", work(|one| one.transfers, "call")),
        ("Maps", work(|one| one.maps, "call")),
        ("Allocations", work(|one| one.allocations, "call")),
        ("Local sizes", Some(sizes.collect::<Vec<_>>().join("\n"))),
    ]
}
