// Streams, events and capture. Work is done as it is submitted, so nothing ever waits.

#include "stand_in.h"

#include <stdlib.h>
#include <time.h>

struct Event {
    unsigned flags;
    double recorded_at;
    Graph* capture;
};

// The handles 0, 1 and 2 name the default streams.
static Stream* stream_of(Stream* handle) {
    static _Thread_local Stream usual;
    return (uintptr_t)handle <= 2 ? &usual : handle;
}

bool is_capturing(Stream* stream) {
    const Graph* graph = stream_of(stream)->capture;
    return graph != NULL && graph->is_open;
}

bool is_destroyed(Stream* stream) {
    return stream_of(stream)->is_destroyed;
}

Status submit(Stream* stream, Work work) {
    REQUIRE(!is_destroyed(stream), stream_destroyed);
    if (is_capturing(stream)) {
        return add_node(stream_of(stream)->capture, work);
    }
    work.run(&work);
    return done(success);
}

EXPORT Status hipStreamCreateWithPriority(Stream** stream, unsigned flags, int priority) {
    REQUIRE(stream != NULL, invalid_value);
    *stream = malloc(sizeof **stream);
    REQUIRE(*stream != NULL, out_of_memory);
    **stream = (Stream){flags, priority};
    return done(success);
}

EXPORT Status hipStreamCreateWithFlags(Stream** stream, unsigned flags) {
    return hipStreamCreateWithPriority(stream, flags, 0);
}

EXPORT Status hipStreamCreate(Stream** stream) {
    return hipStreamCreateWithFlags(stream, 0);
}
ALIAS(hipExtStreamCreateWithCUMask, hipStreamCreate);

// It is kept, so that a later use is seen.
EXPORT Status hipStreamDestroy(Stream* stream) {
    REQUIRE(stream_of(stream) == stream, invalid_handle);
    REQUIRE(!stream->is_destroyed, stream_destroyed);
    stream->is_destroyed = true;
    return done(success);
}

EXPORT Status hipStreamGetFlags(Stream* stream, unsigned* flags) {
    REQUIRE(flags != NULL, invalid_value);
    *flags = stream_of(stream)->flags;
    return done(success);
}
PER_THREAD(hipStreamGetFlags);

EXPORT Status hipStreamGetPriority(Stream* stream, int* priority) {
    REQUIRE(priority != NULL, invalid_value);
    *priority = stream_of(stream)->priority;
    return done(success);
}
PER_THREAD(hipStreamGetPriority);

EXPORT int hipGetStreamDeviceId(void) {
    return 0;
}

EXPORT Status hipStreamGetDevice(Stream* stream, int* device) {
    (void)stream;
    REQUIRE(device != NULL, invalid_value);
    *device = 0;
    return done(success);
}

EXPORT Status hipStreamSynchronize(Stream* stream) {
    return done(is_capturing(stream) ? capture_unsupported : success);
}
PER_THREAD(hipStreamSynchronize);
ALIAS(hipStreamQuery, hipStreamSynchronize);
ALIAS(hipStreamQuery_spt, hipStreamSynchronize);

static void call_function(const Work* work) {
    ((void (*)(void*))work->function)(work->data);
}

Status hipLaunchHostFunc(Stream* stream, void (*function)(void), void* data) {
    REQUIRE(function != NULL, invalid_value);
    return submit(stream, (Work){call_function, .function = function, .data = data});
}
PER_THREAD(hipLaunchHostFunc);

EXPORT Status hipStreamAddCallback(Stream* stream, void (*function)(Stream*, Status, void*),
                                   void* data) {
    REQUIRE(function != NULL, invalid_value);
    REQUIRE(!is_capturing(stream), capture_unsupported);
    function(stream, success, data);
    return done(success);
}
PER_THREAD(hipStreamAddCallback);

EXPORT Status hipEventCreateWithFlags(Event** event, unsigned flags) {
    REQUIRE(event != NULL, invalid_value);
    *event = malloc(sizeof **event);
    REQUIRE(*event != NULL, out_of_memory);
    **event = (Event){flags, 0, NULL};
    return done(success);
}

