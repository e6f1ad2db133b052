//! Whether armbench runs on Android. A static build cannot tell that from its target.

use std::path::Path;

pub(crate) fn is_android() -> bool {
    Path::new("/system/bin/sh").exists()
}
