//! A board's power mode, which caps its clocks through the same files that a pin writes.

use super::domain::{Domain, is_below};
use super::guardian::{self, Entry};
use super::profile::PowerModeRule;
use super::thermal::{self, Cooler};
use super::{Board, sysfs};
use crate::record::{ClockKind, PowerMode};

/// The board's present mode, if it has modes.
pub(crate) fn of(board: &Board) -> Option<PowerMode> {
    apply(board, &mut board.domains.clone())
}

/// Gives each of `domains` its limit in the present mode, and returns the mode.
pub(super) fn apply(board: &Board, domains: &mut [Domain]) -> Option<PowerMode> {
    let rule = PowerModeRule::of(&board.sysfs, &board.profiles)?;
    let coolers = thermal::coolers(&board.sysfs);
    let number = PowerModeRule::present_number(&board.sysfs, &board.profiles);
    // A new mode has written its own limits over the pins.
    let mut pins = journalled_pins(board);
    pins.retain(|pin| !number.is_some_and(|number| pin.is_from_another_mode(number)));

    let mut mode = PowerMode {
        name: number.map(|number| name(board, rule, number)),
        ..PowerMode::default()
    };
    for domain in domains.iter_mut().filter(|domain| domain.online) {
        let limit = match pins.iter().find(|pin| pin.folder == domain.folder) {
            _ if domain.kind == ClockKind::Memory => memory_limit(board, rule),
            Some(pin) => pin.prior_max().and_then(|raw| domain.to_hz(raw)),
            None => shown_limit(domain, &coolers),
        };
        domain.mode_limit = limit.filter(|limit| is_below(*limit, domain.highest()));
        if domain.mode_limit.is_some() {
            mode.limits_hz
                .insert(domain.name.clone(), domain.highest_in_mode());
        }
    }
    Some(mode)
}

/// The entries that say what pinned clocks go back to. A held pin comes first, since a run's entry
/// for the same clock goes back only to that pin.
fn journalled_pins(board: &Board) -> Vec<Entry> {
    let pending = guardian::pending_journals(board).into_iter();
    let journals = pending.filter_map(|pending| pending.journal);
    let (held, active): (Vec<_>, Vec<_>) = journals
        .map(|journal| (journal.held, journal.active))
        .unzip();
    [held.concat(), active.concat()].concat()
}

/// The upper limit in the domain's file. If that is a thermal cap, the domain gets an obstacle
/// instead: a pin would overwrite the mode's hidden limit, and could not put it back.
fn shown_limit(domain: &mut Domain, coolers: &[Cooler]) -> Option<u64> {
    domain.rule.limits.as_ref()?;
    let shown = domain.allowed_range()?.max;

    let cooling_state = thermal::cooling_state(domain, coolers);
    let is_under_the_cap = domain
        .cap_at(cooling_state)
        .is_some_and(|cap| is_below(shown, cap));
    if cooling_state > 0 && is_below(shown, domain.highest()) && !is_under_the_cap {
        let obstacle = "heat hides the limit of its power mode; --cooldown waits for that to pass";
        domain.obstacle = Some(obstacle.into());
        return None;
    }
    Some(shown)
}

fn memory_limit(board: &Board, rule: &PowerModeRule) -> Option<u64> {
    let files = rule.memory_limits.iter().map(|file| board.sysfs.path(file));
    let limits = files.filter_map(sysfs::read_number);
    limits
        .filter_map(|hz| u64::try_from(hz).ok())
        .find(|hz| *hz > 0)
}

/// The mode's name, or else its number.
fn name(board: &Board, rule: &PowerModeRule, number: i64) -> String {
    listed_name(board, rule, number).unwrap_or_else(|| number.to_string())
}

fn listed_name(board: &Board, rule: &PowerModeRule, number: i64) -> Option<String> {
    let names = rule.names.as_ref()?;
    let list = sysfs::read_constant(board.sysfs.path(&names.file))?;
    names.regex.captures_iter(&list).find_map(|mode| {
        let is_meant = mode.get(1)?.as_str().parse() == Ok(number);
        is_meant.then_some(mode.get(2)?.as_str().into())
    })
}
