//! What every experiment works with, and how it reaches the user.

use crate::board::Board;
use crate::event::Event;
use crate::plan::Shard;
use crate::project::home::Home;
use crate::project::workspace::Workspace;
use crate::record::bisection::{Bisection, Probe, Trial};
use crate::record::{CommitFacts, Run, Store, Sweep};
use crate::support::error::{Error, Result};
use std::cell::Cell;

/// What happens in the course of an experiment.
pub(crate) enum ExperimentEvent<'a> {
    /// From a build or a run, here or on a target.
    Execution(Event<'a>),
    /// The program's own output is to be shown as it comes.
    OutputIsLive,
    /// A site has done its work, and no more output will come from it.
    OutputEnded,
    /// One of several tasks, such as a shard or a group of a sweep's points, has ended.
    TaskEnded,
    /// A target is left out, and the others do its work.
    TargetLost(&'a Error),
    /// What a relayed command printed on its target's stderr.
    TargetSaid(&'a str),
    ShardEnded {
        shard: Shard,
        run: &'a Run,
    },
    /// A shard has no result.
    ShardLost(&'a Error),
    PointStarted {
        sweep: &'a Sweep,
        /// The settings on which its points differ.
        axes: &'a [String],
        index: usize,
        /// `None` for this machine.
        target: Option<&'a str>,
    },
    PointEnded(&'a Run),
    /// A point could not be planned, built or started.
    PointFailed(&'a Error),
    TrialStarted {
        bisection: &'a Bisection,
        probe: &'a Probe,
        /// How many commits can still be the first bad one.
        suspects: usize,
    },
    TrialEnded(&'a Trial),
    /// One of the commits that a history lacks is about to be measured.
    CommitStarted {
        facts: &'a CommitFacts,
        number: usize,
        count: usize,
    },
}

impl ExperimentEvent<'_> {
    /// Whether this shows that a program of the user's has been started.
    pub(crate) fn tells_of_started_work(&self) -> bool {
        matches!(
            self,
            Self::Execution(Event::RepetitionStarted { .. })
                | Self::ShardEnded { .. }
                | Self::PointEnded(_)
        )
    }
}

/// A choice that only the user can make.
pub(crate) struct Menu {
    pub question: String,
    /// How to make the choice on the command line instead.
    pub flag: &'static str,
    pub items: Vec<MenuItem>,
}

/// One of the answers that a menu offers.
pub(crate) struct MenuItem {
    pub name: String,
    pub description: String,
}

/// The user's end of an experiment. The command line implements it.
pub(crate) trait Frontend {
    fn show(&self, event: ExperimentEvent<'_>);

    /// Returns the name of the chosen item.
    fn choose(&self, menu: &Menu) -> Result<String>;

    /// Fails unless the user says yes. `flag` says it beforehand.
    fn confirm(&self, question: &str, flag: &str) -> Result<()>;

    /// Whether ssh and sudo may ask for a password.
    fn can_prompt(&self) -> bool;

    /// Whether progress is drawn as bars, for which the work must be counted first.
    fn draws_bars(&self) -> bool;
}

/// The user's programs, the place for results, and the user.
pub(crate) struct Lab<'a> {
    pub workspace: &'a Workspace,
    pub store: &'a Store,
    pub frontend: &'a dyn Frontend,
    is_output_live: Cell<bool>,
}

impl<'a> Lab<'a> {
    pub(crate) fn new(
        workspace: &'a Workspace,
        store: &'a Store,
        frontend: &'a dyn Frontend,
    ) -> Self {
        Self {
            workspace,
            store,
            frontend,
            is_output_live: Cell::new(false),
        }
    }

    pub(crate) fn home(&self) -> &'a Home {
        &self.workspace.home
    }

    /// This machine's clocks and sensors.
    pub(crate) fn board(&self) -> Result<Board> {
        Board::open(&self.workspace.home, &self.workspace.root)
    }

    pub(super) fn emit(&self, event: ExperimentEvent<'_>) {
        self.frontend.show(event);
    }

    /// Where the lower layers send their events.
    pub(crate) fn events(&self) -> impl FnMut(Event<'_>) {
        |event: Event<'_>| self.emit(ExperimentEvent::Execution(event))
    }

    pub(super) fn note(&self, text: &str) {
        self.emit(ExperimentEvent::Execution(Event::Note(text)));
    }

    pub(super) fn warn(&self, text: &str) {
        self.emit(ExperimentEvent::Execution(Event::Warning(text)));
    }

    /// Has the program's own output shown as it comes.
    pub(super) fn make_output_live(&self) {
        self.is_output_live.set(true);
        self.emit(ExperimentEvent::OutputIsLive);
    }

    /// Whether the program's output is shown as it comes. Only then does a target send it.
    pub(super) fn is_output_live(&self) -> bool {
        self.is_output_live.get()
    }
}
