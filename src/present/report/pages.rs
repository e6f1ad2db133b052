//! Which sections the page of a run, of a comparison and of a sweep has.

use super::page::{commands, legend, page, section};
use super::tables::{conditions, table, table_with_bars};
use super::{LabelledRun, accuracy, curves, history, samples, sensors};
use crate::analysis::circumstances::shared_interleaving;
use crate::analysis::compare::{Comparison, MetricKind, Question, Verdict};
use crate::analysis::dispatches::SlowestDispatches;
use crate::analysis::ranking::Ranking;
use crate::analysis::series::kernels::kind_of_kernels;
use crate::present::view::facts::moment;
use crate::present::view::kernels::KernelBreakdown;
use crate::present::view::{self, Column, Table};
use crate::record::{Run, Status, Store, StoredRun};
use crate::support::error::Result;
use crate::support::text::{self, printable};
use crate::support::units::Percent;
use maud::{Markup, html};

/// How many of a sweep's comparisons get tables of their own.
const COMPARISONS_SHOWN: usize = 20;
const DISPATCHES_SHOWN: usize = 300;

/// The page of a single run, of an experiment's variants, or else of the last run compared with the
/// first.
pub(crate) fn of_runs(
    runs: &[StoredRun],
    threshold: Option<Percent>,
    store: &Store,
) -> Result<String> {
    if let [baseline, candidates @ ..] = runs
        && candidates.len() > 1
        && candidates
            .iter()
            .all(|other| shared_interleaving(&baseline.run, &other.run).is_some())
    {
        return of_variants(baseline, candidates, threshold);
    }
    let history = history::charts(runs, store);
    match runs {
        [] => Ok(String::new()),
        [only] => Ok(of_run(
            only,
            history::since_the_last(only, store).as_ref(),
            &history,
        )),
        [first, .., last] => {
            let comparison = Comparison::of(first, last, Question::at(threshold))?;
            Ok(of_comparison(&comparison, first, last, &history))
        }
    }
}

fn of_run(stored: &StoredRun, since_the_last: Option<&Comparison>, history: &Markup) -> String {
    let run = &stored.run;
    let label = run.name.as_deref().unwrap_or(&run.id);
    let labelled = [LabelledRun { label, stored }];

    let body = html! {
        (section("Failures", &failures(run)))
        (section("Results", &table(&view::run::primary_metrics(run))))
        (section("Every sample", &samples::charts(&labelled)))
        (section(&format!("{}s", kind_of_kernels(run).heading()), &kernel_costs(run)))
        (section("Dispatches", &dispatches(stored)))
        (section("Clocks and temperature", &sensors::charts(&labelled)))
        (section("History", history))
        (section("Conditions", &conditions(&labelled)))
        (section("To repeat it", &commands(run.command_line(None).as_slice())))
    };

    let mut warnings = view::run::caveats(run);
    warnings.extend_from_slice(&run.warnings);
    let mut lead = view::run::lead(run);
    if let Some(comparison) = since_the_last.filter(|_| run.status == Status::Passed)
        && matches!(comparison.verdict, Verdict::Slower | Verdict::Wrong)
    {
        let news = view::comparison::lead(comparison);
        lead.title += match comparison.verdict {
            Verdict::Slower => ", but slower than the run before it",
            _ => ", but with another output than the run before it",
        };
        lead.tone = news.tone;
        lead.details.insert(0, format!("{}.", news.title));
    }
    page(&moment(&run.started), &lead, &warnings, &body)
}

