//! Runs a suite whose tests can be chosen by id. When it dies or hangs, the test it was in is run
//! alone to confirm the blame, and the suite goes on from the next.

mod test_list;
mod unconfirmed;

pub(crate) use unconfirmed::UNCONFIRMED_CRASHES_FILE;

use super::starter::{self, Blame, Execution, Starter};
use crate::event::{Event, Events};
use crate::parse::{ParsedVerdict, Reading};
use crate::plan::Suite;
use crate::process::{ChildEnding, KillReason, signals};
use crate::record::{RunFolder, TestStatus};
use crate::support::error::Result;
use test_list::{Listed, TestList};
use unconfirmed::UnconfirmedCrashes;

/// When the program dies this often in a row before any test starts, no test is to blame.
const MAX_FALSE_STARTS: usize = 3;

/// Runs the selected tests in as many starts as it takes, and gives them back as one execution.
pub(super) fn run(
    starter: &mut Starter<'_>,
    suite: &Suite,
    folder: &RunFolder,
    events: Events<'_>,
) -> Result<Execution> {
    let selection = &starter.command.plan.selection;
    let mut runner = SuiteRunner::new(starter, suite, folder);

    let ending = if selection.is_narrowed() {
        let mut tests = match TestList::read(runner.starter, suite)? {
            Listed::Tests(tests) => tests,
            Listed::Failed(listing) => return Ok(*listing),
        };
        runner.select(&mut tests, events)?;
        signals::check()?;
        runner.run_batches(&mut tests, events)?
    } else {
        runner.run_whole(events)?
    };

    Ok(Execution {
        ending,
        reading: runner.reading,
        unconfirmed_crashes: runner.unconfirmed.diagnosis(),
    })
}

/// One repetition of a suite while it goes on.
struct SuiteRunner<'a, 'b> {
    starter: &'a mut Starter<'b>,
    suite: &'a Suite,
    /// What all the starts so far have printed.
    reading: Reading,
    unconfirmed: UnconfirmedCrashes,
    /// The first failing exit code of a start that reached its summary.
    failing_exit_code: Option<i32>,
    /// How often in a row a test that was run alone did not even begin.
    false_starts: usize,
}

/// How one start of the suite ended.
struct StartEnd {
    ending: ChildEnding,
    /// How it died before its summary, if it did and a test could be the reason.
    death: Option<String>,
}

impl StartEnd {
    /// Whether armbench ended it for a reason that rules out another start.
    fn is_final(&self) -> bool {
        matches!(
            self.ending.stop,
            Some(KillReason::Signal(_) | KillReason::Timeout(_) | KillReason::Abandoned)
        )
    }
}

/// What follows a death.
enum Recovery {
    GoOn,
    /// The suite cannot go on, and has ended so.
    GiveUp(ChildEnding),
}

impl<'a, 'b> SuiteRunner<'a, 'b> {
    fn new(starter: &'a mut Starter<'b>, suite: &'a Suite, folder: &RunFolder) -> Self {
        let plan = starter.command.plan;
        Self {
            starter,
            suite,
            reading: Reading {
                format: plan.launch.parser,
                ..Reading::default()
            },
            unconfirmed: UnconfirmedCrashes::new(folder, plan.selection.earlier.as_ref()),
            failing_exit_code: None,
            false_starts: 0,
        }
    }

    /// Narrows `tests` to the plan's selection, and says how many there are.
    fn select(&mut self, tests: &mut TestList, events: Events<'_>) -> Result<()> {
        let selection = &self.starter.command.plan.selection;
        tests.narrow(
            selection,
            &mut self.starter.tally,
            &mut self.reading.findings,
        )?;
        events(Event::TestsPlanned {
            done: self.starter.tally.counts().total(),
            left: tests.len() as u64,
        });
        Ok(())
    }

    /// Starts the whole suite, and goes on in batches if it dies. Listing the tests takes time, so
    /// it is done only after a death, or if a progress bar wants the total.
    fn run_whole(&mut self, events: Events<'_>) -> Result<ChildEnding> {
        let mut tests = None;
        if self.starter.command.plan.selection.wants_total {
            tests = TestList::try_read(self.starter, self.suite);
        }
        if let Some(tests) = &mut tests {
            self.select(tests, events)?;
        }
        signals::check()?;

        let end = self.start(None, events)?;
        let Some(death) = &end.death else {
            return Ok(end.ending);
        };
        let mut tests = match tests.or_else(|| TestList::try_read(self.starter, self.suite)) {
            Some(tests) if !tests.is_empty() => tests,
            _ => return Ok(end.ending),
        };
        match self.recover(&mut tests, death, events)? {
            Recovery::GoOn => self.run_batches(&mut tests, events),
            Recovery::GiveUp(ending) => Ok(ending),
        }
    }

