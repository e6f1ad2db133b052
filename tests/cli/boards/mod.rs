//! What differs from board to board: agents, toolchains, drivers and versions of ArmCL.

mod agents;
mod armcl_versions;
mod drivers;
mod toolchains;
