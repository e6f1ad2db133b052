//! Work that gets a thread of its own only if it has to begin early.

use std::thread::{Builder, Scope, ScopedJoinHandle};
use std::{io, panic};

/// Work that [`Self::start`] begins on another thread, and that is else done in [`Self::finish`].
pub(crate) struct LazyThread<'scope, 'env, Work, T> {
    scope: &'scope Scope<'scope, 'env>,
    /// Exactly one of this and `thread` is there.
    work: Option<Work>,
    thread: Option<io::Result<ScopedJoinHandle<'scope, T>>>,
}

impl<'scope, 'env, Work, T> LazyThread<'scope, 'env, Work, T>
where
    Work: FnOnce() -> T + Send + 'scope,
    T: Send + 'scope,
{
    pub(crate) fn new(scope: &'scope Scope<'scope, 'env>, work: Work) -> Self {
        Self {
            scope,
            work: Some(work),
            thread: None,
        }
    }

    /// Begins the work, unless it has begun. Returns whether it is going on.
    pub(crate) fn start(&mut self) -> bool {
        if let Some(work) = self.work.take() {
            self.thread = Some(Builder::new().spawn_scoped(self.scope, work));
        }
        matches!(&self.thread, Some(Ok(thread)) if !thread.is_finished())
    }

    /// Gives the work's outcome. If that has a thread, `meanwhile` is called first. An error means
    /// that the system refused the thread.
    pub(crate) fn finish(self, meanwhile: impl FnOnce()) -> io::Result<T> {
        match (self.work, self.thread) {
            (Some(work), _) => Ok(work()),
            (None, Some(thread)) => {
                meanwhile();
                Ok(thread?
                    .join()
                    .unwrap_or_else(|cause| panic::resume_unwind(cause)))
            }
            (None, None) => unreachable!("the work is taken only to make the thread"),
        }
    }
}
