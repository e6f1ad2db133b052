//! Lists `programs/` and `meta/` as Rust code, with which the binary carries them inside it.

use crate::identity;
use std::path::Path;
use std::{fs, io};

const FOLDERS: [&str; 2] = ["programs", "meta"];

/// Writes `bundle.rs`, which has each file's name and content in `FILES`, and their `DIGEST`.
#[expect(
    clippy::unnecessary_debug_formatting,
    reason = "a path's debug form is a string literal"
)]
pub(crate) fn write(out_dir: &Path) -> io::Result<()> {
    let mut code = String::from("const FILES: &[(&str, &str)] = &[\n");
    for file in identity::files_in(&FOLDERS)? {
        let absolute = fs::canonicalize(&file)?;
        code += &format!("({file:?}, include_str!({absolute:?})),\n");
    }
    code += "];\n";

    let digest = identity::digest(&FOLDERS)?;
    code += &format!("const DIGEST: &str = {digest:?};\n");
    fs::write(out_dir.join("bundle.rs"), code)
}
