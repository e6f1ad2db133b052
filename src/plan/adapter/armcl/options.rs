//! Reads the switches among ArmCL's build options. One that is not given is neither on nor off.

use crate::support::values::Variables;

pub(super) fn is_on(options: &Variables, option: &str) -> bool {
    options
        .get(option)
        .is_some_and(|value| parse_switch(value) == Some(true))
}

pub(super) fn is_off(options: &Variables, option: &str) -> bool {
    options
        .get(option)
        .is_some_and(|value| parse_switch(value) == Some(false))
}

/// SCons's spellings of a boolean.
pub(super) fn parse_switch(value: &str) -> Option<bool> {
    match value.to_lowercase().as_str() {
        "1" | "y" | "yes" | "t" | "true" | "on" => Some(true),
        "0" | "n" | "no" | "f" | "false" | "off" => Some(false),
        _ => None,
    }
}
