//! `--assume`: the libraries that the user's machine is to supply.

use crate::Error;
use crate::globs::Globs;
use crate::install::Toolkit;
use crate::names::file_name;

pub(crate) struct Assumed {
    pub(crate) toolkits: Vec<Toolkit>,
    globs: Globs,
}

impl Assumed {
    pub(crate) fn new(words: &[String]) -> Result<Self, Error> {
        let toolkit = |word: &String| {
            Toolkit::ALL.into_iter().find(|kit| word.trim().eq_ignore_ascii_case(kit.name()))
        };
        let globs: Vec<_> = words.iter().filter(|word| toolkit(word).is_none()).cloned().collect();
        if let Some(word) =
            globs.iter().find(|word| !word.contains(['*', '?', '[']) && !word.contains(".so"))
        {
            let advice = "write rocm, cuda, or a glob for libraries such as 'libtorch*'";
            return Err(Error::Usage(format!("--assume: `{word}` names no library; {advice}")));
        }
        let toolkits = words.iter().filter_map(toolkit).collect();
        Ok(Self { toolkits, globs: Globs::new(&globs, "--assume")? })
    }

    pub(crate) fn covers(&self, library: &str) -> bool {
        let name = file_name(library.as_ref());
        (!self.toolkits.is_empty()
            && Toolkit::of(&name).is_some_and(|kit| self.toolkits.contains(&kit)))
            || self.globs.matches(name.as_bytes())
    }
}
