//! What the board's sensors showed during the self-test.

use super::finding::Finding;
use crate::board::zone::{self, Zone};
use crate::board::{self, Observation, Sensors};
use crate::support::text;
use indexmap::IndexSet;

/// `observations` has one for each trial.
pub(super) fn findings(sensors: &Sensors, observations: &[Observation]) -> Vec<Finding> {
    let mut findings = vec![temperatures(&sensors.zones)];
    if sensors.has_alarms() {
        findings.push(alarms(observations));
    }
    for file in board::stuck_files() {
        let detail = format!("{} does not answer", file.display());
        findings.push(Finding::untrusted(
            "drivers",
            detail,
            "see `dmesg`, and reboot",
        ));
    }
    findings
}

fn temperatures(zones: &[Zone]) -> Finding {
    const NAME: &str = "temperatures";
    let Some((hottest, celsius)) = zone::hottest(zones) else {
        return Finding::untested(
            NAME,
            "no sensor answers",
            Some("use --sleep in place of --cooldown"),
        );
    };
    let moved = zones.iter().filter(|zone| zone.has_moved()).count();
    let detail = format!(
        "{moved} of {} moved; the hottest is {} at {celsius:.1} C",
        text::count(zones.len(), "zone"),
        hottest.name
    );
    if hottest.has_moved() {
        return Finding::trusted(NAME, detail);
    }
    let fix = "if it never moves, name it in `ignored_zones` of a board profile";
    Finding::untested(NAME, format!("{detail}, which did not"), Some(fix))
}

fn alarms(observations: &[Observation]) -> Finding {
    const NAME: &str = "supply and firmware";
    let mut troubles: IndexSet<&str> = IndexSet::new();
    for observation in observations {
        troubles.extend(observation.alarms.iter().map(String::as_str));
        let bursts = observation.events.iter().filter(|events| events.is_burst);
        troubles.extend(bursts.map(|events| events.name.as_str()));
    }
    if troubles.is_empty() {
        if let Some(source) = observations.iter().flat_map(|seen| &seen.unreadable).next() {
            return Finding::untested(NAME, format!("{source} could not be read"), None);
        }
        return Finding::trusted(
            NAME,
            "no flag and no burst of events, with one core at work",
        );
    }
    let detail = format!("the board reported {}", Vec::from_iter(troubles).join(", "));
    Finding::untrusted(
        NAME,
        detail,
        "improve its supply or its cooling, or pin lower steps",
    )
}
