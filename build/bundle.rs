//! Lists `programs/` and `meta/` for `src/bundle.rs`, which carries them inside the binary.

use crate::identity;
use std::path::Path;
use std::{fs, io};

const FOLDERS: [&str; 2] = ["programs", "meta"];

pub(crate) fn write(out: &Path) -> io::Result<()> {
    let mut code = String::from("const FILES: &[(&str, &str)] = &[\n");
    for file in identity::files_in(&FOLDERS)? {
        code += &format!(
            "({file:?}, include_str!({:?})),\n",
            fs::canonicalize(&file)?
        );
    }
    code += &format!(
        "];\nconst DIGEST: &str = {:?};\n",
        identity::digest(&FOLDERS)?
    );
    fs::write(out.join("bundle.rs"), code)
}
