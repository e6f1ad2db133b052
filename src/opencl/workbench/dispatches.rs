//! The commands that enqueue a kernel, and what they print: `run`, `time` and `tune`.

use super::checking::Reference;
use super::error::{LineResult, PointAt};
use super::originals::Original;
use super::syntax::{DispatchStatement, DispatchVerb, Expression};
use super::timer::{Dispatch, KernelTimer};
use super::times::{describe_times, describe_turns, figure};
use super::tuning::{Oracle, Search};
use super::{Notice, Workbench, help, range};
use crate::opencl::driver::DeviceSession;
use crate::parse::WorkbenchFinding;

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
    pub(super) fn dispatch(&mut self, statement: &DispatchStatement) -> LineResult<()> {
        let mut kernel = self.kernel(&statement.kernel)?;
        let range = range::of(statement)?;
        let session = self.session()?;
        if statement.verb == DispatchVerb::Original {
            // The next dispatch may give the same object other arguments.
            kernel = session.clone_kernel(&kernel)?.into();
        }
        self.bind(&kernel, 0, &statement.arguments)?;
        let dispatch = Dispatch { kernel, range };

        let verb = self.verb_for(statement);
        match (verb, statement.options.len()) {
            (DispatchVerb::Original, _) => {
                self.original = Some(Original::new(dispatch, statement)?);
                return Ok(());
            }
            (DispatchVerb::Run, 1..) => return Err(help::usage("run")),
            (DispatchVerb::Tune, 3..) => return Err(help::usage("tune")),
            _ => {}
        }

        (self.listener)(Notice::Dispatching {
            kernel: dispatch.kernel.name.clone(),
            place: self.scripts.current_line(),
        });
        let original = self.original.take();
        let original = original
            .filter(|original| original.applies_to(&dispatch) || verb == DispatchVerb::Tune);
        let outcome = match original {
            Some(original) => self.dispatch_beside(&original, &dispatch, statement, &session),
            None => self.dispatch_alone(&dispatch, statement, &session),
        };
        outcome.point_at(&statement.kernel)
    }

    /// What to do with the dispatch: its own verb, unless the command line turns each plain `run`
    /// into `time` or `tune`.
    fn verb_for(&self, statement: &DispatchStatement) -> DispatchVerb {
        let is_plain_run = statement.verb == DispatchVerb::Run && statement.options.is_empty();
        match self.options.runs_as {
            Some(verb) if is_plain_run => verb,
            _ => statement.verb,
        }
    }

    fn dispatch_alone(
        &mut self,
        dispatch: &Dispatch,
        statement: &DispatchStatement,
        session: &DeviceSession,
    ) -> LineResult<()> {
        let verb = self.verb_for(statement);
        if verb == DispatchVerb::Run {
            return Ok(session.run(&dispatch.kernel, &dispatch.range)?);
        }
        let timer = KernelTimer::new(session, &dispatch.kernel)?;
        if verb == DispatchVerb::Time {
            return self.time(&timer, dispatch, statement);
        }

        // Another build may round otherwise, so it is held to the given one as to an original.
        let has_builds = !self.options.defines.is_empty();
        let reference = has_builds
            .then(|| self.reference(session, dispatch))
            .transpose()?;
        self.tune(session, &timer, dispatch, statement, reference.as_ref())?;
        timer.time_once(dispatch)?;
        Ok(())
    }

    /// Checks the dispatch before it is timed or tuned. Memory is left as the original leaves it,
    /// so that a later `expect` holds that to the capture, and no rounding builds up.
    fn dispatch_beside(
        &mut self,
        original: &Original,
        dispatch: &Dispatch,
        statement: &DispatchStatement,
        session: &DeviceSession,
    ) -> LineResult<()> {
        let timer = KernelTimer::new(session, &original.dispatch.kernel)?;
        let is_edited = original.differs_from(dispatch);
        let reference = self.reference(session, &original.dispatch)?;
        let checked = self.check_against(&reference, dispatch, is_edited);
        timer.restore_memory()?;
        checked?;

        match self.verb_for(statement) {
            DispatchVerb::Time if is_edited => {
                self.time_beside(&timer, original, dispatch, statement)?;
            }
            DispatchVerb::Time => self.time(&timer, dispatch, statement)?,
            DispatchVerb::Tune => {
                self.tune(session, &timer, dispatch, statement, Some(&reference))?;
            }
            DispatchVerb::Run | DispatchVerb::Original => {}
        }
        timer.restore_memory()?;
        Ok(session.run(&original.dispatch.kernel, &original.dispatch.range)?)
    }

    fn time(
        &mut self,
        timer: &KernelTimer<'_>,
        dispatch: &Dispatch,
        statement: &DispatchStatement,
    ) -> LineResult<()> {
        let options = TimeOptions::read(&statement.options)?;
        let samples = timer.time(dispatch, options.runs)?;

        let name = options.name.unwrap_or(&dispatch.kernel.name);
        self.say(&format!("{name}: {}", describe_times(&samples)));
        self.findings.push(figure(name.into(), samples));
        Ok(())
    }

    fn time_beside(
        &mut self,
        timer: &KernelTimer<'_>,
        original: &Original,
        edited: &Dispatch,
        statement: &DispatchStatement,
    ) -> LineResult<()> {
        let name = TimeOptions::read(&statement.options)?
            .name
            .unwrap_or(&edited.kernel.name);
        let turns = timer.time_in_turns([&original.dispatch, edited])?;
        let [of_original, of_edited] = [0, 1].map(|side| turns.of_side(side));

        self.say(&format!(
            "{name} is {}",
            describe_turns(&turns, "the original")
        ));
        self.say(&format!("  edited    {}", describe_times(&of_edited)));
        self.say(&format!("  original  {}", describe_times(&of_original)));
        self.findings.push(figure(name.into(), of_edited));
        self.findings
            .push(figure(format!("{name} original"), of_original));
        let interval = turns.judgement.and_then(|judgement| judgement.interval);
        self.findings.push(WorkbenchFinding::Comparison {
            name: name.into(),
            verdict: turns.verdict().word().into(),
            ratio: turns.judgement.and_then(|judgement| judgement.ratio),
            ratio_low: interval.map(|interval| interval.low),
            ratio_high: interval.map(|interval| interval.high),
        });
        Ok(())
    }

    fn tune(
        &mut self,
        session: &DeviceSession,
        timer: &KernelTimer<'_>,
        given: &Dispatch,
        statement: &DispatchStatement,
        reference: Option<&Reference<'_>>,
    ) -> LineResult<()> {
        let tolerance = self.tolerance(&statement.options, None)?;
        timer.time_once(given)?;
        let search = Search {
            workbench: self,
            session,
            timer,
            given,
            oracle: match reference {
                Some(reference) => Oracle::Original(reference),
                None => Oracle::Output(timer.outputs()?, tolerance),
            },
        };
        let findings = search.tune()?;
        self.findings.extend(findings);
        *self.searches.entry(given.kernel.name.clone()).or_default() += 1;
        Ok(())
    }
}
