//! The build script. It makes what the binary carries inside it.

mod bundle;
mod forwarder;
mod identity;
mod source;

use std::path::PathBuf;
use std::{env, io};

/// What `SOURCE_DIGEST` covers. A host and its agent must be built from the same source, since that
/// digest is the only version that their messages have.
const SOURCE_FOLDERS: [&str; 3] = ["src", "forwarder", "meta"];

fn main() -> io::Result<()> {
    let out_dir = env::var_os("OUT_DIR")
        .map(PathBuf::from)
        .ok_or_else(|| io::Error::other("cargo did not set OUT_DIR"))?;

    let source_digest = identity::digest(&SOURCE_FOLDERS)?;
    println!("cargo::rustc-env=SOURCE_DIGEST={source_digest}");
    bundle::write(&out_dir)?;
    source::pack(&out_dir)?;
    forwarder::build(&out_dir)
}
