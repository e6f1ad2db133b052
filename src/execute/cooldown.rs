//! `--cooldown`: waits until the board's hottest sensor is cool enough.

use crate::board::zone::{self, Zone};
use crate::board::{Board, Sensors, hidden};
use crate::event::{Event, Events};
use crate::plan::Cooldown;
use crate::process::signals;
use crate::support::error::{Error, Result};
use std::time::{Duration, Instant};

/// How often the temperature is read while the board cools.
const COOLING_INTERVAL: Duration = Duration::from_millis(200);
/// How long a zone that was too hot is waited for when it gives no temperature.
const SILENCE_PATIENCE: Duration = Duration::from_secs(2);

pub(super) fn check_possible(board: &Board, sensors: &Sensors) -> Result<()> {
    if zone::hottest(&sensors.zones).is_none() {
        let error =
            Error::board("--cooldown needs a temperature sensor, and this board shows none");
        let mut help = String::from("use --sleep for a fixed pause");
        if let Some(denial) = hidden::why_no_temperature(board) {
            help = format!("{denial}; or {help}");
        }
        return Err(error.help(help));
    }
    Ok(())
}

/// Waits until the board is cool. Returns warnings, such as that the time limit ended the wait.
pub(super) fn wait(
    sensors: &Sensors,
    cooldown: Cooldown,
    events: Events<'_>,
) -> Result<Vec<String>> {
    let started = Instant::now();
    let mut warnings = Vec::new();
    let mut is_announced = false;
    loop {
        let Some((hottest, celsius)) = zone::hottest(&sensors.zones) else {
            warnings.push("no temperature can be read any more; going on without cooling".into());
            return Ok(warnings);
        };
        if celsius <= cooldown.celsius {
            return Ok(warnings);
        }

        let name = &hottest.name;
        if hottest.park_if_still(&sensors.zones) {
            warnings.push(format!(
                "{name} stays at exactly {celsius:.1} C while other zones change, so it is ignored \
                 until it moves; `ignored_zones` in a board profile does that for good"
            ));
            continue;
        }
        if started.elapsed() > cooldown.limit.0 {
            warnings.push(format!(
                "the board did not cool to {} C within {} (the hottest zone is {name}); going on warm",
                cooldown.celsius, cooldown.limit
            ));
            return Ok(warnings);
        }
        if !is_announced {
            events(Event::Note(&format!(
                "waiting for the board to cool from {celsius:.1} C to {} C",
                cooldown.celsius
            )));
            is_announced = true;
        }
        signals::sleep(COOLING_INTERVAL)?;
        if !wait_for_a_reading(hottest)? {
            warnings.push(format!(
                "{name} stopped answering at {celsius:.1} C, so the board may still be warm"
            ));
        }
    }
}

/// Returns whether `zone` gives a temperature soon. Without one, the board would seem cool.
fn wait_for_a_reading(zone: &Zone) -> Result<bool> {
    let start = Instant::now();
    while zone.celsius().is_none() {
        if start.elapsed() > SILENCE_PATIENCE {
            return Ok(false);
        }
        signals::sleep(COOLING_INTERVAL)?;
    }
    Ok(true)
}
