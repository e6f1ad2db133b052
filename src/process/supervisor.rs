//! Keeps track of all of a running program's processes, and ends those that it leaves.

use super::adoption::Adoption;
use super::patrol::{Patrol, Stall};
use super::tree::{self, ProcessTree};
use super::usage::Usage;
use std::os::fd::BorrowedFd;
use std::time::Duration;

/// What became of the processes that outlived a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Survivors {
    None,
    Ended,
    /// One is another user's, or is stuck in a driver.
    Undying,
}

/// How the program's orphans are found.
pub(super) enum Orphans {
    /// They are not looked for, unless one shows itself by its group or by holding a pipe.
    Ignored,
    Adopted(Adoption),
    /// They cannot be adopted, so all processes are searched for the marker after each program.
    Searched,
}

impl Orphans {
    /// The best way to find them all. It must be chosen before the program starts.
    pub(super) fn find_all() -> Self {
        Adoption::begin().map_or(Self::Searched, Self::Adopted)
    }

    fn adoption(&self) -> Option<&Adoption> {
        match self {
            Self::Adopted(adoption) => Some(adoption),
            Self::Ignored | Self::Searched => None,
        }
    }

    /// Reaps the adopted ones that have ended, and returns the others.
    fn living(&self) -> Vec<i32> {
        self.adoption()
            .map(Adoption::living_orphans)
            .unwrap_or_default()
    }
}

/// The watch over one program's processes.
pub(super) struct Supervisor<'a> {
    group: i32,
    orphans: Orphans,
    pub patrol: Patrol<'a>,
    /// Set when the program has to be ended for it.
    pub stall: Option<Stall>,
}

impl<'a> Supervisor<'a> {
    pub(super) fn new(group: i32, mut orphans: Orphans, patrol: Patrol<'a>) -> Self {
        if let Orphans::Adopted(adoption) = &mut orphans {
            adoption.spare(group);
        }
        Self {
            group,
            orphans,
            patrol,
            stall: None,
        }
    }

    /// Becomes readable when [`Self::attend`] has work before the patrol's next look.
    pub(super) fn wake_pipe(&self) -> Option<BorrowedFd<'_>> {
        self.orphans.adoption().map(Adoption::wake_pipe)
    }

    /// Whether a process that an earlier program left was still running at this one's start.
    pub(super) fn has_earlier_orphans(&self) -> bool {
        self.orphans
            .adoption()
            .is_some_and(Adoption::has_earlier_orphans)
    }

    /// Takes in what has happened to the processes, and looks at them if that is due.
    pub(super) fn attend(&mut self) {
        if let Orphans::Adopted(adoption) = &mut self.orphans {
            let news = adoption.take_news();
            if news.has_stop {
                self.patrol.note_stop();
            }
            if news.has_any {
                // A script that waits for its daemon to go would wait for ever for a zombie.
                adoption.living_orphans();
            }
        }
        if self.patrol.until_next_look().is_zero() {
            self.stall = self.patrol.look(self.orphans.living());
        }
    }

    /// What the orphans that have ended cost. The program's own account lacks them.
    pub(super) fn usage_of_orphans(&self) -> Usage {
        let adoption = self.orphans.adoption();
        adoption.map(Adoption::usage).unwrap_or_default()
    }

    /// Whether anything of the program may still run. This looks at no other process.
    pub(super) fn may_have_survivors(&self) -> bool {
        matches!(self.orphans, Orphans::Searched)
            || !self.orphans.living().is_empty()
            || tree::group_exists(self.group)
    }

    /// Ends all that runs of the program, whose processes have the variable `marker`.
    pub(super) fn end_survivors(&mut self, marker: &str, grace: Duration) -> Survivors {
        let tree = ProcessTree {
            group: Some(self.group),
            marker,
            adopted: &|| self.orphans.living(),
        };
        let had_any = tree.end(grace);

        if let Orphans::Adopted(adoption) = &mut self.orphans
            && adoption.give_up_on_orphans()
        {
            Survivors::Undying
        } else if had_any {
            Survivors::Ended
        } else {
            Survivors::None
        }
    }
}
