//! Divides a series into stretches that each have one level.
//!
//! It starts with a stretch for each value, and joins the two most alike until one is left. Of these
//! divisions it takes the one that explains the series best, after a price for each cut. What is left
//! unexplained may be autocorrelated, so a machine that wanders does not look like one that steps.

use super::descriptive::median;
use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

/// What a cut must gain, as twice the log of the likelihood.
const PRICE_OF_CUT: f64 = 24.0;
/// The expected noise counts as much as this many values. It keeps short series from fitting exactly.
const WEIGHT_OF_EXPECTED_NOISE: f64 = 4.0;
/// A series is taken to forget its past within this part of its length. A longer memory cannot be told
/// from a step.
const LONGEST_MEMORY: f64 = 0.25;
/// How far a cut may move at a time. It keeps the work in proportion to the length.
const REACH: usize = 32;
/// A cut may lie wherever it gains this much less than at its best place, in units of the variance.
const PLAUSIBLE_LOSS: f64 = 10.0;
/// A lone value this many deviations from both of its neighbours is a spike.
const SPIKE_DEVIATIONS: f64 = 6.0;
/// The median distance between two normal values, in deviations.
const MEDIAN_DISTANCE: f64 = 0.954;

/// The place where one level ends and the next begins.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Cut {
    /// The index of the new level's first value.
    pub at: usize,
    /// All that `at` may really be, in view of the noise.
    pub plausible: RangeInclusive<usize>,
}

/// The cuts between the levels of `values`, in order. `expected_noise` is a deviation above zero.
pub(crate) fn cuts(values: &[f64], expected_noise: f64) -> Vec<Cut> {
    let sums = Sums::of(values);
    let mut division = Division::finest(&sums);
    let mut best = (division.cost(expected_noise), division.cut_count());
    while division.join_most_alike() {
        let cost = division.cost(expected_noise);
        if cost <= best.0 {
            best = (cost, division.cut_count());
        }
    }

    // Keeping each best division on the way would take time in the square of the length.
    let mut division = Division::finest(&sums);
    while division.cut_count() > best.1 {
        division.join_most_alike();
    }
    let variance = division.long_run_variance();
    let cut = |at: &usize| Cut {
        at: *at,
        plausible: division.plausible_places(*at, variance),
    };
    let inner = division.edges.iter().skip(1).take(best.1);
    inner.map(cut).collect()
}

/// Whether each value stands alone, far above or far below both of its neighbours.
pub(crate) fn spikes(values: &[f64], expected_noise: f64) -> Vec<bool> {
    let distances: Vec<f64> = values
        .windows(2)
        .map(|two| (two[1] - two[0]).abs())
        .collect();
    let noise = median(&distances).unwrap_or(0.0) / MEDIAN_DISTANCE;
    let far = SPIKE_DEVIATIONS * noise.max(expected_noise);

    let mut is_spike = vec![false; values.len()];
    for (index, three) in values.windows(3).enumerate() {
        let (low, high) = (three[0].min(three[2]), three[0].max(three[2]));
        is_spike[index + 1] = three[1] > high + far || three[1] < low - far;
    }
    is_spike
}

/// Running totals, which give the figures of any stretch at once.
struct Sums {
    values: Vec<f64>,
    squares: Vec<f64>,
    /// Of each value times the one before it.
    products: Vec<f64>,
}

/// What is left of some values when their levels are taken away.
#[derive(Clone, Copy, Default)]
struct Residue {
    squares: f64,
    /// Of each times the one before it.
    products: f64,
}

impl Sums {
    fn of(values: &[f64]) -> Self {
        let mut sums = Self {
            values: vec![0.0],
            squares: vec![0.0],
            products: vec![0.0],
        };
        // Totals near zero keep their digits.
        let centre = median(values).unwrap_or(0.0);
        let mut previous = 0.0;
        for (index, value) in values.iter().map(|value| value - centre).enumerate() {
            sums.values.push(sums.values[index] + value);
            sums.squares.push(sums.squares[index] + value * value);
            sums.products.push(sums.products[index] + value * previous);
            previous = value;
        }
        sums
    }

    fn len(&self) -> usize {
        self.values.len() - 1
    }

    fn total(&self, stretch: Range<usize>) -> f64 {
        self.values[stretch.end] - self.values[stretch.start]
    }

    fn mean(&self, stretch: Range<usize>) -> f64 {
        self.total(stretch.clone()) / stretch.len() as f64
    }

    fn residue(&self, Range { start, end }: Range<usize>) -> Residue {
        let level = self.mean(start..end);
        let length = (end - start) as f64;
        let both_factors = self.total(start..end - 1) + self.total(start + 1..end);
        let products = self.products[end] - self.products[start + 1];
        Residue {
            squares: self.squares[end] - self.squares[start] - length * level * level,
            products: products - level * both_factors + (length - 1.0) * level * level,
        }
    }

