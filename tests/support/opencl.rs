//! Builds the OpenCL programs and mock drivers of `tests/opencl`.

use super::{Sandbox, checkout};
use std::fs;

/// The compiler's flag for a program that is linked to the system's OpenCL loader.
pub(crate) const LINKED_TO_LOADER: &str = "-l:libOpenCL.so.1";

/// Where Debian keeps that loader.
pub(crate) fn system_loader() -> String {
    let machine = std::env::consts::ARCH;
    format!("/usr/lib/{machine}-linux-gnu/libOpenCL.so.1")
}

impl Sandbox {
    /// Adds `client`, which runs on the system's driver. `client.c` lists its scenarios.
    pub(crate) fn with_client(self) -> Self {
        self.compile_opencl("client.c", "client", LINKED_TO_LOADER);
        self
    }

    /// Adds a `client` that opens `libOpenCL.so` at run time, and a mock of that in `driver/`.
    pub(crate) fn with_client_and_mock_driver(self) -> Self {
        self.compile_opencl("mock.c", "driver/libOpenCL.so", "-shared -fPIC");
        self.compile_opencl("client.c", "client", r#"-DLIBRARY="libOpenCL.so""#);
        self
    }

    pub(crate) fn compile_opencl(&self, source: &str, output: &str, flags: &str) {
        let source = checkout("tests/opencl").join(source);
        fs::create_dir_all(self.path(output).parent().unwrap()).unwrap();

        let mut args = vec![source.to_str().unwrap(), "-pthread", "-o", output];
        args.extend(flags.split_whitespace());
        self.tool("cc", &args);
    }
}