/// The page on which the candidate `b` is compared with the baseline `a`.
fn of_comparison(
    comparison: &Comparison,
    a: &StoredRun,
    b: &StoredRun,
    history: &Markup,
) -> String {
    let labelled = [
        LabelledRun {
            label: &comparison.a.label,
            stored: a,
        },
        LabelledRun {
            label: &comparison.b.label,
            stored: b,
        },
    ];
    let other_metrics = view::comparison::table(comparison, MetricKind::Other);

    let body = html! {
        (section("Tests that changed", &table(&view::comparison::tests(comparison))))
        (section("Results", &primary_changes(comparison)))
        (section("Every sample", &samples::charts(&labelled)))
        (section(&format!("{}s, by the size of their change", comparison.kernel_kind.heading()), &kernel_changes(comparison)))
        (section(&format!("Dispatches of {}", comparison.b.label), &dispatches(b)))
        (section("Other metrics", &table(&other_metrics)))
        (section("Clocks and temperature", &sensors::charts(&labelled)))
        (section("History", history))
        @for side in labelled {
            (section(&format!("Failures in {}", side.label), &failures(&side.stored.run)))
        }
        (section("Conditions", &conditions(&labelled)))
        (section("To repeat it", &commands(&comparison_commands(&a.run, &b.run))))
    };

    let subject = format!(
        "{} · {}",
        view::run::subject(&b.run),
        moment(&b.run.started)
    );
    let mut warnings = Vec::new();
    if !comparison.is_of_suites {
        warnings = view::facts::doubts([&a.run, &b.run]);
    }
    warnings.extend_from_slice(&comparison.warnings);
    page(
        &subject,
        &view::comparison::lead(comparison),
        &warnings,
        &body,
    )
}

/// The page on which each of several variants is compared with the `baseline`.
fn of_variants(
    baseline: &StoredRun,
    candidates: &[StoredRun],
    threshold: Option<Percent>,
) -> Result<String> {
    let compare = |candidate| Comparison::of(baseline, candidate, Question::at(threshold));
    let comparisons: Vec<Comparison> = candidates.iter().map(compare).collect::<Result<_>>()?;
    let comparisons: Vec<&Comparison> = comparisons.iter().collect();

    let mut labelled = vec![LabelledRun {
        label: &comparisons[0].a.label,
        stored: baseline,
    }];
    let mut repeats = Vec::new();
    for (comparison, stored) in comparisons.iter().zip(candidates) {
        let label = &comparison.b.label;
        labelled.push(LabelledRun { label, stored });
        repeats.extend(baseline.run.command_line_against(&stored.run));
    }

    let body = html! {
        (section("Results", &table(&view::variants::table(&comparisons))))
        (section("Every sample", &samples::folded_charts(&labelled)))
        @for comparison in &comparisons {
            (section(&format!("{}s of {}", comparison.kernel_kind.heading(), comparison.b.label), &kernel_changes(comparison)))
        }
        (section("Clocks and temperature", &sensors::charts(&labelled)))
        @for side in &labelled {
            (section(&format!("Failures in {}", side.label), &failures(&side.stored.run)))
        }
        (section("Conditions", &conditions(&labelled)))
        (section("To repeat it", &commands(&repeats)))
    };

    let run = &baseline.run;
    let subject = format!("{} · {}", view::run::subject(run), moment(&run.started));
    let mut warnings = view::facts::doubts(labelled.iter().map(|side| &side.stored.run));
    warnings.extend(view::variants::warnings(&comparisons));
    Ok(page(
        &subject,
        &view::variants::lead(&comparisons),
        &warnings,
        &body,
    ))
}

/// The page of a sweep.
pub(crate) fn of_sweep(ranking: &Ranking) -> String {
    let points = || ranking.points.iter();
    let labels: Vec<String> = points()
        .map(|ranked| view::sweep::label(&ranked.point, &ranking.axes))
        .collect();
    let runs: Vec<LabelledRun<'_>> = points()
        .zip(&labels)
        .filter_map(|(ranked, label)| {
            Some(LabelledRun {
                label,
                stored: ranked.stored.as_ref()?,
            })
        })
        .collect();
    let best = best_run(ranking);

    let body = html! {
        @for (point, comparison) in view::sweep::news(ranking).into_iter().take(COMPARISONS_SHOWN) {
            @let title = view::sweep::benchmark_label(ranking, point).unwrap_or_else(|| comparison.b.label.clone());
            (section(&title, &html! {
                (table(&view::comparison::tests(comparison)))
                (table(&view::comparison::table(comparison, MetricKind::Primary)))
                (kernel_changes(comparison))
            }))
        }
        (section("Curves", &curves::charts(ranking)))
        (section("Speed and accuracy", &accuracy::charts(ranking)))
        (section("Points", &table(&view::sweep::table(ranking))))
        (section("Failures", &failed_points(ranking)))
        (section("Every sample", &samples::folded_charts(&runs)))
        (section("Clocks and temperature", &sensors::charts(&runs)))
        (section("Conditions", &conditions(best.or(runs.first().copied()).as_slice())))
        (section("To repeat it", &commands(&sweep_commands(ranking))))
    };

    let subject = format!("Sweep {} · {}", ranking.name, moment(&ranking.started));
    page(
        &subject,
        &view::sweep::lead(ranking),
        &ranking.warnings,
        &body,
    )
}

