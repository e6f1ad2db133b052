//! A run's dispatches one by one, numbered as `--capture` takes them: from 1, for each kernel.

use crate::analysis::series::kernels;
use crate::plan::adapter::DispatchNotes;
use crate::record::{Activity, Call, CallKind, KernelKind, Run, RunFolder};
use crate::support::error::Result;
use crate::support::units;
use serde::Serialize;
use std::collections::HashMap;

/// One dispatch, and what it took.
#[derive(Debug, Serialize)]
pub(crate) struct Dispatch {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    pub kernel: String,
    pub number: u64,
    pub layer: Option<String>,
    pub gws: Option<Vec<u64>>,
    pub lws: Option<Vec<u64>>,
    /// `None` if it was not timed.
    pub ms: Option<f64>,
}

/// The slowest of a run's dispatches, the slowest first.
#[derive(Debug, Default, Serialize)]
pub(crate) struct SlowestDispatches {
    pub dispatches: Vec<Dispatch>,
    pub omitted: usize,
    #[serde(skip)]
    pub total_ms: f64,
}

impl SlowestDispatches {
    /// Takes them from the program's own timers, or else from the profile of
    /// the last repetition.
    pub(crate) fn of(run: &Run, folder: &RunFolder, most: usize) -> Result<Self> {
        let mut slowest = Self::default();
        let timed = of_timers(run);
        let has_times = run.capture.is_none() && timed.is_empty();
        let counted = run
            .passed_repetitions()
            .filter(|(_, repetition)| has_times && !repetition.throttled);
        let profiled =
            counted.filter_map(|(number, repetition)| Some((number, repetition.profile.as_ref()?)));
        if let Some((number, profile)) = profiled.last() {
            let notes = DispatchNotes::of_repetition(folder, number);
            let notes = notes.by_dispatch();
            for found in of_profile(profile, folder)? {
                let (mut dispatch, _) = found?;
                let layer = notes
                    .get(&(dispatch.kernel.as_str(), dispatch.number))
                    .map(|note| note.layer.clone());
                dispatch.layer = layer.filter(|layer| !layer.is_empty());
                slowest.add(dispatch, most);
            }
        }
        for dispatch in timed {
            slowest.add(dispatch, most);
        }
        slowest.keep_slowest(most);
        Ok(slowest)
    }

    fn add(&mut self, dispatch: Dispatch, most: usize) {
        self.total_ms += dispatch.ms.unwrap_or_default();
        self.dispatches.push(dispatch);
        // A program may make millions.
        if self.dispatches.len() > 2 * most {
            self.keep_slowest(most);
        }
    }

    fn keep_slowest(&mut self, most: usize) {
        let time = |dispatch: &Dispatch| dispatch.ms.unwrap_or_default();
        self.dispatches.sort_by(|a, b| time(b).total_cmp(&time(a)));
        self.omitted += self.dispatches.len().saturating_sub(most);
        self.dispatches.truncate(most);
    }
}

/// Those of one iteration, each with its mean time.
fn of_timers(run: &Run) -> Vec<Dispatch> {
    let is_of_kernels =
        |instrument: &&str| KernelKind::of_instrument(instrument) == KernelKind::Kernel;
    let mut instruments = kernels::instruments(run).into_iter().filter(is_of_kernels);
    let timed_by = |instrument: &str| {
        let metrics = kernels::metrics_of(run, instrument);
        let numbered =
            metrics.filter_map(|metric| Some((metric.kernel.as_ref()?.dispatch?, metric)));
        Some(numbered.collect::<Vec<_>>()).filter(|numbered| !numbered.is_empty())
    };
    let mut timed = instruments.find_map(timed_by).unwrap_or_default();
    timed.sort_by_key(|(place, _)| *place);

    let mut counts = HashMap::new();
    let mut dispatches = Vec::new();
    for (_, metric) in timed {
        let Some(kernel) = &metric.kernel else {
            continue;
        };
        let number = counts.entry((&metric.test, &kernel.name)).or_insert(0);
        *number += 1;
        dispatches.push(Dispatch {
            test: metric.test.clone(),
            kernel: kernel.name.clone(),
            number: *number,
            layer: kernel.node.clone(),
            gws: kernel.gws.clone(),
            lws: kernel.lws.clone(),
            ms: metric
                .mean
                .zip(units::factor(&metric.unit, "ms"))
                .map(|(mean, factor)| mean * factor),
        });
    }
    dispatches
}

/// Those of a profiled repetition in order, each with its call. Each process counts for itself.
pub(crate) fn of_profile(
    profile: &Activity,
    folder: &RunFolder,
) -> Result<impl Iterator<Item = Result<(Dispatch, Call)>> + use<>> {
    let mut counts: HashMap<(u32, String), u64> = HashMap::new();
    let calls = profile.read_calls(folder)?;
    let dispatches = calls.filter(|call| {
        call.as_ref()
            .map_or(true, |call| call.kind() == CallKind::Dispatch)
    });
    Ok(dispatches.map(move |call| {
        let call = call?;
        let kernel = call.name.clone().unwrap_or_default();
        let number = counts.entry((call.pid, kernel.clone())).or_default();
        *number += 1;
        let size = |key: &str| serde_json::from_value(call.more.get(key)?.clone()).ok();
        let dispatch = Dispatch {
            test: None,
            kernel,
            number: *number,
            layer: None,
            gws: size("gws"),
            lws: size("lws"),
            ms: call
                .profiling
                .map(|times| times.end.saturating_sub(times.start) as f64 / 1e6),
        };
        Ok((dispatch, call))
    }))
}
