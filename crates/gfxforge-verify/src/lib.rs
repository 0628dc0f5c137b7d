//! Judges an install: facts and contracts in, findings out.
