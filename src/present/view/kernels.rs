//! Where one run's device time went, kernel by kernel.

use super::{Cell, Column, Table};
use crate::analysis::series::kernels;
use crate::record::{Activity, Kernel, KernelKind, Run};
use crate::support::text;
use crate::support::units::display::percent;
use indexmap::IndexMap;
use std::collections::HashMap;

/// Starts the row of a kernel that is a part of the operator above it.
const UNDER: &str = "  -";

/// The `max_kernels` kernels that took longest, and one row for all the others.
pub(crate) fn table(run: &Run, max_kernels: usize) -> Table {
    KernelBreakdown::of(run).table(max_kernels)
}

/// The profiles of the repetitions that the kernels' metrics come from.
pub(super) fn counted_profiles(run: &Run) -> Vec<&Activity> {
    let is_counted = |index: usize| {
        let mut of_kernels = run.metrics.iter().filter(|metric| metric.kernel.is_some());
        of_kernels.any(|metric| metric.counted.contains(&index))
    };
    run.repetitions
        .iter()
        .enumerate()
        .filter(|(index, _)| is_counted(*index))
        .filter_map(|(_, repetition)| repetition.profile.as_ref())
        .collect()
}

/// The cost of each of a run's kernels.
pub(crate) struct KernelBreakdown<'a> {
    kind: KernelKind,
    /// What a cost is for: a repetition or an iteration.
    period: &'static str,
    unit: &'a str,
    /// By the kernel's name, the costliest first.
    costs: IndexMap<&'a str, KernelCost>,
    /// By the name of a runtime's operator.
    details: HashMap<&'a str, OperatorDetails<'a>>,
}

/// What a runtime says about an operator, besides its time.
#[derive(Default)]
struct OperatorDetails<'a> {
    operator: Option<&'a Kernel>,
    /// The library's kernels that did its work, each with its time.
    kernels: Vec<(&'a str, f64)>,
}

/// What one or more kernels cost, on average.
#[derive(Default, Clone, Copy)]
struct KernelCost {
    /// The total time of the dispatches that were timed.
    time: f64,
    dispatches: f64,
    /// How many of the dispatches were not timed.
    untimed: f64,
}

impl<'a> KernelBreakdown<'a> {
    /// Takes the costs from the profiler if it ran, else from the program's own timers.
    pub(crate) fn of(run: &'a Run) -> Self {
        let profiles = counted_profiles(run);
        let mut breakdown = if profiles.is_empty() {
            Self::of_timers(run)
        } else {
            Self::of_profiles(&profiles)
        };
        breakdown
            .costs
            .sort_by(|_, a, _, b| b.time.total_cmp(&a.time));
        breakdown
    }

