//! Logic files: one GPU's kernels, what they cost, and which solution serves which size.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use crate::cost::Cost;
use crate::files::read_file;
use crate::fit::Fit;
use crate::problem::{Kind, Size};
use crate::solution::{Kernel, Solution};
use crate::target::Target;
use crate::words::{Words, for_each_line};

/// Format 2 added `cost` and the complex types.
const FORMAT: u32 = 2;
const MOST_SPLITS: u32 = 1024;

/// A solution, a size, or both.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    pub(crate) kind: Kind,
    /// Without one or a cost, the solution only runs when it is asked for by its index.
    pub(crate) size: Option<Size>,
    /// Without one, the size is left to the fallback.
    pub(crate) solution: Option<Solution>,
    /// The time that was measured. In a journal, a row without one failed.
    pub(crate) microseconds: Option<f64>,
    /// What the solution's kernel was measured to cost.
    pub(crate) cost: Option<Cost>,
}

impl From<Solution> for Row {
    fn from(solution: Solution) -> Self {
        let kind = solution.kernel.kind;
        Self { kind, size: None, solution: Some(solution), microseconds: None, cost: None }
    }
}

impl Row {
    fn parse(line: &str, target: &Target) -> Result<Self> {
        let mut words = Words::parse(line)?;
        let kind = Kind::take(&mut words)?;
        let size: Option<Size> = words.optional("size")?;
        let microseconds: Option<f64> = words.optional("microseconds")?;
        let solution = match words.optional::<String>("use")?.as_deref() {
            Some("fallback") if !words.has("instruction") => None,
            Some(_) => bail!("a row has either use=fallback or a solution's parameters"),
            None => Some(Solution::take(kind, &mut words)?),
        };
        let cost = if solution.is_some() { words.optional("cost")? } else { None };
        words.finish()?;
        ensure!(
            microseconds.is_none_or(|time| time.is_normal() && time > 0.0),
            "a time must be above 0"
        );
        if let Some(Solution { kernel, split }) = solution {
            Fit::of(&kernel, target.family)
                .with_context(|| format!("the solution does not fit {}", target.processor))?;
            ensure!((1..=MOST_SPLITS).contains(&split), "split is from 1 to {MOST_SPLITS}");
        }
        Ok(Self { kind, size, solution, microseconds, cost })
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        if let Some(size) = self.size {
            write!(f, " size={size}")?;
        }
        if let Some(microseconds) = self.microseconds {
            write!(f, " microseconds={microseconds:.2}")?;
        }
        match self.solution {
            Some(solution) => write!(f, " {solution}")?,
            None => write!(f, " use=fallback")?,
        }
        self.cost.map_or(Ok(()), |cost| write!(f, " cost={cost}"))
    }
}

/// A logic file. A tuner's journal and a list of candidates have the same form.
#[derive(Clone, Debug)]
pub(crate) struct Logic {
    pub(crate) target: Target,
    /// The GPU that it was measured on. Without one it is untuned.
    pub(crate) device: Option<String>,
    pub(crate) rows: Vec<Row>,
}

impl Logic {
    pub(crate) fn parse(path: &Path, text: &[u8]) -> Result<Self> {
        let mut lines = 0;
        let mut logic: Option<Self> = None;
        for_each_line(path, text, |line| {
            lines += 1;
            let setting = line.split_once('=').map(|(key, value)| (key.trim(), value.trim()));
            match (lines, setting, &mut logic) {
                (1, Some(("format", value)), _) => check_format(value)?,
                (1, ..) => bail!("a logic file begins with `format = {FORMAT}`"),
                (2, Some(("target", value)), _) => {
                    logic = Some(Self { target: value.parse()?, device: None, rows: Vec::new() });
                }
                (_, _, None) => bail!("the format is followed by `target = NAME`"),
                (_, Some(("tuned", "no")), Some(logic)) => logic.device = None,
                (_, Some(("tuned", value)), Some(logic)) => logic.device = Some(value.to_owned()),
                (_, _, Some(logic)) => logic.rows.push(Row::parse(line, &logic.target)?),
            }
            Ok(())
        })?;
        logic.with_context(|| format!("{} names no target: is it a logic file?", path.display()))
    }

    /// Reads a file whose solutions are to run on `gpu`.
    pub(crate) fn read_for(path: &Path, gpu: &Target) -> Result<Self> {
        let logic = Self::parse(path, &read_file(path)?)?;
        ensure!(
            logic.target.family == gpu.family,
            "{} is for {}, whose solutions do not suit {}",
            path.display(),
            logic.target.processor,
            gpu.processor
        );
        Ok(logic)
    }

    /// Solutions that no size leads to.
    pub(crate) fn listing(target: &Target, solutions: impl IntoIterator<Item = Solution>) -> Self {
        let rows = solutions.into_iter().map(Row::from).collect();
        Self { target: target.clone(), device: None, rows }
    }

    /// The kernels that calls choose from: those that have a cost. Where no kernel of a kind has
    /// one, those that serve a size get a guess, which could not compete fairly with a measurement.
    pub(crate) fn costs(&self) -> BTreeMap<Kernel, Cost> {
        let kernel = |row: &Row| row.solution.map(|solution| solution.kernel);
        let mut costs: BTreeMap<_, _> =
            self.rows.iter().filter_map(|row| kernel(row).zip(row.cost)).collect();
        let measured: BTreeSet<Kind> = costs.keys().map(|kernel| kernel.kind).collect();
        let serving = self.rows.iter().filter(|row| row.size.is_some()).filter_map(kernel);
        for kernel in serving.filter(|kernel| !measured.contains(&kernel.kind)) {
            costs.insert(kernel, Cost::guess(&kernel, self.target.family));
        }
        costs
    }

    /// Each solution once, in the order of their indices.
    pub(crate) fn solutions(&self) -> BTreeSet<Solution> {
        self.rows.iter().filter_map(|row| row.solution).collect()
    }
}

fn check_format(value: &str) -> Result<()> {
    match value.parse::<u32>() {
        Ok(1..=FORMAT) => Ok(()),
        Ok(newer) if newer > FORMAT => {
            bail!(
                "format {newer} is newer than this program, which reads format {FORMAT}: upgrade it"
            )
        }
        _ => bail!("`{value}` is not a known format"),
    }
}

impl fmt::Display for Logic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "format = {FORMAT}\ntarget = {}", self.target.processor)?;
        writeln!(f, "tuned = {}\n", self.device.as_deref().unwrap_or("no"))?;
        self.rows.iter().try_for_each(|row| writeln!(f, "{row}"))
    }
}
