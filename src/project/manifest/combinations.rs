//! Every choice of one value for each name: a command's `for_each`, or a sweep's axes.

use crate::support::limits;
use crate::support::values::Variables;
use std::iter;

/// A name, and the values that it takes.
#[derive(Debug, Clone)]
pub(crate) struct Axis<'a> {
    pub name: &'a str,
    pub values: Vec<&'a str>,
}

/// How many combinations [`all`] would give.
pub(crate) fn count(axes: &[Axis<'_>]) -> usize {
    let sizes = axes.iter().map(|axis| axis.values.len());
    sizes.fold(1, usize::saturating_mul)
}

/// An upper bound, in bytes, on the memory that all combinations take, if each needs `shared_bytes`
/// besides its names and values.
pub(crate) fn weight(axes: &[Axis<'_>], shared_bytes: usize) -> usize {
    let names = axes.iter().map(|axis| &axis.name);
    let longest_values = axes
        .iter()
        .filter_map(|axis| axis.values.iter().max_by_key(|value| value.len()));

    let heaviest = shared_bytes.saturating_add(limits::weight(names.chain(longest_values)));
    count(axes).saturating_mul(heaviest)
}

/// Every combination, with the last name varying fastest. With no axes there is one, which is
/// empty.
pub(crate) fn all(axes: &[Axis<'_>]) -> Vec<Variables> {
    let mut combinations = vec![Variables::new()];
    for Axis { name, values } in axes {
        let mut extended = Vec::new();
        for combination in combinations {
            // `repeat_n` moves its last copy, so an axis with one value clones nothing.
            let copies = iter::repeat_n(combination, values.len());
            for (mut copy, value) in copies.zip(values) {
                copy.insert(String::from(*name), String::from(*value));
                extended.push(copy);
            }
        }
        combinations = extended;
    }
    combinations
}

#[cfg(test)]
mod tests {
    use super::*;

    fn axis<'a>(name: &'a str, values: [&'a str; 2]) -> Axis<'a> {
        Axis {
            name,
            values: values.into(),
        }
    }

    #[test]
    fn the_last_name_varies_fastest() {
        let axes = [axis("A", ["1", "2"]), axis("B", ["x", "y"])];
        let spelled: Vec<String> = all(&axes)
            .into_iter()
            .map(|combination| combination.into_values().collect())
            .collect();
        assert_eq!(spelled, ["1x", "1y", "2x", "2y"]);
        assert_eq!(count(&axes), 4);
    }

    #[test]
    fn a_huge_count_does_not_overflow() {
        let axes = vec![axis("A", ["1", "2"]); 100];
        assert_eq!(count(&axes), usize::MAX);
        assert_eq!(weight(&axes, 0), usize::MAX);
    }
}
