// <forgeblas/trsm.h>. A solve halves its triangle until one kernel can take it, and a GEMM brings
// the solution of one half to the right-hand sides of the other.

#include "call.h"
#include "checks.h"
#include "handle.h"
#include "trsm_kernels.h"

namespace forgeblas::trsm {
namespace {

/// A call as the user made it.
struct Request {
    rocblas_datatype type;
    rocblas_side side;
    rocblas_fill uplo;
    rocblas_operation op;
    rocblas_diagonal diag;
    int64_t m, n;
    const void* alpha;
    Operand a, b;
    int64_t batch_count;
    bool pointer_arrays;

    bool is_left() const { return side == rocblas_side_left; }
    int64_t order() const { return is_left() ? m : n; }
    /// Whether the equations lie along A's columns, as they do in A' X = B and in X A = B.
    bool is_transposed() const { return is_left() != (op == rocblas_operation_none); }
    /// Whether the first unknown is the one that depends on no other.
    bool is_forward() const { return (uplo == rocblas_fill_lower) != is_transposed(); }
};

/// Some of the unknowns: rows of B for a solve from the left, and else columns.
struct Range {
    int64_t first, count;
};

rocblas_status check_request(const Request& r) {
    if (r.type != rocblas_datatype_f32_r && r.type != rocblas_datatype_f64_r &&
        r.type != rocblas_datatype_f32_c && r.type != rocblas_datatype_f64_c) {
        return fail(rocblas_status_not_implemented, "TRSM takes f32_r, f64_r, f32_c and f64_c");
    }
    if (r.side != rocblas_side_left && r.side != rocblas_side_right) {
        return fail(rocblas_status_invalid_value, "side is neither left nor right");
    }
    if (r.uplo != rocblas_fill_lower && r.uplo != rocblas_fill_upper) {
        return fail(rocblas_status_invalid_value, "uplo is neither lower nor upper");
    }
    if (!is_operation(r.op)) {
        return fail(rocblas_status_invalid_value, "trans_a is not a rocblas_operation");
    }
    if (r.diag != rocblas_diagonal_unit && r.diag != rocblas_diagonal_non_unit) {
        return fail(rocblas_status_invalid_value, "diag is neither unit nor non_unit");
    }
    if (r.m < 0 || r.n < 0 || r.batch_count < 0) {
        return fail(rocblas_status_invalid_size, "m, n or batch_count is negative");
    }
    if (r.a.ld < r.order() || r.b.ld < r.m) {
        return fail(rocblas_status_invalid_size, "lda or ldb is too small for its matrix");
    }
    return rocblas_status_success;
}

/// The steps of a checked call. In a size query they only note the workspace of their GEMMs.
class Solver {
  public:
    Solver(rocblas_handle handle, const Request& request) : handle(handle), r(request) {
        whole.types = {r.type, r.type, r.type};
        whole.m = r.m;
        whole.n = r.n;
        whole.batch_count = r.batch_count;
        whole.pointer_arrays = r.pointer_arrays;
        whole.c = whole.d = r.b;
        whole.beta = one(r.type);
        take_from_handle(handle, whole);
    }

    rocblas_status answer_size_query() {
        const size_t before = handle->queried_size;
        if (!is_empty(whole)) {
            FORGEBLAS_TRY(report(solve({0, r.order()}, true, true)));
        }
        return handle->queried_size > before ? rocblas_status_size_increased
                                             : rocblas_status_size_unchanged;
    }

    rocblas_status run() {
        handle->last_solution = "";
        if (is_empty(whole)) {
            return report(finish_without_kernels(whole));
        }
        if (r.alpha == nullptr || r.b.data == nullptr) {
            return fail(rocblas_status_invalid_pointer, "alpha or B is null");
        }
        whole.beta = scalar_at(handle, r.type, r.alpha);
        if (r.a.data == nullptr) {
            FORGEBLAS_TRY(report(bring_to_host(whole.beta, whole)));
        }
        if (ignores_c(whole)) {
            return report(launch_best(handle, whole));
        }
        if (r.a.data == nullptr) {
            return fail(rocblas_status_invalid_pointer, "A is null, but alpha is not 0");
        }
        return report(solve({0, r.order()}, true, true));
    }

