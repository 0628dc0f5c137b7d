//! Two copies of one GPU runtime in a process. Each keeps its own devices, streams and kernels, and
//! knows nothing of the other's.

use crate::checks::loader::Process;
use crate::install::{File, Install};
use crate::names::library_family;
use crate::{Code, Finding};

/// Upper layers first: a second HIP brings its own HSA runtime, which is the same fault.
const ONE_TO_A_PROCESS: [&str; 2] = ["amdhip64", "hsa-runtime64"];

pub(crate) fn second_copy(install: &Install, process: &Process) -> Option<Finding> {
    let file = |at: usize| &install.files[process.members[at].file];
    let (first, second) = ONE_TO_A_PROCESS.iter().find_map(|&family| {
        let all = 0..process.members.len();
        let mut copies = all.filter(|&at| library_family(&file(at).soname()) == family);
        Some((copies.next()?, copies.next()?))
    })?;
    let describe = |at: usize| {
        let mut members = process.members.iter();
        let needer = members.find(|member| member.needs.values().any(|&need| need == Some(at)));
        let needer: &File = needer.map_or(file(0), |member| &install.files[member.file]);
        format!("{} for {}", file(at).name(), needer.name())
    };
    let (root, first_copy, second_copy) = (file(0).name(), describe(first), describe(second));
    let message =
        format!("{root} loads two copies of one runtime: {first_copy}, and {second_copy}");
    Some(Finding::new(Code::DuplicateRuntime, message).file(root).library(file(second).soname()))
}
