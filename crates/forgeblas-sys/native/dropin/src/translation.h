// hipBLAS's values in rocBLAS's terms, and rocBLAS's statuses in hipBLAS's.
#pragma once

// The layer must know every hipDataType, which an old HIP's headers do not.
#define FORGEBLAS_WITHOUT_HIP
#include <forgeblas/forgeblas.h>
#include <hipblas/hipblas.h>

#include <initializer_list>
#include <type_traits>

namespace forgeblas::hipblas {

inline hipblasStatus_t status_of(rocblas_status status) {
    switch (status) {
    case rocblas_status_success:
    case rocblas_status_size_increased:
    case rocblas_status_size_unchanged:
        return HIPBLAS_STATUS_SUCCESS;
    case rocblas_status_invalid_handle:
        return HIPBLAS_STATUS_NOT_INITIALIZED;
    case rocblas_status_not_implemented:
        return HIPBLAS_STATUS_NOT_SUPPORTED;
    case rocblas_status_invalid_pointer:
    case rocblas_status_invalid_size:
    case rocblas_status_invalid_value:
        return HIPBLAS_STATUS_INVALID_VALUE;
    case rocblas_status_memory_error:
        return HIPBLAS_STATUS_ALLOC_FAILED;
    case rocblas_status_internal_error:
        return HIPBLAS_STATUS_INTERNAL_ERROR;
    case rocblas_status_arch_mismatch:
        return HIPBLAS_STATUS_ARCH_MISMATCH;
    default:
        return HIPBLAS_STATUS_UNKNOWN;
    }
}

inline rocblas_datatype type_of(hipDataType type) {
    switch (type) {
    case HIP_R_16F:
        return rocblas_datatype_f16_r;
    case HIP_R_32F:
        return rocblas_datatype_f32_r;
    case HIP_R_64F:
        return rocblas_datatype_f64_r;
    case HIP_C_16F:
        return rocblas_datatype_f16_c;
    case HIP_C_32F:
        return rocblas_datatype_f32_c;
    case HIP_C_64F:
        return rocblas_datatype_f64_c;
    case HIP_R_8I:
        return rocblas_datatype_i8_r;
    case HIP_R_8U:
        return rocblas_datatype_u8_r;
    case HIP_R_32I:
        return rocblas_datatype_i32_r;
    case HIP_R_32U:
        return rocblas_datatype_u32_r;
    case HIP_C_8I:
        return rocblas_datatype_i8_c;
    case HIP_C_8U:
        return rocblas_datatype_u8_c;
    case HIP_C_32I:
        return rocblas_datatype_i32_c;
    case HIP_C_32U:
        return rocblas_datatype_u32_c;
    case HIP_R_16BF:
        return rocblas_datatype_bf16_r;
    case HIP_C_16BF:
        return rocblas_datatype_bf16_c;
    default:
        return rocblas_datatype_invalid;
    }
}

/// A compute type of the second interface says nothing of real or complex: C's type does.
inline rocblas_datatype type_of(hipblasComputeType_t type, hipDataType c_type) {
    switch (type) {
    case HIPBLAS_COMPUTE_16F:
        return rocblas_datatype_f16_r;
    case HIPBLAS_COMPUTE_32F:
        return c_type == HIP_C_32F ? rocblas_datatype_f32_c : rocblas_datatype_f32_r;
    case HIPBLAS_COMPUTE_64F:
        return c_type == HIP_C_64F ? rocblas_datatype_f64_c : rocblas_datatype_f64_r;
    case HIPBLAS_COMPUTE_32I:
        return rocblas_datatype_i32_r;
    default:
        return rocblas_datatype_invalid;
    }
}

#if hipblasVersionMajor == 2
/// The first interface has rocBLAS's numbers.
inline rocblas_datatype type_of(hipblasDatatype_t type) {
    const bool is_known = (type >= HIPBLAS_R_16F && type <= HIPBLAS_C_64F) ||
                          (type >= HIPBLAS_R_8I && type <= HIPBLAS_C_16B);
    return is_known ? static_cast<rocblas_datatype>(type) : rocblas_datatype_invalid;
}
#endif

/// Translates the arguments of one call, and remembers why it must be refused, if it must.
class Translation {
  public:
    /// The types of a GEMM.
    struct Types {
        rocblas_datatype a, b, c, compute;
    };

