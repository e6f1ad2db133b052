//! `run`, `time` and `tune`: their ranges, and what they say.

use super::fault::{Located, Outcome};
use super::syntax::{Dispatch, Expression};
use super::timing::{Trial, Tuning};
use super::{Workbench, help};
use crate::analysis::compare::{self, Verdict};
use crate::opencl::driver::Range;
use crate::parse::Finding;
use crate::record::Better;
use crate::support::units::display::{number, percent};
use crate::support::{limits, stats, text};

fn tuple(sizes: &[usize]) -> String {
    if sizes.is_empty() {
        "the driver's".into()
    } else {
        format!(
            "({})",
            sizes
                .iter()
                .map(usize::to_string)
                .collect::<Vec<_>>()
                .join(", ")
        )
    }
}

fn spread(times: &[f64]) -> String {
    let (median, min, max) = [stats::median, stats::min, stats::max]
        .map(|statistic| number(statistic(times).unwrap_or_default()))
        .into();
    let deviation = stats::Spread::of(times)
        .map(|spread| format!(", deviation {}", percent(spread.deviation)))
        .unwrap_or_default();
    format!(
        "median {median} ms (from {min} to {max}{deviation}, {})",
        text::count(times.len(), "run")
    )
}

/// The dimensions are those up to the last global size that is not 0.
fn range(dispatch: &Dispatch) -> Outcome<Range> {
    let mut sizes = [Vec::new(), Vec::new(), Vec::new()];
    for (numbers, words) in sizes.iter_mut().zip(&dispatch.sizes) {
        *numbers = words
            .iter()
            .map(Expression::size)
            .collect::<Outcome<Vec<usize>>>()?;
        words.get(3).map_or(Ok(()), |fourth| {
            Err(fourth.fault("a range has at most three sizes"))
        })?;
    }
    let [mut global, mut local, mut offset] = sizes;
    let (count, first) = (
        global
            .iter()
            .rposition(|size| *size > 0)
            .map_or(0, |last| last + 1),
        &dispatch.sizes[0][0],
    );
    global.truncate(count);
    if !(1..=limits::WORK_ITEMS).contains(
        &global.iter().fold(u128::from(count > 0), |all, size| {
            all.saturating_mul(*size as u128)
        }),
    ) {
        return Err(first.fault("a range needs from 1 to 2^40 work-items"));
    }
    local.resize(
        if local.iter().all(|size| *size == 0) {
            0
        } else {
            count
        },
        1,
    );
    offset.resize(if offset.is_empty() { 0 } else { count }, 0);
    if local.contains(&0) {
        return Err(dispatch.sizes[1][0].fault("a local size cannot have a side of 0"));
    }
    Ok(Range {
        global,
        local,
        offset,
    })
}

impl Workbench<'_> {
    pub(super) fn dispatch(
        &mut self,
        verb: &str,
        dispatch: &Dispatch,
        words: &[Expression],
    ) -> Outcome<()> {
        let (kernel, range, session) = (
            self.kernel(&dispatch.kernel)?,
            range(dispatch)?,
            self.session()?,
        );
        self.bind(&kernel, 0, &dispatch.arguments)?;
        match (
            self.choice
                .runs_as
                .filter(|_| verb == "run" && words.is_empty())
                .unwrap_or(verb),
            words,
        ) {
            ("run", []) => session.run(&kernel, &range).at(&dispatch.kernel)?,
            ("time", _) => {
                let (mut runs, mut name) = (None, kernel.name.as_str());
                for pair in words.chunks(2) {
                    match (pair[0].word()?, pair.get(1)) {
                        ("runs", Some(count)) if (1..=2_000).contains(&count.size()?) => {
                            runs = Some(count.size()?);
                        }
                        ("as", Some(word)) => name = word.word()?,
                        _ => {
                            return Err(pair[0].fault(
                                "expected `runs` with a number from 1 to 2000, or `as` with a name",
                            ));
                        }
                    }
                }
                self.show_time(
                    name,
                    Trial::new(&session, &kernel)?
                        .time(&range, runs)
                        .at(&dispatch.kernel)?,
                );
            }
            ("tune", [] | [_] | [_, _]) => {
                let tuning = Trial::new(&session, &kernel)?
                    .tune(&range, self.tolerance(words, None)?)
                    .at(&dispatch.kernel)?;
                self.show_tuning(&kernel.name, &range.local, tuning);
            }
            _ => return Err(help::usage(verb)),
        }
        Ok(())
    }

    fn show_time(&mut self, name: &str, samples: Vec<f64>) {
        self.say(&format!("{name}: {}", spread(&samples)));
        self.record(name.into(), samples);
    }

    fn record(&mut self, name: String, samples: Vec<f64>) {
        self.findings.push(Finding::Figure {
            test: None,
            name,
            unit: "ms".into(),
            better: Better::Lower,
            samples,
        });
    }

    fn show_tuning(&mut self, name: &str, given: &[usize], tuning: Tuning) {
        let Tuning {
            ranked,
            tried,
            refused,
            wrong,
            untried,
        } = tuning;
        let median = |times: &[f64]| stats::median(times).unwrap_or_default();
        let (Some((best, times)), Some((_, before))) = (
            ranked.first(),
            ranked.iter().find(|(local, _)| local == given),
        ) else {
            return;
        };
        let counts = [
            (tried, "tried"),
            (refused, "refused by the driver"),
            (untried, "left for lack of time"),
        ];
        let counts: Vec<String> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{count} {what}"))
            .collect();
        // The best of several is partly luck, so its lead must hold against that many comparisons.
        let risk = stats::RISK / ranked.len() as f64;
        let is_clear =
            compare::judge(before, times, Better::Lower, 0.0, risk).verdict == Verdict::Faster;
        let (gain, given) = (median(before) / median(times), tuple(given));
        let verdict = match is_clear {
            true => format!(
                "the best local size is {}, {gain:.2} times as fast as {given}",
                tuple(best)
            ),
            false => format!("no size is clearly faster than {given}"),
        };
        self.say(&format!("{name}: {verdict}; {}", counts.join(", ")));
        ranked.iter().for_each(|(local, times)| {
            self.say(&format!("  {:16} {}", tuple(local), spread(times)));
        });
        if let Some(first) = wrong.first() {
            self.say(&format!(
                "  left out, because they give another output: {}, such as {}",
                text::count(wrong.len(), "size"),
                tuple(first)
            ));
        }
        if is_clear {
            let sides = Vec::from_iter(best.iter().map(usize::to_string)).join(",");
            self.say(&format!(
                "  to try it on every dispatch of this kernel in the whole program: --lws {name}:{}",
                if best.is_empty() { "null" } else { &sides }
            ));
        }
        self.record(format!("{name} tuned"), times.clone());
    }
}
