//! How ArmCL names its tests and metrics.