    // These have the same numbers in both libraries.
    rocblas_operation operator()(hipblasOperation_t op) {
        return among<rocblas_operation>(op, HIPBLAS_OP_N, HIPBLAS_OP_C);
    }
    rocblas_side operator()(hipblasSideMode_t side) {
        return among<rocblas_side>(side, HIPBLAS_SIDE_LEFT, HIPBLAS_SIDE_BOTH);
    }
    rocblas_fill operator()(hipblasFillMode_t fill) {
        return among<rocblas_fill>(fill, HIPBLAS_FILL_MODE_UPPER, HIPBLAS_FILL_MODE_FULL);
    }
    rocblas_diagonal operator()(hipblasDiagType_t diagonal) {
        return among<rocblas_diagonal>(diagonal, HIPBLAS_DIAG_NON_UNIT, HIPBLAS_DIAG_UNIT);
    }
    rocblas_pointer_mode operator()(hipblasPointerMode_t mode) {
        return among<rocblas_pointer_mode>(mode, HIPBLAS_POINTER_MODE_HOST,
                                           HIPBLAS_POINTER_MODE_DEVICE);
    }
    rocblas_atomics_mode operator()(hipblasAtomicsMode_t mode) {
        return among<rocblas_atomics_mode>(mode, HIPBLAS_ATOMICS_NOT_ALLOWED,
                                           HIPBLAS_ATOMICS_ALLOWED);
    }
    rocblas_math_mode operator()(hipblasMath_t mode) {
        require(static_cast<uint32_t>(mode) <= HIPBLAS_XF32_XDL_MATH, HIPBLAS_STATUS_NOT_SUPPORTED);
        return static_cast<rocblas_math_mode>(mode);
    }
    uint32_t operator()(hipblasGemmFlags_t flags) {
        constexpr uint32_t known =
            HIPBLAS_GEMM_FLAGS_USE_CU_EFFICIENCY | HIPBLAS_GEMM_FLAGS_FP16_ALT_IMPL |
            HIPBLAS_GEMM_FLAGS_CHECK_SOLUTION_INDEX | HIPBLAS_GEMM_FLAGS_FP16_ALT_IMPL_RNZ;
        require((flags & ~known) == 0);
        return flags;
    }

    rocblas_gemm_algo operator()(hipblasGemmAlgo_t algo) {
        require(algo == HIPBLAS_GEMM_DEFAULT);
        return rocblas_gemm_algo_standard;
    }

    template <class Type>
    rocblas_datatype type(Type type) {
        require(type_of(type) != rocblas_datatype_invalid);
        return type_of(type);
    }

    Types types(hipDataType a, hipDataType b, hipDataType c, hipblasComputeType_t compute) {
        const Types types{type_of(a), type_of(b), type_of(c), type_of(compute, c)};
        for (const rocblas_datatype type : {types.a, types.b, types.c, types.compute}) {
            require(type != rocblas_datatype_invalid, HIPBLAS_STATUS_NOT_SUPPORTED);
        }
        return types;
    }

#if hipblasVersionMajor == 2
    Types types(hipblasDatatype_t a, hipblasDatatype_t b, hipblasDatatype_t c,
                hipblasDatatype_t compute) {
        return {type(a), type(b), type(c), type(compute)};
    }
#endif

    /// Calls a function of rocBLAS, unless an argument was refused. Matrices and scalars go as they
    /// are, since both libraries lay out their numbers alike.
    template <class... Parameters, class... Arguments>
    hipblasStatus_t call(rocblas_status (*function)(Parameters...), Arguments... arguments) const {
        return refusal != HIPBLAS_STATUS_SUCCESS
                   ? refusal
                   : status_of(function(as<Parameters>(arguments)...));
    }

  private:
    template <class To, class From>
    static To as(From value) {
        if constexpr (std::is_pointer_v<To>) {
            return reinterpret_cast<To>(value);
        } else {
            return value;
        }
    }

    template <class To>
    To among(uint32_t value, uint32_t first, uint32_t last) {
        require(value >= first && value <= last);
        return static_cast<To>(value);
    }

    void require(bool holds, hipblasStatus_t otherwise = HIPBLAS_STATUS_INVALID_ENUM) {
        if (!holds && refusal == HIPBLAS_STATUS_SUCCESS) {
            refusal = otherwise;
        }
    }

    hipblasStatus_t refusal = HIPBLAS_STATUS_SUCCESS;
};

} // namespace forgeblas::hipblas
