//! Runs a suite whose tests can be chosen by id. When it dies or hangs, the test it was in is run
//! alone to confirm the blame, and the suite goes on from the next.

use super::starter::Starter;
use super::test_list::TestList;
use super::verdict;
use crate::event::{Event, Events};
use crate::parse::{Reading, Verdict};
use crate::plan::Suite;
use crate::process::{Ending, Stop, signals};
use crate::record::{Code, Diagnosis, RunFolder, TestStatus};
use crate::support::error::Result;
use crate::support::text;
use std::fs;
use std::path::PathBuf;

/// When the program dies this often in a row before any test starts, no test is to blame.
const MOST_FALSE_STARTS: usize = 3;

pub(crate) const DEATHS: &str = "unconfirmed-crashes.txt";

pub(crate) struct Outcome {
    pub ending: Ending,
    pub reading: Reading,
    /// Deaths that did not happen again when the test ran alone.
    pub unexplained: Option<Diagnosis>,
}

struct Driver<'a, 'b> {
    starter: &'a mut Starter<'b>,
    suite: &'a Suite,
    whole: Reading,
    unexplained: Vec<String>,
    /// Where they are noted at once, so that a resumed run knows of them.
    notes: PathBuf,
    /// A failing exit code of a start that reached its summary.
    bad_exit: Option<i32>,
    false_starts: usize,
}

/// How a start ended early, if a test could be the reason.
fn death(ending: &Ending, reading: &Reading) -> Option<String> {
    match ending.stop {
        Some(Stop::Silence(_)) | None if !reading.findings.complete => {
            Some(verdict::death(ending).unwrap_or_else(|| {
                format!("exited with code {}", ending.exit_code.unwrap_or_default())
            }))
        }
        _ => None,
    }
}

fn is_final(ending: &Ending) -> bool {
    matches!(
        ending.stop,
        Some(Stop::Signal(_) | Stop::Timeout(_) | Stop::Abandoned)
    )
}

pub(crate) fn run(
    starter: &mut Starter<'_>,
    suite: &Suite,
    folder: &RunFolder,
    events: Events<'_>,
) -> Result<Outcome> {
    let selection = &starter.command.plan.selection;
    let whole = Reading {
        format: starter.setup().format,
        ..Reading::default()
    };
    let mut driver = Driver {
        starter,
        suite,
        whole,
        unexplained: Vec::new(),
        notes: folder.0.join(DEATHS),
        bad_exit: None,
        false_starts: 0,
    };
    let resumed = selection
        .earlier
        .iter()
        .filter(|earlier| earlier.resumes_build.is_some());
    for death in resumed
        .filter_map(|earlier| fs::read_to_string(earlier.verdicts.with_file_name(DEATHS)).ok())
        .collect::<String>()
        .lines()
    {
        driver.note(death.into());
    }
    let is_narrowed = selection.is_narrowed();
    let mut list = None;
    if is_narrowed || selection.wants_total {
        match TestList::of(driver.starter, suite) {
            Ok(tests) => list = Some(tests),
            Err(failed) if is_narrowed => {
                return (*failed).map(|(ending, reading)| Outcome {
                    ending,
                    reading,
                    unexplained: None,
                });
            }
            Err(_) => {}
        }
    }
    if let Some(list) = &mut list {
        list.narrow(selection, &mut driver.starter.tally, &mut driver.whole)?;
        events(Event::TestsPlanned {
            done: driver.starter.tally.counts.total(),
            left: list.left() as u64,
        });
    }
    let ending = driver.drive(list, is_narrowed, events)?;
    let Driver {
        whole, unexplained, ..
    } = driver;
    let cure = "a death that depends on earlier tests means a leak, corrupted memory, or something outside ending it";
    let describe = |deaths: &[String]| {
        format!(
            "the suite died {}, and no test did so alone: {}",
            text::count(deaths.len(), "time"),
            deaths[..deaths.len().min(5)].join("; ")
        )
    };
    Ok(Outcome {
        ending,
        reading: whole,
        unexplained: (!unexplained.is_empty())
            .then(|| Diagnosis::new(Code::UnconfirmedCrash, describe(&unexplained), cure)),
    })
}

