//! The calls that make objects, such as `buffer(...)` and `float(...)`. Images have their own file.

use super::error::{LineResult, PointAt};
use super::images::ImageKind;
use super::scalar::Scalar;
use super::syntax::Expression;
use super::values::{HostData, Object};
use super::{Workbench, help, pictures};
use crate::opencl::driver::formats::{ADDRESSING, COORDINATES, FILTERS};
use crate::opencl::driver::{Program, ProgramCode};
use crate::support::text::pattern;
use crate::support::{limits, text};
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::rc::Rc;

const LARGEST_LOCAL_MEMORY: usize = 1 << 30;

/// What the bytes of a program are.
#[derive(Clone, Copy, PartialEq)]
enum CodeForm {
    Source,
    Binary,
}

/// A stretch of a file or of some data.
#[derive(Clone, Copy)]
struct ByteRange {
    start: u64,
    length: u64,
}

impl Workbench<'_> {
    pub(super) fn construct(&mut self, name: &str, arguments: &[Expression]) -> LineResult<Object> {
        match (name, arguments) {
            ("file", [path, range @ ..]) if range.len() <= 2 => self.read_file(path, range),
            ("program", [code, options @ ..]) if options.len() <= 1 => {
                self.build_program(code, CodeForm::Source, options.first())
            }
            ("binary", [code, options @ ..]) if options.len() <= 1 => {
                self.build_program(code, CodeForm::Binary, options.first())
            }
            ("kernel", [program, name]) => self.make_kernel(program, name),
            ("buffer", [size]) if size.is_number() => self.make_empty_buffer(size),
            ("buffer", [data, range @ ..]) if range.len() <= 2 => self.make_buffer(data, range),
            ("subbuffer", [buffer, start, length]) => self.make_sub_buffer(buffer, start, length),
            ("image", _) => Ok(self.make_plain_image(arguments)?.into()),
            ("clone", [original]) => self.make_clone(original),
            ("sampler", [coordinates, addressing, filter]) => {
                self.make_sampler(coordinates, addressing, filter)
            }
            ("local", [size]) => local_memory(size),
            (_, [_, ..]) if let Some(kind) = ImageKind::named(name) => {
                Ok(self.make_image(kind, arguments)?.into())
            }
            (_, [_, ..]) if let Ok(scalar) = name.parse() => pack_numbers(scalar, arguments),
            _ => Err(help::usage(name)),
        }
    }

    /// A whole PNG file gives its pixels, and any other file its bytes.
    fn read_file(&mut self, name: &Expression, range_words: &[Expression]) -> LineResult<Object> {
        let path = self.path_to_read(name.word()?);
        let unreadable =
            |cause: &dyn Display| name.error(format!("cannot read {}: {cause}", path.display()));

        let metadata = path.metadata().map_err(|cause| unreadable(&cause))?;
        if !metadata.is_file() {
            return Err(unreadable(&"it is not a plain file"));
        }
        let range = self.byte_range(metadata.len(), range_words)?;
        if range.length > limits::DATA_FILE_BYTES {
            return Err(unreadable(
                &"it is larger than 2 GiB; give a start and a length",
            ));
        }
        let bytes = read_range(&path, range).map_err(|cause| unreadable(&cause))?;

        let is_png = path
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("png"));
        if is_png && range_words.is_empty() {
            let (pixels, image) = pictures::decode(&bytes).map_err(|cause| unreadable(&cause))?;
            return Ok(Object::Data(HostData {
                picture: Some(image),
                ..HostData::untyped(pixels, name.word()?)
            }));
        }
        Ok(Object::Data(HostData::untyped(bytes, name.word()?)))
    }

    /// The part of `size` bytes that `words` ask for as `[START [, LENGTH]]`.
    fn byte_range(&self, size: u64, words: &[Expression]) -> LineResult<ByteRange> {
        let start = words.first().map_or(Ok(0), byte_count)?;
        let wanted = words.get(1).map(byte_count).transpose()?;
        if start >= size {
            let size = text::count(size, "byte");
            return Err(format!("it has {size}, so there is nothing from byte {start} on").into());
        }

        let left = size - start;
        let wanted = wanted.unwrap_or(left);
        if wanted > left {
            self.say(&format!(
                "note: only {} are left",
                text::count(left, "byte")
            ));
        }
        Ok(ByteRange {
            start,
            length: wanted.min(left),
        })
    }

    fn build_program(
        &mut self,
        code: &Expression,
        form: CodeForm,
        options: Option<&Expression>,
    ) -> LineResult<Object> {
        let code = self.data(code)?.bytes;
        let options = options.map_or(Ok(""), Expression::word)?;
        let session = self.session()?;
        if form == CodeForm::Source
            && let Some(program) = self.equal_program(&code, options)
        {
            return Ok(Object::Program(program));
        }
        let code = match form {
            CodeForm::Source => ProgramCode::Source(&code),
            CodeForm::Binary => ProgramCode::Binary(&code),
        };
        let program = Rc::new(self.in_base_folder(|| session.build_program(code, options))?);
        self.last_program = Rc::downgrade(&program);
        Ok(Object::Program(program))
    }

    /// The last program that was built, if it is still there and nothing in it can have changed.
    fn equal_program(&self, source: &[u8], options: &str) -> Option<Rc<Program>> {
        let program = self.last_program.upgrade()?;
        let recipe = program.recipe.as_ref()?;
        let is_equal = recipe.source == source && recipe.options == options;
        (is_equal && !pattern!(r"(?m)^\s*#\s*include").is_match(&String::from_utf8_lossy(source)))
            .then_some(program)
    }

    fn make_kernel(&mut self, program: &Expression, name: &Expression) -> LineResult<Object> {
        let Object::Program(program) = self.evaluate(program)? else {
            return Err(program.error("expected a program"));
        };
        let session = self.session()?;
        let wanted = name.word()?;
        match session.create_kernel(&program, wanted) {
            Ok(kernel) => Ok(Object::Kernel(kernel.into())),
            Err(error) => {
                let known = session.kernel_names(&program);
                let suggestion = text::suggest(wanted, known.iter().map(String::as_str));
                Err(error.help(suggestion)).point_at(name)
            }
        }
    }

    fn make_empty_buffer(&mut self, size: &Expression) -> LineResult<Object> {
        let session = self.session()?;
        Ok(session.create_buffer(size.size()? as u64, 0)?.into())
    }

    fn make_buffer(&mut self, data: &Expression, range_words: &[Expression]) -> LineResult<Object> {
        let bytes = self.data(data)?.bytes;
        let range = self.byte_range(bytes.len() as u64, range_words)?;
        #[expect(
            clippy::cast_possible_truncation,
            reason = "the range lies within `bytes`"
        )]
        let part = &bytes[range.start as usize..][..range.length as usize];
        Ok(self.session()?.create_buffer_with(part)?.into())
    }

    fn make_sub_buffer(
        &mut self,
        buffer: &Expression,
        start: &Expression,
        length: &Expression,
    ) -> LineResult<Object> {
        let session = self.session()?;
        let buffer = self.memory(buffer)?;
        let sub_buffer = session.create_sub_buffer(buffer, start.size()?, length.size()?)?;
        Ok(sub_buffer.into())
    }

    fn make_clone(&mut self, original: &Expression) -> LineResult<Object> {
        let object = self.evaluate(original)?;
        let session = self.session()?;
        match object {
            Object::Kernel(kernel) => Ok(Object::Kernel(session.clone_kernel(&kernel)?.into())),
            Object::Memory(memory) => {
                let bytes = session.read(&memory)?;
                let copy = match memory.image {
                    Some(image) => self.make_image_like(image, &bytes)?,
                    None => session.create_buffer_with(&bytes)?,
                };
                Ok(copy.into())
            }
            _ => Err(original.error("only a buffer, an image or a kernel can be cloned")),
        }
    }

    fn make_sampler(
        &mut self,
        coordinates: &Expression,
        addressing: &Expression,
        filter: &Expression,
    ) -> LineResult<Object> {
        let session = self.session()?;
        let sampler = session.create_sampler(
            coordinates.constant(COORDINATES)?,
            addressing.constant(ADDRESSING)?,
            filter.constant(FILTERS)?,
        )?;
        Ok(Object::Sampler(sampler.into()))
    }
}

/// Reads a start or a length. Unlike other numbers, one with a leading 0 is decimal, not octal.
fn byte_count(word: &Expression) -> LineResult<u64> {
    match word.word()?.parse() {
        Ok(decimal) => Ok(decimal),
        Err(_) => Ok(word.size()? as u64),
    }
}

fn read_range(path: &Path, range: ByteRange) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(range.start))?;
    let mut bytes = Vec::new();
    file.take(range.length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn local_memory(size: &Expression) -> LineResult<Object> {
    let bytes = size.size()?;
    if bytes > LARGEST_LOCAL_MEMORY {
        return Err(size.error("no device has so much local memory"));
    }
    Ok(Object::Local(bytes))
}

fn pack_numbers(scalar: Scalar, numbers: &[Expression]) -> LineResult<Object> {
    let mut bytes = Vec::new();
    for number in numbers {
        bytes.extend(scalar.pack(number.word()?).point_at(number)?);
    }
    Ok(Object::Data(HostData {
        scalar: Some(scalar),
        ..HostData::untyped(bytes, &format!("{} data", scalar.name))
    }))
}