EXPORT Status hipEventCreate(Event** event) {
    return hipEventCreateWithFlags(event, 0);
}

EXPORT Status hipEventDestroy(Event* event) {
    REQUIRE(event != NULL, invalid_handle);
    free(event);
    return done(success);
}

Status hipEventRecord(Event* event, Stream* stream) {
    REQUIRE(event != NULL, invalid_handle);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    event->recorded_at = (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
    event->capture = stream_of(stream)->capture;
    return done(success);
}
PER_THREAD(hipEventRecord);
ALIAS(hipEventRecordWithFlags, hipEventRecord);

EXPORT Status hipEventSynchronize(Event* event) {
    return done(event != NULL ? success : invalid_handle);
}
ALIAS(hipEventQuery, hipEventSynchronize);

EXPORT Status hipEventElapsedTime(float* milliseconds, Event* start, Event* stop) {
    enum { untimed = 2 };
    REQUIRE(milliseconds != NULL, invalid_value);
    REQUIRE(start != NULL && stop != NULL, invalid_handle);
    REQUIRE(start->recorded_at != 0 && stop->recorded_at != 0, invalid_handle);
    REQUIRE(((start->flags | stop->flags) & untimed) == 0, invalid_handle);
    *milliseconds = (float)(stop->recorded_at - start->recorded_at);
    return done(success);
}

// A stream that waits for a captured event joins that capture.
EXPORT Status hipStreamWaitEvent(Stream* stream, Event* event) {
    REQUIRE(event != NULL, invalid_handle);
    if (event->capture != NULL && event->capture->is_open) {
        stream_of(stream)->capture = event->capture;
    }
    return done(success);
}
PER_THREAD(hipStreamWaitEvent);

EXPORT Status hipStreamBeginCapture_spt(Stream* stream) {
    REQUIRE(!is_capturing(stream), illegal_state);
    Graph* graph = calloc(1, sizeof *graph);
    REQUIRE(graph != NULL, out_of_memory);
    graph->is_open = true;
    stream_of(stream)->capture = graph;
    return done(success);
}

EXPORT Status hipStreamBeginCapture(Stream* stream) {
    REQUIRE(stream != NULL, capture_unsupported);
    return hipStreamBeginCapture_spt(stream);
}

EXPORT Status hipStreamEndCapture(Stream* stream, Graph** graph) {
    REQUIRE(graph != NULL, invalid_value);
    REQUIRE(is_capturing(stream), illegal_state);
    *graph = stream_of(stream)->capture;
    (*graph)->is_open = false;
    return done(success);
}
PER_THREAD(hipStreamEndCapture);

EXPORT Status hipStreamGetCaptureInfo(Stream* stream, int* state, unsigned long long* id) {
    REQUIRE(state != NULL, invalid_value);
    *state = is_capturing(stream);
    if (id != NULL && *state != 0) {
        *id = (uintptr_t)stream_of(stream)->capture;
    }
    return done(success);
}
PER_THREAD(hipStreamGetCaptureInfo);

EXPORT Status hipStreamGetCaptureInfo_v2(Stream* stream, int* state, unsigned long long* id,
                                         Graph** graph, Work*** latest, size_t* count) {
    TRY(hipStreamGetCaptureInfo(stream, state, id));
    REQUIRE(*state != 0, success);
    Graph* capture = stream_of(stream)->capture;
    if (graph != NULL) {
        *graph = capture;
    }
    if (latest != NULL) {
        *latest = &capture->last;
    }
    if (count != NULL) {
        *count = capture->last != NULL;
    }
    return done(success);
}
PER_THREAD(hipStreamGetCaptureInfo_v2);

EXPORT Status hipStreamIsCapturing(Stream* stream, int* state) {
    return hipStreamGetCaptureInfo(stream, state, NULL);
}
PER_THREAD(hipStreamIsCapturing);

EXPORT Status hipThreadExchangeStreamCaptureMode(int* mode) {
    static _Thread_local int current;
    REQUIRE(mode != NULL, invalid_value);
    const int earlier = current;
    current = *mode;
    *mode = earlier;
    return done(success);
}
