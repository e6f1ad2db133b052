//! `clocks show`: the board's clocks, heat and power, as they are now.

use super::{Context, output};
use crate::board::guardian::{Journal, journals};
use crate::board::{Board, Domain, Sensors, thermal};
use crate::cli::exit::Exit;
use crate::record::ClockKind;
use crate::support::error::Result;
use crate::support::text;
use crate::support::units::frequency::megahertz;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct State {
    pub domains: Vec<Clock>,
    temperatures: Vec<Temperature>,
    cooling: Vec<Cooling>,
    alarms: Vec<String>,
    power_rails: Vec<String>,
    sysfs: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Clock {
    pub name: String,
    pub kind: ClockKind,
    folder: String,
    cpus: Vec<usize>,
    online: bool,
    governor: Option<String>,
    current_hz: Option<u64>,
    min_hz: Option<u64>,
    max_hz: Option<u64>,
    pub steps_hz: Vec<u64>,
    pub continuous: bool,
    locked_boost_steps_hz: Vec<u64>,
    held_hz: Option<u64>,
    pinned_by_a_run: bool,
    obstacle: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Temperature {
    name: String,
    celsius: f64,
}

#[derive(Serialize, Deserialize)]
struct Cooling {
    name: String,
    state: u64,
}

pub(crate) fn show(context: &Context, board: &Board) -> Result<Exit> {
    let state = State::of(board);
    context.answer(&state, || {
        output::paragraphs([state.clocks(), state.facts()])
    })
}

impl State {
    pub(crate) fn of(board: &Board) -> Self {
        let journals: Vec<Journal> = journals(board)
            .into_iter()
            .filter_map(|(_, journal)| journal)
            .collect();
        let (sensors, coolers) = (Sensors::of(board), thermal::coolers(&board.sysfs));
        let temperature = |zone: &thermal::Zone| {
            Some(Temperature {
                name: zone.name.clone(),
                celsius: zone.celsius()?,
            })
        };
        Self {
            domains: board
                .domains
                .iter()
                .map(|domain| Clock::of(domain, &journals))
                .collect(),
            temperatures: sensors.zones.iter().filter_map(temperature).collect(),
            cooling: coolers
                .into_iter()
                .map(|cooler| Cooling {
                    state: cooler.state(),
                    name: cooler.name,
                })
                .collect(),
            alarms: sensors
                .raised_alarms()
                .into_iter()
                .map(Into::into)
                .collect(),
            power_rails: sensors.rail_names().into_iter().map(Into::into).collect(),
            sysfs: board
                .sysfs
                .stand_in()
                .map(|folder| folder.to_string_lossy().into()),
        }
    }

    fn clocks(&self) -> String {
        if self.domains.is_empty() {
            return "No clock was found: this machine shows neither cpufreq nor a known GPU."
                .into();
        }
        let header = [
            "Domain",
            "Kind",
            "Governor",
            ">Now",
            ">Limits",
            "Steps (MHz)",
        ];
        output::table(&header, self.domains.iter().map(Clock::row))
    }

    fn facts(&self) -> String {
        let names = |is_wanted: fn(&Clock) -> bool| -> Vec<String> {
            self.domains
                .iter()
                .filter(|clock| is_wanted(clock))
                .map(|clock| clock.name.clone())
                .collect()
        };
        let heat = self
            .temperatures
            .iter()
            .map(|zone| format!("{} {:.1} C", zone.name, zone.celsius));
        let cooling = self.cooling.iter().filter(|cooler| cooler.state > 0);
        let cooling = cooling.map(|cooler| format!("{} at state {}", cooler.name, cooler.state));
        let obstacles = self
            .domains
            .iter()
            .filter_map(|clock| Some(format!("{}: {}", clock.name, clock.obstacle.as_ref()?)));
        let by_a_run = names(|clock| clock.pinned_by_a_run).join(", ");
        let advice = if by_a_run.is_empty() {
            ""
        } else {
            " (if it was killed: `armbench clocks restore`)"
        };
        let facts = [
            ("Temperatures", Vec::from_iter(heat).join("\n")),
            ("Cooling", Vec::from_iter(cooling).join("\n")),
            ("Firmware flags", self.alarms.join(", ")),
            ("Power rails", self.power_rails.join(", ")),
            ("Cannot be pinned", Vec::from_iter(obstacles).join("\n")),
            (
                "Held by `clocks pin`",
                names(|clock| clock.held_hz.is_some()).join(", "),
            ),
            ("Pinned by a run", by_a_run + advice),
            ("ARMBENCH_SYSFS", self.sysfs.clone().unwrap_or_default()),
        ];
        let known = facts.into_iter().filter(|(_, fact)| !fact.is_empty());
        output::table(&[], known.map(|(label, fact)| vec![label.into(), fact]))
    }
}

impl Clock {
    fn of(domain: &Domain, journals: &[Journal]) -> Self {
        let held = journals
            .iter()
            .flat_map(|journal| &journal.held)
            .find(|entry| entry.folder == domain.folder);
        let (min_hz, max_hz) = domain.limits().unzip();
        Self {
            name: domain.name.clone(),
            kind: domain.kind,
            folder: domain.folder.to_string_lossy().into(),
            cpus: domain.cpus.clone(),
            online: domain.online,
            governor: domain.governor(),
            current_hz: domain.current(),
            min_hz,
            max_hz,
            steps_hz: domain.steps.clone(),
            continuous: domain.is_continuous,
            locked_boost_steps_hz: domain.locked_boost_steps.clone(),
            held_hz: held.map(|entry| entry.pinned_hz),
            pinned_by_a_run: journals
                .iter()
                .flat_map(|one| &one.active)
                .any(|entry| entry.folder == domain.folder),
            obstacle: domain.obstacle.clone(),
        }
    }

    fn row(&self) -> Vec<String> {
        let kind = format!("{} {}", self.kind.word(), text::ranges(&self.cpus));
        let now = if self.online {
            self.current_hz.map(megahertz)
        } else {
            Some("offline".into())
        };
        let limits = self.min_hz.zip(self.max_hz).filter(|_| self.online);
        let limits = limits.map(|(min, max)| format!("{}-{}", megahertz(min), megahertz(max)));
        let [governor, now, limits] =
            [self.governor.clone(), now, limits].map(|cell| cell.unwrap_or("-".into()));
        vec![self.name.clone(), kind, governor, now, limits, self.steps()]
    }

    fn steps(&self) -> String {
        let in_megahertz = |steps: &[u64]| {
            steps
                .iter()
                .map(|step| megahertz(*step))
                .collect::<Vec<_>>()
        };
        let separator = if self.continuous { " to " } else { " " };
        let mut lines: Vec<String> = in_megahertz(&self.steps_hz)
            .chunks(10)
            .map(|line| line.join(separator))
            .collect();
        if !self.locked_boost_steps_hz.is_empty() {
            lines.push(format!(
                "and with boost on: {}",
                in_megahertz(&self.locked_boost_steps_hz).join(" ")
            ));
        }
        lines.join("\n")
    }
}
