//! What an executable or a library tells the dynamic loader, and two small edits of that.

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{Dyn, FileHeader, SectionHeader};
use object::{LittleEndian, ReadCache, ReadRef};
use std::ffi::CStr;
use std::fs::File;
use std::path::{Path, PathBuf};

/// The tag of an entry that names a dependency. Tags are little-endian, and the three that matter
/// here differ only in their first byte.
const NEEDED_TAG: u8 = 1;

/// A file's table of names, and its run path. Offsets are from the start of the file.
pub(crate) struct DynamicSection {
    names: Vec<u8>,
    names_offset: usize,
    run_path: Option<RunPath>,
}

/// The entry for the folders in which the file's own dependencies are searched.
#[derive(Clone, Copy)]
struct RunPath {
    entry_offset: usize,
    /// Where its text is in the table of names.
    name_index: usize,
}

impl DynamicSection {
    pub(crate) fn of_file(path: &Path) -> Option<Self> {
        Self::of(&ReadCache::new(File::open(path).ok()?))
    }

    pub(crate) fn of_bytes(bytes: &[u8]) -> Option<Self> {
        Self::of(bytes)
    }

    fn of<'a>(data: impl ReadRef<'a>) -> Option<Self> {
        Self::of_class::<FileHeader64<LittleEndian>>(data)
            .or_else(|| Self::of_class::<FileHeader32<LittleEndian>>(data))
    }

    fn of_class<'a, Header: FileHeader<Endian = LittleEndian>>(
        data: impl ReadRef<'a>,
    ) -> Option<Self> {
        let sections = Header::parse(data)
            .ok()?
            .sections(LittleEndian, data)
            .ok()?;
        let dynamic = sections
            .iter()
            .find(|section| section.sh_type(LittleEndian) == elf::SHT_DYNAMIC)?;
        let (entries, names_index) = dynamic.dynamic(LittleEndian, data).ok()??;
        let names = sections.section(names_index).ok()?;
        let offset_of = |section: &Header::SectionHeader| {
            usize::try_from(section.file_range(LittleEndian)?.0).ok()
        };

        let is_run_path = |entry: &Header::Dyn| {
            [elf::DT_RUNPATH, elf::DT_RPATH].contains(&entry.tag(LittleEndian))
        };
        let run_path = entries.iter().position(is_run_path).and_then(|index| {
            Some(RunPath {
                entry_offset: offset_of(dynamic)? + index * size_of::<Header::Dyn>(),
                name_index: entries[index].val32(LittleEndian)? as usize,
            })
        });
        Some(Self {
            names: names.data(LittleEndian, data).ok()?.to_vec(),
            names_offset: offset_of(names)?,
            run_path,
        })
    }

    /// Whether the file defines or uses a symbol of this name, or depends on such a library.
    pub(crate) fn mentions(&self, name: &str) -> bool {
        self.index_of(name).is_some()
    }

    /// The folders of the run path, for a file that lies in the folder `origin`.
    pub(crate) fn run_path_folders(&self, origin: &Path) -> Vec<PathBuf> {
        let origin = origin.to_string_lossy();
        let folders = self
            .run_path_text()
            .unwrap_or_default()
            .split_terminator(':');
        folders
            .map(|folder| {
                folder
                    .replace("${ORIGIN}", &origin)
                    .replace("$ORIGIN", &origin)
                    .into()
            })
            .collect()
    }

    /// In `bytes`, which are the file's, makes a run path that starts with `mark` a dependency on
    /// `library`. Does nothing if the path of that is longer.
    pub(crate) fn turn_run_path_into_dependency(
        &self,
        bytes: &mut [u8],
        mark: &str,
        library: &Path,
    ) {
        let library = [library.as_os_str().as_encoded_bytes(), b"\0"].concat();
        let has_room = |text: &str| text.starts_with(mark) && library.len() <= text.len();
        if let Some(run_path) = self.run_path
            && self.run_path_text().is_some_and(has_room)
        {
            let start = self.names_offset + run_path.name_index;
            bytes[start..][..library.len()].copy_from_slice(&library);
            bytes[run_path.entry_offset] = NEEDED_TAG;
        }
    }

    /// In `bytes`, which are the file's, renames `symbol`, so that no lookup finds it.
    pub(crate) fn hide_symbol(&self, bytes: &mut [u8], symbol: &str) {
        if let Some(index) = self.index_of(symbol) {
            bytes[self.names_offset + index] = b'_';
        }
    }

    fn index_of(&self, name: &str) -> Option<usize> {
        let before = memchr::memmem::find(&self.names, format!("\0{name}\0").as_bytes())?;
        Some(before + 1)
    }

    fn run_path_text(&self) -> Option<&str> {
        let rest = self.names.get(self.run_path?.name_index..)?;
        CStr::from_bytes_until_nul(rest).ok()?.to_str().ok()
    }
}