impl Driver<'_, '_> {
    fn drive(
        &mut self,
        mut list: Option<TestList>,
        is_narrowed: bool,
        events: Events<'_>,
    ) -> Result<Ending> {
        signals::check()?;
        let mut is_whole_suite = !is_narrowed;
        while is_whole_suite || list.as_ref().is_some_and(|list| list.left() > 0) {
            let (ids, last) = list
                .as_ref()
                .filter(|_| !is_whole_suite)
                .map(TestList::next_batch)
                .unzip();
            let (ending, died) = self.start(ids.as_deref(), events)?;
            if is_final(&ending) || (is_whole_suite && died.is_none()) {
                return Ok(ending);
            }
            is_whole_suite = false;
            // Listing takes time, so a suite that never dies is spared it.
            list = list.or_else(|| TestList::of(self.starter, self.suite).ok());
            let Some(tests) = list.as_mut().filter(|tests| tests.left() > 0) else {
                return Ok(ending);
            };
            match died {
                None => tests.drop_through(last),
                Some(how) if let Some(given_up) = self.find_culprit(tests, &how, events)? => {
                    return Ok(given_up);
                }
                Some(_) => {}
            }
        }
        Ok(self.merged_ending())
    }

    /// Runs the test after the last verdict alone, and takes it off the list. Returns an ending if the suite cannot go on.
    fn find_culprit(
        &mut self,
        tests: &mut TestList,
        how: &str,
        events: Events<'_>,
    ) -> Result<Option<Ending>> {
        tests.drop_through(self.starter.tally.last_id);
        let Some(suspect) = tests.first() else {
            self.note(format!("{how} after the last test"));
            return Ok(None);
        };
        events(Event::Note(&format!(
            "the suite died ({how}); running test {suspect} alone to see whether it is to blame"
        )));
        let (ending, again) = self.start(Some(&suspect.to_string()), events)?;
        let has_begun =
            self.whole.findings.open_test.is_some() || self.starter.tally.last_id == Some(suspect);
        self.false_starts = if again.is_some() && !has_begun {
            self.false_starts + 1
        } else {
            0
        };
        if is_final(&ending) || self.false_starts == MOST_FALSE_STARTS {
            return Ok(Some(ending));
        }
        self.settle(suspect, how, again, events);
        tests.drop_through(Some(suspect));
        Ok(None)
    }

    /// Returns how it died, if it did so before its summary.
    fn start(&mut self, ids: Option<&str>, events: Events<'_>) -> Result<(Ending, Option<String>)> {
        let args: Vec<String> = ids
            .map(|ids| format!("{}{ids}", self.suite.select))
            .into_iter()
            .collect();
        let (ending, reading) = self.starter.start(&args, false, events)?;
        let died = death(&ending, &reading);
        if reading.findings.complete {
            self.bad_exit = self.bad_exit.or(ending.exit_code.filter(|code| *code != 0));
            let late = verdict::death(&ending).filter(|how| ids.is_some() && !how.is_empty());
            late.into_iter()
                .for_each(|how| self.note(format!("{how} after its summary")));
        }
        self.whole.absorb(reading);
        Ok((ending, died))
    }

    fn settle(&mut self, suspect: u64, how: &str, again: Option<String>, events: Events<'_>) {
        let open = self
            .whole
            .findings
            .open_test
            .take()
            .filter(|(_, id)| *id == Some(suspect))
            .map(|(name, _)| name);
        let Some(again) = again.filter(|_| self.starter.tally.last_id != Some(suspect)) else {
            events(Event::Note(&format!(
                "test {suspect} is not to blame; going on"
            )));
            return self.note(format!("{how} at test {suspect}"));
        };
        let test = open
            .or_else(|| TestList::name_of(suspect, self.starter, self.suite))
            .unwrap_or_else(|| format!("test {suspect}"));
        events(Event::Note(&format!(
            "{test} is to blame ({again}); going on"
        )));
        let message = format!("{again}, also when run alone");
        self.starter.tally.add(&Verdict {
            test: &test,
            id: Some(suspect),
            status: TestStatus::Crashed,
            message: &message,
        });
        self.whole.findings.counts.crashed += 1;
    }

    fn note(&mut self, death: String) {
        self.unexplained.push(death);
        // A full disk shows when the output is written.
        let _ = fs::write(&self.notes, self.unexplained.join("\n") + "\n");
    }

    /// Every test has its verdict, so the suite as a whole came to its end.
    fn merged_ending(&mut self) -> Ending {
        (self.whole.findings.complete, self.whole.findings.open_test) = (true, None);
        let findings = &mut self.whole.findings;
        // Only a summary reports these, and the start that skipped them may have had none.
        if findings.counts.skipped > 0 && findings.faults.is_empty() {
            let cause = format!(
                "{} did not run for lack of an asset file",
                text::count(findings.counts.skipped, "test")
            );
            findings.faults.push(Diagnosis::new(
                Code::TestsNotRun,
                cause,
                "give the assets folder after `--`, or leave those tests out with FILTER",
            ));
        }
        Ending {
            exit_code: Some(self.bad_exit.unwrap_or(0)),
            signal: None,
            wall: self.starter.elapsed,
            stop: None,
            has_left_others: false,
        }
    }
}
