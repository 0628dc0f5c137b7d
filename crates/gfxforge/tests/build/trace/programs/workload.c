/* Does the steps that its arguments name, on any backend, and never flushes a trace unasked.
 * Built with AS_LIBRARY, it does `products` as it is loaded. */
#include <forgeblas/forgeblas.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { bytes = 1 << 20 };

/* Work of another library's, which the mock of HIP supplies. */
__attribute__((weak)) void mock_foreign_work(hipStream_t stream);

typedef struct {
    rocblas_handle handle;
    hipStream_t stream;
    void *a, *c;
} Context;

static void ok(rocblas_status status) {
    if (status != rocblas_status_success) {
        fprintf(stderr, "error: %s\n", forgeblas_last_error());
        exit(1);
    }
}

static Context context(void) {
    Context made;
    ok(rocblas_create_handle(&made.handle));
    ok(forgeblas_stream_create(&made.stream));
    ok(rocblas_set_stream(made.handle, made.stream));
    ok(rocblas_set_device_memory_size(made.handle, bytes));
    ok(forgeblas_malloc(&made.a, bytes));
    ok(forgeblas_malloc(&made.c, bytes));
    return made;
}

static void sgemm(const Context* x, int m) {
    const float one = 1, zero = 0;
    ok(rocblas_sgemm(x->handle, rocblas_operation_none, rocblas_operation_transpose, m, 24, 2, &one,
                     x->a, m, x->a, 24, &zero, x->c, m));
}

/* Four kernels: the first two have one name, and the last two are one GEMM. */
static void products(const Context* x) {
    const rocblas_double_complex one = {1, 0}, zero = {0, 0};
    sgemm(x, 40);
    sgemm(x, 48);
    ok(rocblas_zgemm(x->handle, rocblas_operation_none, rocblas_operation_none, 8, 8, 2048, &one,
                     x->a, 8, x->a, 2048, &zero, x->c, 8));
}

static void copies(const Context* x) {
    static char host[3000];
    ok(forgeblas_memset(x->a, 0, bytes, x->stream));
    ok(forgeblas_memcpy(x->c, host, sizeof host, x->stream));
    ok(forgeblas_memcpy_2d(x->c, 256, x->a, 128, 100, 7, x->stream));
}

static void graph(const Context* x) {
    forgeblas_graph captured = NULL;
    ok(forgeblas_graph_begin(x->stream));
    if (mock_foreign_work != NULL) {
        mock_foreign_work(x->stream);
    }
    products(x);
    ok(forgeblas_graph_end(x->stream, &captured));
    for (int launch = 0; launch < 3; ++launch) {
        ok(forgeblas_graph_launch(captured, x->stream));
    }
    ok(forgeblas_graph_destroy(captured));
}

static void time_with_events(const Context* x) {
    hipEvent_t start = NULL, stop = NULL;
    ok(forgeblas_event_create(&start));
    ok(forgeblas_event_create(&stop));
    ok(rocblas_set_start_stop_events(x->handle, start, stop));
}

static void* hundred_products(void* unused) {
    const Context own = context();
    for (int i = 0; i < 100; ++i) {
        sgemm(&own, 1);
    }
    return unused;
}

static void threads(void) {
    pthread_t all[4];
    for (int i = 0; i < 4; ++i) {
        pthread_create(&all[i], NULL, hundred_products, NULL);
    }
    for (int i = 0; i < 4; ++i) {
        pthread_join(all[i], NULL);
    }
}

/* A child that exits normally, after it has become `command` if there is one. */
static void child(char** command) {
    if (fork() == 0) {
        exit(command != NULL ? execv(command[0], command) : 0);
    }
    wait(NULL);
}

static void step(const Context* x, const char* name, char* program) {
    if (strcmp(name, "products") == 0) {
        products(x);
    } else if (strcmp(name, "copies") == 0) {
        copies(x);
    } else if (strcmp(name, "graph") == 0) {
        graph(x);
    } else if (strcmp(name, "timed") == 0) {
        time_with_events(x);
    } else if (strcmp(name, "foreign") == 0) {
        mock_foreign_work(x->stream);
    } else if (strcmp(name, "threads") == 0) {
        threads();
    } else if (strcmp(name, "fork") == 0) {
        child(NULL);
    } else if (strcmp(name, "spawn") == 0) {
        child((char*[]){program, "copies", NULL});
    } else if (strcmp(name, "stop") == 0) {
        ok(forgeblas_trace_stop());
    } else {
        _exit(strcmp(name, "vanish") == 0 ? 0 : 2);
    }
}

#ifdef AS_LIBRARY
__attribute__((constructor)) static void on_load(void) {
    const Context x = context();
    step(&x, "products", NULL);
}
#else
int main(int count, char** arguments) {
    const Context x = context();
    for (int i = 1; i < count; ++i) {
        step(&x, arguments[i], arguments[0]);
    }
    return 0;
}
#endif
