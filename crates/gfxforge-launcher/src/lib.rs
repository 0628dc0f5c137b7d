//! The compile-once compiler launcher.
