//! The local sizes that are worth trying.

/// Below this, a side that is no power of two is tried if it divides the global size.
const SMALL_SIDE: usize = 16;

/// The sides of a work-group. With none, the driver chooses.
type GroupSize = Vec<usize>;

/// The driver's own choice, and then each size worth trying that has at most `largest_group` items.
///
/// They are shuffled, so that a search that runs out of time has still seen all kinds.
pub(super) fn candidates(global: &[usize], largest_group: usize) -> Vec<GroupSize> {
    let mut sizes = vec![GroupSize::new()];
    for &length in global {
        sizes = sizes
            .iter()
            .flat_map(|sides| with_one_more_side(sides, length, largest_group))
            .collect();
    }
    fastrand::Rng::with_seed(0).shuffle(&mut sizes);
    sizes.insert(0, GroupSize::new());
    sizes
}

/// Each way to extend `sides` into a dimension whose global size is `length`.
fn with_one_more_side(sides: &[usize], length: usize, largest_group: usize) -> Vec<GroupSize> {
    let items: usize = sides.iter().product();
    let longest_side = (largest_group / items).min(length);
    (1..=longest_side)
        .filter(|side| is_worth_trying(*side, length))
        .map(|side| [sides, &[side]].concat())
        .collect()
}

fn is_worth_trying(side: usize, length: usize) -> bool {
    let is_small_divisor = side < SMALL_SIDE && length.is_multiple_of(side);
    side.is_power_of_two() || side == length || is_small_divisor
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sides_are_powers_of_two_small_divisors_or_the_whole() {
        let mut sides = candidates(&[18], 64).concat();
        sides.sort_unstable();
        assert_eq!(sides, [1, 2, 3, 4, 6, 8, 9, 16, 18]);
    }

    #[test]
    fn the_drivers_choice_is_first_and_no_group_is_too_large() {
        let sizes = candidates(&[64, 64], 16);
        assert!(sizes[0].is_empty());
        assert!(
            sizes
                .iter()
                .all(|size| size.iter().product::<usize>() <= 16)
        );
    }
}
