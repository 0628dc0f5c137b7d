// The solutions that the index files offer one device, read type by type on first use.
#pragma once

#include "cost.h"
#include "tiled_solution.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <optional>

namespace forgeblas::kernel_library {

constexpr std::array<InputType, 7> input_types{{
    {"f32", rocblas_datatype_f32_r, rocblas_datatype_f32_r},
    {"f64", rocblas_datatype_f64_r, rocblas_datatype_f64_r},
    {"f16", rocblas_datatype_f16_r, rocblas_datatype_f32_r},
    {"bf16", rocblas_datatype_bf16_r, rocblas_datatype_f32_r},
    {"i8", rocblas_datatype_i8_r, rocblas_datatype_i32_r},
    {"c32", rocblas_datatype_f32_c, rocblas_datatype_f32_c},
    {"c64", rocblas_datatype_f64_c, rocblas_datatype_f64_c},
}};

constexpr const char* use_fallback =
    "using the fallback kernels (`gfxforge verify` checks an install)";

/// A solution that was built with the library.
struct Prebuilt {
    Prebuilt(const Value& entry, const InputType& type, const Helpers& helpers, CodeObject& file)
        : index(entry["index"].number(0, INT32_MAX)), kernel(entry, type, helpers),
          solution(kernel, entry["parameters"]["split"].number(1, 1024)), file(file) {}

    bool is_ready() {
        return kernel.load([&] { return &file; });
    }

    int32_t index;
    TiledKernel kernel;
    TiledSolution solution;
    CodeObject& file;
};

/// A solution that comes as source.
struct OnDemand {
    OnDemand(const Value& entry, const InputType& type)
        : kernel(entry, type, {}), solution(kernel, 1), source(entry["source"].text()) {}

    TiledKernel kernel;
    TiledSolution solution;
    std::string source;
    std::optional<CodeObject> file;
};

/// m, n, the batch count and k.
using Size = std::array<int64_t, 4>;

/// What is best for a size of the logic. Without a solution, that is the fallback.
struct Row {
    /// Whether that size needs no copy of A or B.
    bool aligned;
    Prebuilt* best;
};

/// A kernel that the cost model may choose, with a solution for each split that it considers.
struct Choice {
    Choice(Prebuilt& prebuilt, const Cost& coefficients) : entry(prebuilt), cost(coefficients) {
        for (const int split : {1, 2, 3, 4, 5, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128}) {
            if (split == 1 || entry.kernel.parameters.cluster == 1) {
                solutions.emplace_back(entry.kernel, split);
            }
        }
    }

    Prebuilt& entry;
    Cost cost;
    std::deque<TiledSolution> solutions;
};

inline size_t operation_of(bool transpose_a, bool transpose_b) {
    return (transpose_a ? 2 : 0) + (transpose_b ? 1 : 0);
}

/// All that there is for one type of input.
struct Shelf {
    std::deque<CodeObject> files;
    std::deque<Prebuilt> prebuilt;
    std::deque<OnDemand> on_demand;
    /// For NN, NT, TN and TT.
    std::array<std::map<Size, Row>, 4> rows;
    std::array<std::deque<Choice>, 4> choices;
    std::map<int32_t, Prebuilt*> by_index;

    Prebuilt* find(int32_t index) const {
        const auto found = by_index.find(index);
        return found != by_index.end() ? found->second : nullptr;
    }

    /// The solution that an entry of an index names.
    Prebuilt& named_by(const Value& entry) const {
        Prebuilt* found = find(entry["index"].number(0, INT32_MAX));
        Value::require(found != nullptr);
        return *found;
    }

    void offer(Prebuilt& entry, const Cost& cost) {
        const Parameters& p = entry.kernel.parameters;
        auto& offered = choices[operation_of(p.transpose_a, p.transpose_b)];
        // An index of format 1 has a row for each size, and so names a kernel many times.
        const auto is_same = [&](const Choice& other) {
            return other.entry.kernel.name == entry.kernel.name;
        };
        if (!p.is_format_1 || std::none_of(offered.begin(), offered.end(), is_same)) {
            offered.emplace_back(entry, cost);
        }
    }
};

class Catalog {
  public:
    /// `target` is the device's, with its features.
    Catalog(std::string library_folder, std::string device_target)
        : folder(std::move(library_folder)), target(std::move(device_target)) {
        const std::string path = root_path();
        try {
            const std::string bytes = read_file(path);
            const Value root = parse_index(bytes);
            for (const Value& row : root["library"]["rows"].item(0)["library"]["rows"].list()) {
                stems_.emplace_back(row["predicate"]["value"].item(0).text(),
                                    row["library"]["value"].text());
            }
        } catch (const Unusable& fault) {
            warn(path, fault.what(), use_fallback);
            stems_.clear();
        }
    }

