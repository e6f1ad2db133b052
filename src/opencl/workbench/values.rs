//! The workbench's objects, and how an expression is evaluated to one.

use super::Workbench;
use super::error::{LineResult, PointAt};
use super::scalar::{SCALARS, Scalar};
use super::syntax::{Expression, Form};
use crate::opencl::driver::formats::IMAGE_KINDS;
use crate::opencl::driver::{Argument, Image, Kernel, Memory, Program, Sampler};
use crate::support::text;
use std::rc::Rc;

/// The constructors, apart from the kinds of image and the scalar types.
const CONSTRUCTORS: [&str; 10] = [
    "file",
    "program",
    "binary",
    "kernel",
    "buffer",
    "image",
    "clone",
    "subbuffer",
    "sampler",
    "local",
];

pub(super) fn constructor_names() -> impl Iterator<Item = &'static str> {
    CONSTRUCTORS
        .into_iter()
        .chain(IMAGE_KINDS.iter().map(|(name, ..)| *name))
        .chain(SCALARS.map(|scalar| scalar.name))
}

/// What an expression evaluates to, and what a name stands for. A clone is the same object.
#[derive(Clone)]
pub(super) enum Object {
    Data(HostData),
    /// A kernel's argument for so many bytes of local memory.
    Local(usize),
    Null,
    Memory(Rc<Memory>),
    Program(Rc<Program>),
    Kernel(Rc<Kernel>),
    Sampler(Rc<Sampler>),
}

impl Object {
    pub(super) fn describe(&self) -> &str {
        match self {
            Self::Data(data) => &data.origin,
            Self::Local(_) => "local memory",
            Self::Null => "null",
            Self::Memory(_) => "CL memory object",
            Self::Program(_) => "CL program object",
            Self::Kernel(_) => "CL kernel object",
            Self::Sampler(_) => "CL sampler object",
        }
    }

    pub(super) fn belongs_to_a_device(&self) -> bool {
        !matches!(self, Self::Data(_) | Self::Local(_) | Self::Null)
    }
}

impl From<Memory> for Object {
    fn from(memory: Memory) -> Self {
        Self::Memory(memory.into())
    }
}

/// Bytes that are not on the device.
#[derive(Clone)]
pub(super) struct HostData {
    pub bytes: Rc<Vec<u8>>,
    /// What to call it: its type, or its file.
    pub origin: String,
    /// The type of its values, if it was written with one.
    pub scalar: Option<Scalar>,
    /// Its size and format, if it is the pixels of a PNG file.
    pub picture: Option<Image>,
}

impl HostData {
    pub(super) fn untyped(bytes: Vec<u8>, origin: &str) -> Self {
        Self {
            bytes: bytes.into(),
            origin: origin.into(),
            scalar: None,
            picture: None,
        }
    }
}

impl Workbench<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> LineResult<Object> {
        match &expression.form {
            Form::Word(name) => self.object_named(name).point_at(expression),
            Form::Number(number) => {
                Err(expression.error(format!("a number needs its type, as in int({number})")))
            }
            Form::Text(text) => Ok(Object::Data(HostData::untyped(text.clone().into(), "text"))),
            Form::Call(name, arguments) => self.construct(name, arguments).point_at(expression),
        }
    }

    fn object_named(&self, name: &str) -> Result<Object, String> {
        if let Some(object) = self.objects.get(name) {
            return Ok(object.clone());
        }
        if name == "null" {
            return Ok(Object::Null);
        }

        let mut known: Vec<&str> = self.objects.keys().map(String::as_str).collect();
        for constructor in constructor_names() {
            known.push(constructor);
        }
        let mut message = format!("there is no object `{name}`");
        if let Some(nearest) = text::nearest(name, known) {
            message += &format!("; did you mean `{nearest}`?");
        }
        Err(message)
    }

    /// Evaluates to bytes. A buffer or an image is read from the device.
    pub(super) fn data(&mut self, expression: &Expression) -> LineResult<HostData> {
        match self.evaluate(expression)? {
            Object::Data(data) => Ok(data),
            Object::Memory(memory) => {
                let bytes = self.session()?.read(&memory).point_at(expression)?;
                Ok(HostData::untyped(bytes, ""))
            }
            other => Err(expression.error(format!(
                "expected data or memory, and this is a {}",
                other.describe()
            ))),
        }
    }

    pub(super) fn memory(&mut self, expression: &Expression) -> LineResult<Rc<Memory>> {
        match self.evaluate(expression)? {
            Object::Memory(memory) => Ok(memory),
            _ => Err(expression.error("expected a buffer or an image")),
        }
    }

    pub(super) fn kernel(&mut self, expression: &Expression) -> LineResult<Rc<Kernel>> {
        match self.evaluate(expression)? {
            Object::Kernel(kernel) => Ok(kernel),
            _ => Err(expression.error("expected a kernel")),
        }
    }

    /// Sets the kernel's arguments from the one with the index `first` on.
    pub(super) fn bind(
        &mut self,
        kernel: &Kernel,
        first: usize,
        arguments: &[Expression],
    ) -> LineResult<()> {
        for (offset, expression) in arguments.iter().enumerate() {
            let argument = self.argument(expression)?;
            // An index that is too large is left for the driver to refuse.
            let index = u32::try_from(first.saturating_add(offset)).unwrap_or(u32::MAX);
            self.session()?
                .bind(kernel, index, argument)
                .point_at(expression)?;
        }
        Ok(())
    }

    fn argument(&mut self, expression: &Expression) -> LineResult<Argument> {
        match self.evaluate(expression)? {
            Object::Data(data) => Ok(Argument::Bytes(data.bytes.to_vec())),
            Object::Local(bytes) => Ok(Argument::Local(bytes)),
            Object::Null => Ok(Argument::Null),
            Object::Memory(memory) => Ok(Argument::Memory(memory)),
            Object::Sampler(sampler) => Ok(Argument::Sampler(sampler)),
            other @ (Object::Program(_) | Object::Kernel(_)) => {
                Err(expression.error(format!("a {} cannot be an argument", other.describe())))
            }
        }
    }
}
