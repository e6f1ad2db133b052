//! The executor's events, in a form that can be stored and sent.

use super::{decode, encode};
use crate::event::{Event, Events, Standing, Stream};
use crate::record::{Counts, Repetition};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// An [`Event`] that owns its data. Unnamed fields are in the order that they have there.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum SentEvent {
    Note(String),
    Warning(String),
    BuildStarted {
        name: String,
        reason: String,
        jobs: usize,
        log: PathBuf,
    },
    BuildProgress(u64, Option<u64>),
    BuildEnded(f64, bool),
    RepetitionStarted {
        number: usize,
        wanted: Option<usize>,
        instance: Option<String>,
    },
    /// The bytes are in Base64.
    Output(Stream, String),
    TestsPlanned(u64, u64),
    Tested(Counts),
    RepetitionEnded(usize, Box<Repetition>),
    Undecided(Standing),
}

impl SentEvent {
    #[expect(
        clippy::needless_pass_by_value,
        reason = "listeners are handed their events by value"
    )]
    pub(crate) fn of(event: Event<'_>) -> Self {
        match event {
            Event::Note(text) => Self::Note(text.into()),
            Event::Warning(text) => Self::Warning(text.into()),
            Event::BuildStarted {
                name,
                reason,
                jobs,
                log,
            } => Self::BuildStarted {
                name: name.into(),
                reason: reason.into(),
                jobs,
                log: log.into(),
            },
            Event::BuildProgress { done, total } => Self::BuildProgress(done, total),
            Event::BuildEnded { seconds, succeeded } => Self::BuildEnded(seconds, succeeded),
            Event::RepetitionStarted {
                number,
                wanted,
                variant,
            } => Self::RepetitionStarted {
                number,
                wanted,
                instance: variant.map(Into::into),
            },
            Event::Output { stream, bytes, .. } => Self::Output(stream, encode(bytes)),
            Event::TestsPlanned { done, left } => Self::TestsPlanned(done, left),
            Event::Tested { counts } => Self::Tested(*counts),
            Event::RepetitionEnded { number, repetition } => {
                Self::RepetitionEnded(number, without_profile(repetition))
            }
            Event::Undecided(standing) => Self::Undecided(standing.clone()),
        }
    }

    /// Hands the event to a listener, as if it had happened on this machine.
    pub(crate) fn replay(&self, events: Events<'_>) {
        let output;
        let event = match *self {
            Self::Note(ref text) => Event::Note(text),
            Self::Warning(ref text) => Event::Warning(text),
            Self::BuildStarted {
                ref name,
                ref reason,
                jobs,
                ref log,
            } => Event::BuildStarted {
                name,
                reason,
                jobs,
                log,
            },
            Self::BuildProgress(done, total) => Event::BuildProgress { done, total },
            Self::BuildEnded(seconds, succeeded) => Event::BuildEnded { seconds, succeeded },
            Self::RepetitionStarted {
                number,
                wanted,
                ref instance,
            } => Event::RepetitionStarted {
                number,
                wanted,
                variant: instance.as_deref(),
            },
            Self::Output(stream, ref encoded) => {
                output = decode(encoded).unwrap_or_default();
                Event::Output {
                    stream,
                    bytes: &output,
                    kept: None,
                }
            }
            Self::TestsPlanned(done, left) => Event::TestsPlanned { done, left },
            Self::Tested(ref counts) => Event::Tested { counts },
            Self::RepetitionEnded(number, ref repetition) => {
                Event::RepetitionEnded { number, repetition }
            }
            Self::Undecided(ref standing) => Event::Undecided(standing),
        };
        events(event);
    }
}

/// A copy of `repetition` without its profile, which is large and reaches the host with the results
/// in any case.
fn without_profile(repetition: &Repetition) -> Box<Repetition> {
    Box::new(Repetition {
        profile: None,
        ..repetition.clone()
    })
}