    /// Runs `tests` by their ids, as many at a time as the suite can take.
    fn run_batches(&mut self, tests: &mut TestList, events: Events<'_>) -> Result<ChildEnding> {
        while let Some(batch) = self.suite.batch(tests.id_ranges()) {
            let end = self.start(Some(batch.arg), events)?;
            if end.is_final() {
                return Ok(end.ending);
            }
            if let Some(death) = &end.death {
                if let Recovery::GiveUp(ending) = self.recover(tests, death, events)? {
                    return Ok(ending);
                }
            } else {
                tests.drop_through(batch.last_id);
            }
        }
        Ok(self.complete())
    }

    /// Runs the first test that has no verdict alone, and takes it and all before it off the list.
    fn recover(
        &mut self,
        tests: &mut TestList,
        death: &str,
        events: Events<'_>,
    ) -> Result<Recovery> {
        if let Some(id) = self.starter.tally.last_id() {
            tests.drop_through(id);
        }
        let Some(suspect) = tests.first_id() else {
            self.unconfirmed.add(format!("{death} after the last test"));
            return Ok(Recovery::GoOn);
        };

        events(Event::Note(&format!(
            "the suite died ({death}); running test {suspect} alone to see whether it is to blame"
        )));
        let alone = self.start(Some(self.suite.arg_for_one(suspect)), events)?;
        let has_verdict = self.starter.tally.last_id() == Some(suspect);
        let has_begun = has_verdict || self.reading.findings.open_test.is_some();
        if alone.death.is_some() && !has_begun {
            self.false_starts += 1;
        } else {
            self.false_starts = 0;
        }
        if alone.is_final() || self.false_starts == MAX_FALSE_STARTS {
            return Ok(Recovery::GiveUp(alone.ending));
        }

        match &alone.death {
            Some(second_death) if !has_verdict => self.blame(suspect, second_death, events),
            _ => self.acquit(suspect, death, events),
        }
        self.reading.findings.open_test = None;
        tests.drop_through(suspect);
        Ok(Recovery::GoOn)
    }

    /// Records the test `id` as crashed, because it died when run alone too.
    fn blame(&mut self, id: u64, death: &str, events: Events<'_>) {
        let test = self.name_of(id);
        events(Event::Note(&format!(
            "{test} is to blame ({death}); going on"
        )));
        let verdict = ParsedVerdict {
            test: &test,
            id: Some(id),
            status: TestStatus::Crashed,
            message: &format!("{death}, also when run alone"),
        };
        self.starter
            .tally
            .add_unparsed(&verdict, &mut self.reading.findings);
    }

    /// Records the suite's death as one that the test `id` did not repeat when run alone.
    fn acquit(&mut self, id: u64, death: &str, events: Events<'_>) {
        events(Event::Note(&format!("test {id} is not to blame; going on")));
        self.unconfirmed.add(format!("{death} at test {id}"));
    }

    /// The name of the test `id`. If it died before it printed its name, that is looked up in a
    /// listing.
    fn name_of(&self, id: u64) -> String {
        match &self.reading.findings.open_test {
            Some(open) if open.id == Some(id) => open.name.clone(),
            _ => test_list::look_up_name(id, self.starter, self.suite)
                .unwrap_or_else(|| format!("test {id}")),
        }
    }

    /// Starts the suite once: all of it, or the tests that `selector` selects.
    fn start(&mut self, selector: Option<String>, events: Events<'_>) -> Result<StartEnd> {
        let is_part = selector.is_some();
        let Execution {
            ending, reading, ..
        } = self.starter.start(selector, Blame::Undecided, events)?;
        let has_summary = reading.findings.complete;
        self.reading.absorb(reading);
        if !has_summary {
            return Ok(StartEnd {
                ending,
                death: early_death(&ending),
            });
        }

        // A suite that runs in parts is judged by the ending that `complete` makes up. So a part's
        // failing exit code, or its death after the summary, has to be remembered here.
        if self.failing_exit_code.is_none() && ending.exit_code != Some(0) {
            self.failing_exit_code = ending.exit_code;
        }
        if is_part && let Some(death) = starter::death(&ending) {
            self.unconfirmed.add(format!("{death} after its summary"));
        }
        Ok(StartEnd {
            ending,
            death: None,
        })
    }

    /// Every test has its verdict, so the suite as a whole came to its end. Returns that ending.
    fn complete(&mut self) -> ChildEnding {
        let findings = &mut self.reading.findings;
        findings.complete = true;
        findings.open_test = None;
        // The parser reports skipped tests as a fault when it reads a summary, and the start that
        // skipped them may have died before its summary.
        if findings.counts.skipped > 0 && findings.faults.is_empty() {
            findings
                .faults
                .push(self.suite.why_skipped(findings.counts.skipped));
        }

        self.starter
            .ending_with(self.failing_exit_code.unwrap_or(0))
    }
}

/// How a start ended that printed no summary, if a test could be the reason.
fn early_death(ending: &ChildEnding) -> Option<String> {
    if ending.stop.is_none() && ending.signal.is_none() {
        let code = ending.exit_code.unwrap_or_default();
        return Some(format!("exited with code {code}"));
    }
    starter::death(ending)
}
