// The one source file that knows of the kernel library: it finds the files, chooses a solution for
// a problem, and has one compiled for a plan that none suits. docs/kernel-library.md has the rules.

#include "kernel_library.h"

#include "kernel_library/choice.h"
#include "kernel_library/compiler.h"

#include <atomic>

namespace forgeblas::kernel_library {
namespace {

/// The folder beside this library, found before the application can change its working directory.
std::string own_folder() noexcept {
    Dl_info self{};
    const bool known = dladdr(reinterpret_cast<void*>(&own_folder), &self) != 0;
    char* real = known ? realpath(self.dli_fname, nullptr) : nullptr;
    const std::string path = real != nullptr ? real : "./";
    free(real);
    return path.substr(0, path.rfind('/')) + "/rocblas/library";
}

const std::string* const beside_library = new (std::nothrow) std::string(own_folder());

/// Catalogs are never freed, as a GEMM may run while the process exits.
Catalog* catalog_of(int device) {
    constexpr int most_devices = 256;
    static std::array<std::once_flag, most_devices> opening;
    static std::array<Catalog*, most_devices> catalogs;
    if (device < 0 || device >= most_devices) {
        return nullptr;
    }
    std::call_once(opening[device], [&] {
        forge::DeviceInfo info{};
        if (forge::device_info(device, info).ok()) {
            const std::string chosen = environment("ROCBLAS_TENSILE_LIBPATH");
            catalogs[device] = new Catalog(chosen.empty() ? *beside_library : chosen, info.target);
        }
    });
    return catalogs[device];
}

Shelf* shelf_of(int device, Types types) {
    Catalog* catalog = catalog_of(device);
    return catalog != nullptr ? catalog->shelf(types) : nullptr;
}

/// The work of the busiest compute unit, for each k. An element read counts as 32 multiply-adds.
int64_t cost(const TiledSolution& solution, const Problem& problem) {
    const Parameters& p = solution.kernel.parameters;
    const int64_t tiles = Division(p, problem, 1, 0).tiles;
    const int reads = p.block_m * (p.vector_a > 1 ? 1 : 2) + p.block_n * (p.vector_b > 1 ? 1 : 2);
    return forge::ceil_div(tiles, problem.compute_units) * (p.block_m * p.block_n + 32 * reads);
}

/// A solution that is worth compiling because `prebuilt` would mostly multiply padding.
OnDemand* better_than(const TiledSolution& prebuilt, Shelf& shelf, const Problem& problem) {
    constexpr double least_products = 1 << 22;
    const double products = static_cast<double>(problem.m * problem.n) *
                            static_cast<double>(problem.k * problem.batch_count);
    const Parameters& p = prebuilt.kernel.parameters;
    const bool mostly_padding = 2 * problem.m <= p.block_m || 2 * problem.n <= p.block_n;
    // A bulk kernel is held up by memory alone, and a split one by too few tiles.
    if (!mostly_padding || products < least_products || p.bulk || prebuilt.split > 1) {
        return nullptr;
    }
    OnDemand* best = nullptr;
    int64_t least = cost(prebuilt, problem) * 3 / 4;
    for (OnDemand& entry : shelf.on_demand) {
        if (entry.solution.accepts(problem) && cost(entry.solution, problem) < least) {
            least = cost(entry.solution, problem);
            best = &entry;
        }
    }
    return best;
}

/// Null if it cannot be compiled. After one failure, no other kernel is tried.
const Solution* compiled(OnDemand& entry, const Catalog& catalog) {
    constexpr const char* use_prebuilt = "using the prebuilt kernels";
    static std::atomic<bool> given_up{environment("FORGEBLAS_COMPILE") == "0"};
    const bool is_loaded = entry.kernel.load([&]() -> CodeObject* {
        try {
            if (!given_up) {
                return &entry.file.emplace(compile(catalog.folder, catalog.target, entry.source),
                                           use_prebuilt);
            }
        } catch (const Unusable& fault) {
            if (!given_up.exchange(true)) {
                warn(catalog.folder + "/forgeblas-compile", fault.what(), use_prebuilt);
            }
        }
        return nullptr;
    });
    return is_loaded ? &entry.solution : nullptr;
}

template <class Wanted>
std::vector<int32_t> indices(int device, Types types, Wanted wanted) {
    std::vector<int32_t> found;
    if (Shelf* shelf = shelf_of(device, types)) {
        for (Prebuilt& entry : shelf->prebuilt) {
            if (wanted(entry.solution) && entry.is_ready()) {
                found.push_back(entry.index);
            }
        }
    }
    return found;
}

} // namespace

const Solution* choose(const Problem& problem, Effort effort) {
    Shelf* shelf = shelf_of(problem.device, problem.types);
    const auto [prebuilt, solution] = shelf != nullptr ? choose_on(*shelf, problem) : Chosen{};
    if (prebuilt == nullptr) {
        return nullptr;
    }
    OnDemand* better =
        effort == Effort::prepare ? better_than(*solution, *shelf, problem) : nullptr;
    const Solution* fresh =
        better != nullptr ? compiled(*better, *catalog_of(problem.device)) : nullptr;
    return fresh != nullptr ? fresh : prebuilt->is_ready() ? solution : nullptr;
}

const Solution* find(const Problem& problem, int32_t index) {
    Shelf* shelf = shelf_of(problem.device, problem.types);
    Prebuilt* entry = shelf != nullptr ? shelf->find(index) : nullptr;
    return entry != nullptr && entry->is_ready() ? &entry->solution : nullptr;
}

std::vector<int32_t> list(const Problem& problem) {
    return indices(problem.device, problem.types,
                   [&](const Solution& solution) { return solution.accepts(problem); });
}

std::vector<int32_t> list(int device, Types types) {
    return indices(device, types, [](const Solution&) { return true; });
}

} // namespace forgeblas::kernel_library
