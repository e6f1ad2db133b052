//! Clocks and sensors that are there, and that this user may not look at.

use super::Board;
use crate::record::ClockKind;
use std::path::Path;

const THERMAL_ZONES: &str = "/sys/class/thermal/thermal_zone*";

/// Says which folder may hide a clock of `kind`, if one is closed to this user.
pub(crate) fn why_no_clock(board: &Board, kind: ClockKind) -> Option<String> {
    let rules = board.profiles.iter().flat_map(|profile| &profile.domains);
    let mut rules = rules.filter(|rule| rule.kind == kind);
    let closed = rules.find_map(|rule| {
        let file = &rule.steps.first()?.file;
        rule.folders
            .iter()
            .find_map(|glob| board.sysfs.first_denied(glob, file))
    });
    closed.map(|path| describe(board, &path))
}

/// The same for the thermal zones.
pub(crate) fn why_no_temperature(board: &Board) -> Option<String> {
    let closed = board.sysfs.first_denied(THERMAL_ZONES, "temp");
    closed.map(|path| describe(board, &path))
}

fn describe(board: &Board, closed: &Path) -> String {
    let cure = if board.is_phone() {
        "`adb root` shows it, on a phone that allows that"
    } else {
        "log in as root, or let this user read it"
    };
    format!("access to {} is denied; {cure}", closed.display())
}
