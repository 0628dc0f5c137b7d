// forgeblas-compile TARGET TEMPLATES SOURCE OUTPUT
//
// Compiles one generated kernel with hiprtc or NVRTC, or on the cpu backend with the host's
// compiler. forgeblas runs it as a child process, so that a compiler's crash harms nothing else.

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <initializer_list>
#include <string>

namespace {

[[noreturn]] void fail(const std::string& what, const char* detail = "") {
    fprintf(stderr, "forgeblas-compile: %s%s\n", what.c_str(), detail);
    exit(1);
}

std::string read_file(const char* path) {
    FILE* file = fopen(path, "r");
    if (file == nullptr) {
        fail("cannot read ", path);
    }
    std::string text;
    for (int byte = fgetc(file); byte != EOF; byte = fgetc(file)) {
        text.push_back(static_cast<char>(byte));
    }
    fclose(file);
    return text;
}

/// hiprtc and NVRTC have the same functions, under two prefixes.
class Compiler {
  public:
    Compiler(const char* prefix, std::initializer_list<const char*> libraries) : prefix_(prefix) {
        for (const char* name : libraries) {
            library_ = dlopen(name, RTLD_NOW);
            if (library_ != nullptr) {
                return;
            }
        }
        fail("the loader does not find ", *libraries.begin());
    }

    /// `product` is what the compiler calls its output.
    std::string compile(const std::string& source, std::initializer_list<const char*> options,
                        const char* product) {
        if (call("CreateProgram", &program_, source.c_str(), "kernel.cpp", 0, nullptr, nullptr) !=
                0 ||
            call("CompileProgram", program_, static_cast<int>(options.size()), options.begin()) !=
                0) {
            fail("the kernel does not compile\n", get("ProgramLog").c_str());
        }
        return get(product);
    }

  private:
    template <class... Arguments>
    int call(const std::string& name, Arguments... arguments) const {
        void* function = dlsym(library_, (prefix_ + name).c_str());
        if (function == nullptr) {
            fail("the compiler's library lacks " + prefix_ + name);
        }
        return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
    }

    std::string get(const std::string& what) const {
        size_t size = 0;
        call("Get" + what + "Size", program_, &size);
        std::string bytes(size, '\0');
        call("Get" + what, program_, bytes.data());
        return bytes;
    }

    std::string prefix_;
    void* library_ = nullptr;
    void* program_ = nullptr;
};

[[noreturn]] void compile_for_host(const char* include, const char* source, const char* output) {
    const char* chosen = getenv("CXX");
    const char* compiler = chosen != nullptr ? chosen : "c++";
    execlp(compiler, compiler, "-std=c++17", "-O3", "-shared", "-fPIC", "-fvisibility=hidden",
           "-fno-strict-aliasing", "-fwrapv", include, "-x", "c++", source, "-o", output, nullptr);
    fail("cannot run ", compiler);
}

} // namespace

int main(int count, char** words) try {
    if (count != 5) {
        fail("usage: forgeblas-compile TARGET TEMPLATES SOURCE OUTPUT");
    }
    const std::string target = words[1];
    const std::string include = std::string("-I") + words[2];
    if (target == "cpu") {
        compile_for_host(include.c_str(), words[3], words[4]);
    }
    const std::string architecture = "--gpu-architecture=" + target;
    const std::string source = read_file(words[3]);
    const std::string code =
        target.rfind("sm_", 0) == 0
            ? Compiler("nvrtc", {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so"})
                  .compile(source, {architecture.c_str(), include.c_str(), "-std=c++17"}, "CUBIN")
            // In ROCm 5.2, hiprtc is a part of the runtime.
            : Compiler("hiprtc",
                       {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5", "libamdhip64.so.5"})
                  .compile(source,
                           {architecture.c_str(), include.c_str(), "-std=c++17", "-O3",
                            "-fno-strict-aliasing"},
                           "Code");
    FILE* output = fopen(words[4], "wb");
    if (output == nullptr || fwrite(code.data(), 1, code.size(), output) != code.size() ||
        fclose(output) != 0) {
        fail("cannot write ", words[4]);
    }
    return 0;
} catch (...) {
    return 1;
}
