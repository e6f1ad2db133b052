//! A kernel's program: its source with its headers, or else its binary.

use super::script::{Blobs, quoted};
use crate::api::{U, W};
use crate::{query, real};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

/// The workbench's expression for the program of `kernel`.
pub(super) unsafe fn expression(kernel: W, device: W, blobs: &mut Blobs) -> Result<String, String> {
    let program = query::value::<W>(real::clGetKernelInfo, kernel, 0x1194).unwrap_or(0);
    let options = query::text_from(|room, value, length| {
        real::clGetProgramBuildInfo(program, device, 0x1182, room, value, length)
    });
    let (options, source) = (
        String::from_utf8_lossy(&options),
        query::text(real::clGetProgramInfo, program, 0x1164),
    );
    if source.is_empty() {
        return Ok(format!(
            "binary(file({}))",
            quoted(&blobs.store(&binary(program, device)?, "program", "bin")?)
        ));
    }
    let (mut folders, mut kept, mut words) =
        (vec![PathBuf::from(".")], Vec::new(), options.split(' '));
    while let Some(word) = words.next() {
        match word.strip_prefix("-I") {
            Some("") => folders.extend(words.next().map(|folder| folder.trim_matches('"').into())),
            Some(folder) => folders.push(folder.trim_matches('"').into()),
            None => kept.push(word),
        }
    }
    let (file, mut copied) = (blobs.store(&source, "source", "cl")?, BTreeSet::new());
    let headers = format!("headers-{}", &file["source-".len()..][..8]);
    copy_headers(
        &source,
        Path::new(""),
        &folders,
        &headers,
        &mut copied,
        blobs,
    )?;
    let option = format!("-I{headers}");
    kept.extend((!copied.is_empty()).then_some(option.as_str()));
    Ok(format!(
        "program(file({}), {})",
        quoted(&file),
        quoted(kept.join(" ").trim())
    ))
}

/// `within` is where the including file lies among the headers.
fn copy_headers(
    text: &[u8],
    within: &Path,
    folders: &[PathBuf],
    headers: &str,
    copied: &mut BTreeSet<PathBuf>,
    blobs: &mut Blobs,
) -> Result<(), String> {
    for line in String::from_utf8_lossy(text).lines() {
        let named = line
            .trim_start()
            .strip_prefix('#')
            .and_then(|rest| rest.trim_start().strip_prefix("include"));
        let Some(name) = named.and_then(|rest| rest.split(['"', '<', '>']).nth(1)) else {
            continue;
        };
        let candidates = [within.join(name), name.into()].into_iter().filter(|path| {
            path.components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        });
        let found = candidates
            .filter_map(|path| {
                Some((
                    folders
                        .iter()
                        .find_map(|folder| fs::read(folder.join(&path)).ok())?,
                    path,
                ))
            })
            .next();
        if let Some((header, path)) = found.filter(|(_, path)| copied.insert(path.clone())) {
            blobs.write(&Path::new(headers).join(&path), &header)?;
            copy_headers(
                &header,
                path.parent().unwrap_or(within),
                folders,
                headers,
                copied,
                blobs,
            )?;
        }
    }
    Ok(())
}

unsafe fn binary(program: W, device: W) -> Result<Vec<u8>, String> {
    let count = query::value::<U>(real::clGetProgramInfo, program, 0x1162).unwrap_or(0) as usize;
    let words = |key: U, mut words: Vec<W>| {
        real::clGetProgramInfo(
            program,
            key,
            size_of_val(&words[..]),
            words.as_mut_ptr() as W,
            0,
        );
        words
    };
    let mut binaries: Vec<Vec<u8>> = words(0x1165, vec![0; count])
        .into_iter()
        .map(|size| vec![0; size])
        .collect();
    words(
        0x1166,
        binaries
            .iter_mut()
            .map(|binary| binary.as_mut_ptr() as W)
            .collect(),
    );
    let own = words(0x1163, vec![0; count])
        .into_iter()
        .zip(binaries)
        .find(|(other, binary)| *other == device && !binary.is_empty());
    own.map(|(_, binary)| binary)
        .ok_or_else(|| "the driver gives neither its source nor its binary".into())
}