/// Why the run did not pass, and the tests that failed.
fn failures(run: &Run) -> Markup {
    html! {
        @if run.status != Status::Passed {
            @for diagnosis in &run.diagnoses {
                p.problem {
                    (printable(&diagnosis.cause))
                    @if !diagnosis.cure.is_empty() {
                        br;
                        span.note { (printable(&diagnosis.cure)) }
                    }
                }
            }
        }
        (table(&view::run::failures(run)))
        @if run.failures_omitted > 0 {
            p.note { "And " (run.failures_omitted) " more." }
        }
    }
}

fn kernel_costs(run: &Run) -> Markup {
    let breakdown = KernelBreakdown::of(run);
    let bars: Vec<Vec<f64>> = breakdown
        .weights()
        .into_iter()
        .map(|weight| vec![weight])
        .collect();
    let all_kernels = usize::MAX;
    table_with_bars(&breakdown.table(all_kernels), &bars)
}

/// A result that was sent on without its file of calls has no such table.
fn dispatches(StoredRun { run, folder }: &StoredRun) -> Markup {
    let slowest = SlowestDispatches::of(run, folder, DISPATCHES_SHOWN).unwrap_or_default();
    html! {
        @if !slowest.dispatches.is_empty() {
            details {
                summary { "Each dispatch, as --capture names it" }
                (table(&view::dispatches::table(&slowest)))
                @if let Some(omission) = view::dispatches::omission(&slowest) { p.note { (omission) } }
            }
        }
    }
}

fn primary_changes(comparison: &Comparison) -> Markup {
    html! {
        (table(&view::comparison::table(comparison, MetricKind::Primary)))
        p.note {
            "Each start of the program counts as one sample. "
            "A verdict needs the whole 95% interval of the change to lie beyond, or within, "
            (view::comparison::threshold_in_words(comparison)) "."
        }
    }
}

pub(super) fn kernel_changes(comparison: &Comparison) -> Markup {
    let bars: Vec<Vec<f64>> = comparison
        .changes(MetricKind::Kernel)
        .map(|kernel| kernel.means().map(|time| time.unwrap_or(0.0)).into())
        .collect();
    html! {
        @if !bars.is_empty() {
            (legend([&comparison.a.label, &comparison.b.label]))
            (table_with_bars(&view::comparison::table(comparison, MetricKind::Kernel), &bars))
        }
    }
}

/// The commands that make both runs again and compare them, as far as the runs say how.
fn comparison_commands(a: &Run, b: &Run) -> Vec<String> {
    if let Some(command) = a.command_line_against(b) {
        return vec![command];
    }
    match (
        a.command_line(Some("before")),
        b.command_line(Some("after")),
    ) {
        (Some(before), Some(after)) => vec![before, after, "armbench compare before after".into()],
        _ => vec![text::command_line(["armbench", "compare", &a.id, &b.id])],
    }
}

fn best_run(ranking: &Ranking) -> Option<LabelledRun<'_>> {
    Some(LabelledRun {
        label: "the best point",
        stored: ranking.points[ranking.best?].stored.as_ref()?,
    })
}

fn failed_points(ranking: &Ranking) -> Markup {
    let failures = view::sweep::failed_points(ranking).into_iter();
    let rows = failures.map(|failure| vec![failure.point.into(), failure.cause.into()]);
    table(&Table::new(["Point", "Cause"].map(Column::text), rows))
}

fn sweep_commands(ranking: &Ranking) -> Vec<String> {
    let file = ranking.sweep.file.to_string_lossy();
    let mut commands = vec![text::command_line(["armbench", "sweep", &file])];
    if let Some(best) = best_run(ranking)
        && let Some(command) = best.stored.run.command_line(None)
    {
        commands.push(format!("# the best point alone\n{command}"));
    }
    commands
}
