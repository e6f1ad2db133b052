//! The samples of one quantity, as they come one at a time.

use crate::record::Measurement;

/// Statistics of all the samples, and as many of them as there is room for.
#[derive(Debug, Clone)]
pub(super) struct RunningSamples {
    kept: Vec<f64>,
    count: usize,
    sum: f64,
    min: f64,
    max: f64,
}

impl Default for RunningSamples {
    fn default() -> Self {
        Self {
            kept: Vec::new(),
            count: 0,
            sum: 0.0,
            min: f64::INFINITY,
            max: f64::NEG_INFINITY,
        }
    }
}

impl RunningSamples {
    /// Adds a sample to the statistics alone.
    pub(super) fn count_in(&mut self, sample: f64) {
        self.count += 1;
        self.sum += sample;
        self.min = self.min.min(sample);
        self.max = self.max.max(sample);
    }

    pub(super) fn keep(&mut self, sample: f64) {
        self.count_in(sample);
        self.kept.push(sample);
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    pub(super) fn sum(&self) -> f64 {
        self.sum
    }

    pub(super) fn are_all_kept(&self) -> bool {
        self.count == self.kept.len()
    }

    /// With figures, and no labels.
    pub(super) fn into_measurement(self) -> Measurement {
        if self.are_all_kept() {
            return Measurement::default().with_samples(self.kept);
        }
        let mean = self.sum / self.count as f64;
        Measurement {
            mean: mean.is_finite().then_some(mean),
            min: Some(self.min),
            max: Some(self.max),
            ..Measurement::default()
        }
    }
}
