// What the stand-in takes over from the C library: to be the HIP runtime under any path, to stay in
// child processes, and to see which files are opened. Each function is declared under another name,
// as the C library's headers redefine some of them.

#include "stand_in.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// clang-format off
#define REPLACED(X)                                                                                \
    X(dlopen)                                                                                      \
    X(abort)                                                                                       \
    X(__assert_fail)                                                                               \
    X(open) X(open64) X(openat) X(openat64) X(fopen) X(fopen64) X(access) X(stat) X(stat64)        \
        X(execve) X(execvpe) X(posix_spawn) X(posix_spawnp) X(fexecve) X(system) X(popen)
// clang-format on
#define DECLARE(name) static void* _Atomic real_##name;
#define FIND(name) real_##name = dlsym(RTLD_NEXT, #name);
REPLACED(DECLARE)

#define REPLACE(result, name, ...)                                                                 \
    EXPORT result own_##name(__VA_ARGS__) __asm__(#name);                                          \
    result own_##name(__VA_ARGS__)
// Other libraries' constructors run before this one's.
#define REAL(name) ((__typeof__(&own_##name))(real_##name ? real_##name : dlsym(RTLD_NEXT, #name)))

static _Atomic int named_major;
static _Atomic bool is_in_use;

static const char* last_part(const char* path) {
    const char* slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

// A wheel's copy has a name such as libamdhip64-2c5a1b07.so.6.
static bool take_as_hip(const char* path) {
    const char* name = last_part(path);
    if (strncmp(name, "libamdhip64", strlen("libamdhip64")) != 0) {
        return false;
    }
    const char* version = strstr(name, ".so.");
    if (version != NULL && named_major == 0) {
        named_major = (int)strtol(version + strlen(".so."), NULL, 10);
    }
    is_in_use = true;
    return true;
}

static int look_at_needs(struct dl_phdr_info* object, size_t size, void* unused) {
    (void)size, (void)unused;
    for (int at = 0; at < object->dlpi_phnum; at++) {
        if (object->dlpi_phdr[at].p_type != PT_DYNAMIC) {
            continue;
        }
        const ElfW(Dyn)* first = (const void*)(object->dlpi_addr + object->dlpi_phdr[at].p_vaddr);
        ElfW(Addr) strings = 0;
        for (const ElfW(Dyn)* entry = first; entry->d_tag != DT_NULL; entry++) {
            strings = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : strings;
        }
        // The loader relocates this table only where it is writable.
        strings += strings < object->dlpi_addr ? object->dlpi_addr : 0;
        for (const ElfW(Dyn)* entry = first; entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag == DT_NEEDED) {
                take_as_hip((const char*)(strings + entry->d_un.d_val));
            }
        }
    }
    return named_major;
}

int hip_major(void) {
    if (named_major == 0) {
        dl_iterate_phdr(look_at_needs, NULL);
    }
    return named_major;
}

bool uses_hip(void) {
    return is_in_use;
}

static void on_crash(int number) {
    note_crash(number, false);
    signal(number, SIG_DFL);
    raise(number);
}

