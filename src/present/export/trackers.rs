//! For services that track figures over time: Bencher, and github-action-benchmark.

use super::output::cannot_write;
use crate::analysis::series::{self, Series};
use crate::present::view;
use crate::record::{Better, Run};
use crate::support::error::{Error, Result};
use crate::support::units::display::number;
use crate::support::{stats, text, units};
use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use std::io::Write;

/// Bencher takes 1,024 bytes for a benchmark's name, and a number may still be added.
const LONGEST_NAME: usize = 1_000;
/// The most bytes that Bencher takes for a measure's name.
const LONGEST_MEASURE: usize = 64;

/// Writes the Bencher Metric Format.
pub(super) fn write_bencher(run: &Run, out: &mut dyn Write) -> Result<()> {
    let mut benchmarks = Map::new();
    for (name, series) in named_series(run)? {
        if let Some(measures) = bencher_measures(&series) {
            benchmarks.insert(name, measures);
        }
    }
    writeln!(out, "{:#}", Value::Object(benchmarks)).map_err(cannot_write)
}

/// The mean of `series` and its interval, as a Bencher measure. The format has no units, so the
/// measure's name must tell its unit: times become `latency`, which is in nanoseconds.
fn bencher_measures(series: &Series<'_>) -> Option<Value> {
    let to_nanoseconds = units::factor(series.unit, "ns");
    let measure = match to_nanoseconds {
        Some(_) => "latency".into(),
        None => measure_named_after(series.unit),
    };
    let factor = to_nanoseconds.unwrap_or(1.0);

    let mean = series.mean()?;
    let mut figures = json!({ "value": mean * factor });
    if let Some(half_width) = stats::half_width(&series.values) {
        figures["lower_value"] = json!((mean - half_width) * factor);
        figures["upper_value"] = json!((mean + half_width) * factor);
    }
    Some(json!({ measure: figures }))
}

/// A measure's name that spells out `unit`, such as `gb-per-s` for `GB/s`.
fn measure_named_after(unit: &str) -> String {
    let spelt_out = unit
        .replace('/', " per ")
        .replace('%', "percent")
        .to_lowercase();
    let words: Vec<&str> = spelt_out
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();

    if words.is_empty() {
        return "value".into();
    }
    text::head(&words.join("-"), LONGEST_MEASURE).into()
}

/// Writes the entries for github-action-benchmark, and returns a warning if there is one.
///
/// One file has one direction: `wanted`, or else that of the first metric.
pub(super) fn write_github(
    run: &Run,
    wanted: Option<Better>,
    out: &mut dyn Write,
) -> Result<Option<String>> {
    let all = named_series(run)?;
    let direction = wanted.unwrap_or(all[0].better);
    let entries: Vec<Value> = all
        .iter()
        .filter(|(_, series)| series.better == direction)
        .map(|(name, series)| github_entry(run, name, series))
        .collect();

    if entries.is_empty() {
        let opposite = opposite_word(direction);
        let error = Error::usage(format!(
            "for every metric of {}, {opposite} is better",
            run.id
        ));
        return Err(error.help(format!("use --better {opposite}")));
    }

    let left_out = all.len() - entries.len();
    writeln!(out, "{:#}", Value::Array(entries)).map_err(cannot_write)?;
    Ok(match wanted {
        Some(_) => None,
        None => warning_about_default(direction, left_out),
    })
}

fn github_entry(run: &Run, name: &str, series: &Series<'_>) -> Value {
    let repetitions = text::count(series.values.len(), "repetition");
    let mut entry = json!({
        "name": name,
        "unit": text::printable(series.unit),
        "value": series.mean(),
        "extra": format!("{repetitions}; {}", view::facts::clocks(run)),
    });
    if let Some(half_width) = stats::half_width(&series.values) {
        entry["range"] = format!("± {}", number(half_width)).into();
    }
    entry
}

/// The warning for a user who gave no `--better`, so that `direction` is that of the first metric,
/// and `left_out` metrics of the other direction are not in the file.
fn warning_about_default(direction: Better, left_out: usize) -> Option<String> {
    let mut clauses = Vec::new();
    if direction == Better::Higher {
        let clause =
            "for these metrics higher is better, so the action's tool must be customBiggerIsBetter";
        clauses.push(clause.to_owned());
    }
    if left_out > 0 {
        let metrics = text::count(left_out, "metric");
        let opposite = opposite_word(direction);
        clauses.push(format!(
            "left out {metrics} for which {opposite} is better; \
             --better {opposite} gives a file of those"
        ));
    }

    if clauses.is_empty() {
        return None;
    }
    Some(clauses.join("; "))
}

fn opposite_word(direction: Better) -> &'static str {
    match direction {
        Better::Lower => "higher",
        Better::Higher => "lower",
    }
}

/// The tracked series, under names that stay the same from run to run. Fails if there are none.
fn named_series(run: &Run) -> Result<IndexMap<String, Series<'_>>> {
    let subject = subject_with_variables(run);
    let mut named = IndexMap::new();
    for series in series::tracked(run) {
        let name = series_name(&subject, &series);
        named.insert(unused_name(&name, &named), series);
    }

    if named.is_empty() {
        let status = run.status.word();
        return Err(Error::usage(format!(
            "{} has no figure to export: its status is {status}",
            run.id
        )));
    }
    Ok(named)
}

fn subject_with_variables(run: &Run) -> String {
    let mut subject = view::run::subject(run);
    for (name, value) in run.request.iter().flat_map(|request| &request.env) {
        subject += &format!(" {name}={value}");
    }
    subject
}

fn series_name(subject: &str, series: &Series<'_>) -> String {
    let mut parts = vec![subject];
    parts.extend(series.test);
    if series.is_kernel() {
        parts.push("kernel");
    }
    parts.push(series.name);
    text::head(&text::printable(&parts.join(" / ")), LONGEST_NAME).into()
}

/// `name`, or if that is taken, `name #2` and so on.
fn unused_name(name: &str, taken: &IndexMap<String, Series<'_>>) -> String {
    let mut candidate = name.to_owned();
    let mut occurrence = 1;
    while taken.contains_key(&candidate) {
        occurrence += 1;
        candidate = format!("{name} #{occurrence}");
    }
    candidate
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_measure_spells_out_its_unit() {
        assert_eq!(measure_named_after("GB/s"), "gb-per-s");
        assert_eq!(measure_named_after("%"), "percent");
        assert_eq!(measure_named_after(""), "value");
    }
}
