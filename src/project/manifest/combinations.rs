//! Every choice of one value for each name: a command's `for_each`, or a sweep's axes.

use crate::support::limits;
use crate::support::values::Variables;

/// A name, and its values.
pub(crate) type Axis<'a> = (&'a str, Vec<&'a str>);

/// How many combinations there are, and at most their weight, if each has `shared` bytes besides its values.
pub(crate) fn measure(axes: &[Axis<'_>], shared: usize) -> (usize, usize) {
    let count = axes.iter().fold(1usize, |count, (_, values)| {
        count.saturating_mul(values.len())
    });
    let longest = axes.iter().flat_map(|(name, values)| {
        values
            .iter()
            .max_by_key(|value| value.len())
            .into_iter()
            .chain([name])
    });
    (
        count,
        count.saturating_mul(shared.saturating_add(limits::weight(longest))),
    )
}

/// The last name varies fastest.
pub(crate) fn all(axes: &[Axis<'_>]) -> Vec<Variables> {
    axes.iter()
        .fold(vec![Variables::new()], |combinations, (name, values)| {
            let copies = combinations
                .into_iter()
                .flat_map(|chosen| std::iter::repeat_n(chosen, values.len()));
            let with = |(mut chosen, value): (Variables, &&str)| {
                chosen.insert(name.to_string(), value.to_string());
                chosen
            };
            copies.zip(values.iter().cycle()).map(with).collect()
        })
}
