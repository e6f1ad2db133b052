//! The command `original`, and what it does to the dispatch after it.

use super::checking::{CheckSettings, Finding, Reference};
use super::error::LineResult;
use super::syntax::{DispatchStatement, Expression};
use super::timer::Dispatch;
use super::values::Object;
use super::{Workbench, help};
use crate::opencl::driver::{DeviceSession, Memory, MemoryParameter};
use crate::parse::WorkbenchFinding;
use crate::record::TestStatus;
use crate::support::error::Result;
use std::rc::Rc;

/// Makes a driver keep the names and types of a kernel's parameters.
const KEEP_PARAMETERS: &str = "-cl-kernel-arg-info";

/// An `original` that waits for the next dispatch.
pub(super) struct Original {
    pub dispatch: Dispatch,
    only_if_edited: bool,
}

impl Original {
    pub(super) fn new(dispatch: Dispatch, statement: &DispatchStatement) -> LineResult<Self> {
        let words = statement.options.iter().map(Expression::word);
        let only_if_edited = match words.collect::<LineResult<Vec<_>>>()?[..] {
            [] => false,
            ["if", "edited"] => true,
            _ => return Err(help::usage("original")),
        };
        Ok(Self {
            dispatch,
            only_if_edited,
        })
    }

    /// Whether `other` has another source, other options, arguments or work-items.
    pub(super) fn differs_from(&self, other: &Dispatch) -> bool {
        !self.dispatch.kernel.is_same_as(&other.kernel) || self.dispatch.range != other.range
    }

    pub(super) fn applies_to(&self, other: &Dispatch) -> bool {
        !self.only_if_edited || self.differs_from(other)
    }
}

impl Workbench<'_> {
    /// Runs `original` on all the data that a kernel is then checked on.
    pub(super) fn reference<'s>(
        &self,
        session: &'s DeviceSession,
        original: &Dispatch,
    ) -> Result<Reference<'s>> {
        let settings = CheckSettings {
            tolerance: self.options.tolerance,
            kept: &self.options.kept_memory,
            name_of: &|memory| self.name_of(memory),
        };
        let parameters = self.described_parameters(session, original);
        let mut reference = Reference::new(session, original, &parameters, &settings)?;

        let seeded = self.dare("seeded data", || reference.add_seeded_cases());
        if seeded.transpose()?.is_none() {
            reference.doubts.push(
                "its memory cannot be refilled: the original crashes on seeded data. \
                 --keep NAME leaves one buffer as it is, such as one of indexes"
                    .into(),
            );
        }
        reference.complete(self.options.tolerance);
        for doubt in &reference.doubts {
            self.say(&format!("warning: {}: {doubt}", original.kernel.name));
        }
        Ok(reference)
    }

    fn described_parameters(
        &self,
        session: &DeviceSession,
        dispatch: &Dispatch,
    ) -> Vec<MemoryParameter> {
        let kernel = &dispatch.kernel;
        let parameters = session.memory_parameters(kernel);
        let is_described = parameters
            .iter()
            .all(|parameter| !parameter.type_name.is_empty());
        let Some(recipe) = kernel.recipe.as_ref().filter(|_| !is_described) else {
            return parameters;
        };
        let options = format!("{} {KEEP_PARAMETERS}", recipe.options);
        let described = self.in_base_folder(|| session.rebuild_kernel(kernel, &options));
        described.map_or(parameters, |kernel| session.memory_parameters(&kernel))
    }

    fn name_of(&self, wanted: &Rc<Memory>) -> Option<String> {
        let is_wanted = |object: &Object| matches!(object, Object::Memory(memory) if Rc::ptr_eq(memory, wanted));
        let (name, _) = self.objects.iter().find(|(_, object)| is_wanted(object))?;
        Some(name.clone())
    }

    /// Fails unless `dispatch` does what the original does.
    pub(super) fn check_against(
        &mut self,
        reference: &Reference<'_>,
        dispatch: &Dispatch,
        is_edited: bool,
    ) -> LineResult<()> {
        let name = &dispatch.kernel.name;
        let largest_error = match reference.check(dispatch)? {
            Finding::Agrees { largest_error } => largest_error,
            Finding::Differs(how) => {
                return Err(format!("{name} differs from the original {how}").into());
            }
        };

        let data = reference.data_in_words();
        let closeness = if largest_error > 0.0 {
            format!("; its largest error is {largest_error:.1e}")
        } else {
            ", exactly".into()
        };
        let unedited = if is_edited {
            ""
        } else {
            ", which is not edited,"
        };
        self.say(&format!(
            "{name}{unedited} agrees with the original on {data}{closeness}"
        ));
        self.findings.push(WorkbenchFinding::Check {
            test: format!(
                "{}: {name} agrees with the original",
                self.scripts.current_line()
            ),
            status: TestStatus::Passed,
            message: String::new(),
        });
        Ok(())
    }
}
