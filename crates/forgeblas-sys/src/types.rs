//! `types.h`. A C enum is an integer type with a constant for each value.

#[repr(C)]
pub struct _rocblas_handle([u8; 0]);
#[repr(C)]
pub struct ihipStream_t([u8; 0]);
#[repr(C)]
pub struct ihipEvent_t([u8; 0]);

pub type rocblas_handle = *mut _rocblas_handle;
pub type hipStream_t = *mut ihipStream_t;
pub type hipEvent_t = *mut ihipEvent_t;

pub type rocblas_int = i32;
pub type rocblas_stride = i64;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct rocblas_half {
    pub data: u16,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct rocblas_bfloat16 {
    pub data: u16,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct rocblas_float_complex {
    pub x: f32,
    pub y: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct rocblas_double_complex {
    pub x: f64,
    pub y: f64,
}

pub type rocblas_status = u32;
pub const rocblas_status_success: rocblas_status = 0;
pub const rocblas_status_invalid_handle: rocblas_status = 1;
pub const rocblas_status_not_implemented: rocblas_status = 2;
pub const rocblas_status_invalid_pointer: rocblas_status = 3;
pub const rocblas_status_invalid_size: rocblas_status = 4;
pub const rocblas_status_memory_error: rocblas_status = 5;
pub const rocblas_status_internal_error: rocblas_status = 6;
pub const rocblas_status_perf_degraded: rocblas_status = 7;
pub const rocblas_status_size_query_mismatch: rocblas_status = 8;
pub const rocblas_status_size_increased: rocblas_status = 9;
pub const rocblas_status_size_unchanged: rocblas_status = 10;
pub const rocblas_status_invalid_value: rocblas_status = 11;
pub const rocblas_status_continue: rocblas_status = 12;
pub const rocblas_status_check_numerics_fail: rocblas_status = 13;
pub const rocblas_status_excluded_from_build: rocblas_status = 14;
pub const rocblas_status_arch_mismatch: rocblas_status = 15;

pub type rocblas_operation = u32;
pub const rocblas_operation_none: rocblas_operation = 111;
pub const rocblas_operation_transpose: rocblas_operation = 112;
pub const rocblas_operation_conjugate_transpose: rocblas_operation = 113;

pub type rocblas_fill = u32;
pub const rocblas_fill_upper: rocblas_fill = 121;
pub const rocblas_fill_lower: rocblas_fill = 122;
pub const rocblas_fill_full: rocblas_fill = 123;

pub type rocblas_diagonal = u32;
pub const rocblas_diagonal_non_unit: rocblas_diagonal = 131;
pub const rocblas_diagonal_unit: rocblas_diagonal = 132;

pub type rocblas_side = u32;
pub const rocblas_side_left: rocblas_side = 141;
pub const rocblas_side_right: rocblas_side = 142;
pub const rocblas_side_both: rocblas_side = 143;

pub type rocblas_datatype = u32;
pub const rocblas_datatype_f16_r: rocblas_datatype = 150;
pub const rocblas_datatype_f32_r: rocblas_datatype = 151;
pub const rocblas_datatype_f64_r: rocblas_datatype = 152;
pub const rocblas_datatype_f16_c: rocblas_datatype = 153;
pub const rocblas_datatype_f32_c: rocblas_datatype = 154;
pub const rocblas_datatype_f64_c: rocblas_datatype = 155;
pub const rocblas_datatype_i8_r: rocblas_datatype = 160;
pub const rocblas_datatype_u8_r: rocblas_datatype = 161;
pub const rocblas_datatype_i32_r: rocblas_datatype = 162;
pub const rocblas_datatype_u32_r: rocblas_datatype = 163;
pub const rocblas_datatype_i8_c: rocblas_datatype = 164;
pub const rocblas_datatype_u8_c: rocblas_datatype = 165;
pub const rocblas_datatype_i32_c: rocblas_datatype = 166;
pub const rocblas_datatype_u32_c: rocblas_datatype = 167;
pub const rocblas_datatype_bf16_r: rocblas_datatype = 168;
pub const rocblas_datatype_bf16_c: rocblas_datatype = 169;
pub const rocblas_datatype_invalid: rocblas_datatype = 255;

pub type rocblas_pointer_mode = u32;
pub const rocblas_pointer_mode_host: rocblas_pointer_mode = 0;
pub const rocblas_pointer_mode_device: rocblas_pointer_mode = 1;

pub type rocblas_atomics_mode = u32;
pub const rocblas_atomics_not_allowed: rocblas_atomics_mode = 0;
pub const rocblas_atomics_allowed: rocblas_atomics_mode = 1;

pub type rocblas_math_mode = u32;
pub const rocblas_default_math: rocblas_math_mode = 0;
pub const rocblas_xf32_xdl_math_op: rocblas_math_mode = 1;

pub type rocblas_gemm_algo = u32;
pub const rocblas_gemm_algo_standard: rocblas_gemm_algo = 0;
pub const rocblas_gemm_algo_solution_index: rocblas_gemm_algo = 1;

pub type rocblas_gemm_flags = u32;
pub const rocblas_gemm_flags_none: rocblas_gemm_flags = 0x0;
pub const rocblas_gemm_flags_use_cu_efficiency: rocblas_gemm_flags = 0x2;
pub const rocblas_gemm_flags_fp16_alt_impl: rocblas_gemm_flags = 0x4;
pub const rocblas_gemm_flags_check_solution_index: rocblas_gemm_flags = 0x8;
pub const rocblas_gemm_flags_fp16_alt_impl_rnz: rocblas_gemm_flags = 0x10;
pub const rocblas_gemm_flags_stochastic_rounding: rocblas_gemm_flags = 0x20;

pub type forgeblas_order = i32;
pub const forgeblas_order_row_major: forgeblas_order = 101;
pub const forgeblas_order_column_major: forgeblas_order = 102;
