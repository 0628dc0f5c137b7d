// Questions to gfxforge. Each has a connection of its own, so threads, fork and programs that close
// all their files need no care.

#include "stand_in.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

// gfxforge writes two strings over this before the library is loaded.
char settings[512] = "@SETTINGS@";

const char* socket_name(void) {
    return settings;
}

const char* preload_list(void) {
    return settings + strlen(settings) + 1;
}

static bool send_all(int peer, const void* data, size_t size) {
    for (size_t sent = 0; sent < size;) {
        const ssize_t count = send(peer, (const char*)data + sent, size - sent, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR) {
            return false;
        }
        sent += count < 0 ? 0 : (size_t)count;
    }
    return true;
}

static bool send_text(int peer, const char* text) {
    return text != NULL ? send_all(peer, text, strlen(text) + 1) : send_all(peer, "", 1);
}

static bool receive_all(int peer, void* data, size_t size) {
    for (size_t received = 0; received < size;) {
        const ssize_t count = recv(peer, (char*)data + received, size - received, 0);
        if (count == 0 || (count < 0 && errno != EINTR)) {
            return false;
        }
        received += count < 0 ? 0 : (size_t)count;
    }
    return true;
}

static bool reach(int peer) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const size_t length = strlen(socket_name());
    memcpy(address.sun_path + 1, socket_name(), length + 1);
    const socklen_t size = offsetof(struct sockaddr_un, sun_path) + 1 + length;
    while (connect(peer, (struct sockaddr*)&address, size) != 0) {
        if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

static bool converse(int peer, const Question* question, Answer* answer) {
    const uint64_t major = hip_major();
    if (!reach(peer) || !send_all(peer, &major, sizeof major) ||
        !send_all(peer, question->numbers, sizeof question->numbers) ||
        !send_text(peer, question->verb) || !send_text(peer, question->text) ||
        !send_text(peer, getenv("HSA_OVERRIDE_GFX_VERSION")) ||
        !send_text(peer, getenv("HSA_XNACK"))) {
        return false;
    }
    const uint64_t wants_memory = UINT64_MAX;
    struct {
        uint64_t status;
        union {
            uint64_t value;
            const void* memory;
        };
        uint64_t size;
    } reply;
    while (receive_all(peer, &reply, sizeof reply)) {
        if (reply.status != wants_memory) {
            *answer = (Answer){(Status)reply.status, reply.value};
            return receive_all(peer, question->into, reply.size);
        }
        // Memory that is not there is an error of the system call, and no crash.
        if (!send_all(peer, reply.memory, reply.size)) {
            shutdown(peer, SHUT_WR);
        }
    }
    return false;
}

// gfxforge answers one question at a time, so a second from within the first would wait for ever.
static _Thread_local bool is_asking __attribute__((tls_model("initial-exec")));

Answer ask(Question question) {
    const int earlier_errno = errno;
    note_use_of_hip();
    is_asking = true;
    Answer answer = {no_device, 0};
    const int peer = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (!converse(peer, &question, &answer)) {
        dprintf(STDERR_FILENO, "gfxforge rehearse is out of this process's reach: %s\n",
                strerror(errno));
        _exit(125);
    }
    close(peer);
    is_asking = false;
    errno = earlier_errno;
    return answer;
}

Status unmodelled(const char* what) {
    ASK("unmodelled", what);
    return done(not_supported);
}

void note_crash(int signal, bool is_assertion) {
    static _Atomic pid_t told;
    if (uses_hip() && !is_asking && atomic_exchange(&told, getpid()) != getpid()) {
        ASK("crashed", program_invocation_short_name, {signal, is_assertion && has_read_results()});
    }
}

static _Atomic bool has_launched, shares_memory, has_told_of_results;

void note_results_read(void) {
    if (has_launched && !has_told_of_results) {
        has_told_of_results = true;
        ASK("results");
    }
}

bool has_read_results(void) {
    return has_told_of_results;
}

void note_launch(void) {
    has_launched = true;
    if (shares_memory) {
        note_results_read();
    }
}

void note_memory_shared_with_host(void) {
    shares_memory = true;
}
