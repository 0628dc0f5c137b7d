// forgeblas-bench [N...]: the rate of N by N by N products and of triangular solves beside the
// vendor's BLAS, and what a call costs beside a bare kernel launch.

#include "bare_launch.h"
#include "vendor.h"

#include <forge/numeric.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr int timed_runs = 9;

void check(rocblas_status status) {
    if (status != rocblas_status_success) {
        throw std::runtime_error(forgeblas_last_error());
    }
}

void check(bool succeeded, const char* otherwise) {
    if (!succeeded) {
        throw std::runtime_error(otherwise);
    }
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

using DeviceMemory = std::unique_ptr<void, decltype(&forgeblas_free)>;

template <class T>
DeviceMemory upload(const std::vector<T>& values) {
    void* memory = nullptr;
    check(forgeblas_malloc(&memory, values.size() * sizeof(T)));
    check(forgeblas_memcpy(memory, values.data(), values.size() * sizeof(T), nullptr));
    check(forgeblas_stream_synchronize(nullptr));
    return {memory, forgeblas_free};
}

template <class T>
std::vector<T> random_square(size_t n) {
    std::vector<T> values(n * n);
    for (T& value : values) {
        value = forge::convert<T>(2 * drand48() - 1);
    }
    return values;
}

template <class T>
DeviceMemory random_matrix(size_t n) {
    return upload(random_square<T>(n));
}

/// A matrix near the identity, so that solving with it again and again keeps numbers in range.
template <class T>
DeviceMemory mild_matrix(size_t n) {
    std::vector<T> values = random_square<T>(n);
    for (size_t i = 0; i < values.size(); ++i) {
        values[i] = values[i] / static_cast<T>(n + 1) + (i % (n + 1) == 0 ? 1 : 0);
    }
    return upload(values);
}

template <class T>
std::vector<T> download(const DeviceMemory& memory, size_t n) {
    std::vector<T> values(n * n);
    check(forgeblas_memcpy(values.data(), memory.get(), n * n * sizeof(T), nullptr));
    check(forgeblas_stream_synchronize(nullptr));
    return values;
}

/// The largest difference between two results, relative to the largest element.
template <class T>
double difference(const std::vector<T>& ours, const std::vector<T>& theirs) {
    double largest = 0;
    double furthest = 0;
    for (size_t i = 0; i < ours.size(); ++i) {
        const auto expected = forge::convert<double>(theirs[i]);
        const double apart = std::abs(forge::convert<double>(ours[i]) - expected);
        check(!std::isnan(apart), "a result is NaN");
        largest = std::max(largest, std::abs(expected));
        furthest = std::max(furthest, apart);
    }
    return furthest / largest;
}

struct Bench {
    rocblas_handle handle = nullptr;
    hipEvent_t start = nullptr, stop = nullptr;
    Vendor vendor;

    /// The median milliseconds between the two events, which `call` records.
    double time(const std::function<void()>& call) const {
        std::vector<double> times;
        for (int run = 0; run < timed_runs; ++run) {
            // The first call keeps the device busy while the host queues the one that counts.
            call();
            call();
            float milliseconds = 0;
            check(forgeblas_event_elapsed_ms(&milliseconds, start, stop));
            times.push_back(milliseconds);
        }
        return median(times);
    }

    template <class T, class Sum>
    void print_rate(const char* label, rocblas_datatype type, rocblas_datatype compute_type,
                    int n) const {
        const DeviceMemory a = random_matrix<T>(n);
        const DeviceMemory b = random_matrix<T>(n);
        const DeviceMemory c = random_matrix<T>(n);
        const Sum one = 1;
        const Sum zero = 0;
        const Product product{type, compute_type, n, &one, a.get(), b.get(), &zero, c.get()};
        const double megaflop = 2e-6 * n * n * n;

        check(rocblas_set_start_stop_events(handle, start, stop));
        const double ours = time([&] { check(run_product(rocblas_gemm_ex, handle, product)); });
        check(rocblas_set_start_stop_events(handle, nullptr, nullptr));
        printf("%-4s %6d %9.3f %10.1f", label, n, ours, megaflop / ours);
        if (vendor.gemm) {
            const std::vector<T> result = download<T>(c, n);
            const double theirs = time([&] {
                check(forgeblas_event_record(start, nullptr));
                check(vendor.gemm(product), "the vendor's GEMM failed");
                check(forgeblas_event_record(stop, nullptr));
            });
            printf(" %10.1f %6.2f %10.1e", megaflop / theirs, theirs / ours,
                   difference(result, download<T>(c, n)));
        } else {
            printf(" %10s %6s %10s", "not found", "-", "-");
        }
        printf("  %s\n", forgeblas_last_solution(handle));
    }

    /// Solves with a triangle of n rows: from both sides for n right-hand sides, then for few.
    template <class T>
    void print_solve_rates(const char* label, rocblas_datatype type, int n) const {
        const DeviceMemory l = mild_matrix<T>(n);
        const std::vector<T> sides = random_square<T>(n);
        const T one = 1;
        for (const auto& [from_right, count] :
             {std::pair{false, n}, {true, n}, {false, std::min(n, 16)}}) {
            DeviceMemory b = upload(sides);
            Solve solve{type, from_right, n, count, &one, l.get(), b.get()};
            const double megaflop = 1e-6 * n * n * count;
            check(rocblas_set_start_stop_events(handle, start, stop));
            const double ours = time([&] { check(run_solve(rocblas_trsm_ex, handle, solve)); });
            check(rocblas_set_start_stop_events(handle, nullptr, nullptr));
            printf("%-4s %-5s %6d %6d %9.3f %10.1f", label, from_right ? "right" : "left", n, count,
                   ours, megaflop / ours);
            if (!vendor.trsm) {
                printf(" %10s %6s %10s\n", "not found", "-", "-");
                continue;
            }
            const std::vector<T> result = download<T>(b, n);
            b = upload(sides);
            solve.b = b.get();
            const double theirs = time([&] {
                check(forgeblas_event_record(start, nullptr));
                check(vendor.trsm(solve), "the vendor's TRSM failed");
                check(forgeblas_event_record(stop, nullptr));
            });
            printf(" %10.1f %6.2f %10.1e\n", megaflop / theirs, theirs / ours,
                   difference(result, download<T>(b, n)));
        }
    }

    /// The host's time for each call, in bursts too short to fill the device's queue. The kinds
    /// of call take turns, so that a change in the machine's load affects them alike.
    void print_call_costs() const {
        constexpr int n = 16, bursts = 301, burst_size = 100;
        const DeviceMemory a = random_matrix<float>(n);
        const DeviceMemory c = random_matrix<float>(n);
        const float one = 1;
        const float zero = 0;
        constexpr auto f32 = rocblas_datatype_f32_r;
        const Product product{f32, f32, n, &one, a.get(), a.get(), &zero, c.get()};
        int32_t id = -1;
        const auto plan = [&] {
            check(forgeblas_xgemm(f32, forgeblas_order_column_major, rocblas_operation_none,
                                  rocblas_operation_none, n, n, n, &one, a.get(), 0, n, a.get(), 0,
                                  n, &zero, c.get(), 0, n, nullptr, 0, 0, nullptr, 0, nullptr,
                                  nullptr, &id));
        };
        struct Kind {
            const char* name;
            std::function<void()> call;
            std::vector<double> microseconds;
        };
        std::vector<Kind> kinds = {
            {"empty kernel", [] { check(bare_launch().ok(), "the launch failed"); }, {}},
            {"resolved", [] { check(resolved_launch().ok(), "the launch failed"); }, {}},
            {"with arguments",
             [] { check(bare_launch_with_arguments().ok(), "the launch failed"); },
             {}},
            {"plan ID", plan, {}},
            {"rocblas_gemm_ex", [&] { check(run_product(rocblas_gemm_ex, handle, product)); }, {}},
        };
        if (vendor.gemm) {
            kinds.push_back({vendor.name,
                             [&] { check(vendor.gemm(product), "the vendor's GEMM failed"); },
                             {}});
        }
        for (int burst = 0; burst < bursts; ++burst) {
            for (Kind& kind : kinds) {
                const auto before = std::chrono::steady_clock::now();
                for (int call = 0; call < burst_size; ++call) {
                    kind.call();
                }
                const std::chrono::duration<double, std::micro> spent =
                    std::chrono::steady_clock::now() - before;
                kind.microseconds.push_back(spent.count() / burst_size);
                check(forgeblas_stream_synchronize(nullptr));
            }
        }
        printf("\n%-16s %12s %6s\n", "call, n = 16", "microseconds", "ratio");
        for (const Kind& kind : kinds) {
            const double cost = median(kind.microseconds);
            printf("%-16s %12.2f %6.2f\n", kind.name, cost, cost / median(kinds[0].microseconds));
        }
    }
};

void run(std::vector<int> sizes) {
    const bool on_host = std::string(forgeblas_backend()) == "cpu";
    if (sizes.empty()) {
        sizes = on_host ? std::vector{65, 256} : std::vector{1024, 4096};
    }
    Bench bench;
    check(rocblas_create_handle(&bench.handle));
    check(forgeblas_event_create(&bench.start));
    check(forgeblas_event_create(&bench.stop));
    bench.vendor = load_vendor();

    char device[256];
    check(forgeblas_device_name(device, sizeof device));
    printf("%s: random data, no transposes, median of %d, rates in GFLOP/s\n\n", device,
           timed_runs);
    printf("%-4s %6s %9s %10s %10s %6s %10s  %s\n", "type", "n", "ms", "forgeblas",
           bench.vendor.name, "ratio", "difference", "solution");
    for (const int n : sizes) {
        bench.print_rate<float, float>("f32", rocblas_datatype_f32_r, rocblas_datatype_f32_r, n);
        bench.print_rate<double, double>("f64", rocblas_datatype_f64_r, rocblas_datatype_f64_r, n);
        bench.print_rate<forge::Half, float>("f16", rocblas_datatype_f16_r, rocblas_datatype_f32_r,
                                             n);
    }
    printf("\nTRSM with a lower triangle, transposed from the right\n");
    printf("%-4s %-5s %6s %6s %9s %10s %10s %6s %10s\n", "type", "side", "n", "count", "ms",
           "forgeblas", bench.vendor.name, "ratio", "difference");
    for (const int n : sizes) {
        bench.print_solve_rates<float>("f32", rocblas_datatype_f32_r, n);
        bench.print_solve_rates<double>("f64", rocblas_datatype_f64_r, n);
    }
    // On the host a call includes its kernel.
    if (!on_host) {
        bench.print_call_costs();
    }
}

} // namespace

int main(int count, char** arguments) {
    try {
        std::vector<int> sizes;
        for (int i = 1; i < count; ++i) {
            char* end = nullptr;
            const long size = strtol(arguments[i], &end, 10);
            check(*end == '\0' && size > 0 && size <= 65536,
                  "each argument must be a size from 1 to 65536");
            sizes.push_back(static_cast<int>(size));
        }
        run(sizes);
        return 0;
    } catch (const std::exception& error) {
        fprintf(stderr, "error: %s\n", error.what());
        return 1;
    }
}
