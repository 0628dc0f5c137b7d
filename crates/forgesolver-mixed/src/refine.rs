//! Iterative refinement, and the fall back to `f64`.
//!
//! The matrix and each residual are scaled as they are narrowed, so the range of `f32` limits
//! neither.

use forgeblas::{DataType, Error, Op, Result, sys};
use forgesolver_core::{Block, Norm, Queue, Scratch, Transfer, lu};

use crate::{Fallback, Outcome, Precision};

const MAX_CORRECTIONS: usize = 30;

/// The norm that the narrowed matrix is given. It lifts small entries clear of the subnormals of
/// `f16`, and leaves the largest room to grow 256 times.
const SCALED_NORM: f64 = 256.0;

/// Gives how `x` was reached, and the `info` of the `f64` factorization if there was one.
pub(crate) fn solve(
    queue: &Queue,
    precision: Precision,
    a: Block,
    b: Block,
    x: Block,
) -> Result<(Outcome, i32)> {
    let shapes @ [_, (n, count), _] = [a, b, x].map(|block| (block.rows(), block.cols()));
    if shapes != [(n, n), (n, count), (n, count)] {
        let [a, b, x] = shapes.map(|(rows, cols)| format!("{rows} x {cols}"));
        return Err(Error::Shape(format!(
            "A X = B has no meaning where A is {a}, X {x} and B {b}"
        )));
    }
    if precision == Precision::Half && a.data_type() == DataType::C64 {
        let message = "half precision is for real matrices; use single precision".to_owned();
        return Err(Error::from_status(sys::rocblas_status_invalid_value, message));
    }
    if x.is_empty() {
        return Ok((Outcome::Refined { iterations: 0 }, 0));
    }
    let outcome = refine(queue, precision, a, b, x)?;
    if let Outcome::Refined { .. } = outcome {
        return Ok((outcome, 0));
    }
    let factors = Factors::new(queue, a, a.data_type(), 1.0, Precision::Single)?;
    if factors.info == 0 {
        queue.copy(b, x)?;
        factors.solve(queue, x)?;
    }
    Ok((outcome, factors.info))
}

fn refine(queue: &Queue, precision: Precision, a: Block, b: Block, x: Block) -> Result<Outcome> {
    let (n, count) = (x.rows(), x.cols());
    let norms = Scratch::new(DataType::F64, 1, n.max(count))?;
    let measure = |block: Block, norm| {
        let row = norms.block().part(.., ..block.cols());
        queue.column_norms(block, norm, row)?;
        queue.download::<f64>(row)
    };
    let row_sums = measure(a.transpose(), Norm::Sum)?;
    if !row_sums.iter().all(|sum| sum.is_finite()) {
        return Ok(Outcome::FellBack(Fallback::NotFinite));
    }
    let a_norm = row_sums.into_iter().fold(f64::MIN_POSITIVE, f64::max);
    let divisor = a_norm / SCALED_NORM;
    let narrow_type = if a.data_type() == DataType::C64 { DataType::C32 } else { DataType::F32 };
    let factors = Factors::new(queue, a, narrow_type, divisor, precision)?;
    if factors.info != 0 {
        return Ok(Outcome::FellBack(Fallback::Singular));
    }

    let scratch = [Scratch::new(a.data_type(), n, count)?, Scratch::new(narrow_type, n, count)?];
    let [residual, correction] = scratch.each_ref().map(Scratch::block);
    // LAPACK's test, with its epsilon: half the gap above 1.
    let tolerance = f64::EPSILON / 2.0 * (n as f64).sqrt();
    let mut earlier_errors = [f64::INFINITY; 2];
    queue.copy(b, residual)?;
    queue.column_norms(residual, Norm::Max, norms.block())?;
    for iterations in 0..=MAX_CORRECTIONS {
        // `norms` holds the residual's at this point.
        queue.transfer(residual, correction, Transfer::Assign, 1.0, Some(norms.block()))?;
        factors.solve(queue, correction)?;
        let how = if iterations == 0 { Transfer::Restore } else { Transfer::Add };
        queue.transfer(correction, x, how, divisor, Some(norms.block()))?;

        queue.copy(b, residual)?;
        queue.subtract_product(a, x, residual)?;
        let x_norms = measure(x, Norm::Max)?;
        let error = backward_error(&measure(residual, Norm::Max)?, &x_norms, a_norm);
        if error <= tolerance {
            return Ok(Outcome::Refined { iterations });
        }
        // One step may stall on the way down, so compare with the one before it.
        if error >= earlier_errors[0] {
            break;
        }
        earlier_errors = [earlier_errors[1], error];
    }
    Ok(Outcome::FellBack(Fallback::NoConvergence))
}

/// The largest `|r| / (|A| |x|)` of any column, counting NaN as infinite.
fn backward_error(residual_norms: &[f64], x_norms: &[f64], a_norm: f64) -> f64 {
    let of_column = |(&residual, &x): (&f64, &f64)| match residual / x / a_norm {
        _ if residual == 0.0 => 0.0,
        error if error.is_nan() => f64::INFINITY,
        error => error,
    };
    residual_norms.iter().zip(x_norms).map(of_column).fold(0.0, f64::max)
}

/// The LU factors of a scaled copy of a matrix.
struct Factors {
    lu: Scratch,
    pivots: Scratch,
    info: i32,
}

impl Factors {
    fn new(
        queue: &Queue,
        a: Block,
        data_type: DataType,
        divisor: f64,
        precision: Precision,
    ) -> Result<Self> {
        let n = a.rows();
        let (copy, pivots) = (Scratch::new(data_type, n, n)?, Scratch::new(DataType::I32, 1, n)?);
        let info = Scratch::new(DataType::I32, 1, 1)?;
        queue.transfer(a, copy.block(), Transfer::Assign, divisor, None)?;
        if precision == Precision::Half {
            let columns = Scratch::new(DataType::F16, n, lu::PANEL_WIDTH)?;
            let rows = Scratch::new(DataType::F16, lu::PANEL_WIDTH, n)?;
            lu::factor_with(queue, copy.block(), pivots.block(), info.block(), &|l, u, rest| {
                let half_l = columns.block().part(..l.rows(), ..l.cols());
                let half_u = rows.block().part(..u.rows(), ..u.cols());
                queue.copy(l, half_l)?;
                queue.copy(u, half_u)?;
                queue.subtract_product(half_l, half_u, rest)
            })?;
        } else {
            lu::factor(queue, copy.block(), pivots.block(), info.block())?;
        }
        Ok(Self { lu: copy, pivots, info: queue.download(info.block())?[0] })
    }

    fn solve(&self, queue: &Queue, b: Block) -> Result<()> {
        lu::solve(queue, Op::None, self.lu.block(), self.pivots.block(), b)
    }
}
