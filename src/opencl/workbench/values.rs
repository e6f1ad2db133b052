//! Expressions, and the objects that they make.

use super::fault::{Fault, Located, Outcome};
use super::numbers::{self, SCALARS, Scalar};
use super::syntax::{self, Expression, Form};
use super::{Workbench, pictures};
use crate::opencl::driver::formats::{
    ADDRESSING, CHANNEL_TYPES, COORDINATES, FILTERS, IMAGE_KINDS, ORDERS,
};
use crate::opencl::driver::{Argument, Image, Kernel, Memory, Program, Sampler};
use crate::support::{limits, text};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::rc::Rc;

#[derive(Clone)]
pub(crate) enum Value {
    Data(Data),
    Local(usize),
    Null,
    Memory(Rc<Memory>),
    Program(Rc<Program>),
    Kernel(Rc<Kernel>),
    Sampler(Rc<Sampler>),
}

#[derive(Clone)]
pub(crate) struct Data {
    pub bytes: Rc<Vec<u8>>,
    /// Its type, or its file.
    pub origin: String,
    pub scalar: Option<Scalar>,
    pub picture: Option<Image>,
}

impl Value {
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Data(data) => data.origin.clone(),
            Self::Local(_) => "local memory".into(),
            Self::Null => "null".into(),
            Self::Memory(_) => "CL memory object".into(),
            Self::Program(_) => "CL program object".into(),
            Self::Kernel(_) => "CL kernel object".into(),
            Self::Sampler(_) => "CL sampler object".into(),
        }
    }
}

pub(crate) fn constructors() -> impl Iterator<Item = &'static str> {
    let named = [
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
    named
        .into_iter()
        .chain(IMAGE_KINDS.iter().map(|(name, ..)| *name))
        .chain(SCALARS.map(|scalar| scalar.name))
}

impl Expression {
    pub(super) fn fault(&self, message: impl Into<String>) -> Fault {
        Fault::from(message.into()).at(self)
    }

    pub(super) fn word(&self) -> Outcome<&str> {
        match &self.form {
            Form::Word(text) | Form::Text(text) | Form::Number(text) => Ok(text),
            Form::Call(..) => Err(self.fault("expected a word")),
        }
    }

    pub(super) fn size(&self) -> Outcome<usize> {
        numbers::integer(self.word()?)
            .and_then(|size| size.try_into().ok())
            .ok_or_else(|| self.fault("expected a whole number from 0 up"))
    }

    /// One of `words`, or the number that OpenCL has for it.
    fn choice(&self, words: &[(&str, u32)]) -> Outcome<u32> {
        if let Form::Number(_) = self.form {
            return self
                .size()?
                .try_into()
                .map_err(|_| self.fault("this number is too large"));
        }
        let names: Vec<&str> = words.iter().map(|(name, _)| *name).collect();
        let name = syntax::abbreviated(self.word()?, &names).at(self)?;
        Ok(words
            .iter()
            .find(|(known, _)| *known == name)
            .map_or(0, |(_, number)| *number))
    }
}

