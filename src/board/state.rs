//! The board's clocks, heat and power as they are now. `clocks show --json` prints these types.

use super::guardian::{self, Journal};
use super::zone::Zone;
use super::{Board, Domain, Sensors, power_mode, sysfs, thermal};
use crate::record::{ClockKind, PowerMode};
use serde::{Deserialize, Serialize};

/// One look at the whole board.
#[derive(Serialize, Deserialize)]
pub(crate) struct BoardState {
    pub domains: Vec<DomainState>,
    pub temperatures: Vec<ZoneState>,
    pub cooling: Vec<CoolerState>,
    /// The firmware's flags that are raised.
    pub alarms: Vec<String>,
    pub power_rails: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub power_mode: Option<PowerMode>,
    /// The files whose drivers do not answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stuck_files: Vec<String>,
    /// The folder that stands in for `/sys`, if one does.
    pub sysfs: Option<String>,
}

/// One look at a clock.
#[derive(Serialize, Deserialize)]
pub(crate) struct DomainState {
    pub name: String,
    pub kind: ClockKind,
    pub folder: String,
    pub cpus: Vec<usize>,
    pub online: bool,
    pub governor: Option<String>,
    pub current_hz: Option<u64>,
    pub min_hz: Option<u64>,
    pub max_hz: Option<u64>,
    pub steps_hz: Vec<u64>,
    /// Whether it takes any frequency between its first and last step.
    pub continuous: bool,
    /// The steps that it has only while boost is on.
    pub locked_boost_steps_hz: Vec<u64>,
    /// Where `clocks pin` holds it.
    pub held_hz: Option<u64>,
    pub pinned_by_a_run: bool,
    /// Why it cannot be pinned.
    pub obstacle: Option<String>,
}

/// A thermal zone's temperature.
#[derive(Serialize, Deserialize)]
pub(crate) struct ZoneState {
    pub name: String,
    pub celsius: f64,
}

/// How hard a cooling device works; 0 is not at all.
#[derive(Serialize, Deserialize)]
pub(crate) struct CoolerState {
    pub name: String,
    pub state: u64,
}

impl BoardState {
    pub(crate) fn of(board: &Board) -> Self {
        let journals: Vec<Journal> = guardian::pending_journals(board)
            .into_iter()
            .filter_map(|pending| pending.journal)
            .collect();
        let domains = board
            .domains
            .iter()
            .map(|domain| DomainState::of(domain, &journals));
        let sensors = Sensors::of(board);
        let coolers = thermal::coolers(&board.sysfs);
        Self {
            domains: domains.collect(),
            temperatures: sensors.zones.iter().filter_map(ZoneState::of).collect(),
            cooling: coolers.iter().map(CoolerState::of).collect(),
            alarms: sensors
                .raised_alarms()
                .into_iter()
                .map(Into::into)
                .collect(),
            power_rails: sensors.rail_names().into_iter().map(Into::into).collect(),
            power_mode: power_mode::of(board),
            stuck_files: sysfs::stuck_files()
                .iter()
                .map(|file| file.display().to_string())
                .collect(),
            sysfs: board
                .sysfs
                .stand_in()
                .map(|folder| folder.to_string_lossy().into()),
        }
    }
}

impl DomainState {
    fn of(domain: &Domain, journals: &[Journal]) -> Self {
        let mut held_pins = journals.iter().flat_map(|journal| &journal.held);
        let held = held_pins.find(|pin| pin.folder == domain.folder);
        let mut pins_of_runs = journals.iter().flat_map(|journal| &journal.active);
        let range = domain.allowed_range();
        Self {
            name: domain.name.clone(),
            kind: domain.kind,
            folder: domain.folder.to_string_lossy().into(),
            cpus: domain.cpus.clone(),
            online: domain.online,
            governor: domain.governor(),
            current_hz: domain.current(),
            min_hz: range.map(|range| range.min),
            max_hz: range.map(|range| range.max),
            steps_hz: domain.steps.clone(),
            continuous: domain.is_continuous,
            locked_boost_steps_hz: domain.locked_boost_steps.clone(),
            held_hz: held.map(|pin| pin.pinned_hz),
            pinned_by_a_run: pins_of_runs.any(|pin| pin.folder == domain.folder),
            obstacle: domain.obstacle.clone(),
        }
    }
}

impl ZoneState {
    /// The zone's temperature now, if it can be read.
    fn of(zone: &Zone) -> Option<Self> {
        Some(Self {
            name: zone.name.clone(),
            celsius: zone.celsius()?,
        })
    }
}

impl CoolerState {
    fn of(cooler: &thermal::Cooler) -> Self {
        Self {
            name: cooler.name.clone(),
            state: cooler.state(),
        }
    }
}
