// What an index says of a kernel, and which matrices such a kernel can reach.
#pragma once

#include "message_pack.h"
#include "tensor_map.h"

namespace forgeblas::kernel_library {

/// A type of A and B, under the name that the index gives it.
struct InputType {
    const char* name;
    rocblas_datatype input, sum;

    /// 16-bit inputs may also be the type of the result, and of hgemm's alpha and beta.
    bool serves(Types types) const {
        const auto is_served = [&](rocblas_datatype type) {
            return type == sum || (type == input && size_of(input) == 2);
        };
        return types.input == input && is_served(types.output) && is_served(types.compute);
    }

    bool is_complex() const {
        return input == rocblas_datatype_f32_c || input == rocblas_datatype_f64_c;
    }
};

/// What the host must know of a kernel. The generator's `Kernel` describes each.
struct Parameters {
    explicit Parameters(const Value& from)
        : transpose_a(from["transposeA"].flag()), transpose_b(from["transposeB"].flag()),
          bulk(from["bulk"].flag()), is_format_1(from.find("leastRows") == nullptr),
          overlaps(!is_format_1 && from["overlaps"].flag()),
          splits_in_cluster(!is_format_1 && from["splitsInCluster"].flag()),
          block_m(from["blockM"].number(1, 512)), block_n(from["blockN"].number(1, 512)),
          least_rows(is_format_1 ? block_m : from["leastRows"].number(1, block_m)),
          depth(from["depth"].number(1, 256)), vector_a(from["vectorA"].number(1, 16)),
          vector_b(from["vectorB"].number(1, 16)), vector_d(from["vectorD"].number(1, 16)),
          threads(from["threads"].number(1, 1024)),
          shared_bytes(from["sharedBytes"].number(0, 1 << 18)),
          ring_bytes(is_format_1 ? 0 : from["ringBytes"].number(0, shared_bytes)),
          cluster(from["cluster"].number(1, 4)), resident(from["resident"].number(1, 16)) {}

    bool transpose_a, transpose_b, bulk;
    /// Such a kernel needs D aligned to `vector_d`, and has its boxes and cluster compiled in.
    bool is_format_1;
    /// Whether it may start while the kernel before it ends.
    bool overlaps;
    /// Whether the blocks of a cluster can add up a split tile among themselves.
    bool splits_in_cluster;
    /// A tile can be cut down from `block_m` rows to `least_rows`.
    int block_m, block_n, least_rows;
    int depth, vector_a, vector_b, vector_d;
    int threads, shared_bytes, ring_bytes, cluster, resident;
};

/// A or B as it is stored.
struct Stored {
    const Operand& matrix;
    int64_t rows, columns;
};

inline Stored stored_a(const Problem& p) {
    return p.op_a == rocblas_operation_none ? Stored{p.a, p.m, p.k} : Stored{p.a, p.k, p.m};
}

inline Stored stored_b(const Problem& p) {
    return p.op_b == rocblas_operation_none ? Stored{p.b, p.k, p.n} : Stored{p.b, p.n, p.k};
}

/// Whether every column of a batch of matrices is a whole number of aligned vectors.
inline bool is_vectorized(const Problem& problem, const Operand& matrix, int64_t rows, int vector,
                          rocblas_datatype type) {
    const int64_t stride = problem.batch_count > 1 ? matrix.stride : 0;
    const auto address = reinterpret_cast<uintptr_t>(matrix.data);
    // What a pointer array leads to cannot be seen from the host.
    return vector == 1 ||
           (!problem.pointer_arrays && (address & (vector * size_of(type) - 1)) == 0 &&
            ((rows | matrix.ld | stride) & (vector - 1)) == 0);
}

inline bool has_vector_output(const Problem& problem, int vector) {
    return is_vectorized(problem, problem.c, problem.m, vector, problem.types.output) &&
           is_vectorized(problem, problem.d, problem.m, vector, problem.types.output);
}

/// C aligns a complex number to one of its parts, and the kernels read both at once.
inline bool has_aligned_elements(const Problem& problem) {
    uintptr_t bits = 0;
    for (const Operand* matrix : {&problem.a, &problem.b, &problem.c, &problem.d}) {
        bits |= reinterpret_cast<uintptr_t>(matrix->data);
    }
    return !problem.pointer_arrays && (bits & (size_of(problem.types.input) - 1)) == 0;
}

} // namespace forgeblas::kernel_library
