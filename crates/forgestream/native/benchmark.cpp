#include "benchmark.h"

#include "expected.h"
#include "failure.h"

#include <chrono>
#include <cinttypes>
#include <limits>
#include <memory>

namespace forgestream {
namespace {

using Memory = std::unique_ptr<void, forge::Status (*)(void*)>;

Memory pinned_memory(size_t size) {
    void* memory = nullptr;
    check(forge::allocate_pinned(memory, size));
    return {memory, forge::release_pinned};
}

template <class T>
Memory device_array(int64_t elements, const forge::DeviceInfo& device) {
    constexpr size_t bytes_each = 3 * sizeof(T);
    const auto refuse = [&](const char* why) {
        fail(Exit::could_not_run,
             "three arrays of %" PRId64 " elements take %.1f GB, %s the %.1f GB of %s; lower -s",
             elements, static_cast<double>(elements) * bytes_each * 1e-9, why,
             static_cast<double>(device.memory_bytes) * 1e-9, device.name);
    };
    if (static_cast<size_t>(elements) > device.memory_bytes / bytes_each) {
        refuse("which is more than");
    }
    void* memory = nullptr;
    const forge::Status status =
        forge::allocate(memory, forge::ceil_div(elements, piece_size<T>) * sizeof(Piece<T>));
    if (status.error == forge::Error::out_of_memory) {
        refuse("which is more than is free of");
    }
    check(status);
    return {memory, forge::release};
}

/// Compares every element, a few megabytes at a time.
template <class T>
void validate_array(char name, const void* array, int64_t elements, const T (&expected)[period]) {
    const int64_t chunk = forge::min(elements, int64_t{period} * 4096);
    const Memory buffer = pinned_memory(chunk * sizeof(T));
    const T* found = static_cast<const T*>(buffer.get());
    for (int64_t start = 0; start < elements; start += chunk) {
        const int64_t count = forge::min(chunk, elements - start);
        check(forge::copy(buffer.get(), static_cast<const T*>(array) + start, count * sizeof(T),
                          nullptr));
        check(forge::synchronize(forge::Stream{}));
        for (int64_t i = 0, phase = 0; i < count; ++i, phase = phase + 1 < period ? phase + 1 : 0) {
            if (found[i] != expected[phase]) {
                fail(Exit::wrong_result,
                     "validation failed: %c[%" PRId64 "] is %.17g, and should be %.17g", name,
                     start + i, static_cast<double>(found[i]),
                     static_cast<double>(expected[phase]));
            }
        }
    }
}

template <class T>
void validate_dot(double found, double expected, const Arrays<T>& arrays) {
    // No term is negative, so each addition on the way to the total costs at most one rounding.
    const int64_t threads = int64_t{arrays.dot_blocks} * block_threads;
    const int64_t additions = arrays.pieces / threads + block_threads + arrays.dot_blocks + period;
    const double tolerance =
        piece_size<T> * double{std::numeric_limits<T>::epsilon()} +
        static_cast<double>(additions) * std::numeric_limits<double>::epsilon();
    if (!(std::abs(found - expected) <= tolerance * expected)) {
        fail(Exit::wrong_result, "validation failed: Dot gave %.17g, and should give %.17g", found,
             expected);
    }
}

/// Runs a function to its end, and returns Dot's result, or else 0.
template <class T>
double run(Function function, const Arrays<T>& arrays) {
    check(queue(function, arrays));
    check(forge::synchronize(forge::Stream{}));
    double total = 0;
    for (uint32_t block = 0; function == Function::dot && block < arrays.dot_blocks; ++block) {
        total += arrays.sums[block];
    }
    return total;
}

template <class T>
std::vector<Row> measure_with(const Options& options, const forge::DeviceInfo& device) {
    const int64_t elements = options.elements;
    const Memory a = device_array<T>(elements, device);
    const Memory b = device_array<T>(elements, device);
    const Memory c = device_array<T>(elements, device);
    const auto dot_blocks = static_cast<uint32_t>(device.compute_units * dot_blocks_per_unit);
    const Memory sums = pinned_memory(dot_blocks * sizeof(double));
    Arrays<T> arrays{static_cast<Piece<T>*>(a.get()),          static_cast<Piece<T>*>(b.get()),
                     static_cast<Piece<T>*>(c.get()),          elements,
                     forge::ceil_div(elements, piece_size<T>), 0,
                     static_cast<double*>(sums.get()),         dot_blocks};
    check(initialize(arrays));

    std::vector<Row> rows;
    rows.reserve(options.functions.size());
    for (const FunctionInfo& info : options.functions) {
        rows.push_back({info});
    }
    Expected<T> expected;
    // Round 0 loads the kernels and wakes the device.
    for (int64_t round = 0; round <= options.repeats; ++round) {
        arrays.scalar = expected.next_scalar();
        for (Row& row : rows) {
            const Function function = row.info.function;
            const auto before = std::chrono::steady_clock::now();
            const double total = run(function, arrays);
            const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - before;
            if (round > 0) {
                row.min = forge::min(row.min, spent.count());
                row.max = forge::max(row.max, spent.count());
                row.average += (spent.count() - row.average) / static_cast<double>(round);
            }
            expected.apply(function, arrays.scalar);
            if (function == Function::dot) {
                validate_dot(total, expected.dot(elements), arrays);
            }
        }
    }
    validate_array('a', a.get(), elements, expected.a);
    validate_array('b', b.get(), elements, expected.b);
    validate_array('c', c.get(), elements, expected.c);

    for (Row& row : rows) {
        const double bytes = static_cast<double>(elements) * sizeof(T) * row.info.passes;
        row.mbytes_per_second = 1e-6 * bytes / row.min;
    }
    return rows;
}

} // namespace

std::vector<Row> measure(const Options& options, const forge::DeviceInfo& device) {
    return options.is_f32 ? measure_with<float>(options, device)
                          : measure_with<double>(options, device);
}

} // namespace forgestream
