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

/// The libraries take turns, so that a GPU that warms up slows them alike.
const ROUNDS: usize = 3;

/// The TFLOP/s of each library on one problem.
pub(crate) struct Rates {
    pub(crate) kind: Kind,
    pub(crate) size: Size,
    pub(crate) tensile: f64,
    pub(crate) fallback: f64,
    pub(crate) vendor: Option<f64>,
}

pub(crate) struct Options<'a> {
    pub(crate) program: &'a Path,
    pub(crate) work: &'a Path,
    pub(crate) types: &'a [Type],
    pub(crate) sizes: &'a [Size],
    pub(crate) milliseconds: f64,
}

pub(crate) fn measure(tensile: &mut Probe, options: &Options<'_>) -> Result<Vec<Rates>> {
    // A kernel library with nothing in it leaves every call to the fallback, as ~tensile does.
    let empty = options.work.join("no-kernels");
    let logic = Logic::listing(&tensile.target, []);
    let processor = &logic.target.processor;
    write_file(&empty.join(library::root_name(processor)), index::root(processor, &logic, &[])?)?;
    let mut fallback = Probe::start(options.program, Some(&empty))?;

    let mut all = Vec::new();
    for &input in options.types {
        for (place, &size) in options.sizes.iter().enumerate() {
            for &transposes in &Transposes::ALL[..if place == 0 { 4 } else { 1 }] {
                let kind = Kind { input, transposes };
                eprintln!("{kind} size={size}");
                let job = Job::timed(kind, size);
                let (mut ours, mut plain, mut theirs) = (Vec::new(), Vec::new(), Vec::new());
                for _ in 0..ROUNDS {
                    plain.extend(rate(&mut fallback, job, CHOSEN, options.milliseconds)?);
                    ours.extend(rate(tensile, job, CHOSEN, options.milliseconds)?);
                    theirs.extend(rate(tensile, job, VENDOR, options.milliseconds)?);
                }
                let (Some(tensile), Some(fallback)) = (median(ours), median(plain)) else {
                    bail!("forgeblas did not run {job}");
                };
                all.push(Rates { kind, size, tensile, fallback, vendor: median(theirs) });
            }
        }
    }
    Ok(all)
}

fn rate(probe: &mut Probe, job: Job, solution: &str, milliseconds: f64) -> Result<Option<f64>> {
    match probe.run(job, solution, milliseconds)? {
        Outcome::Right { microseconds } => Ok(Some(job.size.tflops(microseconds))),
        Outcome::Declined => Ok(None),
        Outcome::Wrong { name } => bail!("{name} gave a wrong result on {job}"),
        Outcome::Crashed => bail!("the probe crashed on {job}"),
    }
}

fn median(mut rates: Vec<f64>) -> Option<f64> {
    rates.sort_by(f64::total_cmp);
    rates.get(rates.len() / 2).copied()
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
