//! What a search says, and what it records.

use super::{Candidate, Screening, Search, Tuning};
use crate::analysis::compare::Verdict;
use crate::opencl::workbench::error::LineResult;
use crate::opencl::workbench::times::{describe_times, describe_turns, figure};
use crate::parse::WorkbenchFinding;
use crate::support::text;

impl Search<'_> {
    /// Searches, and says what came of it.
    pub(in crate::opencl::workbench) fn tune(&self) -> LineResult<Vec<WorkbenchFinding>> {
        let tuning = self.run()?;
        let kernel = &self.given.kernel.name;
        for line in self.describe(&tuning) {
            self.workbench.say(&line);
        }

        // The times that chose a candidate are partly its luck, so only fresh ones count.
        let times = match &tuning.fresh_trials {
            Some(turns) => turns.of_side(usize::from(tuning.winner().is_some())),
            None => tuning.finalists[0].1.clone(),
        };
        let name = format!("{kernel} tuned");
        let earlier = self.workbench.searches.get(kernel).unwrap_or(&0);
        let mut findings = vec![figure(name, times)];
        findings.extend(tuning.winner().map(|winner| WorkbenchFinding::Tuned {
            kernel: kernel.clone(),
            search: earlier + 1,
            options: winner.macros.clone(),
            global: winner.dispatch.range.global.clone(),
            local: winner.dispatch.range.local.clone(),
        }));
        Ok(findings)
    }

    fn describe(&self, tuning: &Tuning) -> Vec<String> {
        let kernel = &self.given.kernel.name;
        let given = describe_size(&self.given.range.local);
        let has_builds = !self.workbench.options.defines.is_empty();
        let verdict = match tuning.winner() {
            Some(winner) if winner.macros.is_empty() => {
                format!("the best local size is {}", winner.title())
            }
            Some(winner) => format!("the best is {}", winner.title()),
            None if has_builds => "nothing is clearly faster than the given build and size".into(),
            None => format!("no size is clearly faster than {given}"),
        };

        let mut lines = vec![format!(
            "{kernel}: {verdict}; {}",
            describe_counts(&tuning.screening)
        )];
        if let Some(turns) = &tuning.fresh_trials {
            lines.push(format!(
                "  in fresh trials, the first of these is {}",
                describe_turns(turns, "the given one")
            ));
        }
        for (candidate, times) in &tuning.finalists {
            lines.push(format!(
                "  {:16} {}",
                candidate.title(),
                describe_times(times)
            ));
        }
        if let Some(example) = tuning.screening.wrong.first() {
            let count = text::count(
                tuning.screening.wrong.len(),
                if has_builds { "candidate" } else { "size" },
            );
            lines.push(format!(
                "  left out for giving another output: {count}, such as {}",
                example.title()
            ));
        }
        if let Some(winner) = tuning.winner().filter(|winner| winner.macros.is_empty()) {
            let size = size_as_flag(&winner.dispatch.range.local);
            lines.push(format!("  to try it on every dispatch of this kernel in the whole program: --lws {kernel}:{size}"));
        }
        lines
    }
}

impl Tuning {
    fn winner(&self) -> Option<&Candidate> {
        let is_confirmed = self.fresh_trials.as_ref()?.verdict() == Verdict::Faster;
        is_confirmed.then(|| &self.finalists[0].0)
    }
}

impl Candidate {
    pub(super) fn title(&self) -> String {
        let range = &self.dispatch.range;
        let local = describe_size(&range.local);
        if self.macros.is_empty() {
            return local;
        }
        format!(
            "{}, global {}, local {local}",
            self.macros,
            describe_size(&range.global)
        )
    }
}

fn describe_counts(screening: &Screening) -> String {
    // The 1 is the given one.
    let mut summary = format!(
        "{} tried",
        screening.right.len() + screening.wrong.len() + 1
    );
    for (count, fate) in [
        (screening.unbuilt, "did not build"),
        (screening.refused, "refused by the driver"),
        (screening.crashed, "crashed the driver"),
        (screening.untried, "left for lack of time"),
    ] {
        if count > 0 {
            summary += &format!(", {count} {fate}");
        }
    }
    summary
}

fn describe_size(sides: &[usize]) -> String {
    if sides.is_empty() {
        "the driver's".into()
    } else {
        format!("({})", join(sides, ", "))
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
