//! Profiled starts before the first repetition, which find out what the run needs to know: its
//! slowest dispatch, or which dispatches take their local sizes from its tuner file.

use super::command::LocalCommand;
use super::conditions::Conditions;
use super::side_starts::SideStarts;
use crate::analysis::dispatches::{self, Dispatch};
use crate::plan::adapter::tuner_file;
use crate::plan::{Capture, InputFile, KernelChoice, Plan};
use crate::process::{Watchdog, signals};
use crate::project::manifest::Rooted;
use crate::record::{Call, LocalSize, RunFolder, TunerUse};
use crate::support::error::{At, Error, Result};
use crate::support::files::{self, Scratch};
use crate::support::{limits, text};
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use std::fs;

/// A driver may compile a kernel during its first dispatch, and the machine may stall any one. So
/// a dispatch is as slow as it is in the faster of so many starts.
const STARTS_TO_FIND_SLOWEST: usize = 2;
/// The first dispatch that takes this part of the longest time is taken, and so one of the first
/// iteration, whose numbers the tables show.
const AS_SLOW: f64 = 0.95;
const KERNELS_LISTED: usize = 40;

/// Makes the scouting starts of one variant.
pub(super) struct Scout<'a> {
    pub command: &'a LocalCommand<'a>,
    pub watchdog: &'a Watchdog,
    pub run_folder: &'a RunFolder,
}

impl Scout<'_> {
    /// The capture of the slowest dispatch of the kernels that `pattern` matches.
    pub(super) fn find_slowest(
        &self,
        asked: &Capture,
        pattern: &str,
        conditions: &mut Conditions<'_>,
    ) -> Result<Capture> {
        let plan = self.command.plan.for_scouting();
        let mut times: IndexMap<(String, u64), f64> = IndexMap::new();
        for number in 1..=STARTS_TO_FIND_SLOWEST {
            self.start(&plan, number, conditions, |dispatch, _| {
                if let Some(ms) = dispatch.ms {
                    let least = times
                        .entry((dispatch.kernel, dispatch.number))
                        .or_insert(ms);
                    *least = least.min(ms);
                }
            })?;
        }

        let kernels: IndexSet<&str> = times.keys().map(|(kernel, _)| kernel.as_str()).collect();
        let wanted = kernels_meant_by(pattern, &kernels);
        let candidates = times
            .iter()
            .filter(|((kernel, _), _)| wanted.contains(kernel.as_str()));
        let longest = candidates.clone().map(|(_, ms)| *ms).fold(0.0, f64::max);
        let Some((slowest, _)) = candidates
            .into_iter()
            .find(|(_, ms)| **ms >= AS_SLOW * longest)
        else {
            let listed = kernels
                .into_iter()
                .take(KERNELS_LISTED)
                .collect::<Vec<_>>()
                .join(", ");
            let error = Error::usage(format!("no dispatch matched --capture {asked}"));
            return Err(error.help(format!("the kernels were: {listed}")));
        };
        Ok(Capture {
            kernels: Some(KernelChoice::from(slowest.clone())),
            limit: asked.limit,
        })
    }

    /// The program does not say which lines of its tuner file it used. So it is started with two
    /// other sizes in all of them, and the dispatches that follow suit are counted.
    pub(super) fn count_tuned(
        &self,
        name: &str,
        conditions: &mut Conditions<'_>,
    ) -> Result<TunerUse> {
        let scratch = Scratch::within(self.run_folder.path())?;
        let marked_file =
            std::path::absolute(scratch.path().join(name)).at("resolve", scratch.path())?;
        let mut plan = self.command.plan.for_scouting();
        let mut text = String::new();
        for input in plan
            .launch
            .inputs
            .iter_mut()
            .filter(|input| input.name == name)
        {
            text = limits::TUNER_FILE.read(&input.source.path(&plan.roots))?;
            *input = InputFile::new(Rooted::literal(files::utf8(&marked_file)?), name.into());
        }
        if let Some(checks) = &plan.launch.checks {
            checks.adapter().make_one_pass(&mut plan.launch);
        }
        // The device never gets those sizes, which could be very slow.
        plan.profiling.get_or_insert_default().local_sizes = vec![LocalSize::left_to_driver()];

        let mut asked_for: [Vec<Option<Value>>; 2] = Default::default();
        for ((number, size), sizes) in (1..).zip([&[1][..], &[]]).zip(&mut asked_for) {
            fs::write(&marked_file, tuner_file::with_size_for_all(&text, size))
                .at("write", &marked_file)?;
            self.start(&plan, number, conditions, |_, mut call| {
                sizes.push(call.more.remove("own_lws"));
            })?;
        }
        let [first, second] = asked_for;
        if first.len() != second.len() {
            return Err(Error::usage("two starts made different dispatches"));
        }
        Ok(TunerUse {
            name: name.into(),
            tuned: first.iter().zip(&second).filter(|(a, b)| a != b).count(),
            dispatches: first.len(),
        })
    }

    /// Starts `plan`, and shows `see` its dispatches. Only a start that fails leaves its output.
    fn start(
        &self,
        plan: &Plan,
        number: usize,
        conditions: &mut Conditions<'_>,
        mut see: impl FnMut(Dispatch, Call),
    ) -> Result<()> {
        let command = LocalCommand::resolve(plan, self.command.board)?;
        command.check_executable()?;
        let name = format!("scouting-{number}");
        let mut starts =
            SideStarts::new(&name, &command, self.watchdog, conditions, self.run_folder)?;
        let start = starts.start(1, conditions)?;
        signals::check()?;

        if let Some(diagnosis) = start.judgement.diagnoses.first() {
            let cause = text::gist(&diagnosis.cause);
            let folder = files::shown(starts.folder.path());
            let error = Error::usage(format!("a start under the profiler did not pass: {cause}"));
            return Err(error.help(format!("its output is in {folder}")));
        }
        for found in
            dispatches::of_profile(&start.record.profile.unwrap_or_default(), &starts.folder)?
        {
            let (dispatch, call) = found?;
            see(dispatch, call);
        }
        files::remove_tree(starts.folder.path()).at("remove", starts.folder.path())
    }
}

/// As `--capture` matches: a whole name, else a pattern with `*`, else a part of a name.
fn kernels_meant_by<'a>(pattern: &str, kernels: &IndexSet<&'a str>) -> IndexSet<&'a str> {
    if let Some(exact) = kernels.get(pattern) {
        return IndexSet::from([*exact]);
    }
    let glob = if pattern.contains('*') {
        pattern.into()
    } else {
        format!("*{pattern}*")
    };
    let glob =
        glob::Pattern::new(&text::pattern!(r"\*+").replace_all(&glob, "*")).unwrap_or_default();
    kernels
        .iter()
        .copied()
        .filter(|kernel| glob.matches(kernel))
        .collect()
}
