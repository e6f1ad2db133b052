//! Stand-ins for ssh and adb, which run a shell on this machine. `tests/remote` has the real ones.
//!
//! The target `NAME` has its home in the sandbox's `on-NAME/`.

use super::Sandbox;

const SSH: &str = include_str!("stand_ins/ssh.sh");
pub(crate) const OLD_ADB: &str = include_str!("stand_ins/adb.sh");

impl Sandbox {
    pub(crate) fn with_ssh_and_adb(self) -> Self {
        self.script("bin/ssh", SSH);
        self.script("bin/adb", OLD_ADB);
        self
    }

    /// Makes ssh fail to reach `host`.
    pub(crate) fn take_offline(&self, host: &str) {
        self.write(&format!("bin/{host}.down"), "");
    }

    /// Gives an ssh host a copy of the sandbox's sysfs. Other hosts share the original, so that a
    /// test can see their pins.
    ///
    /// Hosts that may pin at the same time need this. Each locks the board in its own home, so on a
    /// shared sysfs the first to restore would make all of the other's repetitions throttled.
    pub(crate) fn give_own_clocks(&self, host: &str) {
        self.copy_sysfs(&format!("sys-of-{host}"));
    }
}
