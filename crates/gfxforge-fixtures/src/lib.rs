//! Makes small good and broken libraries for tests.
