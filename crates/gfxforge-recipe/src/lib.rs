//! Recipe, matrix and site files, with errors that point at the span.
