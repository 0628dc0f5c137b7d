//! GPU target IDs, families, and which code runs on which device.
