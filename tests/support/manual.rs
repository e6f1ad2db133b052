//! Follows a page of the manual as its reader would, with the sandbox for a home folder.

use super::{BINARY, Output, Sandbox, checkout, finish};
use std::path::Path;

impl Sandbox {
    /// Runs the blocks of one kind on a page of the checkout. Each command must exit as it says.
    #[track_caller]
    pub(crate) fn follow(&self, kind: &str, page: &str) -> Output {
        self.run_page(kind, &checkout(page)).exits(0)
    }

    /// `tests/manual.sh` describes the kinds.
    #[track_caller]
    pub(crate) fn run_page(&self, kind: &str, page: &Path) -> Output {
        let binary_folder = Path::new(BINARY).parent().unwrap();
        let search_path = format!("{}:{}", binary_folder.display(), self.search_path());
        // In the reader's new home folder, PoCL would compile every kernel again.
        let kernel_cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pocl");

        let mut command = self.command_of(&checkout("tests/manual.sh"));
        command
            .arg(kind)
            .arg(page)
            .env("HOME", &self.root)
            .env("POCL_CACHE_DIR", kernel_cache)
            .env("PATH", search_path);
        finish(command.spawn().unwrap())
    }
}
