#include "call.h"

#include "checks.h"
#include "fallback.h"
#include "handle.h"
#include "traced_launch.h"

namespace forgeblas {
namespace {

/// Makes the checks that need no pointer, and adds the handle's part of the problem.
rocblas_status begin(rocblas_handle handle, Call& call) {
    if (handle == nullptr) {
        return null_handle();
    }
    Problem& p = call.problem;
    if (call.is_gemmt && p.fill != rocblas_fill_lower && p.fill != rocblas_fill_upper) {
        return fail(rocblas_status_invalid_value, "uplo is neither lower nor upper");
    }
    FORGEBLAS_TRY(check_shape(p));
    simplify_transposes(p);
    take_from_handle(handle, p);
    return rocblas_status_success;
}

rocblas_status check_ex_types(const Call& call) {
    const Problem& p = call.problem;
    if (!call.is_ex) {
        return rocblas_status_success;
    }
    if (call.c_type != p.types.output && p.c.data == p.d.data && p.d.data != nullptr) {
        return fail(rocblas_status_invalid_value, "C and D are one matrix, but their types differ");
    }
    if (call.b_type != p.types.input || call.c_type != p.types.output) {
        return fail(rocblas_status_not_implemented, "A and B must have one type, as must C and D");
    }
    return check_types(p.types);
}

rocblas_status read_scalars(rocblas_handle handle, Call& call) {
    Problem& p = call.problem;
    if (call.beta == nullptr || (call.alpha == nullptr && p.k != 0)) {
        return fail(rocblas_status_invalid_pointer, "alpha or beta is null");
    }
    p.alpha = p.k != 0 ? scalar_at(handle, p.types.compute, call.alpha) : Scalar{};
    p.beta = scalar_at(handle, p.types.compute, call.beta);
    // Kernels read scalars on the device themselves. Only a null matrix makes the host wait for
    // them, as they decide whether it is an error.
    if (p.c.data == nullptr || (p.k != 0 && (p.a.data == nullptr || p.b.data == nullptr))) {
        FORGEBLAS_TRY(report(bring_to_host(p.alpha, p)));
        FORGEBLAS_TRY(report(bring_to_host(p.beta, p)));
    }
    return rocblas_status_success;
}

/// The solution that the call names, or else the best. Null if the named one cannot run it.
const Solution* select(const Call& call) {
    const Problem& p = call.problem;
    const int32_t index = call.solution_index;
    if (index <= 0 || lacks_product(p)) {
        return &best_solution(p, kernel_library::Effort::lookup);
    }
    const Solution* named = index < kernel_library::first_index ? fallback::find(index)
                                                                : kernel_library::find(p, index);
    return named != nullptr && named->accepts(p) ? named : nullptr;
}

rocblas_status unsuitable_solution() {
    return fail(
        rocblas_status_invalid_value,
        "solution_index cannot run this call; rocblas_gemm_ex_get_solutions lists those that can");
}

/// Notes the workspace that the call would use. Its pointers may all be null.
rocblas_status answer_size_query(rocblas_handle handle, Call& call) {
    Problem& p = call.problem;
    if (is_empty(p)) {
        return rocblas_status_size_unchanged;
    }
    FORGEBLAS_TRY(check_ex_types(call));
    p.alpha = one(p.types.compute);
    p.workspace_size = Workspace::limit;
    const Solution* solution = select(call);
    if (solution == nullptr) {
        return unsuitable_solution();
    }
    const size_t needed = solution->workspace_bytes(p);
    if (needed <= handle->queried_size) {
        return rocblas_status_size_unchanged;
    }
    handle->queried_size = needed;
    return rocblas_status_size_increased;
}

forge::Status launch_with_workspace(rocblas_handle handle, const Solution& solution, Problem& p) {
    const size_t needed = solution.workspace_bytes(p);
    if (needed != 0 && !handle->workspace.acquire(p, needed)) {
        lend_workspace(p, nullptr, 0);
        return launch_best(handle, p);
    }
    handle->last_solution = solution.name();
    FORGE_TRY(traced_launch(solution, p));
    return needed != 0 ? handle->workspace.mark_used(p.stream) : forge::Status{};
}

rocblas_status run_unguarded(rocblas_handle handle, Call& call) {
    FORGEBLAS_TRY(begin(handle, call));
    if (handle->in_size_query) {
        return answer_size_query(handle, call);
    }
    Problem& p = call.problem;
    handle->last_solution = "";
    if (is_empty(p)) {
        return report(finish_without_kernels(p));
    }
    FORGEBLAS_TRY(read_scalars(handle, call));
    // Only the typed functions return early without looking at their matrices.
    if (call.is_ex || !changes_nothing(p)) {
        FORGEBLAS_TRY(check_operands(p));
        FORGEBLAS_TRY(check_ex_types(call));
    }
    if (changes_nothing(p)) {
        return report(finish_without_kernels(p));
    }
    const Solution* solution = select(call);
    if (solution == nullptr) {
        return unsuitable_solution();
    }
    if ((call.flags & rocblas_gemm_flags_check_solution_index) != 0) {
        return rocblas_status_success;
    }
    return report(launch_with_workspace(handle, *solution, p));
}

/// Answers a request for solutions: the kernel library's first, then the fallback's.
rocblas_status write_list(std::vector<int32_t> indices, const std::vector<int32_t>& fallbacks,
                          rocblas_int* list, rocblas_int* size) {
    if (size == nullptr) {
        return null_argument();
    }
    if (list != nullptr && *size < 0) {
        return fail(rocblas_status_invalid_size, "the size of the list is negative");
    }
    indices.insert(indices.end(), fallbacks.begin(), fallbacks.end());
    const auto count = static_cast<rocblas_int>(indices.size());
    *size = list != nullptr ? forge::min(*size, count) : count;
    for (rocblas_int i = 0; list != nullptr && i < *size; ++i) {
        list[i] = indices[i];
    }
    return rocblas_status_success;
}

} // namespace

void take_from_handle(rocblas_handle handle, Problem& p) {
    p.device = handle->device;
    p.compute_units = handle->compute_units;
    p.stream = handle->stream;
    p.start = handle->start;
    p.stop = handle->stop;
    handle->workspace.offer(p);
}

Scalar scalar_at(rocblas_handle handle, rocblas_datatype type, const void* address) {
    return handle->pointer_mode == rocblas_pointer_mode_host ? host_scalar(type, address)
                                                             : Scalar{address};
}

forge::Status bring_to_host(Scalar& scalar, const Problem& problem) {
    if (scalar.on_device == nullptr) {
        return {};
    }
    FORGE_TRY(forge::copy(scalar.value, scalar.on_device, size_of(problem.types.compute),
                          problem.stream));
    scalar.on_device = nullptr;
    return forge::synchronize(problem.stream);
}

forge::Status finish_without_kernels(const Problem& p) {
    for (forge::Event event : {p.start, p.stop}) {
        if (event != nullptr) {
            FORGE_TRY(forge::record(event, p.stream));
        }
    }
    return {};
}

forge::Status launch_best(rocblas_handle handle, Problem& p) {
    return launch_with_workspace(handle, best_solution(p, kernel_library::Effort::lookup), p);
}

const Solution& best_solution(const Problem& problem, kernel_library::Effort effort) {
    const bool has_offset = (problem.a.offset | problem.b.offset | problem.d.offset) != 0;
    const Solution* tuned =
        lacks_product(problem) || has_offset ? nullptr : kernel_library::choose(problem, effort);
    return tuned != nullptr ? *tuned : fallback::choose(problem);
}

rocblas_status run(rocblas_handle handle, Call call) {
    return guarded([&] { return run_unguarded(handle, call); });
}

rocblas_status list_solutions(rocblas_handle handle, Call call, rocblas_int* list,
                              rocblas_int* size) {
    return guarded([&] {
        FORGEBLAS_TRY(begin(handle, call));
        Problem& p = call.problem;
        if (is_empty(p)) {
            return write_list({}, {}, list, size);
        }
        FORGEBLAS_TRY(read_scalars(handle, call));
        FORGEBLAS_TRY(check_operands(p));
        FORGEBLAS_TRY(check_ex_types(call));
        return write_list(lacks_product(p) ? std::vector<int32_t>{} : kernel_library::list(p),
                          fallback::list(&p), list, size);
    });
}

rocblas_status list_solutions(rocblas_handle handle, Types types, rocblas_int* list,
                              rocblas_int* size) {
    if (handle == nullptr) {
        return null_handle();
    }
    FORGEBLAS_TRY(check_types(types));
    return guarded([&] {
        return write_list(kernel_library::list(handle->device, types), fallback::list(nullptr),
                          list, size);
    });
}

} // namespace forgeblas
