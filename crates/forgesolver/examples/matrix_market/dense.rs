//! Real Matrix Market files as dense matrices. `nalgebra-sparse` does the parsing.

use std::io::{self, Write};
use std::path::Path;

use nalgebra_sparse::CooMatrix;
use nalgebra_sparse::io::load_coo_from_matrix_market_str as load;

use crate::Result;

/// This many `f64` take 16 GiB.
const MAX_ELEMENTS: u64 = 1 << 31;

/// Column-major.
pub(crate) struct Dense {
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    pub(crate) values: Vec<f64>,
}

impl Dense {
    pub(crate) fn write(&self, mut out: impl Write) -> io::Result<()> {
        writeln!(out, "%%MatrixMarket matrix array real general\n{} {}", self.rows, self.cols)?;
        self.values.iter().try_for_each(|value| writeln!(out, "{value:?}"))?;
        out.flush()
    }
}

pub(crate) fn read(path: &Path) -> Result<Dense> {
    let bytes = std::fs::read(path).map_err(Into::into);
    let parsed = bytes.and_then(|bytes| parse(&String::from_utf8_lossy(&bytes)));
    parsed.map_err(|error| format!("{}: {error}", path.display()).into())
}

pub(crate) fn parse(text: &str) -> Result<Dense> {
    // The parser takes no tab, no blank line, and only ASCII in a comment.
    let text = text.trim_start_matches('\u{feff}').replace('\t', " ").to_lowercase();
    let mut lines = text.lines().map(str::trim).skip_while(|line| line.is_empty());
    let header = lines.next().unwrap_or_default();
    let is_data = |line: &&str| !line.is_empty() && !line.starts_with('%');
    // Empty comments keep the line numbers of its errors.
    let comments = "%\n".repeat(lines.clone().take_while(|line| !is_data(line)).count());
    let body: Vec<_> = lines.filter(is_data).collect();
    check_integers(&body)?;
    let text = format!("{header}\n{comments}{}\n", body.join("\n"));
    match header.split_whitespace().nth(3) {
        Some(field @ ("complex" | "pattern")) => {
            Err(format!("this is a {field} matrix, and only real or integer ones are read").into())
        }
        Some("integer") => densify(&load::<i64>(&text)?, |value| value as f64),
        _ => densify(&load::<f64>(&text)?, |value| value),
    }
}

/// The parser's arithmetic on sizes and indices is unchecked.
fn check_integers(body: &[&str]) -> Result<()> {
    let mut words = body.iter().flat_map(|line| line.split_whitespace());
    let is_too_long = |word: &&str| word.len() > 18 && word.bytes().all(|b| b.is_ascii_digit());
    if let Some(word) = words.clone().find(is_too_long) {
        return Err(
            format!("the integer {word} is too long; write a value with an exponent").into()
        );
    }
    let [Some(rows), Some(cols)] = [(); 2].map(|()| words.next()?.parse::<u64>().ok()) else {
        return Ok(());
    };
    match rows.saturating_mul(cols) {
        0 => Err(format!("a {rows} x {cols} matrix has no element").into()),
        1..=MAX_ELEMENTS => Ok(()),
        _ => Err(format!("{rows} x {cols} is too large for a dense solver").into()),
    }
}

fn densify<T: Copy>(sparse: &CooMatrix<T>, convert: fn(T) -> f64) -> Result<Dense> {
    let (rows, cols) = (sparse.nrows(), sparse.ncols());
    let mut values = vec![0.0; rows * cols];
    for (row, col, &value) in sparse.triplet_iter() {
        let sum = &mut values[row + col * rows];
        *sum += convert(value);
        if !sum.is_finite() {
            return Err(format!("row {}, column {} is too large for f64", row + 1, col + 1).into());
        }
    }
    Ok(Dense { rows, cols, values })
}
