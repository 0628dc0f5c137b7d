// The solvers' device code, as one translation unit: starting a HIP compiler costs as much as
// these kernels do. src/kernels.rs declares the functions below, and checks their arguments.
#include "cholesky.h"
#include "elementwise.h"
#include "householder.h"
#include "lu_panel.h"
#include "swap_rows.h"

#include <forgeblas/types.h>

using namespace forgesolver;

/// Mirrors `Outcome` in src/kernels.rs.
struct Outcome {
    rocblas_status status;
    const char* message;
};

static Outcome outcome(Status status) {
    switch (status.error) {
    case forge::Error::none:
        return {rocblas_status_success, status.message};
    case forge::Error::no_device:
    case forge::Error::no_code_for_device:
        return {rocblas_status_arch_mismatch, status.message};
    case forge::Error::out_of_memory:
        return {rocblas_status_memory_error, status.message};
    default:
        return {rocblas_status_internal_error, status.message};
    }
}

extern "C" {

size_t forgesolver_kernel_mailbox_bytes(int32_t rows) {
    constexpr size_t largest = sizeof(lu::Proposal<double>);
    static_assert(sizeof(lu::Proposal<Complex<double>>) <= largest &&
                  sizeof(householder::Share<double>) <= largest &&
                  sizeof(householder::Share<Complex<double>>) <= largest);
    return 2 * ceil_div(rows, panel::lanes) * largest;
}

Outcome forgesolver_kernel_lu(Stream stream, const Block* a, int32_t offset, int32_t* pivots,
                              int32_t* info, void* scratch) {
    return outcome(with_type(a->kind, [&](auto zero) {
        using T = decltype(zero);
        return panel::factor<T>("lu_panel", stream,
                                lu::Panel<T>{{*a, offset, scratch}, pivots, info});
    }));
}

Outcome forgesolver_kernel_swap_rows(Stream stream, const Block* a, const swap::Interchanges* run) {
    return outcome(with_type(
        a->kind, [&](auto zero) { return swap::rows(stream, View<decltype(zero)>(*a), *run); }));
}

Outcome forgesolver_kernel_cholesky(Stream stream, const Block* a, int32_t offset, int32_t* info) {
    return outcome(with_type(a->kind, [&](auto zero) {
        using T = decltype(zero);
        return cholesky::factor<T>(stream, {View<T>(*a), offset, info});
    }));
}

Outcome forgesolver_kernel_householder(Stream stream, const Block* a, int32_t offset, void* tau,
                                       void* scratch) {
    return outcome(with_type(a->kind, [&](auto zero) {
        using T = decltype(zero);
        const householder::Panel<T> work{{*a, offset, scratch}, static_cast<T*>(tau)};
        return panel::factor<T>("householder", stream, work);
    }));
}

Outcome forgesolver_kernel_transfer(Stream stream, const Block* from, const Block* to,
                                    elementwise::Transfer how, double divisor,
                                    const double* norms) {
    const int64_t blocks = ceil_div(from->rows, elementwise::lanes) *
                           ceil_div(from->cols, elementwise::cols_per_block);
    return outcome(launch("transfer", elementwise::transfer_kernel,
                          grid(blocks, elementwise::lanes, stream),
                          elementwise::TransferArgs{*from, *to, how, divisor, norms}));
}

Outcome forgesolver_kernel_norms(Stream stream, const Block* a, bool summed, double* norms) {
    return outcome(launch("norms", elementwise::norms_kernel,
                          grid(a->cols, elementwise::lanes, stream),
                          elementwise::NormsArgs{*a, summed, norms}));
}

Outcome forgesolver_kernel_first_zero(Stream stream, const Block* a, int32_t* info) {
    return outcome(launch("first_zero", elementwise::first_zero_kernel,
                          grid(1, elementwise::lanes, stream),
                          elementwise::FirstZeroArgs{*a, info}));
}
}
