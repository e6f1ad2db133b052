//! The options that `set` turns on and off.

use std::fmt::{self, Display};
use std::ops::{Index, IndexMut};

/// One of CLTestbench's options.
#[derive(Debug, Clone, Copy)]
pub(super) enum Switch {
    /// Has no effect here, since nothing is chatty.
    Verbose,
    /// An error shows its line, with a caret under the cause.
    Caret,
    /// A script's lines are printed as they run.
    Echo,
    /// Has no effect here, since reads and writes always block.
    Block,
    /// Relative paths start at the script's folder.
    Local,
}

/// How `set` spells each switch, in the order that it lists them.
pub(super) const SWITCHES: [(&str, Switch); 5] = [
    ("verbose", Switch::Verbose),
    ("caret", Switch::Caret),
    ("echo", Switch::Echo),
    ("block", Switch::Block),
    ("local", Switch::Local),
];

/// Whether each switch is on.
pub(super) struct Switches([bool; SWITCHES.len()]);

impl Default for Switches {
    fn default() -> Self {
        let mut switches = Self([true; SWITCHES.len()]);
        switches[Switch::Echo] = false;
        switches[Switch::Local] = false;
        switches
    }
}

impl Index<Switch> for Switches {
    type Output = bool;

    fn index(&self, switch: Switch) -> &bool {
        &self.0[switch as usize]
    }
}

impl IndexMut<Switch> for Switches {
    fn index_mut(&mut self, switch: Switch) -> &mut bool {
        &mut self.0[switch as usize]
    }
}

impl Display for Switches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = SWITCHES.map(|(name, switch)| {
            let state = if self[switch] { "yes" } else { "no" };
            format!("{name}: {state}")
        });
        f.write_str(&lines.join("\n"))
    }
}
