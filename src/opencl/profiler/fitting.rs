//! Fits a copy of the forwarder to one driver, so that a program finds in it every function that
//! the driver has, and no extension that it lacks.

use super::wire::{DRIVER_SLOT, REPLAYING_FUNCTIONS};
use crate::support::elf::DynamicSection;
use std::path::Path;

/// `forwarder`, with `driver` as a dependency.
pub(super) fn fitted(forwarder: &[u8], driver: Option<&Path>) -> Vec<u8> {
    let mut fitted = forwarder.to_vec();
    let Some(section) = DynamicSection::of_bytes(forwarder) else {
        return fitted;
    };
    if let Some(driver) = driver {
        section.turn_run_path_into_dependency(&mut fitted, DRIVER_SLOT, driver);
    }
    let of_driver = driver.and_then(DynamicSection::of_file);
    for function in REPLAYING_FUNCTIONS {
        if !of_driver
            .as_ref()
            .is_some_and(|driver| driver.mentions(function))
        {
            section.hide_symbol(&mut fitted, function);
        }
    }
    fitted
}
