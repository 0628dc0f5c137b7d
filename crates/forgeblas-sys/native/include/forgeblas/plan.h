/* Plans: prepare a geometry once, then run it for the price of a kernel launch. */
#ifndef FORGEBLAS_PLAN_H
#define FORGEBLAS_PLAN_H

#include "types.h"

/* The values are CBLAS's. */
typedef int32_t forgeblas_order;
enum { forgeblas_order_row_major = 101, forgeblas_order_column_major = 102 };

/* C = alpha op(A) op(B) + beta C on the current device. It needs no handle and is thread-safe.
 *
 * type       f16_r or bf16_r (both summed in f32), f32_r, f64_r, f32_c or f64_c. It is also the
 *            type of alpha and beta, which are on the host.
 * offsets    in elements for the matrices; in bytes, like its size, for the workspace.
 * workspace  may be null. `workspace_size` bytes from its offset on let a deep product split K.
 * wait_for   `wait_count` events that the product waits for.
 * signal     may be null. Recorded after the product, even an empty one.
 * id         in: negative to prepare the geometry, or what an earlier call gave. Out: its ID.
 *
 * The geometry is the device, type, order, transposes, sizes, leading dimensions and workspace
 * size. An ID that belongs to another gives rocblas_status_invalid_value, and nothing runs. */
FORGEBLAS_API rocblas_status
forgeblas_xgemm(rocblas_datatype type, forgeblas_order order, rocblas_operation trans_a,
                rocblas_operation trans_b, int64_t m, int64_t n, int64_t k, const void* alpha,
                const void* a, size_t a_offset, int64_t lda, const void* b, size_t b_offset,
                int64_t ldb, const void* beta, void* c, size_t c_offset, int64_t ldc,
                void* workspace, size_t workspace_offset, size_t workspace_size, hipStream_t stream,
                size_t wait_count, const hipEvent_t* wait_for, hipEvent_t signal, int32_t* id);

#endif
