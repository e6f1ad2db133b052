//! The text of a script, and the files beside it.

use super::memory::{self, Root};
use super::{Argument, source};
use crate::api::W;
use crate::formats::{ADDRESSING, COORDINATES, FILTERS};
use crate::settings::SETTINGS;
use crate::{query, real, state};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{ErrorKind, Write};
use std::path::Path;

pub(super) fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        text.replace('\\', r"\\")
            .replace('"', "\\\"")
            .replace('\n', r"\n")
    )
}

pub(super) fn hashed_name(content: &[u8], kind: &str, ending: &str) -> String {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    format!("{kind}-{:016x}.{ending}", hasher.finish())
}

/// Files are named after their content, so equal data is kept once.
#[derive(Default)]
pub(super) struct Blobs {
    names: BTreeSet<String>,
    bytes: u64,
}

impl Blobs {
    fn check_room(&self, length: u64) -> Result<(), String> {
        let limit = SETTINGS.capture.as_ref().map_or(0, |request| request.limit);
        if self.bytes + length > limit {
            Err(format!(
                "the capture would be larger than its limit of {limit} bytes"
            ))
        } else {
            Ok(())
        }
    }

    pub(super) fn write(&mut self, name: &Path, content: &[u8]) -> Result<(), String> {
        self.check_room(content.len() as u64)?;
        self.bytes += content.len() as u64;
        let path = SETTINGS
            .capture
            .as_ref()
            .map(|request| request.folder.join(name))
            .unwrap_or_default();
        let written = path
            .parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, content));
        written.map_err(|cause| format!("cannot write {}: {cause}", path.display()))
    }

    pub(super) fn store(
        &mut self,
        content: &[u8],
        kind: &str,
        ending: &str,
    ) -> Result<String, String> {
        let name = hashed_name(content, kind, ending);
        if !self.names.contains(&name) {
            self.write(Path::new(&name), content)?;
            self.names.insert(name.clone());
        }
        Ok(name)
    }

    unsafe fn store_root(&mut self, root: Root, queue: W) -> Result<String, String> {
        Self::default().check_room(root.length() as u64)?;
        Ok(format!(
            "file({})",
            quoted(&self.store(&root.read(queue)?, "data", "bin")?)
        ))
    }
}

pub(super) struct Script {
    /// What is not saved yet.
    text: String,
    device: W,
    /// By an object's birth, or a program's expression: its name in the script.
    names: BTreeMap<String, String>,
    /// By a root's name: the file that has what it holds at this point of the script.
    contents: BTreeMap<String, String>,
    /// The dispatch under way.
    kernel: String,
    arguments: Vec<String>,
    roots: BTreeMap<String, Root>,
}

impl Script {
    pub(super) unsafe fn new(queue: W) -> Self {
        let device = query::value(real::clGetCommandQueueInfo, queue, 0x1091).unwrap_or(0);
        let [name, driver] = [0x102b, 0x102d].map(|key| {
            String::from_utf8_lossy(&query::text(real::clGetDeviceInfo, device, key))
                .trim()
                .replace('\n', " ")
        });
        let library = if SETTINGS.library.starts_with('/') {
            format!(" {}", quoted(&SETTINGS.library))
        } else {
            String::new()
        };
        let text = format!(
            "# Captured by armbench, with the driver {driver}.\nprefer {}{library}\nset local on\n\n",
            quoted(&name)
        );
        let (names, contents, kernel, arguments, roots) = Default::default();
        Self {
            text,
            device,
            names,
            contents,
            kernel,
            arguments,
            roots,
        }
    }

    fn define(
        &mut self,
        key: String,
        stem: &str,
        expression: impl FnOnce() -> Result<String, String>,
    ) -> Result<String, String> {
        if let Some(name) = self.names.get(&key) {
            return Ok(name.clone());
        }
        let name = format!(
            "{stem}{}",
            self.names
                .values()
                .filter(|name| name.starts_with(stem))
                .count()
                + 1
        );
        self.text += &format!("{name} = {}\n", expression()?);
        self.names.insert(key, name.clone());
        Ok(name)
    }

    /// Defines a root, or writes to it if the host has changed it since the script last knew it.
    unsafe fn root(
        &mut self,
        root: Root,
        birth: u64,
        queue: W,
        blobs: &mut Blobs,
    ) -> Result<String, String> {
        if let Some(name) = self
            .names
            .get(&birth.to_string())
            .filter(|name| self.roots.contains_key(*name))
        {
            return Ok(name.clone());
        }
        let file = blobs.store_root(root, queue)?;
        let name = self.define(birth.to_string(), "memory", || match root {
            Root::Object(object) => memory::expression(object, &file, false),
            Root::Shared(..) => Ok(format!("buffer({file})")),
        })?;
        if self
            .contents
            .insert(name.clone(), file.clone())
            .is_some_and(|before| before != file)
        {
            self.text += &format!("write {name} {file}\n");
        }
        self.roots.insert(name.clone(), root);
        Ok(name)
    }

    unsafe fn object(&mut self, object: W, queue: W, blobs: &mut Blobs) -> Result<String, String> {
        let birth = {
            let known = &mut state::lock().known;
            let birth = known.birth();
            *known.memory.entry(object).or_insert(birth)
        };
        // For a buffer over shared virtual memory, Intel's driver names a parent that is no object of the program's.
        let parent =
            memory::parent(object).filter(|parent| state::lock().known.memory.contains_key(parent));
        let Some(parent) = parent else {
            return self.root(Root::Object(object), birth, queue, blobs);
        };
        let parent = self.object(parent, queue, blobs)?;
        self.define(birth.to_string(), "view", || {
            memory::expression(object, &parent, true)
        })
    }

