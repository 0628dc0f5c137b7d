// Compiles a kernel at run time.
//
// The vendors' compilers can crash (hiprtc 5.2 does on a GPU that it does not know), so they run
// in a program of their own, `forgeblas-compile`, which is installed with the kernel library.
#pragma once

#include "cache.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <vector>

namespace forgeblas::kernel_library {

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
    const CacheEntry entry(target + read_file(templates + "/fingerprint") + source);
    if (!entry.is_whole()) {
        const Scratch input(entry.stem, source);
        const Scratch output(entry.stem, "");
        run_program({program, target, templates, input.path, output.path}, entry.stem + ".log");
        entry.keep(output);
    }
    return entry.object();
}

} // namespace forgeblas::kernel_library
