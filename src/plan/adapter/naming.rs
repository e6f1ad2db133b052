//! What an adapter knows of the names of its tests and metrics.
