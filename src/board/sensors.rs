//! Samples clocks, heat, power and throttle flags while a repetition runs. This needs no rights.

use super::Board;
use super::alarms::{self, Alarm};
use super::domain::Domain;
use super::event_counter::{self, CountedEvents, EventCounter};
use super::pace::{FRESH_FOR, Pace};
use super::phone::{Phone, ThermalReport};
use super::power::{self, Rail, RailMeter};
use super::sysfs::Texts;
use super::thermal::{self, Cooler};
use super::work_news::{Listener, NewsLine, WorkNews};
use super::zone::{self, Zone};
use crate::record::{Energy, SensorSample, Temperature};
use indexmap::{IndexMap, IndexSet};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

/// Energy is counted from the first sample to the last. If they and the wait for them take longer
/// than this beside the work, as with a file that blocks, it would not be the work's.
const LONGEST_WAIT_FOR_ENERGY: Duration = Duration::from_millis(500);

/// All that can be read of a board's state.
#[derive(Debug)]
pub(crate) struct Sensors {
    domains: Vec<Domain>,
    pub zones: Vec<Zone>,
    coolers: Vec<Cooler>,
    rails: Vec<Rail>,
    alarms: Vec<Alarm>,
    counters: Vec<EventCounter>,
    phone: Option<Phone>,
    /// The last repetition's last sample, and when it was taken.
    latest: Mutex<Option<(Instant, Texts)>>,
}

/// What the sensors saw during one repetition.
#[derive(Debug, Default)]
pub(crate) struct Observation {
    pub temperature: Option<Temperature>,
    pub energy: Vec<Energy>,
    /// What the firmware flagged.
    pub alarms: IndexSet<String>,
    /// The cooling devices that were at work.
    pub cooling: IndexSet<String>,
    /// For each of the hardware's counters.
    pub events: Vec<CountedEvents>,
    /// The flags and counters that could have shown throttling, and no longer answer.
    pub unreadable: IndexSet<String>,
    /// Whether the rails' energy is left out, because the sensors were slow.
    pub is_energy_lost: bool,
}

impl Sensors {
    pub(crate) fn of(board: &Board) -> Self {
        Self {
            domains: board.domains.clone(),
            zones: zone::zones(&board.sysfs, &board.profiles),
            coolers: thermal::coolers(&board.sysfs),
            rails: power::rails(&board.sysfs),
            alarms: alarms::alarms(&board.sysfs, &board.profiles),
            counters: event_counter::counters(&board.sysfs, &board.profiles),
            phone: Phone::behind(&board.sysfs),
            latest: Mutex::default(),
        }
    }

    /// Whether there is nothing worth sampling.
    pub(crate) fn is_empty(&self) -> bool {
        self.domains.is_empty()
            && self.zones.is_empty()
            && self.rails.is_empty()
            && self.alarms.is_empty()
            && self.counters.is_empty()
    }

    /// Whether firmware or hardware has a way to tell of throttling that the clocks do not show.
    pub(crate) fn has_alarms(&self) -> bool {
        !self.alarms.is_empty() || !self.counters.is_empty()
    }

    /// Whether anything adds up over time, so that the moment of the program's exit matters.
    pub(crate) fn has_totals(&self) -> bool {
        !self.rails.is_empty() || !self.counters.is_empty()
    }

    /// The files that a sample reads.
    fn sampled_files(&self) -> Vec<PathBuf> {
        let mut files: Vec<PathBuf> = self.rails.iter().flat_map(Rail::files).collect();
        files.extend(self.zones.iter().filter_map(Zone::temperature_file));
        files.extend(self.alarms.iter().filter_map(|alarm| alarm.file.clone()));
        files.extend(self.coolers.iter().map(Cooler::state_file));
        files.extend(self.domains.iter().filter_map(Domain::current_file));
        files
    }

    fn fetch(&self) -> Texts {
        Texts::fetch(self.sampled_files())
    }