    /// How much of the squared residue of `start..end` a cut `at` takes away.
    fn gain(&self, [start, at, end]: [usize; 3]) -> f64 {
        let (before, after) = ((at - start) as f64, (end - at) as f64);
        let rise = self.mean(at..end) - self.mean(start..at);
        before * after / (before + after) * rise * rise
    }
}

/// One way to cut a series.
struct Division<'a> {
    sums: &'a Sums,
    /// The cuts, and both ends of the series.
    edges: BTreeSet<usize>,
    /// Each cut after its gain, whose bits sort as it does.
    by_gain: BTreeSet<(u64, usize)>,
    residue: Residue,
}

impl<'a> Division<'a> {
    fn finest(sums: &'a Sums) -> Self {
        let ranked = |at: usize| (sums.gain([at - 1, at, at + 1]).to_bits(), at);
        Self {
            sums,
            edges: (0..=sums.len()).collect(),
            by_gain: (1..sums.len()).map(ranked).collect(),
            residue: Residue::default(),
        }
    }

    fn cut_count(&self) -> usize {
        self.by_gain.len()
    }

    /// Returns whether there was a cut to remove.
    fn join_most_alike(&mut self) -> bool {
        let Some(&(_, weakest)) = self.by_gain.first() else {
            return false;
        };
        let neighbours = self.neighbours(weakest);
        self.toggle(weakest);
        for cut in neighbours.into_iter().flatten() {
            self.move_to_best_place(cut);
        }
        true
    }

    fn move_to_best_place(&mut self, cut: usize) {
        let gains = self.gains_near(cut);
        if let Some((best, _)) = gains.max_by(|a, b| a.1.total_cmp(&b.1))
            && best != cut
        {
            self.toggle(cut);
            self.toggle(best);
        }
    }

