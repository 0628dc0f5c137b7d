//! What a pass is for.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Makes the code object for one target.
    Device,
    /// Makes the object that a bundle of code objects goes into.
    Host,
    /// The whole of a compile with no device code.
    Single,
}
