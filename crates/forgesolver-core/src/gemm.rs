//! The solvers' calls into `libforgeblas.so`. A library imports only those that it names here.

use forgeblas::{DataType, Diagonal, Error, Op, Result, sys};

use crate::Block;

/// A way to compute a product: [`typed`] or [`extended`].
pub type Gemm = fn(&Product) -> Result<()>;

/// `c = alpha a b + beta c`, with sizes that agree and `c` as it is stored.
pub struct Product<'a> {
    handle: sys::rocblas_handle,
    alpha: Factor,
    a: Block<'a>,
    b: Block<'a>,
    beta: Factor,
    c: Block<'a>,
}

impl<'a> Product<'a> {
    /// Gives nothing if `c` is empty.
    pub(crate) fn new(
        handle: sys::rocblas_handle,
        alpha: f32,
        a: Block<'a>,
        b: Block<'a>,
        beta: f32,
        c: Block<'a>,
    ) -> Option<Self> {
        assert!((a.rows, a.cols, b.cols) == (c.rows, b.rows, c.cols) && !c.conjugated);
        assert!(a.data_type == b.data_type);
        let (a, b, c) =
            if c.transposed { (b.transpose(), a.transpose(), c.transpose()) } else { (a, b, c) };
        (!c.is_empty()).then(|| Self { handle, alpha: alpha.into(), a, b, beta: beta.into(), c })
    }
}

/// A real number, laid out as each of the four scalar types.
struct Factor {
    single: [f32; 2],
    double: [f64; 2],
}

impl From<f32> for Factor {
    fn from(value: f32) -> Self {
        Self { single: [value, 0.0], double: [value.into(), 0.0] }
    }
}

impl Factor {
    fn as_ptr<T>(&self, data_type: DataType) -> *const T {
        match data_type {
            DataType::F64 | DataType::C64 => self.double.as_ptr().cast(),
            _ => self.single.as_ptr().cast(),
        }
    }
}

fn op(block: Block) -> sys::rocblas_operation {
    let op = match (block.transposed, block.conjugated) {
        (false, false) => Op::None,
        (true, false) => Op::Transpose,
        (true, true) => Op::Adjoint,
        (false, true) => unreachable!("no algorithm here conjugates a factor without transposing"),
    };
    op as u32
}

/// Calls the s, d, c or z form of a function, whose arguments after the handle are `$shape`.
macro_rules! call_typed {
    ($product:ident, $shape:tt, $s:ident, $d:ident, $c:ident, $z:ident) => {{
        assert!($product.a.data_type == $product.c.data_type);
        match $product.c.data_type {
            DataType::F32 => call_typed!($product, $shape, $s),
            DataType::F64 => call_typed!($product, $shape, $d),
            DataType::C32 => call_typed!($product, $shape, $c),
            DataType::C64 => call_typed!($product, $shape, $z),
            other => unreachable!("the solvers have no {other:?} form"),
        }
    }};
    ($product:ident, ($($shape:expr),*), $function:ident) => {{
        let Product { handle, alpha, a, b, beta, c } = $product;
        // SAFETY: the blocks are alive, have this function's type, and agree in size.
        let status = unsafe {
            sys::$function(
                *handle, $($shape,)* alpha.as_ptr(c.data_type), a.data.cast(), a.ld,
                b.data.cast(), b.ld, beta.as_ptr(c.data_type), c.data.cast(), c.ld,
            )
        };
        Error::check(stringify!($function), status)
    }};
}

/// Through `rocblas_sgemm` and its three siblings.
#[rustfmt::skip]
pub fn typed(product: &Product) -> Result<()> {
    let &Product { a, b, c, .. } = product;
    call_typed!(
        product, (op(a), op(b), c.rows, c.cols, a.cols),
        rocblas_sgemm, rocblas_dgemm, rocblas_cgemm, rocblas_zgemm
    )
}

/// `c -= a b` on the lower triangle of a square, through `rocblas_sgemmt` and its siblings.
#[rustfmt::skip]
pub(crate) fn subtract_from_lower(handle: sys::rocblas_handle, a: Block, b: Block, c: Block) -> Result<()> {
    assert!(c.rows == c.cols);
    let fill = if c.transposed { sys::rocblas_fill_upper } else { sys::rocblas_fill_lower };
    let Some(product) = &Product::new(handle, -1.0, a, b, 1.0, c) else { return Ok(()) };
    call_typed!(
        product, (fill, op(product.a), op(product.b), c.rows, a.cols),
        rocblas_sgemmt, rocblas_dgemmt, rocblas_cgemmt, rocblas_zgemmt
    )
}

/// Through `rocblas_gemm_ex`, where the factors may be narrower than the result.
pub fn extended(product: &Product) -> Result<()> {
    let Product { handle, alpha, a, b, beta, c } = product;
    let (input, output) = (a.data_type as u32, c.data_type as u32);
    // SAFETY: the blocks are alive, have the stated types, and agree in size.
    #[rustfmt::skip]
    let status = unsafe {
        sys::rocblas_gemm_ex(
            *handle, op(*a), op(*b), c.rows, c.cols, a.cols, alpha.as_ptr(c.data_type),
            a.data, input, a.ld, b.data, input, b.ld, beta.as_ptr(c.data_type),
            c.data, output, c.ld, c.data, output, c.ld,
            output, sys::rocblas_gemm_algo_standard, 0, 0,
        )
    };
    Error::check("rocblas_gemm_ex", status)
}

/// `b := inverse(a) b` for one triangle of `a`, through `rocblas_strsm` and its siblings.
pub(crate) fn solve(
    handle: sys::rocblas_handle,
    a: Block,
    upper: bool,
    diagonal: Diagonal,
    b: Block,
) -> Result<()> {
    assert!(a.rows == a.cols && a.rows == b.rows && a.data_type == b.data_type && !b.conjugated);
    let fill =
        if upper != a.transposed { sys::rocblas_fill_upper } else { sys::rocblas_fill_lower };
    // A X = B is X^T A^T = B^T.
    let (side, a, b) = if b.transposed {
        (sys::rocblas_side_right, a.transpose(), b.transpose())
    } else {
        (sys::rocblas_side_left, a, b)
    };
    let one = Factor::from(1.0);
    macro_rules! call {
        ($function:ident) => {{
            // SAFETY: the blocks are alive, have this function's type, and agree in size.
            let status = unsafe {
                sys::$function(
                    handle,
                    side,
                    fill,
                    op(a),
                    diagonal as u32,
                    b.rows,
                    b.cols,
                    one.as_ptr(b.data_type),
                    a.data.cast(),
                    a.ld,
                    b.data.cast(),
                    b.ld,
                )
            };
            Error::check(stringify!($function), status)
        }};
    }
    match b.data_type {
        DataType::F32 => call!(rocblas_strsm),
        DataType::F64 => call!(rocblas_dtrsm),
        DataType::C32 => call!(rocblas_ctrsm),
        DataType::C64 => call!(rocblas_ztrsm),
        other => unreachable!("the solvers have no {other:?} form"),
    }
}
