//! A time for each pass through a model. The first is cold: it packs weights and fills caches.

use super::{FIRST_INFERENCE, headline};
use crate::parse::Collector;
use crate::parse::running_samples::RunningSamples;
use crate::record::{Better, Measurement};
use crate::support::limits;

/// The times of the whole model, or of one operator.
#[derive(Debug, Clone, Default)]
pub(super) struct Passes {
    cold: Option<f64>,
    warm: RunningSamples,
}

impl Passes {
    /// For an operator, of which only the mean is kept.
    pub(super) fn count_in(&mut self, time: f64) {
        match self.cold {
            None => self.cold = Some(time),
            Some(_) => self.warm.count_in(time),
        }
    }

    pub(super) fn keep(&mut self, time: f64) {
        if self.cold.is_some() && self.warm.count() < limits::SAMPLES {
            self.warm.keep(time);
        } else {
            self.count_in(time);
        }
    }

    pub(super) fn cold(&self) -> Option<f64> {
        self.cold
    }

    pub(super) fn warm_count(&self) -> usize {
        self.warm.count()
    }

    /// That of the warm passes, or else the cold one.
    pub(super) fn mean(&self) -> Option<f64> {
        match self.warm.count() {
            0 => self.cold,
            count => Some(self.warm.sum() / count as f64),
        }
    }

    /// The warm passes as the primary metric `name`, and the cold one as a metric of its own.
    pub(super) fn report(self, name: &str, unit: &str, collector: &mut Collector<'_>) {
        let Some(cold) = self.cold else {
            return;
        };
        let whole = if self.warm.count() == 0 {
            Measurement {
                note: Some("of the cold first pass, since there was no other".into()),
                ..Measurement::single(name, cold, unit, Better::Lower)
            }
        } else {
            Measurement {
                name: name.into(),
                unit: unit.into(),
                better: Some(Better::Lower),
                ..self.warm.into_measurement()
            }
        };
        collector.measure(headline(whole));
        collector.measure(Measurement::single(
            FIRST_INFERENCE,
            cold,
            unit,
            Better::Lower,
        ));
    }
}
