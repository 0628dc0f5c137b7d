// Reading the kernel library's files, which may be missing or damaged.
#pragma once

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <stdexcept>
#include <string>

namespace forgeblas::kernel_library {

/// Why a file is of no use. It never leaves the kernel library: it ends as a warning.
struct Unusable : std::runtime_error {
    using std::runtime_error::runtime_error;
};

inline void warn(const std::string& path, const char* reason, const char* consequence) {
    fprintf(stderr, "forgeblas: warning: %s: %s; %s\n", path.c_str(), reason, consequence);
}

/// Why a stored file of another format is of no use.
inline std::string other_format(long found, long readable) {
    return "format " + std::to_string(found) + " is " + (found > readable ? "newer" : "older") +
           " than this forgeblas, which reads format " + std::to_string(readable);
}

/// The value of an environment variable, or "".
inline std::string environment(const char* name) {
    const char* value = getenv(name);
    return value != nullptr ? value : "";
}

inline bool exists(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0;
}

inline std::string read_file(const std::string& path) {
    constexpr off_t largest = off_t{1} << 28;
    struct stat status{};
    if (stat(path.c_str(), &status) == 0 &&
        (!S_ISREG(status.st_mode) || status.st_size > largest)) {
        throw Unusable("it is not a plain file of at most 256 MiB");
    }
    std::string bytes(static_cast<size_t>(status.st_size), '\0');
    FILE* file = fopen(path.c_str(), "rbe");
    if (file == nullptr) {
        throw Unusable(strerror(errno));
    }
    bytes.resize(fread(bytes.data(), 1, bytes.size(), file));
    fclose(file);
    return bytes;
}

/// The loaders trust a code object's tables, and crash on one that was cut short.
inline void check_code_object(const std::string& bytes) {
    const auto require_inside = [&](uint64_t offset, uint64_t size) {
        if (offset > bytes.size() || size > bytes.size() - offset) {
            throw Unusable("the code object is cut short or damaged");
        }
    };
    const auto read = [&](auto record, uint64_t table, size_t index) {
        require_inside(table, (index + 1) * sizeof record);
        memcpy(&record, &bytes[table + index * sizeof record], sizeof record);
        return record;
    };
    const Elf64_Ehdr header = read(Elf64_Ehdr{}, 0, 0);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64) {
        throw Unusable("it is not a code object");
    }
    for (size_t index = 0; index < header.e_phnum; ++index) {
        const Elf64_Phdr segment = read(Elf64_Phdr{}, header.e_phoff, index);
        require_inside(segment.p_offset, segment.p_filesz);
    }
    for (size_t index = 0; index < header.e_shnum; ++index) {
        const Elf64_Shdr section = read(Elf64_Shdr{}, header.e_shoff, index);
        require_inside(section.sh_offset, section.sh_type == SHT_NOBITS ? 0 : section.sh_size);
    }
}

} // namespace forgeblas::kernel_library
