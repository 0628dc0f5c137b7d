// The one trace of a process: it starts when this library is loaded, and is written at stop or
// exit.

#include "chrome_json.h"
#include "devices.h"
#include "source.h"

#include <atomic>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace forge::trace {
namespace {

constexpr uint64_t default_cap = 4'000'000;
constexpr int most_devices = 256;

/// Set while the file is open and waits for this process to write it.
std::atomic<bool> collecting = false;
std::atomic<bool> device_was_used[most_devices];

uint64_t cap_from_environment() {
    const char* text = getenv("FORGE_TRACE_MAX_EVENTS");
    if (text == nullptr || *text == '\0') {
        return default_cap;
    }
    if (text[strspn(text, "0123456789")] != '\0') {
        warn("FORGE_TRACE_MAX_EVENTS is '%s', which is not a whole number; using %" PRIu64, text,
             default_cap);
        return default_cap;
    }
    return strtoull(text, nullptr, 10);
}

/// Opens an empty file. If another process is tracing into `path`, it gains this one's ID.
FILE* claim(std::string& path) {
    const std::string id = std::to_string(getpid());
    for (size_t at = path.find("%p"); at != std::string::npos; at = path.find("%p", at)) {
        path.replace(at, 2, id);
    }
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    struct stat facts{};
    if (file < 0 || fstat(file, &facts) != 0) {
        return nullptr;
    }
    if (S_ISREG(facts.st_mode) && flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(file);
        warn("another process is writing %s; this one writes %s.%s", path.c_str(), path.c_str(),
             id.c_str());
        return claim(path += "." + id);
    }
    return !S_ISREG(facts.st_mode) || ftruncate(file, 0) == 0 ? fdopen(file, "w") : nullptr;
}

void stop_at_exit() {
    forgetrace_stop();
}

class Session {
  public:
    Session() {
        const char* wanted = getenv("FORGE_TRACE");
        if (wanted == nullptr || *wanted == '\0') {
            return;
        }
        path = wanted;
        file = claim(path);
        if (file == nullptr) {
            report_failure();
            return;
        }
        collector().set_cap(cap_from_environment());
        if (!source::start()) {
            // What it did set up may still report.
            collector().set_cap(0);
            failed = true;
            return;
        }
        collecting = true;
        // A child holds a copy of its parent's events, and must not write them.
        pthread_atfork(nullptr, nullptr, [] { collecting = false; });
        atexit(stop_at_exit);
    }

    bool stop() {
        if (collecting.exchange(false)) {
            write();
        }
        return !failed;
    }

  private:
    void write() {
        for (int device = 0; device < most_devices; ++device) {
            if (device_was_used[device]) {
                finish(device);
            }
        }
        const Trace trace = source::stop();
        write_chrome_json(file, trace, source::name());
        const bool is_written = ferror(file) == 0;
        if (fclose(file) != 0 || !is_written) {
            report_failure();
        }
        if (trace.dropped != 0) {
            warn("%s holds the first %zu events, and %" PRIu64
                 " more were dropped; FORGE_TRACE_MAX_EVENTS sets the cap",
                 path.c_str(), trace.records.size(), trace.dropped);
        }
        if (trace.lost != 0) {
            warn("%s lacks %" PRIu64 " events that %s did not deliver", path.c_str(), trace.lost,
                 source::name());
        }
    }

    void report_failure() {
        failed = true;
        warn("cannot write %s, which FORGE_TRACE names: %s", path.c_str(), strerror(errno));
    }

    std::string path;
    FILE* file = nullptr;
    std::atomic<bool> failed = false;
};

Session& session() {
    static auto* only = new Session;
    return *only;
}

__attribute__((constructor)) void start_on_load() {
    guarded(session);
}

void note_use(int device) {
    if (device < most_devices && !device_was_used[device].exchange(true)) {
        // Handlers run in reverse. The runtime has now registered its own, and the last flush must
        // come before those.
        atexit(stop_at_exit);
    }
}

} // namespace

void warn(const char* format, ...) {
    char line[2 * 4096 + 256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "forgetrace: %s\n", line);
}

bool is_tracing() {
    session();
    return collecting;
}

void forgetrace_queue(const Operation* operation, bool (*queue)(void*), void* data) {
    Call call(queue, data);
    if (int device = 0; collecting.load(std::memory_order_relaxed) && get_device(device).ok()) {
        guarded([&] { source::queue(*operation, device, call); });
        note_use(device);
    }
    // The work goes on, whatever became of its event.
    call();
}

bool forgetrace_stop() {
    bool is_written = false;
    guarded([&] { is_written = session().stop(); });
    return is_written;
}

} // namespace forge::trace
