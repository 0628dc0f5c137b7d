//! `report`: the kernel library beside the fallback and the vendor's library, in one run.

use std::path::Path;

use anyhow::{Result, bail};

use crate::files::write_file;
use crate::logic::Logic;
use crate::probe::{CHOSEN, Job, Outcome, Probe, VENDOR};
use crate::problem::{Kind, Size, Transposes, Type};
use crate::{index, library};

/// The first is reported with all four transposes.
pub(crate) const SIZES: [Size; 7] = [
    Size::cube(4096),
    Size::cube(1000),
    Size::cube(4097),
    Size::new(65536, 64, 256),
    Size::new(256, 256, 65536),
    Size::new(8192, 8192, 256),
    Size::cube(64).times(4096),
];

/// The TFLOP/s of each library on one problem.
#[derive(Clone, Copy)]
pub(crate) struct Rates {
    pub(crate) kind: Kind,
    pub(crate) size: Size,
    pub(crate) tensile: f64,
    pub(crate) fallback: f64,
    pub(crate) vendor: Option<f64>,
}

impl Rates {
    /// The rate of a library that takes so long.
    pub(crate) fn tflops_at(&self, microseconds: f64) -> f64 {
        self.size.tflops(self.kind.input, microseconds)
    }
}

/// forgeblas with the kernel library and without. The first also runs the vendor's library.
pub(crate) struct Rivals {
    tensile: Probe,
    fallback: Probe,
    milliseconds: f64,
}

impl Rivals {
    pub(crate) fn start(
        program: &Path,
        library: Option<&Path>,
        work: &Path,
        milliseconds: f64,
    ) -> Result<Self> {
        let tensile = Probe::start(program, library)?;
        // A kernel library with nothing in it leaves every call to the fallback, as ~tensile does.
        let empty = work.join("no-kernels");
        let logic = Logic::listing(&tensile.target, []);
        let processor = &logic.target.processor;
        let root = index::root(processor, &logic, &[])?;
        write_file(&empty.join(library::root_name(processor)), root)?;
        Ok(Self { tensile, fallback: Probe::start(program, Some(&empty))?, milliseconds })
    }

    pub(crate) fn device(&self) -> &str {
        &self.tensile.device
    }

    pub(crate) fn measure(&mut self, kind: Kind, size: Size) -> Result<Rates> {
        let job = Job::timed(kind, size);
        let plain = rate(&mut self.fallback, job, CHOSEN, self.milliseconds)?;
        // The two take turns, and each goes first as often, as a GPU slows when it warms up.
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for is_ours in [true, false, false, true].repeat(2) {
            let (rates, solution) =
                if is_ours { (&mut ours, CHOSEN) } else { (&mut theirs, VENDOR) };
            rates.extend(rate(&mut self.tensile, job, solution, self.milliseconds)?);
        }
        let (Some(tensile), Some(fallback)) = (median(ours), plain) else {
            bail!("forgeblas did not run {job}");
        };
        Ok(Rates { kind, size, tensile, fallback, vendor: median(theirs) })
    }
}

pub(crate) fn measure(rivals: &mut Rivals, types: &[Type], sizes: &[Size]) -> Result<Vec<Rates>> {
    let mut all = Vec::new();
    for &input in types {
        for (place, &size) in sizes.iter().enumerate() {
            for &transposes in &Transposes::ALL[..if place == 0 { 4 } else { 1 }] {
                let kind = Kind { input, transposes };
                eprintln!("{kind} size={size}");
                all.push(rivals.measure(kind, size)?);
            }
        }
    }
    Ok(all)
}

fn rate(probe: &mut Probe, job: Job, solution: &str, milliseconds: f64) -> Result<Option<f64>> {
    match probe.run(job, solution, milliseconds)? {
        Outcome::Right { microseconds } => Ok(Some(job.size.tflops(job.kind.input, microseconds))),
        Outcome::Declined => Ok(None),
        Outcome::Wrong { name } => bail!("{name} gave a wrong result on {job}"),
        Outcome::Crashed => bail!("the probe crashed on {job}"),
    }
}

fn median(mut rates: Vec<f64>) -> Option<f64> {
    rates.sort_by(f64::total_cmp);
    let (lower, upper) = (rates.get(rates.len().checked_sub(1)? / 2)?, rates[rates.len() / 2]);
    Some(lower.midpoint(upper))
}

/// A Markdown table.
pub(crate) fn table(device: &str, all: &[Rates]) -> String {
    let mut text = format!(
        "TFLOP/s on {device}\n\n\
         | Type | Transposes | m x n x k (x batch) | +tensile | ~tensile | cuBLAS | +tensile / cuBLAS | +tensile / ~tensile |\n\
         |---|---|---|--:|--:|--:|--:|--:|\n"
    );
    for Rates { kind: Kind { input, transposes }, size, tensile, fallback, vendor } in all {
        let [vendor, ratio] = match vendor {
            Some(vendor) => [format!("{vendor:.1}"), format!("{:.2}", tensile / vendor)],
            None => ["-".to_owned(), "-".to_owned()],
        };
        let gain = tensile / fallback;
        text += &format!(
            "| {input} | {transposes} | {size} | {tensile:.1} | {fallback:.1} | {vendor} | {ratio} | {gain:.2} |\n"
        );
    }
    text
}
