//! Follows a page of the manual as its reader would, with the sandbox for a home folder.

use crate::support::{BINARY, Output, Sandbox, finish};
use std::path::Path;
use std::process::{Command, Stdio};

impl Sandbox {
    pub(crate) fn page(&self, kind: &str, page: &Path) -> Command {
        let mut command =
            Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/manual.sh"));
        let folders = [self.path("bin"), Path::new(BINARY).with_file_name("")]
            .map(|path| path.display().to_string());
        command
            .arg(kind)
            .arg(page)
            .current_dir(&self.root)
            .env("HOME", &self.root);
        command
            .env("ARMBENCH_HOME", &self.home)
            .env("ARMBENCH_SYSFS", self.path("sys"));
        command.env(
            "PATH",
            format!("{}:{}", folders.join(":"), std::env::var("PATH").unwrap()),
        );
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub(crate) fn follow(&self, kind: &str, page: &str) -> Output {
        finish(
            self.page(kind, &Path::new(env!("CARGO_MANIFEST_DIR")).join(page))
                .spawn()
                .unwrap(),
        )
        .exits(0)
    }
}
