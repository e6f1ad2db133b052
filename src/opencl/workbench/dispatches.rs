//! The commands that enqueue a kernel, and what they print: `run`, `time` and `tune`.

use super::error::{LineResult, PointAt};
use super::syntax::{DispatchStatement, DispatchVerb, Expression};
use super::timer::KernelTimer;
use super::tuning::{self, Finalist, Tuning};
use super::{Workbench, help, range};
use crate::opencl::driver::{DeviceSession, Kernel, NdRange};
use crate::parse::WorkbenchFinding;
use crate::record::Better;
use crate::support::units::display::{number, percent};
use crate::support::{stats, text};

/// The most runs that `time ... runs N` may ask for.
const MAX_RUNS_ASKED: usize = 2_000;

/// What may follow the dispatch in a `time`: `[runs N] [as NAME]`.
#[derive(Default)]
struct TimeOptions<'a> {
    runs: Option<usize>,
    name: Option<&'a str>,
}

impl<'a> TimeOptions<'a> {
    fn read(words: &'a [Expression]) -> LineResult<Self> {
        let mut options = Self::default();
        for pair in words.chunks(2) {
            let keyword = &pair[0];
            match (keyword.word()?, pair.get(1)) {
                ("runs", Some(runs)) if (1..=MAX_RUNS_ASKED).contains(&runs.size()?) => {
                    options.runs = Some(runs.size()?);
                }
                ("as", Some(name)) => options.name = Some(name.word()?),
                _ => {
                    return Err(keyword.error(format!(
                        "expected `runs` with a number from 1 to {MAX_RUNS_ASKED}, or `as` with a name"
                    )));
                }
            }
        }
        Ok(options)
    }
}

impl Workbench<'_> {
    pub(super) fn dispatch(&mut self, dispatch: &DispatchStatement) -> LineResult<()> {
        let kernel = self.kernel(&dispatch.kernel)?;
        let range = range::of(dispatch)?;
        let session = self.session()?;
        self.bind(&kernel, 0, &dispatch.arguments)?;

        match self.verb_for(dispatch) {
            DispatchVerb::Run if dispatch.options.is_empty() => {
                session.run(&kernel, &range).point_at(&dispatch.kernel)
            }
            DispatchVerb::Time => self.time(dispatch, &session, &kernel, &range),
            DispatchVerb::Tune if dispatch.options.len() <= 2 => {
                self.tune(dispatch, &session, &kernel, &range)
            }
            DispatchVerb::Run => Err(help::usage("run")),
            DispatchVerb::Tune => Err(help::usage("tune")),
        }
    }

    /// What to do with the dispatch: its own verb, unless the command line turns each plain `run`
    /// into `time` or `tune`.
    fn verb_for(&self, dispatch: &DispatchStatement) -> DispatchVerb {
        let is_plain_run = dispatch.verb == DispatchVerb::Run && dispatch.options.is_empty();
        match self.options.runs_as {
            Some(verb) if is_plain_run => verb,
            _ => dispatch.verb,
        }
    }

    fn time(
        &mut self,
        dispatch: &DispatchStatement,
        session: &DeviceSession,
        kernel: &Kernel,
        range: &NdRange,
    ) -> LineResult<()> {
        let options = TimeOptions::read(&dispatch.options)?;
        let timer = KernelTimer::new(session, kernel)?;
        let samples = timer.time(range, options.runs).point_at(&dispatch.kernel)?;

        let name = options.name.unwrap_or(&kernel.name);
        self.say(&format!("{name}: {}", describe_times(&samples)));
        self.record_times(name.into(), samples);
        Ok(())
    }

    fn tune(
        &mut self,
        dispatch: &DispatchStatement,
        session: &DeviceSession,
        kernel: &Kernel,
        range: &NdRange,
    ) -> LineResult<()> {
        let timer = KernelTimer::new(session, kernel)?;
        let tolerance = self.tolerance(&dispatch.options, None)?;
        let tuning = tuning::tune(&timer, range, tolerance).point_at(&dispatch.kernel)?;

        if let (Some(best), Some(given)) = (tuning.best(), tuning.finalist(&range.local)) {
            self.show_tuning(&kernel.name, &tuning, best, given);
            self.record_times(format!("{} tuned", kernel.name), best.times.clone());
        }
        Ok(())
    }

    fn show_tuning(&self, kernel: &str, tuning: &Tuning, best: &Finalist, given: &Finalist) {
        let is_clear = tuning.is_clearly_faster(best, given);
        let given_size = describe_size(&given.local);
        let verdict = if is_clear {
            let best_size = describe_size(&best.local);
            let gain = given.median() / best.median();
            format!("the best local size is {best_size}, {gain:.2} times as fast as {given_size}")
        } else {
            format!("no size is clearly faster than {given_size}")
        };
        self.say(&format!("{kernel}: {verdict}; {}", describe_search(tuning)));

        for finalist in &tuning.finalists {
            let size = describe_size(&finalist.local);
            self.say(&format!("  {size:16} {}", describe_times(&finalist.times)));
        }
        if let Some(example) = tuning.wrong.first() {
            self.say(&format!(
                "  left out, because they give another output: {}, such as {}",
                text::count(tuning.wrong.len(), "size"),
                describe_size(example)
            ));
        }
        if is_clear {
            self.say(&format!(
                "  to try it on every dispatch of this kernel in the whole program: --lws {kernel}:{}",
                size_as_flag(&best.local)
            ));
        }
    }

    fn record_times(&mut self, name: String, milliseconds: Vec<f64>) {
        self.findings.push(WorkbenchFinding::Figure {
            test: None,
            name,
            unit: "ms".into(),
            better: Better::Lower,
            samples: milliseconds,
        });
    }
}

fn describe_times(milliseconds: &[f64]) -> String {
    let median = number(stats::median(milliseconds).unwrap_or_default());
    let min = number(stats::min(milliseconds).unwrap_or_default());
    let max = number(stats::max(milliseconds).unwrap_or_default());
    let deviation = match stats::Spread::of(milliseconds) {
        Some(spread) => format!(", deviation {}", percent(spread.deviation)),
        None => String::new(),
    };
    let runs = text::count(milliseconds.len(), "run");
    format!("median {median} ms (from {min} to {max}{deviation}, {runs})")
}

fn describe_search(tuning: &Tuning) -> String {
    let mut summary = format!("{} tried", tuning.tried);
    if tuning.refused > 0 {
        summary += &format!(", {} refused by the driver", tuning.refused);
    }
    if tuning.untried > 0 {
        summary += &format!(", {} left for lack of time", tuning.untried);
    }
    summary
}

fn describe_size(local: &[usize]) -> String {
    if local.is_empty() {
        "the driver's".into()
    } else {
        format!("({})", join(local, ", "))
    }
}

/// As `--lws` takes it.
fn size_as_flag(local: &[usize]) -> String {
    if local.is_empty() {
        "null".into()
    } else {
        join(local, ",")
    }
}

fn join(sides: &[usize], separator: &str) -> String {
    let sides: Vec<String> = sides.iter().map(usize::to_string).collect();
    sides.join(separator)
}