impl Workbench<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expression) -> Outcome<Value> {
        match &expression.form {
            Form::Word(name) => self
                .objects
                .get(name)
                .cloned()
                .or((name == "null").then_some(Value::Null))
                .ok_or_else(|| {
                    let near = text::nearest(
                        name,
                        self.objects
                            .keys()
                            .map(String::as_str)
                            .chain(constructors().map(|name| name as &str)),
                    );
                    expression.fault(format!(
                        "there is no object `{name}`{}",
                        near.map(|near| format!("; did you mean `{near}`?"))
                            .unwrap_or_default()
                    ))
                }),
            Form::Number(number) => {
                Err(expression.fault(format!("a number needs its type, as in int({number})")))
            }
            Form::Text(text) => Ok(Value::Data(Data {
                bytes: Rc::new(text.clone().into()),
                origin: "text".into(),
                scalar: None,
                picture: None,
            })),
            Form::Call(name, arguments) => self.construct(name, arguments).at(expression),
        }
    }

    pub(super) fn data(&mut self, expression: &Expression) -> Outcome<Data> {
        match self.evaluate(expression)? {
            Value::Data(data) => Ok(data),
            Value::Memory(memory) => Ok(Data {
                bytes: self.session()?.read(&memory).at(expression)?.into(),
                origin: String::new(),
                scalar: None,
                picture: None,
            }),
            other => Err(expression.fault(format!(
                "expected data or memory, and this is a {}",
                other.describe()
            ))),
        }
    }

    pub(super) fn memory(&mut self, expression: &Expression) -> Outcome<Rc<Memory>> {
        if let Value::Memory(memory) = self.evaluate(expression)? {
            Ok(memory)
        } else {
            Err(expression.fault("expected a buffer or an image"))
        }
    }

    pub(super) fn kernel(&mut self, expression: &Expression) -> Outcome<Rc<Kernel>> {
        if let Value::Kernel(kernel) = self.evaluate(expression)? {
            Ok(kernel)
        } else {
            Err(expression.fault("expected a kernel"))
        }
    }

    pub(super) fn bind(
        &mut self,
        kernel: &Kernel,
        first: usize,
        arguments: &[Expression],
    ) -> Outcome<()> {
        for (offset, expression) in arguments.iter().enumerate() {
            let argument = match self.evaluate(expression)? {
                Value::Data(data) => Argument::Bytes(data.bytes.to_vec()),
                Value::Local(size) => Argument::Local(size),
                Value::Null => Argument::Null,
                Value::Memory(memory) => Argument::Memory(memory),
                Value::Sampler(sampler) => Argument::Sampler(sampler),
                other => {
                    return Err(
                        expression.fault(format!("a {} cannot be an argument", other.describe()))
                    );
                }
            };
            self.session()?
                .bind(
                    kernel,
                    first.saturating_add(offset).try_into().unwrap_or(u32::MAX),
                    argument,
                )
                .at(expression)?;
        }
        Ok(())
    }

    fn construct(&mut self, name: &str, arguments: &[Expression]) -> Outcome<Value> {
        let memory = |memory: Memory| Value::Memory(memory.into());
        Ok(match (name, arguments) {
            ("file", [path, range @ ..]) if range.len() <= 2 => {
                Value::Data(self.file(path, range)?)
            }
            ("program" | "binary", [code, options @ ..]) if options.len() <= 1 => {
                let (code, options) = (
                    self.data(code)?,
                    options.first().map_or(Ok(""), Expression::word)?,
                );
                let session = self.session()?;
                Value::Program(
                    self.in_own_folder(|| session.program(&code.bytes, name == "binary", options))?
                        .into(),
                )
            }
            ("kernel", [program, wanted]) => {
                let Value::Program(program) = self.evaluate(program)? else {
                    return Err(program.fault("expected a program"));
                };
                let (session, name) = (self.session()?, wanted.word()?);
                let hint = || {
                    text::suggest(
                        name,
                        session.kernel_names(&program).iter().map(String::as_str),
                    )
                };
                Value::Kernel(
                    session
                        .kernel(&program, name)
                        .map_err(|error| error.help(hint()))
                        .at(wanted)?
                        .into(),
                )
            }
            (
                "buffer",
                [
                    size @ Expression {
                        form: Form::Number(_),
                        ..
                    },
                ],
            ) => memory(self.session()?.buffer(size.size()? as u64, 0)?),
            ("buffer", [data, range @ ..]) if range.len() <= 2 => {
                let bytes = self.data(data)?.bytes;
                let (start, length) = self.part(bytes.len() as u64, range)?;
                memory(
                    self.session()?
                        .buffer_of(&bytes[start as usize..][..length as usize])?,
                )
            }
            ("subbuffer", [buffer, origin, size]) => memory(
                self.session()?
                    .sub_buffer(self.memory(buffer)?, [origin.size()?, size.size()?])?,
            ),
            ("image", [source]) => {
                let data = self.data(source)?;
                memory(self.filled_image(
                    data.picture.ok_or_else(|| {
                        source.fault("only a PNG file tells an image's size and format")
                    })?,
                    &data.bytes,
                )?)
            }
            ("image", [source, width, height, format @ ..])
                if height.size()? <= 1 && format.len() == 2 =>
            {
                memory(self.image(
                    "image1d",
                    &[&[source.clone(), width.clone()], format].concat(),
                )?)
            }
            ("image", [_, _, _, _, _, ..]) => memory(self.image("image2d", arguments)?),
            ("clone", [original]) => match (self.evaluate(original)?, self.session()?) {
                (Value::Kernel(kernel), session) => {
                    Value::Kernel(session.clone_kernel(&kernel)?.into())
                }
                (Value::Memory(old), session) => memory(match old.image {
                    Some(image) => self.filled_image(
                        Image {
                            kind: if image.kind == 0x10f6 {
                                0x10f4
                            } else {
                                image.kind
                            },
                            ..image
                        },
                        &session.read(&old)?,
                    )?,
                    None => session.buffer_of(&session.read(&old)?)?,
                }),
                _ => {
                    return Err(original.fault("only a buffer, an image or a kernel can be cloned"));
                }
            },
            ("sampler", [coordinates, addressing, filter]) => Value::Sampler(
                self.session()?
                    .sampler([
                        coordinates.choice(COORDINATES)?,
                        addressing.choice(ADDRESSING)?,
                        filter.choice(FILTERS)?,
                    ])?
                    .into(),
            ),
            ("local", [size]) => Value::Local(size.size().and_then(|bytes| {
                if bytes <= 1 << 30 {
                    Ok(bytes)
                } else {
                    Err(size.fault("no device has so much local memory"))
                }
            })?),
            (_, [_, ..]) if IMAGE_KINDS.iter().any(|(kind, ..)| *kind == name) => {
                memory(self.image(name, arguments)?)
            }
            (_, [_, ..]) if let Ok(scalar) = name.parse::<Scalar>() => {
                let mut bytes = Vec::new();
                for number in arguments {
                    bytes.extend(scalar.pack(number.word()?).at(number)?);
                }
                Value::Data(Data {
                    bytes: bytes.into(),
                    origin: format!("{name} data"),
                    scalar: Some(scalar),
                    picture: None,
                })
            }
            _ => return Err(super::help::usage(name)),
        })
    }

    fn filled_image(&mut self, image: Image, bytes: &[u8]) -> Outcome<Memory> {
        let session = self.session()?;
        Ok(session
            .image(image, None)
            .and_then(|memory| session.write(&memory, bytes).map(|()| memory))?)
    }

    /// Of data, a copy; of a buffer, a view.
    fn image(&mut self, name: &str, arguments: &[Expression]) -> Outcome<Memory> {
        let &(_, kind, count) = IMAGE_KINDS
            .iter()
            .find(|(kind, ..)| *kind == name)
            .unwrap_or(&IMAGE_KINDS[0]);
        let Some((source, [order, channel, pitch @ ..])) = arguments
            .split_at_checked(1 + count)
            .filter(|(_, format)| format.len() <= 3)
        else {
            return Err(super::help::usage(name));
        };
        let mut region = [1; 3];
        for (side, length) in region.iter_mut().zip(&source[1..]) {
            *side = length.size()?;
        }
        let image = Image {
            kind,
            order: order.choice(ORDERS)?,
            channel: channel.choice(CHANNEL_TYPES)?,
            region,
        };
        match (self.evaluate(&source[0])?, pitch) {
            (Value::Memory(buffer), _) if buffer.image.is_none() => {
                let (image, pitch) = (
                    Image {
                        kind: if kind == 0x10f4 { 0x10f6 } else { kind },
                        ..image
                    },
                    pitch.first().map_or(Ok(0), Expression::size)?,
                );
                Ok(self.session()?.image(image, Some((buffer, pitch)))?)
            }
            (Value::Data(data), []) => self.filled_image(image, &data.bytes),
            _ => Err(source[0].fault("expected data, or with a row pitch, a buffer")),
        }
    }

    /// The start and the length that `range` asks for. Both are decimal, also with a leading 0.
    fn part(&mut self, size: u64, range: &[Expression]) -> Outcome<(u64, u64)> {
        let number = |index: usize| {
            range
                .get(index)
                .map(|one| {
                    one.word()?
                        .parse::<u64>()
                        .or_else(|_| one.size().map(|size| size as u64))
                })
                .transpose()
        };
        let (start, wanted) = (number(0)?.unwrap_or(0), number(1)?);
        let left = size
            .checked_sub(start)
            .filter(|left| *left > 0)
            .ok_or_else(|| {
                format!(
                    "it has {}, so there is nothing from byte {start} on",
                    text::count(size, "byte")
                )
            })?;
        if wanted.is_some_and(|wanted| wanted > left) {
            self.say(&format!(
                "note: only {} are left",
                text::count(left, "byte")
            ));
        }
        Ok((start, wanted.unwrap_or(left).min(left)))
    }

    fn file(&mut self, name: &Expression, range: &[Expression]) -> Outcome<Data> {
        let path = self.path_to_read(name.word()?);
        let unreadable =
            |cause: String| name.fault(format!("cannot read {}: {cause}", path.display()));
        let metadata = path
            .metadata()
            .map_err(|cause| unreadable(cause.to_string()))?;
        let (start, length) = self.part(
            Some(metadata.len())
                .filter(|_| metadata.is_file())
                .ok_or_else(|| unreadable("it is not a plain file".into()))?,
            range,
        )?;
        if length > limits::DATA_FILE_BYTES {
            return Err(unreadable(
                "it is larger than 2 GiB; give a start and a length".into(),
            ));
        }
        let mut bytes = Vec::new();
        let read = File::open(&path).and_then(|mut file| {
            file.seek(SeekFrom::Start(start))
                .and_then(|_| file.take(length).read_to_end(&mut bytes))
        });
        read.map_err(|cause| unreadable(cause.to_string()))?;
        let is_picture = range.is_empty()
            && path
                .extension()
                .is_some_and(|end| end.eq_ignore_ascii_case("png"));
        let (bytes, picture) = if is_picture {
            pictures::decode(&bytes)
                .map(|(pixels, image)| (pixels, Some(image)))
                .map_err(unreadable)?
        } else {
            (bytes, None)
        };
        Ok(Data {
            bytes: bytes.into(),
            origin: name.word()?.into(),
            scalar: None,
            picture,
        })
    }
}
