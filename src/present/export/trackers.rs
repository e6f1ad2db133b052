//! For services that track figures over time: Bencher, and github-action-benchmark.

use crate::analysis::series::Series;
use crate::present::view;
use crate::record::{Better, Run};
use crate::support::error::{Error, Result};
use crate::support::{stats, text, units};
use indexmap::IndexMap;
use serde_json::{Value, json};

/// The primary metrics and each kernel's total, under names that stay the same from run to run.
fn named(run: &Run) -> Result<IndexMap<String, Series<'_>>> {
    let variables = run
        .request
        .iter()
        .flat_map(|request| &request.env)
        .map(|(name, value)| format!(" {name}={value}"));
    let (subject, mut all) = (
        view::run::subject(run) + &variables.collect::<String>(),
        IndexMap::new(),
    );
    for series in run.tracked_series() {
        let parts = [
            Some(subject.as_str()),
            series.test,
            series.dispatches.map(|_| "kernel"),
            Some(series.name),
        ];
        let name = text::printable(&parts.into_iter().flatten().collect::<Vec<_>>().join(" / "))
            .into_owned();
        // Bencher takes 1,024 bytes.
        let name = text::head(&name, 1_000);
        let free = [name.to_owned()]
            .into_iter()
            .chain((2..).map(|number| format!("{name} #{number}")))
            .find(|name| !all.contains_key(name));
        all.extend(free.map(|name| (name, series)));
    }
    if all.is_empty() {
        return Err(Error::usage(format!(
            "{} has no figure to export: its status is {}",
            run.id,
            run.status.word()
        )));
    }
    Ok(all)
}

/// The format has no units, so a measure's name must tell its unit. Its `latency` is in nanoseconds.
pub(crate) fn bencher(run: &Run) -> Result<Value> {
    let benchmark = |(name, series): (String, Series<'_>)| {
        let unit = series
            .unit
            .replace('/', " per ")
            .replace('%', "percent")
            .to_lowercase();
        let slug = unit
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("-");
        let (measure, factor) = match units::factor(series.unit, "ns") {
            Some(factor) => ("latency", factor),
            None => (
                if slug.is_empty() {
                    "value"
                } else {
                    text::head(&slug, 64)
                },
                1.0,
            ),
        };
        let mean = series.mean()?;
        let mut metric = json!({ "value": mean * factor });
        if let Some(half) = stats::half_width(&series.values) {
            (metric["lower_value"], metric["upper_value"]) =
                (json!((mean - half) * factor), json!((mean + half) * factor));
        }
        Some((name, json!({ measure: metric })))
    };
    Ok(named(run)?.into_iter().filter_map(benchmark).collect())
}

/// One file has one direction. Also returns a warning about the metrics that have the other.
pub(crate) fn github(run: &Run, better: Option<Better>) -> Result<(Value, Option<String>)> {
    let all = named(run)?;
    let direction = better.unwrap_or(all[0].better);
    let (kept, left): (Vec<_>, Vec<_>) = all
        .into_iter()
        .partition(|(_, series)| series.better == direction);
    let other = if direction == Better::Lower {
        "higher"
    } else {
        "lower"
    };
    if kept.is_empty() {
        return Err(
            Error::usage(format!("for every metric of {}, {other} is better", run.id))
                .help(format!("use --better {other}")),
        );
    }
    let entry = |(name, series): (String, Series<'_>)| {
        let extra = format!(
            "{}; {}",
            text::count(series.values.len(), "repetition"),
            view::run::clocks(run)
        );
        let mut entry = json!({ "name": name, "unit": text::printable(series.unit), "value": series.mean(), "extra": extra });
        stats::half_width(&series.values)
            .inspect(|half| entry["range"] = format!("± {}", view::number(*half)).into());
        entry
    };
    let left_out = (!left.is_empty()).then(|| {
        format!(
            "left out {} for which {other} is better; --better {other} gives a file of those",
            text::count(left.len(), "metric")
        )
    });
    let upward = (direction == Better::Higher).then(|| {
        "for these metrics higher is better, so the action's tool must be customBiggerIsBetter"
            .to_owned()
    });
    let warning = Some(Vec::from_iter(upward.into_iter().chain(left_out)).join("; "))
        .filter(|warning| better.is_none() && !warning.is_empty());
    Ok((kept.into_iter().map(entry).collect(), warning))
}
