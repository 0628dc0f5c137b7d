//! Solves `A x = b` for a real matrix in a Matrix Market file, and prints `x`.
//!
//! `cargo run -p forgesolver --features matrix-market --example matrix_market -- A.mtx [b.mtx]`
//!
//! A square matrix is solved by LU, and a tall one by least squares. With no `b`, it is `A` times
//! a vector of ones.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use forgeblas::{DeviceBuffer, Handle, Op};
use forgesolver::{Lu, Qr};
use nalgebra_sparse::CooMatrix;
use nalgebra_sparse::io::{MatrixMarketErrorKind, load_coo_from_matrix_market_str};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The solvers are dense: this many `f64` take 16 GiB.
const MAX_ELEMENTS: usize = 1 << 31;

struct Dense {
    rows: usize,
    cols: usize,
    values: Vec<f64>,
}

fn main() -> ExitCode {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let result = match paths.as_slice() {
        [a] => read(a).and_then(|a| solve(&a, &row_sums(&a))),
        [a, b] => read(a).and_then(|a| solve(&a, &read(b)?)),
        _ => Err("usage: matrix_market A.mtx [b.mtx]".into()),
    };
    match result {
        Ok(x) => {
            println!("%%MatrixMarket matrix array real general\n{} {}", x.rows, x.cols);
            x.values.iter().for_each(|value| println!("{value:?}"));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn read(path: &Path) -> Result<Dense> {
    let parsed = std::fs::read_to_string(path).map_err(Into::into).and_then(|text| parse(&text));
    parsed.map_err(|error| format!("{}: {error}", path.display()).into())
}

fn parse(text: &str) -> Result<Dense> {
    // The reader takes no tab and no blank line, and panics at an index past 64 bits.
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty());
    let text = &lines.map(|line| line.replace('\t', " ") + "\n").collect::<String>();
    let mut words =
        text.lines().filter(|line| !line.starts_with('%')).flat_map(str::split_whitespace);
    if let Some(word) =
        words.find(|word| word.len() > 18 && word.bytes().all(|b| b.is_ascii_digit()))
    {
        return Err(
            format!("the integer {word} is too long; write a value with an exponent").into()
        );
    }
    match load_coo_from_matrix_market_str::<f64>(text) {
        Err(error) if error.kind() == MatrixMarketErrorKind::TypeMismatch => {
            densify(&load_coo_from_matrix_market_str::<i64>(text)?, |value| value as f64)
        }
        real => densify(&real?, |value| value),
    }
}

fn densify<T: Copy>(sparse: &CooMatrix<T>, convert: fn(T) -> f64) -> Result<Dense> {
    let (rows, cols) = (sparse.nrows(), sparse.ncols());
    if rows.max(1).saturating_mul(cols.max(1)) > MAX_ELEMENTS {
        return Err(format!("{rows} x {cols} is too large for a dense solver").into());
    }
    let mut values = vec![0.0; rows * cols];
    for (row, col, &value) in sparse.triplet_iter() {
        values[row + col * rows] += convert(value);
    }
    Ok(Dense { rows, cols, values })
}

fn row_sums(a: &Dense) -> Dense {
    let sum = |row| a.values.iter().skip(row).step_by(a.rows).sum();
    Dense { rows: a.rows, cols: 1, values: (0..a.rows).map(sum).collect() }
}

fn solve(a: &Dense, b: &Dense) -> Result<Dense> {
    let handle = Handle::new()?;
    let mut factors = DeviceBuffer::from_slice(&a.values)?;
    let mut solution = DeviceBuffer::from_slice(&b.values)?;
    let factors = factors.matrix_mut(a.rows, a.cols)?;
    let mut x = solution.matrix_mut(b.rows, b.cols)?;
    if a.rows == a.cols {
        Lu::factor(&handle, factors)?.solve(&handle, Op::None, x.view_mut())?;
    } else {
        Qr::factor(&handle, factors)?.solve(&handle, x.view_mut())?;
    }
    let values = x.view().part(0..a.cols, 0..b.cols)?.to_vec()?;
    Ok(Dense { rows: a.cols, cols: b.cols, values })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SYMMETRIC: &str = "%%MatrixMarket matrix coordinate real symmetric\n% a note\n2 2 3\n1 1 2\n2 1 4.0\n2 2 1e1\n";

    #[test]
    fn solves_files_as_they_are_saved() {
        let b = parse("%%MatrixMarket matrix array integer general\n2 1\n10\n24\n").unwrap();
        let windows = format!("\u{feff}{}\r\n", SYMMETRIC.replace('\n', "\r\n"));
        let spaced = SYMMETRIC.replace(' ', "\t").replace('\n', "\n\n");
        for text in [SYMMETRIC, &windows, &spaced, &SYMMETRIC.to_uppercase(), SYMMETRIC.trim_end()]
        {
            assert_eq!(solve(&parse(text).unwrap(), &b).unwrap().values, [1.0, 2.0]);
        }
    }

    #[test]
    fn fits_a_tall_system() {
        let a = parse("%%MatrixMarket matrix array real general\n3 2\n1\n1\n1\n0\n1\n2\n").unwrap();
        let x = solve(&a, &row_sums(&a)).unwrap().values;
        assert!(x.len() == 2 && x.iter().all(|x| (x - 1.0).abs() < 1e-14));
    }

    #[test]
    fn refuses_damaged_files() {
        let changes = [
            ("2 1 4.0", "3 1 4.0"),
            ("2 1 4.0", "2 0 4.0"),
            ("2 2 3", "2 2 4"),
            ("2 2 3", "99999999999 99999999999 3"),
            ("2 2 3", "999999999999999999999999 2 3"),
            ("real", "complex"),
            (SYMMETRIC, ""),
        ];
        for (from, to) in changes {
            assert!(parse(&SYMMETRIC.replace(from, to)).is_err(), "{to}");
        }
    }
}