    /// Each place that `cut` can reach, with what it would gain there. None for an end of the series.
    fn gains_near(&self, cut: usize) -> impl Iterator<Item = (usize, f64)> + use<'a> {
        let sums = self.sums;
        let (start, end) = match self.neighbours(cut) {
            [Some(start), Some(end)] => (start, end),
            _ => (cut, cut),
        };
        let places = (start + 1).max(cut.saturating_sub(REACH))..end.min(cut + REACH);
        places.map(move |at| (at, sums.gain([start, at, end])))
    }

    fn plausible_places(&self, cut: usize, variance: f64) -> RangeInclusive<usize> {
        let best = self
            .gains_near(cut)
            .map(|(_, gain)| gain)
            .fold(0.0, f64::max);
        let is_plausible = |(_, gain): &(usize, f64)| *gain >= best - PLAUSIBLE_LOSS * variance;
        let places = self.gains_near(cut).filter(is_plausible);
        let (first, last) = places.fold((cut, cut), |(first, last), (at, _)| {
            (first.min(at), last.max(at))
        });
        first..=last
    }

    /// The edges on both sides of a place.
    fn neighbours(&self, at: usize) -> [Option<usize>; 2] {
        let before = self.edges.range(..at).next_back();
        let after = self.edges.range(at + 1..).next();
        [before.copied(), after.copied()]
    }

    /// The entry of `by_gain` for an edge, if that is a cut.
    fn ranked(&self, at: usize) -> Option<(u64, usize)> {
        let [start, end] = self.neighbours(at);
        let gain = self.sums.gain([start?, at, end?]);
        self.edges.contains(&at).then_some((gain.to_bits(), at))
    }

    /// Removes the cut `at`, or makes one there.
    fn toggle(&mut self, at: usize) {
        let [Some(start), Some(end)] = self.neighbours(at) else {
            return;
        };
        for entry in [start, at, end]
            .map(|edge| self.ranked(edge))
            .iter()
            .flatten()
        {
            self.by_gain.remove(entry);
        }
        let is_made = self.edges.insert(at);
        if !is_made {
            self.edges.remove(&at);
        }
        let entries = [start, at, end].map(|edge| self.ranked(edge));
        self.by_gain.extend(entries.into_iter().flatten());

        let sign = if is_made { 1.0 } else { -1.0 };
        for (stretch, sign) in [(start..at, sign), (at..end, sign), (start..end, -sign)] {
            let residue = self.sums.residue(stretch);
            self.residue.squares += sign * residue.squares;
            self.residue.products += sign * residue.products;
        }
    }

    fn autocorrelation(&self) -> f64 {
        let length = self.sums.len() as f64;
        let most = 1.0 - 1.0 / (1.0 + LONGEST_MEMORY * length);
        let measured = self.residue.products / self.residue.squares.max(f64::MIN_POSITIVE);
        measured.clamp(0.0, most)
    }

    /// The variance that independent values would need for their means to be as uncertain.
    fn long_run_variance(&self) -> f64 {
        let correlation = self.autocorrelation();
        let variance = self.residue.squares.max(0.0) / self.sums.len().max(1) as f64;
        variance * (1.0 + correlation) / (1.0 - correlation)
    }

    /// Of the residues of the first value and the last.
    fn squares_at_ends(&self) -> f64 {
        let length = self.sums.len();
        let ([_, Some(first_cut)], [Some(last_cut), _]) =
            (self.neighbours(0), self.neighbours(length))
        else {
            return 0.0;
        };
        let first = self.sums.mean(0..1) - self.sums.mean(0..first_cut);
        let last = self.sums.mean(length - 1..length) - self.sums.mean(last_cut..length);
        first * first + last * last
    }

    /// Twice the negative log of the likelihood, up to a constant, and the price of the cuts.
    fn cost(&self, expected_noise: f64) -> f64 {
        let Residue { squares, products } = self.residue;
        let correlation = self.autocorrelation();
        // The sum of the squares of what each residue adds to the part of the last that it keeps.
        let inner_squares = squares - self.squares_at_ends();
        let surprise = squares + correlation.powi(2) * inner_squares - 2.0 * correlation * products;
        let expected = WEIGHT_OF_EXPECTED_NOISE * expected_noise.powi(2);
        let count = self.sums.len() as f64 + WEIGHT_OF_EXPECTED_NOISE;
        count * (surprise.max(0.0) + expected).ln() + PRICE_OF_CUT * self.cut_count() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::seeded::{self, standard_normal};
    use proptest::prelude::*;

    const NOISE: f64 = 0.025;
    const LENGTH: usize = 200;
    const TRIALS: usize = 200;

    fn places(values: &[f64]) -> Vec<usize> {
        cuts(values, 0.005).iter().map(|cut| cut.at).collect()
    }

    fn noise(random: &mut fastrand::Rng, correlation: f64) -> Vec<f64> {
        let mut state = standard_normal(random);
        let next = |_| {
            state =
                correlation * state + (1.0 - correlation.powi(2)).sqrt() * standard_normal(random);
            NOISE * state
        };
        (0..LENGTH).map(next).collect()
    }

    #[test]
    fn clean_steps_are_found_however_short_their_stretches() {
        assert_eq!(places(&[0.0, 0.0, 0.5, 0.5, 0.5, 0.1, 0.1, 0.1]), [2, 5]);
        assert_eq!(places(&[0.0, 0.0, 0.0, 0.0, 0.1]), [4]);
        for flat in [&[][..], &[1.0], &[1.0; 50]] {
            assert!(places(flat).is_empty());
        }
    }

    #[test]
    fn a_short_bump_in_a_long_series_has_two_cuts() {
        let mut values = noise(&mut fastrand::Rng::with_seed(1), 0.0);
        for value in &mut values[100..104] {
            *value += 0.3;
        }
        assert_eq!(places(&values), [100, 104]);
    }

    #[test]
    fn noise_has_no_cuts_even_if_it_wanders() {
        let mut random = fastrand::Rng::with_seed(2);
        for correlation in [0.0, 0.5, 0.8, 0.95] {
            let is_cut = |_: &usize| !places(&noise(&mut random, correlation)).is_empty();
            let false_alarms = (0..TRIALS).filter(is_cut).count();
            assert!(false_alarms <= 1, "{false_alarms} at {correlation}");
        }
    }

    #[test]
    fn a_step_of_twice_the_noise_lies_among_its_plausible_places() {
        let mut random = fastrand::Rng::with_seed(3);
        let is_found = |_: &usize| {
            let mut values = noise(&mut random, 0.0);
            let step = random.usize(20..LENGTH - 20);
            for value in &mut values[step..] {
                *value += 2.0 * NOISE;
            }
            matches!(&cuts(&values, 0.005)[..], [only] if only.plausible.contains(&step))
        };
        let found = (0..TRIALS).filter(is_found).count();
        assert!(found >= 194, "{found}");
    }

    #[test]
    fn only_a_lone_value_is_a_spike() {
        let found = spikes(
            &[0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.5, 1.0, 1.0, 1.0, 1.0, 2.0],
            0.005,
        );
        assert_eq!(found.iter().position(|is_spike| *is_spike), Some(2));
        assert_eq!(found.iter().filter(|is_spike| **is_spike).count(), 1);
    }

    proptest! {
        #![proptest_config(seeded::config())]

        #[test]
        fn cuts_rise_and_lie_inside(values in prop::collection::vec(-700.0..700.0f64, 0..40)) {
            let found = places(&values);
            prop_assert!(found.is_sorted_by(|a, b| a < b));
            prop_assert!(found.iter().all(|at| (1..values.len()).contains(at)));
        }
    }
}
