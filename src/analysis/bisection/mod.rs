//! The reasoning of a bisection. What it builds and runs is up to `experiment::bisect`.

mod conclusion;
mod judging;
mod placing;
mod search;
#[cfg(test)]
mod trials;

pub(crate) use conclusion::{Conclusion, TriedCommit};
pub(crate) use judging::{
    Judgement, WRONG_OUTPUT, judge_ends, judge_failure, judge_outputs, judge_pair,
};
pub(crate) use placing::Placing;
pub(crate) use search::{Prober, search};
