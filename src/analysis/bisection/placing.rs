//! Whether a commit is like the good one or like the bad one that it took turns with.

use crate::analysis::compare::Blocks;
use crate::analysis::series::{Series, deciding};
use crate::record::bisection::{Outcome, SoughtChange};
use crate::record::{Better, Run};
use crate::support::stats::{RISK, Sampling};

/// Where the middle one of three commits lies, by the blocks so far.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Placing {
    /// The side that it is nearer to. `Unclear` if the sides are too alike to choose between.
    pub outcome: Outcome,
    /// Its value over the good commit's.
    pub ratio: f64,
    /// Whether it certainly differs from one side, or the sides certainly do not differ.
    pub is_settled: bool,
}

/// A change between two commits: a logarithm, which is positive in the direction that is sought.
struct Rise {
    centre: f64,
    low: f64,
    high: f64,
}

impl Placing {
    /// The runs are the good one, the middle one and the bad one. `None` unless they share two
    /// blocks with positive figures.
    pub(crate) fn of_runs(runs: [&Run; 3], sought: &SoughtChange) -> Option<Self> {
        let [good, middle, bad] = runs.map(|run| deciding::named(run, &sought.metric));
        let mut all = [good?, middle?, bad?];
        let unit = all[0].unit;
        for series in &mut all {
            series.convert_to(unit);
        }

        let value = |series: &Series<'_>, block: &usize| {
            Some(series.values[series.repetitions.binary_search(block).ok()?])
        };
        let [good, middle, bad] = &all;
        let whole_block = |at| Some([value(good, at)?, value(middle, at)?, value(bad, at)?]);
        let blocks: Vec<[f64; 3]> = good.repetitions.iter().filter_map(whole_block).collect();
        Self::of_blocks(&blocks, sought)
    }

    pub(super) fn of_blocks(blocks: &[[f64; 3]], sought: &SoughtChange) -> Option<Self> {
        let direction = sought.ratio.ln().signum();
        let rise = |from: usize, to: usize| {
            let pairs: Vec<[f64; 2]> = blocks
                .iter()
                .map(|block| [block[from], block[to]])
                .collect();
            Rise::of(&pairs, direction)
        };
        let (from_good, to_bad, whole) = (rise(0, 1)?, rise(1, 2)?, rise(0, 2)?);

        let are_sides_alike = whole.high < sought.threshold.ln_1p();
        let outcome = if are_sides_alike {
            Outcome::Unclear
        } else if from_good.centre >= to_bad.centre {
            Outcome::Bad
        } else {
            Outcome::Good
        };
        Some(Self {
            outcome,
            ratio: (direction * from_good.centre).exp(),
            is_settled: are_sides_alike || from_good.low > 0.0 || to_bad.low > 0.0,
        })
    }
}

impl Rise {
    fn of(pairs: &[[f64; 2]], direction: f64) -> Option<Self> {
        let no_threshold = 0.0;
        let blocks = Blocks::of_values(pairs)?;
        let judgement = blocks.judge(Better::Lower, no_threshold, Sampling::Sequential, RISK);

        let centre = judgement.ratio?.ln();
        let half_width = judgement
            .interval
            .map_or(f64::INFINITY, |ends| ends.high.ln() - centre);
        let centre = direction * centre;
        Some(Self {
            centre,
            low: centre - half_width,
            high: centre + half_width,
        })
    }
}
