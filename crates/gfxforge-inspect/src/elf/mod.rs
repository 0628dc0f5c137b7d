//! ELF files: headers, symbol tables, and what the dynamic loader reads.

mod dynamic;
mod file;
mod linkage;
mod lookup;
mod symbol;

pub(crate) use file::MAGIC;
pub use file::{Architecture, Elf, members};
pub(crate) use linkage::Relocation;
pub use linkage::{Linkage, VersionNeed};
pub use lookup::{Import, Interposable, Storage, Symbols};
pub use symbol::{Symbol, SymbolTable};
