//! One pass: the unit that is cached.

use gfxforge_scan::bytes::Word;

use crate::driver::Job;
use crate::flags::Flags;
use crate::role::Role;

pub(crate) struct Pass {
    pub role: Role,
    pub flags: Flags,
    /// The linker or assembler that follows the compiler.
    pub finish: Option<Job>,
    pub output: Word,
}

impl Pass {
    pub(crate) fn jobs(&self) -> impl Iterator<Item = &Job> {
        [&self.flags.compile].into_iter().chain(&self.finish)
    }

    pub(crate) fn outputs(&self) -> impl Iterator<Item = &Word> {
        self.jobs().filter_map(|job| job.value("-o"))
    }
}
