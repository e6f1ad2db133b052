//! Gives each dispatch of a captured script an `original`, built from a copy of its source.

use super::ORIGINALS;
use crate::record::KernelSource;
use crate::support::text::pattern;
use regex::Regex;
use std::collections::HashMap;
use std::fs;
use std::io;
use std::path::Path;
use walkdir::WalkDir;

/// Before the name of an object, for that of its original.
const PREFIX: &str = "original_";

/// What was added to one script.
#[derive(Default)]
pub(crate) struct Originals {
    pub defined_names: Vec<String>,
    pub sources: Vec<KernelSource>,
}

/// Copies the sources and the headers in the capture's `folder`.
pub(crate) fn keep_sources(folder: &Path) -> io::Result<()> {
    let files: Vec<_> = WalkDir::new(folder).into_iter().collect::<Result<_, _>>()?;
    for file in files.iter().filter(|entry| entry.file_type().is_file()) {
        let name = file.path().strip_prefix(folder).unwrap_or(file.path());
        if pattern!("^(?:source|headers)-").is_match(&name.to_string_lossy()) {
            let copy = folder.join(ORIGINALS).join(name);
            fs::create_dir_all(copy.parent().unwrap_or(folder))?;
            fs::copy(file.path(), copy)?;
        }
    }
    Ok(())
}

/// Rewrites `script` in `folder`. One of many dispatches checks only those that are edited.
pub(crate) fn add_to(
    script: &str,
    folder: &Path,
    has_many_dispatches: bool,
) -> io::Result<Originals> {
    let path = folder.join(script);
    let mut rewriter = Rewriter {
        folder,
        has_many_dispatches,
        source_files: HashMap::new(),
        originals: Originals::default(),
    };
    let mut text = String::new();
    for line in fs::read_to_string(&path)?.lines() {
        text.extend(rewriter.original_of(line).map(|original| original + "\n"));
        text += line;
        text.push('\n');
    }
    fs::write(path, text)?;
    Ok(rewriter.originals)
}

/// Follows a script, line by line.
struct Rewriter<'a> {
    folder: &'a Path,
    has_many_dispatches: bool,
    /// By the name of each program and kernel that has an original.
    source_files: HashMap<String, String>,
    originals: Originals,
}

impl Rewriter<'_> {
    /// The line that does for the original what `line` does. A program from a binary has none.
    fn original_of(&mut self, line: &str) -> Option<String> {
        let program = pattern!(r#"^(program\d+) = program\(file\("?(source-[^")]+)"?\), (.*)$"#);
        let kernel = pattern!(r#"^(kernel\d+) = kernel\((program\d+), "(.*)"\)$"#);
        let use_of_kernel = pattern!(r"^(run|hint) (kernel\d+)(.*)$");

        if let Some(groups) = program.captures(line) {
            let (_, [name, file, rest]) = groups.extract();
            self.define(name, file.into());
            let rest = rest.replace("-Iheaders-", &format!("-I{ORIGINALS}/headers-"));
            return Some(format!(
                r#"{PREFIX}{name} = program(file("{ORIGINALS}/{file}"), {rest}"#
            ));
        }
        if let Some(groups) = kernel.captures(line) {
            let (_, [name, program, function]) = groups.extract();
            let file = self.source_files.get(program)?.clone();
            self.note_source(function, &file);
            self.define(name, file);
            return Some(format!(
                r#"{PREFIX}{name} = kernel({PREFIX}{program}, "{function}")"#
            ));
        }

        let (_, [verb, name, rest]) = use_of_kernel.captures(line)?.extract();
        self.source_files.contains_key(name).then(|| match verb {
            "hint" => format!("hint {PREFIX}{name}{rest}"),
            _ if self.has_many_dispatches => format!("original {PREFIX}{name}{rest} if edited"),
            _ => format!("original {PREFIX}{name}{rest}"),
        })
    }

    fn define(&mut self, name: &str, source_file: String) {
        self.source_files.insert(name.into(), source_file);
        self.originals.defined_names.push(format!("{PREFIX}{name}"));
    }

    fn note_source(&mut self, kernel: &str, file: &str) {
        let is_known = |known: &KernelSource| known.kernel == kernel && known.file == file;
        if self.originals.sources.iter().any(is_known) {
            return;
        }
        let source = fs::read(self.folder.join(file)).unwrap_or_default();
        self.originals.sources.push(KernelSource {
            line: first_line_of(kernel, &String::from_utf8_lossy(&source)),
            kernel: kernel.into(),
            file: file.into(),
        });
    }
}

/// `None` if a macro or a header defines the kernel.
fn first_line_of(kernel: &str, source: &str) -> Option<u64> {
    let definition = Regex::new(&format!(r"\bvoid\s+{}\s*\(", regex::escape(kernel))).ok()?;
    let before = &source[..definition.find(source)?.start()];
    Some(before.matches('\n').count() as u64 + 1)
}
