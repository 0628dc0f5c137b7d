//! What one install loses and gains against another.