    /// Energy must be counted from a repetition's own start, so with rails this is always new.
    fn fetch_before_work(&self) -> Texts {
        let latest = self.latest.lock().ok().and_then(|mut latest| latest.take());
        match latest {
            Some((time, texts)) if time.elapsed() < FRESH_FOR && self.rails.is_empty() => texts,
            _ => self.fetch(),
        }
    }

    fn fetch_after_work(&self) -> Texts {
        let texts = self.fetch();
        if let Ok(mut latest) = self.latest.lock() {
            *latest = Some((Instant::now(), texts.clone()));
        }
        texts
    }

    pub(crate) fn rail_names(&self) -> Vec<&str> {
        self.rails.iter().map(|rail| rail.name.as_str()).collect()
    }

    /// What the firmware flags at this moment.
    pub(crate) fn raised_alarms(&self) -> IndexSet<&str> {
        self.alarms.iter().flat_map(Alarm::raised_now).collect()
    }

    /// As [`Self::observe`], for work that is no repetition of a program.
    pub(crate) fn observe_own_work<T>(&self, work: impl FnOnce() -> T) -> (T, Observation) {
        let mut news = NewsLine::new();
        let bell = news.bell();
        self.observe(0, Instant::now(), &mut io::sink(), &mut news, || {
            let outcome = work();
            bell.ring();
            outcome
        })
    }

    /// Samples before, during and after `work`. Each sample is a line of JSON in `timeline`, with
    /// the number of the `repetition` and the time since its `start`. Energy and events are counted
    /// until `work` last rings the bell of `news`.
    pub(crate) fn observe<T>(
        &self,
        repetition: usize,
        start: Instant,
        timeline: &mut (dyn Write + Send),
        news: &mut NewsLine,
        work: impl FnOnce() -> T,
    ) -> (T, Observation) {
        if self.is_empty() {
            return (work(), Observation::default());
        }
        let mut sampler = SensorSampler {
            sensors: self,
            repetition,
            start,
            timeline,
            meters: self.rails.iter().map(RailMeter::new).collect(),
            flags_before: self
                .alarms
                .iter()
                .map(|alarm| alarm.read().unwrap_or_default())
                .collect(),
            counts_before: Vec::new(),
            sampling_start: Instant::now(),
            work_start: start,
            observation: Observation::default(),
        };

        sampler.sample(WorkState::Idle, Self::fetch_before_work);
        sampler.counts_before = self.counters.iter().map(EventCounter::read).collect();
        let outcome = sampler.sample_during(news, work);
        sampler.sample(WorkState::Idle, Self::fetch_after_work);
        (outcome, sampler.observation)
    }
}

/// Whether a sample could disturb the benchmark.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WorkState {
    Idle,
    Running,
}

/// Takes the samples of one repetition, and sums them up.
struct SensorSampler<'a> {
    sensors: &'a Sensors,
    repetition: usize,
    start: Instant,
    timeline: &'a mut (dyn Write + Send),
    meters: Vec<RailMeter<'a>>,
    /// For each alarm, its flags before the repetition.
    flags_before: Vec<u64>,
    /// For each counter, what it read before the work.
    counts_before: Vec<Vec<Option<i64>>>,
    sampling_start: Instant,
    work_start: Instant,
    observation: Observation,
}

