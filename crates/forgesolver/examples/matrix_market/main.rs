//! Solves `A x = b` for a real matrix in a Matrix Market file, and prints `x`.
//!
//! `cargo run -p forgesolver --features matrix-market --example matrix_market -- A.mtx [b.mtx]`
//!
//! A square matrix is solved by LU, and a tall one by least squares. With no `b`, it is `A` times
//! a vector of ones.

mod dense;

use std::error::Error;
use std::io::{BufWriter, stdout};
use std::path::PathBuf;
use std::process::ExitCode;

use dense::{Dense, read};
use forgeblas::{DeviceBuffer, Handle, Op};
use forgesolver::{Lu, Qr};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let result = match paths.as_slice() {
        [a] => read(a).and_then(|a| solve(&a, &row_sums(&a))),
        [a, b] => read(a).and_then(|a| solve(&a, &read(b)?)),
        _ => Err("usage: matrix_market A.mtx [b.mtx]".into()),
    };
    match result.and_then(|x| Ok(x.write(BufWriter::new(stdout()))?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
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
    use super::dense::parse;
    use super::*;

    const SYMMETRIC: &str = "%%MatrixMarket matrix coordinate real symmetric\n% a note\n2 2 3\n1 1 2\n2 1 4.0\n2 2 1e1\n";

    #[test]
    fn solves_files_as_they_are_saved() {
        let b = parse("%%MatrixMarket matrix array integer general\n2 1\n10\n24\n").unwrap();
        let windows = format!("\u{feff}{}\r\n", SYMMETRIC.replace('\n', "\r\n"));
        let spaced = SYMMETRIC.replace(' ', "\t").replace('\n', "\n\n");
        let (signed, upper) =
            (SYMMETRIC.replace("a note", "Gödel, 东京"), SYMMETRIC.to_uppercase());
        for text in [SYMMETRIC, &windows, &spaced, &signed, &upper, SYMMETRIC.trim_end()] {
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
            ("2 1 4.0", "3 1 4.0", "out of bounds"),
            ("2 1 4.0", "2 0 4.0", "ZeroError"),
            ("2 1 4.0", "2 1 4,0", "5 | 2 1 4,0"),
            ("2 1 4.0", "2 1 4e999", "row 2, column 1"),
            ("2 1 4.0", "999999999999999999999999 1 4.0", "too long"),
            ("2 2 3", "2 2 4", "4 entries"),
            ("2 2 3", "99999999999 99999999999 3", "too large"),
            ("2 2 3", "0 0 3", "no element"),
            ("real", "complex", "real or integer"),
            ("real", "pattern", "real or integer"),
            (SYMMETRIC, "", "expected Header"),
        ];
        for (from, to, reason) in changes {
            let error = parse(&SYMMETRIC.replace(from, to)).err().expect(to).to_string();
            assert!(error.contains(reason), "{to}: {error}");
        }
    }
}
