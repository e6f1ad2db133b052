//! Makes what the binary carries inside it.

mod bundle;
mod forwarder;
mod identity;

use std::path::PathBuf;
use std::{env, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(
        env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("cargo did not set OUT_DIR"))?,
    );
    println!(
        "cargo::rustc-env=SOURCE_DIGEST={}",
        identity::digest(&["src", "forwarder", "meta"])?
    );
    bundle::write(&out)?;
    forwarder::build(&out)
}
