//! Why a plan cannot be made, or a package was not built.

use crate::Needs;

/// The result of planning or building.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, worded for the person who must mend it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The store or a file could not be used.
    #[error(transparent)]
    Store(#[from] gfxforge_store::Error),
    /// Tools are missing that can be installed.
    #[error("{0}")]
    Missing(Needs),
    /// A program failed.
    #[error("{ending}\n  command: {command}{}", indented(output))]
    Command {
        /// The command line, quoted as a shell would need it.
        command: String,
        /// How it ended.
        ending: String,
        /// Its first error, and the last lines that it wrote.
        output: String,
    },
    /// A recipe, source or request cannot be followed.
    #[error("{}", gfxforge_recipe::hide_credentials(.0))]
    Refused(String),
    /// A build used the prefix that it is to replace, and must start again without it.
    #[error("the build came upon the files of its own earlier build")]
    MetOldPrefix,
    /// The run was told to stop.
    #[error("interrupted")]
    Interrupted,
}

fn indented(output: &str) -> String {
    output.lines().map(|line| format!("\n  | {line}")).collect()
}

/// Returns [`Error::Refused`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::Error::Refused(format!($($message)*)))
    };
}
pub(crate) use refuse;
