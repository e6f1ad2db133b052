//! Lists `programs/` and `meta/` for `src/bundle.rs`, which carries them inside the binary.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        // `tmp` is where a run from a program's folder leaves its output.
        let skipped = path.file_name().is_some_and(|name| name == "tmp" || name.to_string_lossy().starts_with('.'));
        match (skipped, path.is_dir()) {
            (true, _) => {}
            (false, true) => collect(&path, files)?,
            (false, false) => files.push(path),
        }
    }
    Ok(())
}

pub fn write(out: &Path) -> io::Result<()> {
    let mut files = Vec::new();
    for folder in ["programs", "meta"] {
        println!("cargo::rerun-if-changed={folder}");
        collect(Path::new(folder), &mut files)?;
    }
    files.sort();
    let mut hasher = DefaultHasher::new();
    let mut code = String::from("const FILES: &[(&str, &str)] = &[\n");
    for file in &files {
        (file, fs::read(file)?).hash(&mut hasher);
        code += &format!("({file:?}, include_str!({:?})),\n", fs::canonicalize(file)?);
    }
    code += &format!("];\nconst DIGEST: &str = \"{:08x}\";\n", hasher.finish() as u32);
    fs::write(out.join("bundle.rs"), code)
}