    fn of_profiles(profiles: &[&'a Activity]) -> Self {
        let repetitions = profiles.len() as f64;
        let mut costs: IndexMap<&str, KernelCost> = IndexMap::new();
        for kernel in profiles.iter().flat_map(|profile| &profile.kernels) {
            costs.entry(&kernel.name).or_default().add(KernelCost {
                time: kernel.total_ms / repetitions,
                dispatches: kernel.dispatches as f64 / repetitions,
                untimed: kernel.untimed as f64 / repetitions,
            });
        }
        Self {
            kind: KernelKind::Kernel,
            period: "repetition",
            unit: "ms",
            costs,
            details: HashMap::new(),
        }
    }

    fn of_timers(run: &'a Run) -> Self {
        let all_series = kernels::by_first_instrument(run);
        let unit = all_series.first().map_or("", |first| first.unit);

        let mut costs: IndexMap<&str, KernelCost> = IndexMap::new();
        for series in all_series.iter().filter(|series| series.unit == unit) {
            costs.entry(series.name).or_default().add(KernelCost {
                time: series.mean().unwrap_or_default(),
                dispatches: series.dispatches.unwrap_or_default(),
                untimed: 0.0,
            });
        }
        let kind = kernels::kind_of_kernels(run);
        Self {
            kind,
            period: if kind == KernelKind::Primitive {
                "repetition"
            } else {
                "iteration"
            },
            unit,
            costs,
            details: if kind == KernelKind::Kernel {
                HashMap::new()
            } else {
                operator_details(run)
            },
        }
    }

    /// The `max_kernels` kernels that took longest, and one row for all the others.
    pub(crate) fn table(&self, max_kernels: usize) -> Table {
        let total = KernelCost::sum(self.costs.values());
        let mut rows = Vec::new();
        for (name, cost) in self.costs.iter().take(max_kernels) {
            rows.push(self.row(name, *cost, total));
            for (kernel, time) in self.kernels_under(name) {
                let cost = KernelCost {
                    time: *time,
                    dispatches: 1.0,
                    untimed: 0.0,
                };
                rows.push(self.row(&format!("{UNDER} {kernel}"), cost, total));
            }
        }

        if self.costs.len() > max_kernels {
            let noun = format!("other {}", self.kind.word());
            let name = format!("({})", text::count(self.costs.len() - max_kernels, &noun));
            let others = KernelCost::sum(self.costs.values().skip(max_kernels));
            rows.push(self.row(&name, others, total));
        }

        let heading = format!("{}, per {}", self.kind.heading(), self.period);
        let calls = if self.kind == KernelKind::Kernel {
            "Dispatches"
        } else {
            "Calls"
        };
        let mut columns = vec![Column::text(heading)];
        columns.extend([calls, "Total", "Mean", "Share", "Untimed"].map(Column::number));
        columns.push(Column::text("Ran on"));
        Table::new(columns, rows).trimmed()
    }

    fn kernels_under(&self, operator: &str) -> &[(&'a str, f64)] {
        self.details
            .get(operator)
            .map_or(&[], |details| &details.kernels)
    }

    /// The rows of an operator's kernels say how it is implemented, if there are any.
    fn ran_on(&self, name: &str) -> Option<String> {
        let details = self.details.get(name)?;
        let operator = details.operator?;
        if details.kernels.is_empty() {
            operator.ran_on()
        } else {
            operator.backend.clone()
        }
    }

    /// How much each row of the whole table matters: its time or, if no kernel was timed, its dispatches.
    pub(crate) fn weights(&self) -> Vec<f64> {
        let costs = || self.costs.values();
        if costs().any(KernelCost::is_timed) {
            let mut times = Vec::new();
            for (name, cost) in &self.costs {
                times.push(cost.known_time().unwrap_or(0.0));
                times.extend(self.kernels_under(name).iter().map(|(_, time)| time));
            }
            times
        } else {
            costs().map(|cost| cost.untimed).collect()
        }
    }

    fn row(&self, name: &str, cost: KernelCost, total: KernelCost) -> Vec<Cell> {
        let time = cost.known_time();
        let time_per_dispatch = time.map(|time| time / cost.timed_dispatches());
        let share = if total.time > 0.0 {
            time.map(|time| time / total.time)
        } else {
            None
        };
        let untimed = (total.untimed > 0.0).then_some(cost.untimed);
        // An operator has one time for a pass, and no count of calls.
        let has_calls = self.kind != KernelKind::Operator;

        vec![
            name.into(),
            Cell::figure(has_calls.then_some(cost.dispatches), at_most_two_decimals),
            Cell::quantity(time, self.unit),
            Cell::quantity(time_per_dispatch.filter(|_| has_calls), self.unit),
            Cell::figure(share, percent),
            Cell::figure(untimed, |count| format!("{:.0}", count.ceil())),
            self.ran_on(name).unwrap_or_default().into(),
        ]
    }
}

fn operator_details(run: &Run) -> HashMap<&str, OperatorDetails<'_>> {
    let mut details: HashMap<&str, OperatorDetails<'_>> = HashMap::new();
    for metric in &run.metrics {
        let Some((kernel, time)) = metric.kernel.as_ref().zip(metric.mean) else {
            continue;
        };
        match &kernel.node {
            Some(operator) => details
                .entry(operator)
                .or_default()
                .kernels
                .push((&kernel.name, time)),
            None => details.entry(&kernel.name).or_default().operator = Some(kernel),
        }
    }
    details
}

fn at_most_two_decimals(value: f64) -> String {
    ((value * 100.0).round() / 100.0).to_string()
}

impl KernelCost {
    fn sum<'a>(costs: impl Iterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for cost in costs {
            sum.add(*cost);
        }
        sum
    }

    fn add(&mut self, more: Self) {
        self.time += more.time;
        self.dispatches += more.dispatches;
        self.untimed += more.untimed;
    }

    fn timed_dispatches(&self) -> f64 {
        self.dispatches - self.untimed
    }

    fn is_timed(&self) -> bool {
        self.timed_dispatches() > 0.0
    }

    /// The time, if any dispatch was timed. Otherwise it is unknown rather than zero.
    fn known_time(&self) -> Option<f64> {
        self.is_timed().then_some(self.time)
    }
}
