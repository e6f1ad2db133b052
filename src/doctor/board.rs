//! The checks of this machine as a board: its clocks, the right to pin them, and its journals.

use super::check::Check;
use crate::board::guardian::{self, Guardian, PasswordPrompt, Rights};
use crate::board::{Board, Domain, hidden, machine};
use crate::experiment::Lab;
use crate::process::lock::{Access, WhenBusy};
use crate::record::ClockKind;
use crate::support::error::Error;
use crate::support::text;

const BYTES_PER_GIB: f64 = (1u64 << 30) as f64;

const RIGHTS_CHECK: &str = "clock rights";

pub(super) fn checks(lab: &Lab<'_>) -> Vec<Check> {
    let board = match lab.board() {
        Ok(board) => board,
        Err(error) => return vec![Check::broken("board", error)],
    };
    let cpu_fix = "virtual machines have none; on a board, load its cpufreq driver";
    let gpu_fix = "if the board has one, describe its files in a board profile";
    let mut checks = vec![
        machine_check(&board),
        clocks_check(&board, ClockKind::Cpu, cpu_fix),
        clocks_check(&board, ClockKind::Gpu, gpu_fix),
        rights_check(&board),
    ];
    checks.extend(journal_checks(&board));
    checks
}

fn machine_check(board: &Board) -> Check {
    let machine = machine::describe(&board.sysfs);
    let name = machine.board.or(machine.cpu).unwrap_or(machine.hostname);
    let cores = text::count(machine.cores, "core");
    let memory_gib = machine.memory_bytes as f64 / BYTES_PER_GIB;
    let detail = format!(
        "{name}, {}, {cores}, {memory_gib:.1} GiB, Linux {}",
        machine.arch, machine.kernel
    );
    Check::ok("machine", detail)
}

fn pinnable_domains(board: &Board) -> impl Iterator<Item = &Domain> + Clone {
    board
        .domains
        .iter()
        .filter(|domain| domain.obstacle.is_none())
}

fn clocks_check(board: &Board, kind: ClockKind, fix: &str) -> Check {
    let name = format!("{} clocks", kind.word());
    let domains: Vec<&str> = pinnable_domains(board)
        .filter(|domain| domain.kind == kind)
        .map(|domain| domain.name.as_str())
        .collect();
    if domains.is_empty() {
        let fix = hidden::why_no_clock(board, kind).unwrap_or_else(|| fix.into());
        return Check::missing(&name, "none can be pinned, so benchmarks run unpinned", fix);
    }
    Check::ok(&name, domains.join(", "))
}

fn rights_check(board: &Board) -> Check {
    const NAME: &str = RIGHTS_CHECK;
    if board.is_phone() {
        return phone_rights_check(board);
    }
    let how_to_grant = guardian::grant_instructions().join("\n     ");
    // A benchmark leaves the memory's clock alone unless it is asked.
    let usually_pinned = pinnable_domains(board).filter(|domain| domain.kind != ClockKind::Memory);
    if Rights::needed(board, usually_pinned) == Rights::Own {
        let detail = format!(
            "you have all that pinning needs. To let a user pin without a password:\n     {how_to_grant}"
        );
        return Check::ok(NAME, detail);
    }

    match Guardian::launch(board, Rights::Raised, PasswordPrompt::Forbidden) {
        Ok(guardian) if guardian.outdated_warning().is_some() => Check::missing(
            NAME,
            "the installed guardian is of an earlier release",
            how_to_grant,
        ),
        Ok(_) => Check::ok(NAME, "the guardian starts as root without a password"),
        Err(cause) => {
            let detail = format!("{cause}; on a terminal, sudo asks for a password");
            Check::missing(NAME, detail, how_to_grant)
        }
    }
}

fn phone_rights_check(board: &Board) -> Check {
    if Rights::needed(board, pinnable_domains(board)) == Rights::Own {
        return Check::ok(RIGHTS_CHECK, "you have all that pinning needs");
    }
    match Guardian::launch(board, Rights::Raised, PasswordPrompt::Forbidden) {
        Ok(_) => Check::ok(RIGHTS_CHECK, "the guardian starts as root through su"),
        Err(cause) => Check::missing(
            RIGHTS_CHECK,
            format!("{cause}, so benchmarks use Android's fixed performance mode"),
            "to choose the clocks: `adb root`, or let Shell use su",
        ),
    }
}

/// A check for each journal of clocks that are not yet restored. If a journal has a run's pins
/// while no benchmark has the board, that run was killed.
fn journal_checks(board: &Board) -> Vec<Check> {
    const NAME: &str = "clock journal";
    let is_benchmark_running = board
        .acquire(Access::Shared, WhenBusy::Fail, &mut |_| {})
        .is_err();

    let mut checks = Vec::new();
    for pending in guardian::pending_journals(board) {
        let has_only_held_pins = pending
            .journal
            .is_some_and(|journal| journal.active.is_empty());
        checks.push(if has_only_held_pins {
            Check::ok(
                NAME,
                "`clocks pin` holds the clocks; `clocks restore` releases them",
            )
        } else if is_benchmark_running {
            Check::ok(NAME, "a benchmark is running")
        } else {
            let error = Error::board("a killed run may have left clocks pinned");
            Check::broken(NAME, error.help("armbench clocks restore"))
        });
    }
    checks
}
