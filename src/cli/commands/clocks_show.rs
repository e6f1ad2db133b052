//! The text of `clocks show`.

use crate::board::{BoardState, DomainState};
use crate::cli::terminal::layout;
use crate::present::view::Column;
use crate::record::PowerMode;
use crate::support::text;
use crate::support::units::frequency::megahertz;

const STEPS_PER_LINE: usize = 10;

/// A table of the board's clocks, and then its sensors and pins. `restore_command` is how the user
/// would restore this board's clocks.
pub(super) fn describe(board: &BoardState, restore_command: &str) -> String {
    layout::paragraphs([clock_table(board), facts(board, restore_command)])
}

fn clock_table(board: &BoardState) -> String {
    if board.domains.is_empty() {
        return "No clock was found: this machine shows neither cpufreq nor a known GPU.".into();
    }
    let header = [
        Column::text("Domain"),
        Column::text("Kind"),
        Column::text("Governor"),
        Column::number("Now"),
        Column::number("Limits"),
        Column::text("Steps (MHz)"),
    ];
    layout::table(&header, board.domains.iter().map(clock_row))
}

fn clock_row(domain: &DomainState) -> Vec<String> {
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".into());
    vec![
        domain.name.clone(),
        format!("{} {}", domain.kind.word(), text::ranges(&domain.cpus)),
        or_dash(domain.governor.clone()),
        or_dash(current_frequency(domain)),
        or_dash(limits(domain)),
        steps(domain),
    ]
}

fn current_frequency(domain: &DomainState) -> Option<String> {
    if !domain.online {
        return Some("offline".into());
    }
    domain.current_hz.map(megahertz)
}

fn limits(domain: &DomainState) -> Option<String> {
    if !domain.online {
        return None;
    }
    let lowest = megahertz(domain.min_hz?);
    let highest = megahertz(domain.max_hz?);
    Some(format!("{lowest}-{highest}"))
}

fn steps(domain: &DomainState) -> String {
    let separator = if domain.continuous { " to " } else { " " };
    let mut lines = Vec::new();
    for steps in domain.steps_hz.chunks(STEPS_PER_LINE) {
        lines.push(in_megahertz(steps).join(separator));
    }
    if !domain.locked_boost_steps_hz.is_empty() {
        let boost_steps = in_megahertz(&domain.locked_boost_steps_hz).join(" ");
        lines.push(format!("and with boost on: {boost_steps}"));
    }
    lines.join("\n")
}

fn in_megahertz(steps_hz: &[u64]) -> Vec<String> {
    steps_hz.iter().copied().map(megahertz).collect()
}

fn facts(board: &BoardState, restore_command: &str) -> String {
    let held = domain_names(board, |domain| domain.held_hz.is_some());
    let mut pinned = domain_names(board, |domain| domain.pinned_by_a_run);
    if !pinned.is_empty() {
        pinned += &format!(" (if it was killed: `{restore_command}`)");
    }
    let power_mode = board.power_mode.as_ref().map(PowerMode::describe);
    layout::facts([
        ("Power mode", power_mode.unwrap_or_default()),
        ("Temperatures", temperatures(board)),
        ("Cooling", active_coolers(board)),
        ("Firmware flags", board.alarms.join(", ")),
        ("Power rails", board.power_rails.join(", ")),
        ("Cannot be pinned", obstacles(board)),
        ("Not answering", board.stuck_files.join("\n")),
        ("Held by `clocks pin`", held),
        ("Pinned by a run", pinned),
        ("ARMBENCH_SYSFS", board.sysfs.clone().unwrap_or_default()),
    ])
}

fn domain_names(board: &BoardState, is_wanted: fn(&DomainState) -> bool) -> String {
    let wanted = board.domains.iter().filter(|domain| is_wanted(domain));
    let names: Vec<&str> = wanted.map(|domain| domain.name.as_str()).collect();
    names.join(", ")
}

fn temperatures(board: &BoardState) -> String {
    let zones = board.temperatures.iter();
    one_a_line(zones.map(|zone| format!("{} {:.1} C", zone.name, zone.celsius)))
}

fn active_coolers(board: &BoardState) -> String {
    let active = board.cooling.iter().filter(|cooler| cooler.state > 0);
    one_a_line(active.map(|cooler| format!("{} at state {}", cooler.name, cooler.state)))
}

fn obstacles(board: &BoardState) -> String {
    one_a_line(board.domains.iter().filter_map(|domain| {
        let obstacle = domain.obstacle.as_ref()?;
        Some(format!("{}: {obstacle}", domain.name))
    }))
}

fn one_a_line(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join("\n")
}
