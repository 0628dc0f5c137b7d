// A kernel of the kernel library: its code, and the problems that it accepts.
#pragma once

#include "code_object.h"
#include "division.h"

namespace forgeblas::kernel_library {

/// The names of the two kernels that go with a shard's products. An index may lack the second.
struct Helpers {
    std::string reduction, realignment;
};

/// How a kernel gets at one problem.
struct Access {
    /// False if the kernel cannot run the problem.
    bool is_possible = false;
    /// The workspace for aligned copies of A and of B; 0 for one that is read where it is.
    size_t copy_a = 0, copy_b = 0;
    /// One set of sums for all of D, and the workspace that is left for such sets.
    size_t sums_bytes = 0, room = 0;
};

class TiledKernel {
  public:
    TiledKernel(const Value& entry, const InputType& input_type, Helpers helpers)
        : parameters(entry["parameters"]), type(input_type), name(entry["name"].text()),
          helpers_(std::move(helpers)) {}

    const Parameters parameters;
    const InputType& type;
    const std::string name;
    /// These can be launched once `load` has succeeded.
    forge::Kernel product, reduction, realignment;

    /// Finds its code, once, in the code object that `locate` returns, which may be null.
    template <class Locate>
    bool load(Locate locate) {
        std::call_once(loading_, [&] {
            CodeObject* file = locate();
            const auto has = [&](forge::Kernel& helper, const std::string& symbol) {
                return symbol.empty() || file->find(helper, symbol, 0);
            };
            loaded_ = file != nullptr && file->find(product, name, most_shared_bytes()) &&
                      has(reduction, helpers_.reduction) && has(realignment, helpers_.realignment);
        });
        return loaded_;
    }

    Access access(const Problem& problem) const {
        constexpr int64_t largest = int64_t{1} << 30;
        const Parameters& p = parameters;
        Access access;
        if (p.transpose_a != (problem.op_a != rocblas_operation_none) ||
            p.transpose_b != (problem.op_b != rocblas_operation_none) ||
            !type.serves(problem.types) ||
            (problem.m | problem.n | problem.k | problem.batch_count) >= largest ||
            (type.is_complex() && !has_aligned_elements(problem)) ||
            (p.is_format_1 && !has_vector_output(problem, p.vector_d))) {
            return access;
        }
        const int64_t tiles = pieces(problem.m, p.block_m) * pieces(problem.n, p.block_n);
        if (tiles > forge::max_grid.x ||
            tiles * problem.batch_count * p.cluster > forge::max_grid.x) {
            return access;
        }
        access.sums_bytes = problem.m * problem.n * problem.batch_count * size_of(type.sum);
        access.copy_a = copy_bytes(problem, stored_a(problem), p.vector_a);
        access.copy_b = copy_bytes(problem, stored_b(problem), p.vector_b);

        const size_t copies = access.copy_a + access.copy_b;
        const size_t usable = forge::min(problem.workspace_size, most_workspace);
        access.is_possible = copies == 0 || (copies <= usable && !problem.pointer_arrays &&
                                             !helpers_.realignment.empty());
        access.room = usable - forge::min(copies, usable);
        return access;
    }

    Division divide(const Problem& problem, const Access& access, int split) const {
        const size_t sets = split > 1 ? access.room / access.sums_bytes : 0;
        return {parameters, problem, split, static_cast<int64_t>(sets)};
    }

    /// The lines that a column of an aligned copy takes.
    int64_t lines_of(const Stored& operand) const {
        return forge::ceil_div(operand.rows * static_cast<int64_t>(size_of(type.input)),
                               forge::tensile::realigned_bytes);
    }

    static int64_t distinct_matrices(const Problem& problem, const Operand& matrix) {
        return matrix.stride != 0 ? problem.batch_count : 1;
    }

  private:
    /// This much keeps the helpers' grids and indices within bounds.
    static constexpr size_t most_workspace = size_t{1} << 30;

    /// Kernels with bulk copies share their code, so each must allow what any of them may take.
    size_t most_shared_bytes() const {
        constexpr size_t on_hopper = size_t{227} * 1024;
        return parameters.bulk ? on_hopper : parameters.shared_bytes;
    }

    size_t copy_bytes(const Problem& problem, const Stored& operand, int vector) const {
        const Operand& matrix = operand.matrix;
        if (parameters.bulk ? suits_bulk_copies(problem, matrix)
                            : is_vectorized(problem, matrix, operand.rows, vector, type.input)) {
            return 0;
        }
        constexpr int64_t too_many = most_workspace / forge::tensile::realigned_bytes + 1;
        const int64_t each = forge::min(lines_of(operand) * operand.columns, too_many);
        const int64_t lines = forge::min(each * distinct_matrices(problem, matrix), too_many);
        // What follows it in the workspace stays aligned to 256 bytes.
        return (lines + lines % 2) * forge::tensile::realigned_bytes;
    }

    Helpers helpers_;
    std::once_flag loading_;
    bool loaded_ = false;
};

} // namespace forgeblas::kernel_library
