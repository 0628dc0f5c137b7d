//! Build keys, prefixes, locks, atomic installs and the binary cache.
