// The solutions that the index files offer one device, read type by type on first use.
#pragma once

#include "tiled_solution.h"

#include <array>
#include <cmath>
#include <deque>
#include <optional>

namespace forgeblas::kernel_library {

constexpr std::array<InputType, 5> input_types{{
    {"f32", rocblas_datatype_f32_r, rocblas_datatype_f32_r},
    {"f64", rocblas_datatype_f64_r, rocblas_datatype_f64_r},
    {"f16", rocblas_datatype_f16_r, rocblas_datatype_f32_r},
    {"bf16", rocblas_datatype_bf16_r, rocblas_datatype_f32_r},
    {"i8", rocblas_datatype_i8_r, rocblas_datatype_i32_r},
}};

constexpr const char* use_fallback =
    "using the fallback kernels (`gfxforge verify` checks an install)";

/// A solution that was built with the library.
struct Prebuilt {
    Prebuilt(const Value& entry, const InputType& type, const std::string& reduction,
             CodeObject& file)
        : index(entry["index"].number(0, INT32_MAX)), solution(entry, type, reduction), file(file) {
    }

    const Solution* ready() {
        return solution.ready([&] { return &file; });
    }

    int32_t index;
    TiledSolution solution;
    CodeObject& file;
};

/// A solution that comes as source.
struct OnDemand {
    OnDemand(const Value& entry, const InputType& type)
        : solution(entry, type, ""), source(entry["source"].text()) {}

    TiledSolution solution;
    std::string source;
    std::optional<CodeObject> file;
};

/// The logarithms of m, n, the batch count and k: sizes are compared by their ratios.
using Key = std::array<float, 4>;

/// A size of the logic, and what is best for it. Without a solution, that is the fallback.
struct Row {
    Key key;
    bool aligned;
    Prebuilt* best;
};

/// All that there is for one type of input.
struct Shelf {
    std::deque<CodeObject> files;
    std::deque<Prebuilt> prebuilt;
    std::deque<OnDemand> on_demand;
    /// For NN, NT, TN and TT.
    std::array<std::vector<Row>, 4> rows;

    Prebuilt* find(int32_t index) {
        for (Prebuilt& entry : prebuilt) {
            if (entry.index == index) {
                return &entry;
            }
        }
        return nullptr;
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
        if (format != forge::tensile::abi_version) {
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
        for (const Value& entry : shard["solutions"].list()) {
            shelf.prebuilt.emplace_back(entry, type, shard["reduction"].text(), file);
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
                Prebuilt* best = shelf.find(row["index"].number(0, INT32_MAX));
                Value::require(best != nullptr);
                shelf.rows[at].push_back(read_row(row, best));
            }
            for (const Value& row : matching["fallbackTable"].list()) {
                shelf.rows[at].push_back(read_row(row, nullptr));
            }
        }
    }

    static Row read_row(const Value& from, Prebuilt* best) {
        Row row{{}, from["aligned"].flag(), best};
        for (size_t axis = 0; axis < row.key.size(); ++axis) {
            row.key[axis] =
                std::log2(static_cast<float>(from["key"].item(axis).number(1, INT32_MAX)));
        }
        return row;
    }

    /// The name of a type, and the stem of a shard for it.
    std::vector<std::pair<std::string, std::string>> stems_;
    std::array<std::once_flag, input_types.size()> filling_;
    std::array<Shelf, input_types.size()> shelves_;
};

} // namespace forgeblas::kernel_library