// The script that started the program may not look at its status. A program's own handlers stay.
static void watch_for_crashes(void) {
    static const int crashes[] = {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (size_t at = 0; at < sizeof crashes / sizeof *crashes; at++) {
        struct sigaction action;
        if (sigaction(crashes[at], NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
            sigaction(crashes[at],
                      &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK}, NULL);
        }
    }
}

void note_use_of_hip(void) {
    static _Atomic bool is_watching;
    if (!is_watching) {
        is_watching = true;
        watch_for_crashes();
    }
    is_in_use = true;
}

__attribute__((constructor)) static void start(void) {
    REPLACED(FIND)
    // An old C library lacks some, which is not the program's error to find.
    dlerror();
    hip_major();
}

__attribute__((noinline)) static const char* own_path(void) {
    Dl_info own;
    dladdr(socket_name(), &own);
    return own.dli_fname;
}

// This must end in a jump: the loader goes by its caller's address for RUNPATH and $ORIGIN.
REPLACE(void*, dlopen, const char* path, int flags) {
    return REAL(dlopen)(path != NULL && take_as_hip(path) ? own_path() : path, flags);
}

REPLACE(void, abort, void) {
    note_crash(SIGABRT, false);
    REAL(abort)();
}

REPLACE(void, __assert_fail, const char* claim, const char* file, unsigned line,
        const char* function) {
    note_crash(SIGABRT, true);
    REAL(__assert_fail)(claim, file, line, function);
}

static void note_absent(const char* path) {
    if (uses_hip() && errno == ENOENT &&
        (strstr(last_part(path), "Tensile") != NULL || strstr(path, ".hsaco") != NULL)) {
        ASK("absent", path);
    }
}

static void note_read(const char* path, bool is_open) {
    if (!is_open) {
        note_absent(path);
    } else if (uses_hip()) {
        ASK("opened", path);
    }
}

// A runtime that is not the stand-in would find this machine's GPUs, or none.
static bool is_driver(const char* path) {
    if (path == NULL || strcmp(path, "/dev/kfd") != 0) {
        return false;
    }
    unmodelled("the kernel driver, /dev/kfd");
    errno = ENOENT;
    return true;
}

static int after_open(int file, int folder, const char* path, int flags) {
    if ((flags & (O_ACCMODE | O_DIRECTORY | O_CREAT)) == O_RDONLY && path != NULL &&
        (folder == AT_FDCWD || *path == '/')) {
        note_read(path, file >= 0);
    }
    return file;
}

#define OPEN(name, folder, ...)                                                                    \
    va_list rest;                                                                                  \
    va_start(rest, flags);                                                                         \
    const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;              \
    const mode_t mode = has_mode ? va_arg(rest, mode_t) : 0;                                       \
    va_end(rest);                                                                                  \
    return is_driver(path) ? -1 : after_open(REAL(name)(__VA_ARGS__, mode), folder, path, flags)

REPLACE(int, open, const char* path, int flags, ...) {
    OPEN(open, AT_FDCWD, path, flags);
}

REPLACE(int, open64, const char* path, int flags, ...) {
    OPEN(open64, AT_FDCWD, path, flags);
}

REPLACE(int, openat, int folder, const char* path, int flags, ...) {
    OPEN(openat, folder, folder, path, flags);
}

REPLACE(int, openat64, int folder, const char* path, int flags, ...) {
    OPEN(openat64, folder, folder, path, flags);
}

static void* after_fopen(void* file, const char* path, const char* mode) {
    if (*mode == 'r' && path != NULL) {
        note_read(path, file != NULL);
    }
    return file;
}

REPLACE(void*, fopen, const char* path, const char* mode) {
    return after_fopen(REAL(fopen)(path, mode), path, mode);
}

REPLACE(void*, fopen64, const char* path, const char* mode) {
    return after_fopen(REAL(fopen64)(path, mode), path, mode);
}

static int after_probe(int result, const char* path) {
    if (result != 0) {
        note_absent(path);
    }
    return result;
}

REPLACE(int, access, const char* path, int mode) {
    return after_probe(REAL(access)(path, mode), path);
}

REPLACE(int, stat, const char* path, void* facts) {
    return after_probe(REAL(stat)(path, facts), path);
}

REPLACE(int, stat64, const char* path, void* facts) {
    return after_probe(REAL(stat64)(path, facts), path);
}

static const char preload_start[] = "LD_PRELOAD=";

static bool is_preload(const char* variable) {
    return strncmp(variable, preload_start, strlen(preload_start)) == 0;
}

static const char* preload_of(char* const* environment, size_t* count) {
    const char* found = preload_start;
    for (*count = 0; environment != NULL && environment[*count] != NULL; ++*count) {
        found = is_preload(environment[*count]) ? environment[*count] : found;
    }
    return found;
}

static void keep_stand_in(char** kept, char* preload, const char* given, char* const* environment) {
    char* end = stpcpy(preload, given);
    if (strstr(given, preload_list()) == NULL) {
        stpcpy(stpcpy(end, ":"), preload_list());
    }
    for (; environment != NULL && *environment != NULL; environment++) {
        if (!is_preload(*environment)) {
            *kept++ = *environment;
        }
    }
    kept[0] = preload;
    kept[1] = NULL;
}

// Starts a program with the stand-in, whatever its environment. After vfork, only the stack is
// safe.
#define START(name, ...)                                                                           \
    size_t count = 0;                                                                              \
    const char* given = preload_of(environment, &count);                                           \
    char* kept[count + 2];                                                                         \
    char preload[strlen(given) + strlen(preload_list()) + 2];                                      \
    keep_stand_in(kept, preload, given, environment);                                              \
    return REAL(name)(__VA_ARGS__, kept)

REPLACE(int, execve, const char* path, char* const* words, char* const* environment) {
    START(execve, path, words);
}

REPLACE(int, execvpe, const char* name, char* const* words, char* const* environment) {
    START(execvpe, name, words);
}

REPLACE(int, execv, const char* path, char* const* words) {
    return own_execve(path, words, environ);
}

REPLACE(int, execvp, const char* name, char* const* words) {
    return own_execvpe(name, words, environ);
}

REPLACE(int, fexecve, int file, char* const* words, char* const* environment) {
    START(fexecve, file, words);
}

// Makes `words` of the arguments up to a null, and leaves `rest` behind that.
#define GATHER_WORDS(first)                                                                        \
    va_list rest;                                                                                  \
    va_start(rest, first);                                                                         \
    size_t count = 1;                                                                              \
    for (const char* word = (first); word != NULL; word = va_arg(rest, char*)) {                   \
        count++;                                                                                   \
    }                                                                                              \
    va_end(rest);                                                                                  \
    va_start(rest, first);                                                                         \
    char* words[count];                                                                            \
    words[0] = (first);                                                                            \
    for (size_t at = 1; at < count; at++) {                                                        \
        words[at] = va_arg(rest, char*);                                                           \
    }

REPLACE(int, execl, const char* path, char* first, ...) {
    GATHER_WORDS(first)
    va_end(rest);
    return own_execv(path, words);
}

REPLACE(int, execlp, const char* name, char* first, ...) {
    GATHER_WORDS(first)
    va_end(rest);
    return own_execvp(name, words);
}

REPLACE(int, execle, const char* path, char* first, ...) {
    GATHER_WORDS(first)
    char* const* environment = va_arg(rest, char* const*);
    va_end(rest);
    return own_execve(path, words, environment);
}

// The next two take no environment but the process's own.
static void restore_preload(void) {
    size_t count = 0;
    const char* given = preload_of(environ, &count) + strlen(preload_start);
    if (strstr(given, preload_list()) == NULL) {
        char preload[strlen(given) + strlen(preload_list()) + 2];
        stpcpy(stpcpy(stpcpy(preload, given), ":"), preload_list());
        setenv("LD_PRELOAD", preload, true);
    }
}

REPLACE(int, system, const char* line) {
    restore_preload();
    return REAL(system)(line);
}

REPLACE(void*, popen, const char* line, const char* mode) {
    restore_preload();
    return REAL(popen)(line, mode);
}

REPLACE(int, posix_spawn, pid_t* child, const char* path, const void* actions, const void* options,
        char* const* words, char* const* environment) {
    START(posix_spawn, child, path, actions, options, words);
}

REPLACE(int, posix_spawnp, pid_t* child, const char* name, const void* actions, const void* options,
        char* const* words, char* const* environment) {
    START(posix_spawnp, child, name, actions, options, words);
}
