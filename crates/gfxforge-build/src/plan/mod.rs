//! A concrete graph with a resolved recipe, tools and a key for each node.

mod choose;
mod external;
mod fortran;
mod package;
mod planner;
mod prerequisite;
mod provenance;
mod reading;

pub(crate) use self::package::Work;
pub use self::package::{Package, Plan};
pub use self::planner::Planner;
pub use self::reading::Reading;
