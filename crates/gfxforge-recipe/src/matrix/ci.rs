//! The `[ci]` table of a matrix file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::Result;
use crate::reader::Item;

/// How the jobs of a generated pipeline run.
#[derive(Clone, Debug, Default)]
pub struct Ci {
    /// The labels or tags that choose a runner.
    pub runner: Vec<String>,
    /// The image in which jobs run.
    pub container: Option<String>,
    /// Shell lines that each job runs first.
    pub setup: Vec<String>,
    /// How long a job may take.
    pub timeout_minutes: Option<u32>,
    /// The version of gfxforge that jobs install.
    pub version: Option<String>,
    /// The shell line that installs gfxforge, in place of the usual one.
    pub install: Option<String>,
    /// The variables of every job.
    pub env: BTreeMap<String, String>,
    /// The addresses of the remote caches that jobs use in place of artifacts.
    pub cache: Vec<String>,
    /// The public keys that jobs trust.
    pub trust_key: Vec<PathBuf>,
    /// The `[ci.slurm]` table.
    pub slurm: Slurm,
}

/// What each Slurm job asks for.
#[derive(Clone, Debug, Default)]
pub struct Slurm {
    /// The cluster, or a list with commas from which Slurm chooses one.
    pub clusters: Option<String>,
    /// The partition.
    pub partition: Option<String>,
    /// The account to charge.
    pub account: Option<String>,
    /// The quality of service.
    pub qos: Option<String>,
    /// Memory, in bytes.
    pub memory: Option<u64>,
    /// Processors.
    pub cpus: Option<u32>,
    /// The time limit, in any form that `sbatch --time` takes.
    pub time: Option<String>,
}

fn positive(item: Item<'_>) -> Result<u32> {
    match item.number()? {
        0 => Err(item.error(format!("`{}` must be at least 1", item.key()))),
        number => Ok(number),
    }
}

fn single_word(item: Item<'_>) -> Result<String> {
    let word = item.word()?;
    if word.is_empty() || word.contains(char::is_whitespace) {
        return Err(item.error(format!("`{}` is one word", item.key())));
    }
    Ok(word.to_owned())
}

fn remote_cache(item: Item<'_>) -> Result<String> {
    let address = single_word(item)?;
    if !address.contains("://") || address.starts_with("file:") {
        return Err(
            item.error("`cache` is an address, such as s3://BUCKET; hosted jobs share no folder")
        );
    }
    Ok(address)
}

impl Ci {
    pub(super) fn read(item: Item<'_>) -> Result<Self> {
        let keys = [
            "runner",
            "container",
            "setup",
            "timeout_minutes",
            "version",
            "install",
            "env",
            "cache",
            "trust_key",
            "slurm",
        ];
        let table = item.table(&keys)?;
        Ok(Self {
            runner: table.list("runner", Item::string)?,
            container: table.optional("container", Item::string)?,
            setup: table.list("setup", Item::string)?,
            timeout_minutes: table.optional("timeout_minutes", positive)?,
            version: table.optional("version", single_word)?,
            install: table.optional("install", Item::string)?,
            env: table.map("env", |item| item.environment_key()?.string())?,
            cache: table.list("cache", remote_cache)?,
            trust_key: table.list("trust_key", Item::disk_path)?,
            slurm: table.optional("slurm", Slurm::read)?.unwrap_or_default(),
        })
    }
}

impl Slurm {
    fn read(item: Item<'_>) -> Result<Self> {
        let table =
            item.table(&["clusters", "partition", "account", "qos", "memory", "cpus", "time"])?;
        Ok(Self {
            clusters: table.optional("clusters", single_word)?,
            qos: table.optional("qos", single_word)?,
            partition: table.optional("partition", single_word)?,
            account: table.optional("account", single_word)?,
            memory: table.optional("memory", Item::size)?,
            cpus: table.optional("cpus", positive)?,
            time: table.optional("time", single_word)?,
        })
    }
}
