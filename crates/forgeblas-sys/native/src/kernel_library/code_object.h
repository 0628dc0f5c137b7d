// A file of kernels, loaded when the first of them is needed.
#pragma once

#include "files.h"

#include <forge/runtime.h>

#include <mutex>
#include <utility>

namespace forgeblas::kernel_library {

class CodeObject {
  public:
    /// `consequence` ends the one warning that a fault in the file gives.
    CodeObject(std::string path, const char* consequence)
        : path_(std::move(path)), consequence_(consequence) {}

    /// Looks a kernel up on the current device. `name` must outlive it.
    bool find(forge::Kernel& kernel, const std::string& name, size_t shared_bytes) {
        const std::lock_guard<std::mutex> lock(mutex_);
        if (warned_ && module_ == nullptr) {
            return false;
        }
        try {
            if (module_ == nullptr) {
                check_code_object(read_file(path_));
                require(forge::load_module(module_, path_.c_str()), "");
            }
            require(forge::find_kernel(kernel, module_, name.c_str()), name + ": ");
            require(forge::allow_shared_bytes(kernel, shared_bytes), name + ": ");
            return true;
        } catch (const Unusable& fault) {
            if (!std::exchange(warned_, true)) {
                warn(path_, fault.what(), consequence_);
            }
            return false;
        }
    }

  private:
    static void require(forge::Status status, const std::string& subject) {
        if (!status.ok()) {
            throw Unusable(subject + status.message);
        }
    }

    std::string path_;
    const char* consequence_;
    std::mutex mutex_;
    forge::Module module_ = nullptr;
    bool warned_ = false;
};

} // namespace forgeblas::kernel_library
