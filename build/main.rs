//! Makes what the binary carries inside it.

mod bundle;
mod forwarder;

use std::path::PathBuf;
use std::{env, io};

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or_else(|| io::Error::other("cargo did not set OUT_DIR"))?);
    bundle::write(&out)?;
    forwarder::build(&out)
}