  private:
    /// Only the first step to touch a part of B multiplies it by alpha.
    forge::Status solve(Range range, bool is_first, bool is_last) const {
        if (range.count <= most_rows) {
            return handle->in_size_query ? forge::Status{} : substitute(range, is_first, is_last);
        }
        // Parts that start on a multiple of most_rows keep the alignment of their matrix.
        const int64_t half = forge::ceil_div(range.count / 2, most_rows) * most_rows;
        const Range head{range.first, half}, tail{range.first + half, range.count - half};
        const Range known = r.is_forward() ? head : tail, rest = r.is_forward() ? tail : head;
        FORGE_TRY(solve(known, is_first, false));
        FORGE_TRY(eliminate(known, rest, is_first));
        return solve(rest, false, is_last);
    }

    /// The matrices from `row` and `column` on.
    Operand part(Operand matrices, int64_t row, int64_t column) const {
        const int64_t elements = row + column * matrices.ld;
        if (r.pointer_arrays) {
            matrices.offset = elements;
        } else if (matrices.data != nullptr) {
            matrices.data = static_cast<char*>(matrices.data) + elements * size_of(r.type);
        }
        return matrices;
    }

    Operand part_of_b(Range range) const {
        return r.is_left() ? part(r.b, range.first, 0) : part(r.b, 0, range.first);
    }

    /// Subtracts from the right-hand sides of `rest` what the unknowns in `known` contribute.
    forge::Status eliminate(Range known, Range rest, bool scales) const {
        const Operand a = r.is_transposed() ? part(r.a, known.first, rest.first)
                                            : part(r.a, rest.first, known.first);
        Problem p = whole;
        (r.is_left() ? p.m : p.n) = rest.count;
        p.k = known.count;
        (r.is_left() ? p.op_a : p.op_b) = r.op;
        (r.is_left() ? p.a : p.b) = a;
        (r.is_left() ? p.b : p.a) = part_of_b(known);
        p.c = p.d = part_of_b(rest);
        p.alpha = whole_number(r.type, -1);
        p.beta = scales ? whole.beta : one(r.type);
        p.start = p.stop = nullptr;
        simplify_transposes(p);
        if (!handle->in_size_query) {
            // An earlier product may have grown the workspace, and so moved it.
            handle->workspace.offer(p);
            return launch_best(handle, p);
        }
        p.workspace_size = Workspace::limit;
        const size_t needed = best_solution(p, kernel_library::Effort::lookup).workspace_bytes(p);
        handle->queried_size = forge::max(handle->queried_size, needed);
        return {};
    }

    /// Every case is the kernel's one case, with A and B read along other steps.
    Arguments arguments_for(Range range) const {
        // Read from its far corner, an upper triangle is a lower one.
        const int64_t sign = r.is_forward() ? 1 : -1;
        const int64_t corner = r.is_forward() ? range.first : range.first + range.count - 1;
        const int64_t lda = sign * r.a.ld;
        Arguments args{};
        args.l = {part(r.a, corner, corner), r.is_transposed() ? lda : sign,
                  r.is_transposed() ? sign : lda};
        args.b = {part_of_b({corner, 1}), r.is_left() ? sign : sign * r.b.ld,
                  r.is_left() ? r.b.ld : 1};
        args.alpha = whole.beta;
        args.columns = r.is_left() ? r.n : r.m;
        args.rows = static_cast<int32_t>(range.count);
        args.pointer_arrays = r.pointer_arrays;
        args.conjugated = r.op == rocblas_operation_conjugate_transpose;
        args.unit_diagonal = r.diag == rocblas_diagonal_unit;
        return args;
    }

    /// Solves with a triangle on the diagonal, in as many launches as the limits of a grid call
    /// for.
    forge::Status substitute(Range range, bool is_first, bool is_last) const {
        constexpr int64_t most_x = forge::max_grid.x, most_z = forge::max_grid.z;
        Arguments args = arguments_for(range);
        args.is_scaled = !is_first;
        const int64_t blocks = forge::ceil_div(args.columns, block_columns);
        forge::Launch how{{}, {block_threads}, 0, whole.stream, is_first ? whole.start : nullptr};
        for (int64_t z = 0; z < r.batch_count; z += most_z) {
            for (int64_t x = 0; x < blocks; x += most_x) {
                args.first_column = x * block_columns;
                args.first_batch = z;
                how.grid = {static_cast<uint32_t>(forge::min(blocks - x, most_x)), 1,
                            static_cast<uint32_t>(forge::min(r.batch_count - z, most_z))};
                const bool ends = is_last && blocks - x <= most_x && r.batch_count - z <= most_z;
                how.stop = ends ? whole.stop : nullptr;
                FORGE_TRY(forge::launch(kernel_for(r.type), how, &args));
                how.start = nullptr;
            }
        }
        return {};
    }