    unsafe fn argument(
        &mut self,
        argument: &Argument,
        queue: W,
        blobs: &mut Blobs,
    ) -> Result<String, String> {
        let bytes = match argument {
            Argument::Bytes(bytes) => bytes,
            Argument::Empty(size) => return Ok(format!("local({size})")),
            Argument::Shared(0) => return Ok("null".into()),
            Argument::Shared(address) => {
                let found = state::lock()
                    .known
                    .shared
                    .range(..=address)
                    .next_back()
                    .map(|(start, known)| (*start, *known));
                let (start, (size, birth)) = found
                    .filter(|(start, (size, _))| address - start < *size)
                    .ok_or("an argument points into memory that OpenCL did not allocate")?;
                let (name, offset) = (
                    self.root(Root::Shared(start, size), birth, queue, blobs)?,
                    address - start,
                );
                return Ok(if offset == 0 {
                    name
                } else {
                    format!("subbuffer({name}, {offset}, {})", size - offset)
                });
            }
        };
        let handle = bytes[..].try_into().map_or(0, W::from_ne_bytes);
        let (is_memory, is_sampler) = {
            let known = &state::lock().known;
            (
                known.memory.contains_key(&handle),
                known.samplers.contains(&handle),
            )
        };
        if is_memory {
            return self.object(handle, queue, blobs);
        }
        if is_sampler {
            let ask = |(words, key)| {
                memory::word(
                    words,
                    query::value(real::clGetSamplerInfo, handle, key).unwrap_or(0),
                )
            };
            return Ok(format!(
                "sampler({})",
                [
                    (COORDINATES, 0x1152),
                    (ADDRESSING, 0x1153),
                    (FILTERS, 0x1154)
                ]
                .map(ask)
                .join(", ")
            ));
        }
        Ok(literal(bytes))
    }

    pub(super) unsafe fn add_inputs(
        &mut self,
        queue: W,
        kernel: W,
        name: &str,
        blobs: &mut Blobs,
    ) -> Result<(), String> {
        let known = state::lock()
            .known
            .kernels
            .get(&kernel)
            .cloned()
            .unwrap_or_default();
        let key = format!("kernel {}", known.birth);
        if !self.names.contains_key(&key) {
            let expression = source::expression(kernel, self.device, blobs)?;
            let program = self.define(expression.clone(), "program", || Ok(expression))?;
            self.define(key.clone(), "kernel", || {
                Ok(format!("kernel({program}, {})", quoted(name)))
            })?;
        }
        self.kernel = self.names[&key].clone();
        known.hints.iter().for_each(|(hint, value)| {
            self.text += &format!("hint {} {hint:#x} {}\n", self.kernel, literal(value));
        });
        self.roots.clear();
        self.arguments = known
            .arguments
            .values()
            .map(|argument| self.argument(argument, queue, blobs))
            .collect::<Result<_, _>>()?;
        Ok(())
    }

    pub(super) unsafe fn add_dispatch(
        &mut self,
        queue: W,
        sizes: [&[usize]; 3],
        blobs: &mut Blobs,
    ) -> Result<(), String> {
        let [global, local, offset] = sizes.map(|sizes| {
            format!(
                "({})",
                sizes
                    .iter()
                    .map(usize::to_string)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
            .replace("()", "")
        });
        let offset = sizes[2].iter().any(|start| *start > 0).then_some(offset);
        let local = Some(local).filter(|local| !local.is_empty() || offset.is_some());
        let words: Vec<String> = [global]
            .into_iter()
            .chain(local)
            .chain(offset)
            .chain(std::mem::take(&mut self.arguments))
            .collect();
        self.text += &format!("run {}({})\n", self.kernel, words.join(", "));
        real::clFinish(queue);
        let (roots, is_whole) = (
            std::mem::take(&mut self.roots),
            SETTINGS
                .capture
                .as_ref()
                .is_some_and(|request| request.kernels.is_none()),
        );
        for (name, root) in roots {
            let file = blobs.store_root(root, queue)?;
            // Alone, a kernel is checked on all its memory: its output may be just what was there before.
            if self.contents.insert(name.clone(), file.clone()).as_ref() != Some(&file) || !is_whole
            {
                self.text += &format!("expect {name} {file}\n");
            }
        }
        Ok(())
    }

    /// Unless it `appends`, the first process to write a script keeps it.
    pub(super) fn save(&mut self, path: &Path, appends: bool) -> Result<(), String> {
        let file = File::options()
            .append(true)
            .create(true)
            .create_new(!appends)
            .open(path);
        match file.and_then(|mut file| file.write_all(std::mem::take(&mut self.text).as_bytes())) {
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists => {
                Err(format!("cannot write {}: {cause}", path.display()))
            }
            _ => Ok(()),
        }
    }
}

/// The driver does not say what type a value has, so these are its bits.
fn literal(bytes: &[u8]) -> String {
    let (name, numbers): (_, Vec<String>) = match bytes.as_chunks() {
        (words, []) => (
            "uint",
            words
                .iter()
                .map(|word| u32::from_ne_bytes(*word))
                .map(|word| {
                    if word < 1 << 28 {
                        word.to_string()
                    } else {
                        format!("{word:#x}")
                    }
                })
                .collect(),
        ),
        _ => ("uchar", bytes.iter().map(u8::to_string).collect()),
    };
    format!("{name}({})", numbers.join(", "))
}
