/* Types of the C API. The rocblas_* ones have the values and layouts of rocBLAS 6.4. */
#ifndef FORGEBLAS_TYPES_H
#define FORGEBLAS_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define FORGEBLAS_API extern "C" __attribute__((visibility("default")))
#else
#define FORGEBLAS_API __attribute__((visibility("default")))
#endif

#ifndef ROCBLAS_TYPES_H

/* On the cuda backend these two hold a cudaStream_t and a cudaEvent_t. */
typedef struct ihipStream_t* hipStream_t;
typedef struct ihipEvent_t* hipEvent_t;

/* NOLINTNEXTLINE(bugprone-reserved-identifier): C++ users' mangled names contain the tag */
typedef struct _rocblas_handle* rocblas_handle;

typedef int32_t rocblas_int;
typedef int64_t rocblas_stride;

typedef struct rocblas_half {
    uint16_t data;
} rocblas_half;

typedef struct rocblas_bfloat16 {
    uint16_t data;
} rocblas_bfloat16;

typedef struct rocblas_float_complex {
    float x, y;
} rocblas_float_complex;

typedef struct rocblas_double_complex {
    double x, y;
} rocblas_double_complex;

/* Callers may pass any integer, which C++ only allows of an enum with a stated type. */
#ifdef __cplusplus
#define FORGEBLAS_ENUM(tag) enum tag : uint32_t
#else
#define FORGEBLAS_ENUM(tag) enum tag
#endif

/* clang-format off */
typedef FORGEBLAS_ENUM(rocblas_status_) {
    rocblas_status_success = 0,
    rocblas_status_invalid_handle = 1,
    rocblas_status_not_implemented = 2,
    rocblas_status_invalid_pointer = 3,
    rocblas_status_invalid_size = 4,
    rocblas_status_memory_error = 5,
    rocblas_status_internal_error = 6,
    rocblas_status_perf_degraded = 7,
    rocblas_status_size_query_mismatch = 8,
    rocblas_status_size_increased = 9,
    rocblas_status_size_unchanged = 10,
    rocblas_status_invalid_value = 11,
    rocblas_status_continue = 12,
    rocblas_status_check_numerics_fail = 13,
    rocblas_status_excluded_from_build = 14,
    /* There is no GPU, or the library has no code for the one that there is. */
    rocblas_status_arch_mismatch = 15
} rocblas_status;

typedef FORGEBLAS_ENUM(rocblas_operation_) {
    rocblas_operation_none = 111,
    rocblas_operation_transpose = 112,
    rocblas_operation_conjugate_transpose = 113
} rocblas_operation;

typedef FORGEBLAS_ENUM(rocblas_fill_) {
    rocblas_fill_upper = 121,
    rocblas_fill_lower = 122,
    rocblas_fill_full = 123
} rocblas_fill;

typedef FORGEBLAS_ENUM(rocblas_diagonal_) {
    rocblas_diagonal_non_unit = 131,
    rocblas_diagonal_unit = 132
} rocblas_diagonal;

typedef FORGEBLAS_ENUM(rocblas_side_) {
    rocblas_side_left = 141,
    rocblas_side_right = 142,
    rocblas_side_both = 143
} rocblas_side;

typedef FORGEBLAS_ENUM(rocblas_datatype_) {
    rocblas_datatype_f16_r = 150,
    rocblas_datatype_f32_r = 151,
    rocblas_datatype_f64_r = 152,
    rocblas_datatype_f16_c = 153,
    rocblas_datatype_f32_c = 154,
    rocblas_datatype_f64_c = 155,
    rocblas_datatype_i8_r = 160,
    rocblas_datatype_u8_r = 161,
    rocblas_datatype_i32_r = 162,
    rocblas_datatype_u32_r = 163,
    rocblas_datatype_i8_c = 164,
    rocblas_datatype_u8_c = 165,
    rocblas_datatype_i32_c = 166,
    rocblas_datatype_u32_c = 167,
    rocblas_datatype_bf16_r = 168,
    rocblas_datatype_bf16_c = 169,
    rocblas_datatype_invalid = 255
} rocblas_datatype;

/* Where alpha and beta are read from. */
typedef FORGEBLAS_ENUM(rocblas_pointer_mode_) {
    rocblas_pointer_mode_host = 0,
    rocblas_pointer_mode_device = 1
} rocblas_pointer_mode;

typedef FORGEBLAS_ENUM(rocblas_atomics_mode_) {
    rocblas_atomics_not_allowed = 0,
    rocblas_atomics_allowed = 1
} rocblas_atomics_mode;

typedef FORGEBLAS_ENUM(rocblas_math_mode_) {
    rocblas_default_math = 0,
    rocblas_xf32_xdl_math_op = 1
} rocblas_math_mode;

typedef FORGEBLAS_ENUM(rocblas_gemm_algo_) {
    rocblas_gemm_algo_standard = 0,
    rocblas_gemm_algo_solution_index = 1
} rocblas_gemm_algo;

/* Only check_solution_index changes a call here; the others are accepted as hints. */
typedef FORGEBLAS_ENUM(rocblas_gemm_flags_) {
    rocblas_gemm_flags_none = 0x0,
    rocblas_gemm_flags_use_cu_efficiency = 0x2,
    rocblas_gemm_flags_fp16_alt_impl = 0x4,
    rocblas_gemm_flags_check_solution_index = 0x8,
    rocblas_gemm_flags_fp16_alt_impl_rnz = 0x10,
    rocblas_gemm_flags_stochastic_rounding = 0x20
} rocblas_gemm_flags;
/* clang-format on */

#undef FORGEBLAS_ENUM

#endif /* ROCBLAS_TYPES_H */

#endif