    rocblas_handle handle;
    Request r;
    /// B = alpha B, as a GEMM with no product: its beta is the solve's alpha.
    Problem whole;
};

// Inlining it into every function would only slow the build.
[[gnu::noinline]] rocblas_status serve(rocblas_handle handle, const Request& request) {
    if (handle == nullptr) {
        return null_handle();
    }
    FORGEBLAS_TRY(check_request(request));
    return guarded([&] {
        Solver solver(handle, request);
        return handle->in_size_query ? solver.answer_size_query() : solver.run();
    });
}

} // namespace
} // namespace forgeblas::trsm

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
// clang-format off

#define SOLVE(type, stride_a, stride_b, batch_count, pointer_arrays)                               \
    forgeblas::trsm::serve(handle, {type, side, uplo, trans_a, diag, m, n, alpha,                  \
                                    forgeblas::operand(a, lda, stride_a),                          \
                                    forgeblas::operand(b, ldb, stride_b),                          \
                                    batch_count, pointer_arrays})

#define DEFINE_TRSM_FORMS(name, suffix, Int, T, type)                                              \
    rocblas_status name##suffix(                                                                   \
        FORGEBLAS_TRSM_SHAPE(Int), const T* alpha, const T* a, Int lda, T* b, Int ldb) {           \
        return SOLVE(type, 0, 0, 1, false);                                                        \
    }                                                                                              \
    rocblas_status name##_batched##suffix(                                                         \
        FORGEBLAS_TRSM_SHAPE(Int), const T* alpha, const T* const a[], Int lda,                    \
        T* const b[], Int ldb, Int batch_count) {                                                  \
        return SOLVE(type, 0, 0, batch_count, true);                                               \
    }                                                                                              \
    rocblas_status name##_strided_batched##suffix(                                                 \
        FORGEBLAS_TRSM_SHAPE(Int), const T* alpha, const T* a, Int lda, rocblas_stride stride_a,   \
        T* b, Int ldb, rocblas_stride stride_b, Int batch_count) {                                 \
        return SOLVE(type, stride_a, stride_b, batch_count, false);                                \
    }

#define DEFINE_TRSM(name, T, type)                                                                 \
    DEFINE_TRSM_FORMS(name, , rocblas_int, T, type)                                                \
    DEFINE_TRSM_FORMS(name, _64, int64_t, T, type)

DEFINE_TRSM(rocblas_strsm, float, rocblas_datatype_f32_r)
DEFINE_TRSM(rocblas_dtrsm, double, rocblas_datatype_f64_r)
DEFINE_TRSM(rocblas_ctrsm, rocblas_float_complex, rocblas_datatype_f32_c)
DEFINE_TRSM(rocblas_ztrsm, rocblas_double_complex, rocblas_datatype_f64_c)

// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

rocblas_status rocblas_trsm_ex(FORGEBLAS_TRSM_SHAPE(rocblas_int), const void* alpha, const void* a,
                               rocblas_int lda, void* b, rocblas_int ldb, const void* /*inverses*/,
                               rocblas_int /*inverses_size*/, rocblas_datatype compute_type) {
    return SOLVE(compute_type, 0, 0, 1, false);
}

rocblas_status rocblas_trsm_batched_ex(FORGEBLAS_TRSM_SHAPE(rocblas_int), const void* alpha,
                                       const void* a, rocblas_int lda, void* b, rocblas_int ldb,
                                       rocblas_int batch_count, const void* /*inverses*/,
                                       rocblas_int /*inverses_size*/,
                                       rocblas_datatype compute_type) {
    return SOLVE(compute_type, 0, 0, batch_count, true);
}

rocblas_status
rocblas_trsm_strided_batched_ex(FORGEBLAS_TRSM_SHAPE(rocblas_int), const void* alpha, const void* a,
                                rocblas_int lda, rocblas_stride stride_a, void* b, rocblas_int ldb,
                                rocblas_stride stride_b, rocblas_int batch_count,
                                const void* /*inverses*/, rocblas_int /*inverses_size*/,
                                rocblas_stride /*inverses_stride*/, rocblas_datatype compute_type) {
    return SOLVE(compute_type, stride_a, stride_b, batch_count, false);
}
