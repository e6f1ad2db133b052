//! Checks a kernel against an original, on the data that its memory holds and on seeded data.
//!
//! Captured data alone proves little: a graph with no weights computes on zeros and NaNs. So all
//! memory is filled from a seed, outputs too, which exposes a kernel that writes too little or too much.

mod agreement;
mod elements;
mod seeds;

use super::build_options;
use super::scalar::{Scalar, UCHAR};
use super::timer::Dispatch;
use super::tolerance::Tolerance;
use crate::opencl::driver::{DeviceSession, Memory, MemoryParameter};
use crate::support::error::Result;
use crate::support::text;
use agreement::{ENOUGH_DISTINCT_VALUES, Wanted};
use fastrand::Rng;
use seeds::SeededSet;
use std::rc::Rc;

const CAPTURED: &str = "the captured data";

/// What an original does with several sets of data.
pub(super) struct Reference<'a> {
    session: &'a DeviceSession,
    original: Dispatch,
    tensors: Vec<Tensor>,
    /// The seeded ones come first.
    cases: Vec<Case>,
    /// What makes the check weaker than it might be.
    pub doubts: Vec<String>,
}

/// One of the kernel's buffers or images.
struct Tensor {
    memory: Rc<Memory>,
    name: String,
    scalar: Scalar,
    captured: Vec<u8>,
    is_refilled: bool,
}

/// One set of data, with an item for each tensor.
struct Case {
    title: &'static str,
    inputs: Vec<Vec<u8>>,
    wanted: Vec<Wanted>,
}

/// What the user knows better than the kernel's declarations.
pub(super) struct CheckSettings<'a> {
    /// For memory of its type, and for memory whose type is not known.
    pub tolerance: Option<Tolerance>,
    /// The names of memory that keeps its data.
    pub kept: &'a [String],
    /// The script's name for a piece of memory.
    pub name_of: &'a dyn Fn(&Rc<Memory>) -> Option<String>,
}

/// What a check found.
pub(super) enum Finding {
    Agrees { largest_error: f64 },
    Differs(String),
}

impl<'a> Reference<'a> {
    /// Runs the original on what its memory holds now.
    pub(super) fn new(
        session: &'a DeviceSession,
        original: &Dispatch,
        parameters: &[MemoryParameter],
        settings: &CheckSettings<'_>,
    ) -> Result<Self> {
        let mut reference = Self {
            session,
            original: original.clone(),
            tensors: Vec::new(),
            cases: Vec::new(),
            doubts: Vec::new(),
        };
        for parameter in parameters {
            reference.add_tensor(parameter, settings)?;
        }
        let inputs = reference
            .tensors
            .iter()
            .map(|tensor| tensor.captured.clone());
        let captured = reference.case(CAPTURED, inputs.collect())?;
        reference.cases.push(captured);
        Ok(reference)
    }

    fn add_tensor(
        &mut self,
        parameter: &MemoryParameter,
        settings: &CheckSettings<'_>,
    ) -> Result<()> {
        let memory = parameter.memory.root();
        if self
            .tensors
            .iter()
            .any(|known| Rc::ptr_eq(&known.memory, memory))
        {
            return Ok(());
        }
        let recipe = self.original.kernel.recipe.as_ref();
        let macros = build_options::macros(recipe.map_or("", |recipe| &recipe.options));
        let scalar = elements::of(
            parameter,
            &macros,
            settings.tolerance.map(|given| given.scalar),
        );

        let in_script = (settings.name_of)(memory);
        let is_kept = settings
            .kept
            .iter()
            .any(|name| *name == parameter.name || Some(name) == in_script.as_ref());
        let name = match (in_script, parameter.name.as_str()) {
            (Some(name), "") => name,
            (Some(name), parameter) => format!("{name} ({parameter})"),
            (None, parameter) => parameter.into(),
        };
        if let Err(why) = &scalar
            && !is_kept
        {
            self.doubts.push(format!(
                "{name} cannot be refilled, and keeps its data: {why}"
            ));
        }
        self.tensors.push(Tensor {
            captured: self.session.read(memory)?,
            memory: memory.clone(),
            name,
            is_refilled: scalar.is_ok() && !is_kept,
            scalar: scalar.unwrap_or(UCHAR),
        });
        Ok(())
    }

    /// Runs the original on seeded data too.
    pub(super) fn add_seeded_cases(&mut self) -> Result<()> {
        let mut cases = vec![self.seeded_case(&seeds::SIGNED)?];
        if self
            .tensors
            .iter()
            .any(|tensor| tensor.is_refilled && !tensor.scalar.is_integer())
        {
            cases.push(self.seeded_case(&seeds::SMALL)?);
        }
        if cases.iter().any(Case::has_non_finite) {
            cases.push(self.seeded_case(&seeds::POSITIVE)?);
        }

        for captured in &mut self.cases {
            for seeded in &cases {
                let pairs = captured.wanted.iter_mut().zip(&seeded.wanted);
                pairs.for_each(|(wanted, seeded)| wanted.be_as_tolerant_as(seeded));
            }
        }
        // That is what the heap held, and rounding decides where it overflows.
        if self.holds_garbage() {
            self.cases.clear();
        }
        self.cases.splice(0..0, cases);
        Ok(())
    }

