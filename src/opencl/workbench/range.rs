//! Turns the sizes of a dispatch, as they were written, into a range for the driver.

use super::error::LineResult;
use super::syntax::{DispatchStatement, Expression};
use crate::opencl::driver::NdRange;
use crate::support::limits;

const MAX_DIMENSIONS: usize = 3;

/// The range that a dispatch asks for. Zeros at the end of the global size are dropped, so
/// `(8, 4, 0)` has two dimensions. The local size and the offset are cut or padded to match.
pub(super) fn of(dispatch: &DispatchStatement) -> LineResult<NdRange> {
    let mut global = sizes(&dispatch.global)?;
    let mut local = sizes(&dispatch.local)?;
    let mut offset = sizes(&dispatch.offset)?;

    while global.last() == Some(&0) {
        global.pop();
    }
    if !(1..=limits::WORK_ITEMS).contains(&work_items(&global)) {
        return Err(dispatch.global[0].error("a range needs from 1 to 2^40 work-items"));
    }

    // A local size that is all zeros leaves the choice to the driver.
    if local.iter().all(|side| *side == 0) {
        local.clear();
    } else {
        local.resize(global.len(), 1);
    }
    if local.contains(&0) {
        return Err(dispatch.local[0].error("a local size cannot have a side of 0"));
    }

    if !offset.is_empty() {
        offset.resize(global.len(), 0);
    }
    Ok(NdRange {
        global,
        local,
        offset,
    })
}

fn sizes(words: &[Expression]) -> LineResult<Vec<usize>> {
    let sizes = words
        .iter()
        .map(Expression::size)
        .collect::<LineResult<_>>()?;
    if let Some(extra) = words.get(MAX_DIMENSIONS) {
        return Err(extra.error("a range has at most three sizes"));
    }
    Ok(sizes)
}

fn work_items(global: &[usize]) -> u128 {
    let sides = global.iter().map(|side| *side as u128);
    sides.reduce(u128::saturating_mul).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::super::syntax::{self, Statement};
    use super::*;

    fn range_of(sizes: &str) -> Option<NdRange> {
        let line = format!("run k({sizes})");
        let Ok(Some(Statement::Dispatch(dispatch))) = syntax::parse(&line, &|_| false) else {
            panic!("{line} is no dispatch");
        };
        of(&dispatch).ok()
    }

    #[test]
    fn the_global_size_decides_the_dimensions() {
        let range = range_of("(8, 4, 0), (2), (1, 1, 1)").unwrap();
        assert_eq!(range.global, [8, 4]);
        assert_eq!(range.local, [2, 1]);
        assert_eq!(range.offset, [1, 1]);
    }

    #[test]
    fn zeros_are_allowed_only_where_they_mean_nothing() {
        assert!(range_of("(8), (0, 0)").unwrap().local.is_empty());
        assert_eq!(range_of("(0)"), None);
        assert_eq!(range_of("(0, 8)"), None);
        assert_eq!(range_of("(8, 8), (0, 2)"), None);
    }
}