impl SensorSampler<'_> {
    /// Runs `work` on this thread, and samples on another.
    fn sample_during<T>(&mut self, news: &mut NewsLine, work: impl FnOnce() -> T) -> T {
        let NewsLine { bell, listener } = news;
        self.work_start = Instant::now();
        thread::scope(|scope| {
            scope.spawn(move || self.sample_until_over(listener));
            // Even after a panic, since the scope waits for the thread.
            scopeguard::defer!(bell.announce_end());
            work()
        })
    }

    fn sample_until_over(&mut self, listener: &mut Listener) {
        let mut pace = Pace::default();
        loop {
            match listener.wait(pace.pause()) {
                None => pace.sample(|| self.sample(WorkState::Running, Sensors::fetch)),
                Some(WorkNews::Exited(exit)) => self.sum_up(exit),
                Some(WorkNews::Over) => return,
            }
        }
    }

    fn sample(&mut self, work: WorkState, fetch: fn(&Sensors) -> Texts) {
        let seconds = self.start.elapsed().as_secs_f64();
        fetch(self.sensors).serve(|| self.sample_at(seconds, work));
    }

    fn sample_at(&mut self, seconds: f64, work: WorkState) {
        for meter in &mut self.meters {
            meter.sample(seconds);
        }
        // Asking Android starts a command, which would disturb the benchmark.
        let phone = self.sensors.phone.filter(|_| work == WorkState::Idle);
        let report = phone.and_then(ThermalReport::of).unwrap_or_default();
        self.observation.alarms.extend(report.alarm());
        let celsius = self.sample_temperature(&report);
        self.sample_alarms(work);
        let cooling = self.sample_cooling();

        let line = serde_json::json!(SensorSample {
            repetition: self.repetition,
            seconds,
            hz: self.sample_clocks(),
            celsius,
            cooling,
        });
        // A full disk shows when the result is written; the verdict does not rest on this file.
        let _ = writeln!(self.timeline, "{line}");
    }

    fn sample_temperature(&mut self, report: &ThermalReport) -> Option<f64> {
        let zones = &self.sensors.zones;
        let celsius = if zones.iter().all(|zone| zone.temperature_file().is_some()) {
            zone::hottest(zones)?.1
        } else {
            report.celsius?
        };
        let temperature = self.observation.temperature.get_or_insert(Temperature {
            start_c: celsius,
            max_c: celsius,
            end_c: celsius,
        });
        temperature.max_c = temperature.max_c.max(celsius);
        temperature.end_c = celsius;
        Some(celsius)
    }

    fn sample_alarms(&mut self, work: WorkState) {
        for (alarm, &before) in self.sensors.alarms.iter().zip(&self.flags_before) {
            if work == WorkState::Running && !alarm.is_cheap() {
                continue;
            }
            if let Some(raised) = alarm.raised_since(before) {
                self.observation.alarms.extend(raised.map(String::from));
            } else if work == WorkState::Idle {
                self.observation
                    .unreadable
                    .insert("the firmware's flags".into());
            }
        }
    }

    /// The state of each cooling device that is at work, by its name.
    fn sample_cooling(&mut self) -> IndexMap<String, u64> {
        let mut states = IndexMap::new();
        for cooler in &self.sensors.coolers {
            let state = cooler.state();
            if state > 0 {
                states.insert(cooler.name.clone(), state);
                self.observation.cooling.insert(cooler.name.clone());
            }
        }
        states
    }

    fn sample_clocks(&self) -> IndexMap<String, Option<u64>> {
        self.sensors
            .domains
            .iter()
            .map(|domain| (domain.name.clone(), domain.current()))
            .collect()
    }

    /// Takes the events and the energy of a program that ran until `exit`.
    fn sum_up(&mut self, exit: Instant) {
        let period = exit.saturating_duration_since(self.work_start);
        self.count_events(period);
        self.sample(WorkState::Running, Sensors::fetch);

        let wait = self.sampling_start.elapsed().saturating_sub(period);
        if wait <= LONGEST_WAIT_FOR_ENERGY {
            self.observation.energy = self.meters.iter().filter_map(RailMeter::total).collect();
        } else {
            self.observation.energy.clear();
            self.observation.is_energy_lost = !self.meters.is_empty();
        }
    }

    fn count_events(&mut self, period: Duration) {
        self.observation.events.clear();
        for (counter, before) in self.sensors.counters.iter().zip(&self.counts_before) {
            if let Some(events) = counter.since(before, period) {
                self.observation.events.push(events);
            } else {
                let what = format!("the count of {}", counter.name());
                self.observation.unreadable.insert(what);
            }
        }
    }
}