    fn holds_garbage(&self) -> bool {
        let has_nan = |tensor: &Tensor| {
            let mut values = tensor.captured.chunks_exact(tensor.scalar.size);
            !tensor.scalar.is_integer() && values.any(|value| tensor.scalar.read(value).is_nan())
        };
        let inputs = self.tensors.iter().zip(&self.cases[0].wanted);
        let mut inputs =
            inputs.filter(|(tensor, wanted)| tensor.is_refilled && wanted.written == 0);
        self.cases[0].has_non_finite() || inputs.any(|(tensor, _)| has_nan(tensor))
    }

    fn seeded_case(&self, set: &SeededSet) -> Result<Case> {
        let mut random = Rng::with_seed(1);
        let inputs = self.tensors.iter().map(|tensor| {
            if tensor.is_refilled {
                set.fill(tensor.scalar, &tensor.captured, &mut random)
            } else {
                tensor.captured.clone()
            }
        });
        let mut case = self.case(set.title, inputs.collect())?;

        let nudged = self
            .tensors
            .iter()
            .zip(&case.inputs)
            .map(|(tensor, bytes)| {
                if tensor.is_refilled {
                    seeds::nudged(tensor.scalar, bytes, &mut random)
                } else {
                    bytes.clone()
                }
            });
        let outputs = self.run(&self.original, &nudged.collect::<Vec<_>>())?;
        for (wanted, output) in case.wanted.iter_mut().zip(outputs) {
            wanted.allow_for_rounding(&output);
        }
        Ok(case)
    }

    fn case(&self, title: &'static str, inputs: Vec<Vec<u8>>) -> Result<Case> {
        let outputs = self.run(&self.original, &inputs)?;
        let wanted = self.tensors.iter().zip(&inputs).zip(outputs);
        let wanted =
            wanted.map(|((tensor, input), output)| Wanted::new(tensor.scalar, input, output));
        Ok(Case {
            title,
            wanted: wanted.collect(),
            inputs,
        })
    }

    /// Call this after the last case is added.
    pub(super) fn complete(&mut self, tolerance: Option<Tolerance>) {
        for case in &mut self.cases {
            for (wanted, tensor) in case.wanted.iter_mut().zip(&self.tensors) {
                if let Some(given) =
                    tolerance.filter(|given| given.scalar == tensor.scalar && given.limit > 0.0)
                {
                    wanted.set_tolerance(given.limit);
                }
            }
        }

        let all = || self.cases.iter().flat_map(|case| &case.wanted);
        let written = all().map(|wanted| wanted.written).max().unwrap_or(0);
        let distinct = all().map(|wanted| wanted.distinct).max().unwrap_or(0);
        if written == 0 {
            self.doubts
                .push("the original changes no memory, so the check proves little".into());
        } else if distinct == 0 {
            self.doubts
                .push("the original writes no finite value, so the check proves little".into());
        } else if distinct < ENOUGH_DISTINCT_VALUES.min(written) {
            let values = text::count(distinct, "distinct value");
            self.doubts.push(format!(
                "the original writes only {values}, so the check proves little"
            ));
        }
    }

    /// Such as `seeded data and the captured data`.
    pub(super) fn data_in_words(&self) -> &'static str {
        let has_captured = self.cases.iter().any(|case| case.title == CAPTURED);
        match (self.cases[0].title != CAPTURED, has_captured) {
            (true, true) => "seeded data and the captured data",
            (true, false) => "seeded data (the captured data has NaNs or infinities)",
            (false, _) => CAPTURED,
        }
    }

    /// On the first set of data alone, for a search with many candidates.
    pub(super) fn check_briefly(&self, dispatch: &Dispatch) -> Result<Finding> {
        self.check_case(&self.cases[0], dispatch)
    }

    pub(super) fn check(&self, dispatch: &Dispatch) -> Result<Finding> {
        let mut largest = 0.0_f64;
        for case in &self.cases {
            match self.check_case(case, dispatch)? {
                Finding::Agrees { largest_error } => largest = largest.max(largest_error),
                Finding::Differs(mut how) => {
                    if let Finding::Differs(_) = self.check_case(case, &self.original)? {
                        how += ". The original does not repeat its own output there either";
                    }
                    return Ok(Finding::Differs(how));
                }
            }
        }
        Ok(Finding::Agrees {
            largest_error: largest,
        })
    }

    fn check_case(&self, case: &Case, dispatch: &Dispatch) -> Result<Finding> {
        let outputs = self.run(dispatch, &case.inputs)?;
        let mut largest_error = 0.0_f64;
        for ((tensor, wanted), found) in self.tensors.iter().zip(&case.wanted).zip(outputs) {
            match wanted.compare(&found) {
                Ok(error) => largest_error = largest_error.max(error),
                Err(how) => {
                    return Ok(Finding::Differs(format!(
                        "on {}, in {}: {how}",
                        case.title, tensor.name
                    )));
                }
            }
        }
        Ok(Finding::Agrees { largest_error })
    }

    /// What each tensor holds after the kernel has run on `inputs`.
    fn run(&self, dispatch: &Dispatch, inputs: &[Vec<u8>]) -> Result<Vec<Vec<u8>>> {
        for (tensor, bytes) in self.tensors.iter().zip(inputs) {
            self.session.write(&tensor.memory, bytes)?;
        }
        self.session.run(&dispatch.kernel, &dispatch.range)?;
        self.tensors
            .iter()
            .map(|tensor| self.session.read(&tensor.memory))
            .collect()
    }
}

impl Case {
    fn has_non_finite(&self) -> bool {
        self.wanted.iter().any(|wanted| wanted.has_non_finite)
    }
}
