// <forgeblas/plan.h>

#include "call.h"
#include "checks.h"
#include "handle.h"
#include "traced_launch.h"

#include <forge/numeric.h>

#include <array>
#include <atomic>
#include <map>
#include <mutex>

namespace forgeblas {
namespace {

/// The numbers that a plan is for.
using Geometry = std::array<int64_t, 12>;

struct Plan {
    Geometry geometry;
    int compute_units;
    /// Null for an empty problem.
    const Solution* solution;
};

/// Plans are never removed or moved, so finding one by its ID takes no lock.
class PlanCache {
  public:
    const Plan* get(int32_t id) const {
        return id < count.load(std::memory_order_acquire) ? &pages[id / page_size][id % page_size]
                                                          : nullptr;
    }

    /// The ID of a geometry, or -1.
    int32_t find(const Geometry& geometry) {
        const std::lock_guard lock(mutex);
        const auto found = ids.find(geometry);
        return found != ids.end() ? found->second : -1;
    }

    /// If two threads prepare one geometry at once, both get the ID of the first.
    int32_t insert(const Plan& plan) {
        const std::lock_guard lock(mutex);
        const int32_t id = count.load(std::memory_order_relaxed);
        if (id == page_size * page_count) {
            throw std::bad_alloc();
        }
        Plan*& page = pages[id / page_size];
        if (page == nullptr) {
            page = new Plan[page_size];
        }
        const auto [entry, is_new] = ids.emplace(plan.geometry, id);
        if (is_new) {
            page[id % page_size] = plan;
            count.store(id + 1, std::memory_order_release);
        }
        return entry->second;
    }

  private:
    static constexpr int32_t page_size = 1024, page_count = 4096;
    Plan* pages[page_count] = {};
    std::atomic<int32_t> count = 0;
    std::mutex mutex;
    std::map<Geometry, int32_t> ids;
};

PlanCache& plans() {
    // Never destroyed, as other threads may still be calling while the process exits.
    static auto* cache = new PlanCache;
    return *cache;
}

rocblas_status prepare(Problem problem, const Geometry& geometry, int32_t& id) {
    id = plans().find(geometry);
    if (id < 0) {
        FORGEBLAS_TRY(report(current_device(problem.device, problem.compute_units)));
        // The plan serves any alpha, whatever this call's is.
        problem.alpha = one(problem.types.compute);
        const Solution* solution =
            is_empty(problem) ? nullptr : &best_solution(problem, kernel_library::Effort::prepare);
        id = plans().insert({geometry, problem.compute_units, solution});
    }
    return rocblas_status_success;
}

bool is_16_bit(rocblas_datatype type) {
    return type == rocblas_datatype_f16_r || type == rocblas_datatype_bf16_r;
}

/// A scalar of the matrices' type, in the compute type.
Scalar widen(rocblas_datatype type, const void* value) {
    if (!is_16_bit(type)) {
        return host_scalar(type, value);
    }
    const uint16_t bits = *static_cast<const uint16_t*>(value);
    const float wide = type == rocblas_datatype_f16_r ? forge::to_float(forge::Half{bits})
                                                      : forge::to_float(forge::BFloat16{bits});
    return host_scalar(rocblas_datatype_f32_r, &wide);
}

Operand at_offset(const void* data, size_t offset, rocblas_datatype type, int64_t ld) {
    char* first = static_cast<char*>(const_cast<void*>(data));
    return {first != nullptr ? first + offset * size_of(type) : nullptr, ld};
}

/// A row-major C is the column-major transpose of itself, and (A B)^T = B^T A^T.
void to_column_major(Problem& problem) {
    std::swap(problem.a, problem.b);
    std::swap(problem.op_a, problem.op_b);
    std::swap(problem.m, problem.n);
}

forge::Status run_plan(const Plan& plan, Problem& problem, bool has_work) {
    if (!has_work) {
        return problem.stop != nullptr ? forge::record(problem.stop, problem.stream)
                                       : forge::Status{};
    }
    problem.compute_units = plan.compute_units;
    // Offsets are not part of a geometry, so this call may lack the alignment that the first had.
    const bool suits = !lacks_product(problem) && plan.solution->accepts(problem);
    return traced_launch(
        suits ? *plan.solution : best_solution(problem, kernel_library::Effort::lookup), problem);
}

} // namespace
} // namespace forgeblas

using namespace forgeblas;

rocblas_status forgeblas_xgemm(rocblas_datatype type, forgeblas_order order,
                               rocblas_operation trans_a, rocblas_operation trans_b, int64_t m,
                               int64_t n, int64_t k, const void* alpha, const void* a,
                               size_t a_offset, int64_t lda, const void* b, size_t b_offset,
                               int64_t ldb, const void* beta, void* c, size_t c_offset, int64_t ldc,
                               void* workspace, size_t workspace_offset, size_t workspace_size,
                               hipStream_t stream, size_t wait_count, const hipEvent_t* wait_for,
                               hipEvent_t signal, int32_t* id) {
    if (order != forgeblas_order_column_major && order != forgeblas_order_row_major) {
        return fail(rocblas_status_invalid_value, "order is not a forgeblas_order");
    }
    Problem p;
    p.types = {type, type, is_16_bit(type) ? rocblas_datatype_f32_r : type};
    p.op_a = trans_a;
    p.op_b = trans_b;
    p.m = m;
    p.n = n;
    p.k = k;
    p.a = at_offset(a, a_offset, type, lda);
    p.b = at_offset(b, b_offset, type, ldb);
    p.c = p.d = at_offset(c, c_offset, type, ldc);
    p.stream = stream;
    p.stop = signal;
    if (workspace != nullptr) {
        lend_workspace(p, static_cast<char*>(workspace) + workspace_offset, workspace_size);
    }
    if (order == forgeblas_order_row_major) {
        to_column_major(p);
    }
    FORGEBLAS_TRY(check_shape(p));
    FORGEBLAS_TRY(check_types(p.types));
    simplify_transposes(p);
    if (id == nullptr || alpha == nullptr || beta == nullptr ||
        (wait_count != 0 && wait_for == nullptr)) {
        return fail(rocblas_status_invalid_pointer, "id, alpha, beta or wait_for is null");
    }
    p.alpha = k != 0 ? widen(type, alpha) : Scalar{};
    p.beta = widen(type, beta);
    const bool has_work = !is_empty(p) && !changes_nothing(p);
    if (has_work) {
        FORGEBLAS_TRY(check_operands(p));
    }

    // Asking the runtime is a noticeable part of a call's cost.
    static const bool has_one_device = forge::device_count() == 1;
    if (!has_one_device) {
        FORGEBLAS_TRY(report(forge::get_device(p.device)));
    }
    const auto lent = static_cast<int64_t>(workspace != nullptr ? workspace_size : 0);
    const Geometry geometry{p.device, type, order, trans_a, trans_b, m, n, k, lda, ldb, ldc, lent};
    return guarded([&] {
        if (*id < 0) {
            FORGEBLAS_TRY(prepare(p, geometry, *id));
        }
        const Plan* plan = plans().get(*id);
        if (plan == nullptr || plan->geometry != geometry) {
            return fail(rocblas_status_invalid_value,
                        "the ID was not prepared for this geometry; pass a negative one");
        }
        for (size_t i = 0; i < wait_count; ++i) {
            FORGEBLAS_TRY(forgeblas_stream_wait_event(stream, wait_for[i]));
        }
        return report(run_plan(*plan, p, has_work));
    });
}
