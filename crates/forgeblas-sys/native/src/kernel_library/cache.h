// The kernels that were compiled at run time, on disk. Any number of processes may share them.
#pragma once

#include "files.h"

#include <fcntl.h>
#include <unistd.h>

namespace forgeblas::kernel_library {

/// FNV-1a, in hexadecimal.
inline std::string digest(const std::string& bytes) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char byte : bytes) {
        hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
    char text[17];
    snprintf(text, sizeof text, "%016lx", hash);
    return text;
}

/// Makes the cache's folder if need be.
inline std::string cache_folder() {
    std::string folder = environment("FORGEBLAS_CACHE_DIR");
    if (folder.empty() && !environment("XDG_CACHE_HOME").empty()) {
        folder = environment("XDG_CACHE_HOME") + "/forgeblas";
    } else if (folder.empty() && !environment("HOME").empty()) {
        folder = environment("HOME") + "/.cache/forgeblas";
    } else if (folder.empty()) {
        throw Unusable("there is no folder for compiled kernels: set FORGEBLAS_CACHE_DIR");
    }
    for (size_t end = 0; end != std::string::npos;) {
        end = folder.find('/', end + 1);
        mkdir(folder.substr(0, end).c_str(), 0700);
    }
    return folder;
}

/// A file under a name that no other process has, removed unless it has been renamed.
class Scratch {
  public:
    Scratch(const std::string& prefix, const std::string& content) : path(prefix + ".XXXXXX") {
        const int file = mkostemp(path.data(), O_CLOEXEC);
        const bool written = file >= 0 && write(file, content.data(), content.size()) ==
                                              static_cast<ssize_t>(content.size());
        const int error = errno;
        if (file >= 0) {
            close(file);
        }
        if (!written) {
            unlink(path.c_str());
            throw Unusable("cannot write " + prefix + ": " + strerror(error));
        }
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() { unlink(path.c_str()); }

    void keep_as(const std::string& name) const {
        if (rename(path.c_str(), name.c_str()) != 0) {
            throw Unusable("cannot write " + name + ": " + strerror(errno));
        }
    }

    std::string path;
};

/// A code object, and beside it a record of the entry's format and the object's digest.
class CacheEntry {
  public:
    /// `key` is all that the code depends on.
    explicit CacheEntry(const std::string& key) : stem(cache_folder() + "/" + digest(key)) {}

    const std::string stem;

    std::string object() const { return stem + ".co"; }

    /// False if it is missing or damaged. Throws if a newer forgeblas wrote it, so that it stays.
    bool is_whole() const {
        if (!exists(record())) {
            return false;
        }
        const std::string text = read_file(record());
        const long found =
            text.rfind(heading, 0) == 0 ? strtol(&text[strlen(heading)], nullptr, 10) : 0;
        if (found > format) {
            throw Unusable(record() + ": " + other_format(found, format));
        }
        return exists(object()) && text == record_of(read_file(object()));
    }

    void keep(const Scratch& compiled) const {
        const std::string bytes = read_file(compiled.path);
        check_code_object(bytes);
        compiled.keep_as(object());
        Scratch(stem, record_of(bytes)).keep_as(record());
    }

  private:
    static constexpr long format = 1;
    static constexpr const char* heading = "format = ";

    static std::string record_of(const std::string& bytes) {
        return heading + std::to_string(format) + "\nfnv1a = " + digest(bytes) + "\n";
    }

    std::string record() const { return stem + ".sum"; }
};

} // namespace forgeblas::kernel_library
