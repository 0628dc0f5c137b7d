// Stands in for the HIP runtime while a library loads, and checks that each kernel and variable
// that the library registers is in every code object of its bundle. It needs no GPU.
// Build it with -rdynamic. It prints a line for each name and target, and exits 1 if one is
// missing.

#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstring>

namespace {

struct Wrapper {
    std::uint32_t magic;
    std::uint32_t version;
    const char* bundle;
};

int missing = 0;

std::uint64_t take_number(const char*& cursor) {
    std::uint64_t number = 0;
    std::memcpy(&number, cursor, sizeof number);
    cursor += sizeof number;
    return number;
}

void look_up(const Wrapper* wrapper, const char* name) {
    const char* cursor = wrapper->bundle + std::strlen("__CLANG_OFFLOAD_BUNDLE__");
    for (std::uint64_t entries = take_number(cursor); entries > 0; --entries) {
        const char* code = wrapper->bundle + take_number(cursor);
        const std::uint64_t size = take_number(cursor);
        const int id_length = static_cast<int>(take_number(cursor));
        if (size > 0) {
            const bool found = memmem(code, size, name, std::strlen(name) + 1) != nullptr;
            std::printf("%s %s in %.*s\n", found ? "found" : "MISSING", name, id_length, cursor);
            missing += found ? 0 : 1;
        }
        cursor += id_length;
    }
}

} // namespace

// The runtime's names. Arguments after the ones that matter here are left out.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
const Wrapper* __hipRegisterFatBinary(const Wrapper* wrapper) {
    return wrapper;
}
void __hipUnregisterFatBinary() {}
void __hipRegisterFunction(const Wrapper* wrapper, void* /*stub*/, const char* name) {
    look_up(wrapper, name);
}
void __hipRegisterVar(const Wrapper* wrapper, void* /*shadow*/, const char* name) {
    look_up(wrapper, name);
}
}
// NOLINTEND(bugprone-reserved-identifier)

int main(int count, char** arguments) {
    if (count != 2 || dlopen(arguments[1], RTLD_LAZY) == nullptr) {
        std::puts(count != 2 ? "usage: registrations LIBRARY" : dlerror());
        return 2;
    }
    return missing == 0 ? 0 : 1;
}