    const std::string folder, target;

    /// Null for the types that only the fallback has.
    Shelf* shelf(Types types) {
        for (size_t at = 0; at < input_types.size(); ++at) {
            if (input_types[at].serves(types)) {
                std::call_once(filling_[at], [&] { fill(shelves_[at], input_types[at]); });
                return &shelves_[at];
            }
        }
        return nullptr;
    }

  private:
    static Value parse_index(const std::string& bytes) {
        Value index = Value::parse(bytes);
        const int format = index["format"].number(0, INT32_MAX);
        if (format < 1 || format > forge::tensile::abi_version) {
            throw Unusable(other_format(format, forge::tensile::abi_version));
        }
        return index;
    }

    std::string root_path() const {
        const auto path_for = [&](const std::string& processor) {
            return folder + "/TensileLibrary_lazy_" + processor + ".dat";
        };
        const std::string own = target.substr(0, target.find(':'));
        // An NVIDIA GPU also runs the code of the earlier minor versions of its architecture.
        for (std::string older = own; own.rfind("sm_", 0) == 0 && older.back() >= '0';
             --older.back()) {
            if (exists(path_for(older))) {
                return path_for(older);
            }
        }
        return path_for(own);
    }

    /// The file for either xnack mode if there is one, else that for the device's mode.
    std::string code_object_path(const std::string& stem) const {
        const char* mode = target.find(":xnack+") != std::string::npos ? "-xnack+" : "-xnack-";
        std::string any = folder + "/" + stem + ".co";
        std::string exact = folder + "/" + stem + mode + ".co";
        return !exists(any) && exists(exact) ? exact : any;
    }

    void fill(Shelf& shelf, const InputType& type) const {
        for (const auto& [type_name, stem] : stems_) {
            if (type_name != type.name) {
                continue;
            }
            const std::string path = folder + "/" + stem + ".dat";
            try {
                const std::string bytes = read_file(path);
                add_shard(shelf, type, parse_index(bytes), stem);
            } catch (const Unusable& fault) {
                warn(path, fault.what(), use_fallback);
                shelf = {};
                return;
            }
        }
    }

    void add_shard(Shelf& shelf, const InputType& type, const Value& shard,
                   const std::string& stem) const {
        CodeObject& file = shelf.files.emplace_back(code_object_path(stem), use_fallback);
        const Value* realignment = shard.find("realignment");
        const Helpers helpers{shard["reduction"].text(),
                              realignment != nullptr ? realignment->text() : ""};
        for (const Value& entry : shard["solutions"].list()) {
            Prebuilt& added = shelf.prebuilt.emplace_back(entry, type, helpers, file);
            shelf.by_index.emplace(added.index, &added);
        }
        for (const Value& entry : shard["onDemand"].list()) {
            shelf.on_demand.emplace_back(entry, type);
        }
        constexpr std::array<const char*, 4> operations{
            "Contraction_l_Ailk_Bljk_Cijk_Dijk", "Contraction_l_Ailk_Bjlk_Cijk_Dijk",
            "Contraction_l_Alik_Bljk_Cijk_Dijk", "Contraction_l_Alik_Bjlk_Cijk_Dijk"};
        for (size_t at = 0; at < operations.size(); ++at) {
            const Value& matching = shard["library"]["map"][operations[at]];
            for (const Value& row : matching["table"].list()) {
                Prebuilt& best = shelf.named_by(row);
                shelf.rows[at][size_of_row(row)] = {row["aligned"].flag(), &best};
                if (const Parameters& p = best.kernel.parameters; p.is_format_1) {
                    shelf.offer(best, Cost(p, size_of(type.input)));
                }
            }
            for (const Value& row : matching["fallbackTable"].list()) {
                shelf.rows[at][size_of_row(row)] = {};
            }
        }
        if (const Value* choices = shard.find("choices")) {
            for (const Value& choice : choices->list()) {
                shelf.offer(shelf.named_by(choice), Cost(choice["cost"]));
            }
        }
    }

    static Size size_of_row(const Value& row) {
        Size size{};
        for (size_t axis = 0; axis < size.size(); ++axis) {
            size[axis] = row["key"].item(axis).number(1, INT32_MAX);
        }
        return size;
    }

    /// The name of a type, and the stem of a shard for it.
    std::vector<std::pair<std::string, std::string>> stems_;
    std::array<std::once_flag, input_types.size()> filling_;
    std::array<Shelf, input_types.size()> shelves_;
};

} // namespace forgeblas::kernel_library
