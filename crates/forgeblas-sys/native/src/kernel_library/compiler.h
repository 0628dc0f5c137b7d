// Compiles a kernel at run time, and keeps the result on disk.
//
// The vendors' compilers can crash (hiprtc 5.2 does on a GPU that it does not know), so they run
// in a program of their own, `forgeblas-compile`, which is installed with the kernel library.
#pragma once

#include "files.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vector>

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

/// Runs a program with its messages sent to `log`, and throws unless it succeeds within a minute.
inline void run_program(std::vector<std::string> words, const std::string& log) {
    std::vector<char*> argv;
    argv.reserve(words.size() + 1);
    for (std::string& word : words) {
        argv.push_back(word.data());
    }
    argv.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child = 0;
    const int error = posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw Unusable(strerror(error));
    }
    // If the application reaps children itself the status stays 0, and the output decides.
    int status = 0;
    constexpr int pause_ms = 5, patience_ms = 60000;
    for (int waited = 0; waitpid(child, &status, WNOHANG) == 0; waited += pause_ms) {
        if (waited == patience_ms) {
            kill(child, SIGKILL);
        }
        poll(nullptr, 0, pause_ms);
    }
    if (status != 0) {
        throw Unusable((WIFSIGNALED(status) ? "the compiler crashed or hung, see "
                                            : "the compiler failed, see ") +
                       log);
    }
    unlink(log.c_str());
}

/// The path of the code object for `source`, from the cache or else newly compiled.
inline std::string compile(const std::string& library_folder, const std::string& target,
                           const std::string& source) {
    const std::string program = library_folder + "/forgeblas-compile";
    const std::string templates = library_folder + "/source";
    // The fingerprint covers the templates, so that an upgrade does not find old kernels.
    const std::string stem =
        cache_folder() + "/" + digest(target + read_file(templates + "/fingerprint") + source);
    std::string object = stem + ".co";
    const std::string sum = stem + ".sum";
    if (exists(object) && exists(sum) && read_file(sum) == digest(read_file(object))) {
        return object;
    }
    const Scratch input(stem, source);
    const Scratch output(stem, "");
    run_program({program, target, templates, input.path, output.path}, stem + ".log");
    const std::string bytes = read_file(output.path);
    check_code_object(bytes);
    output.keep_as(object);
    Scratch(stem, digest(bytes)).keep_as(sum);
    return object;
}

} // namespace forgeblas::kernel_library
