// Graphs, whether captured or built node by node. The nodes run in the order in which they came.

#include "stand_in.h"

#include <stdlib.h>

Status add_node(Graph* graph, Work work) {
    Work* node = malloc(sizeof work);
    REQUIRE(node != NULL, out_of_memory);
    *node = work;
    node->next = NULL;
    *(graph->last != NULL ? &graph->last->next : &graph->first) = node;
    graph->last = node;
    return done(success);
}

EXPORT Status hipGraphCreate(Graph** graph) {
    REQUIRE(graph != NULL, invalid_value);
    *graph = calloc(1, sizeof **graph);
    return done(*graph != NULL ? success : out_of_memory);
}

// Only its nodes are freed: the streams and events of its capture still point to it.
EXPORT Status hipGraphDestroy(Graph* graph) {
    REQUIRE(graph != NULL, invalid_value);
    while (graph->first != NULL) {
        Work* node = graph->first;
        graph->first = node->next;
        free(node);
    }
    graph->last = NULL;
    return done(success);
}
ALIAS(hipGraphExecDestroy, hipGraphDestroy);

EXPORT Status hipGraphClone(Graph** copy, Graph* graph) {
    REQUIRE(graph != NULL, invalid_value);
    TRY(hipGraphCreate(copy));
    for (const Work* node = graph->first; node != NULL; node = node->next) {
        TRY(add_node(*copy, *node));
    }
    return done(success);
}
ALIAS(hipGraphInstantiate, hipGraphClone);
ALIAS(hipGraphInstantiateWithFlags, hipGraphClone);

// Its launches were checked and counted as they were added.
EXPORT Status hipGraphLaunch(Graph* graph, Stream* stream) {
    REQUIRE(graph != NULL, invalid_value);
    for (const Work* node = graph->first; node != NULL; node = node->next) {
        TRY(submit(stream, *node));
    }
    return done(success);
}
PER_THREAD(hipGraphLaunch);

// The values of hipGraphExecUpdateResult.
typedef enum { updated = 0, other_topology = 2, other_node_type = 3 } Update;

static Update compare(const Work* old, Work** node) {
    for (; old != NULL && *node != NULL; old = old->next, *node = (*node)->next) {
        if (old->run != (*node)->run) {
            return other_node_type;
        }
    }
    return old == NULL && *node == NULL ? updated : other_topology;
}

EXPORT Status hipGraphExecUpdate(Graph* executable, Graph* graph, Work** at_fault, Update* result) {
    REQUIRE(executable != NULL && graph != NULL && at_fault != NULL && result != NULL,
            invalid_value);
    *at_fault = graph->first;
    *result = compare(executable->first, at_fault);
    REQUIRE(*result == updated, update_failed);
    const Work* node = graph->first;
    for (Work* old = executable->first; old != NULL; old = old->next, node = node->next) {
        Work* next = old->next;
        *old = *node;
        old->next = next;
    }
    return done(success);
}

EXPORT Status hipGraphGetNodes(Graph* graph, Work** nodes, size_t* count) {
    REQUIRE(graph != NULL && count != NULL, invalid_value);
    const size_t room = nodes != NULL ? *count : SIZE_MAX;
    *count = 0;
    for (Work* node = graph->first; node != NULL && *count < room; node = node->next, ++*count) {
        if (nodes != NULL) {
            nodes[*count] = node;
        }
    }
    return done(success);
}

EXPORT Status hipGraphAddDependencies(Graph* graph, Work* const* from, Work* const* to,
                                      size_t count) {
    REQUIRE(graph != NULL && (count == 0 || (from != NULL && to != NULL)), invalid_value);
    for (size_t at = 0; at < count; at++) {
        REQUIRE(from[at] != NULL && to[at] != NULL, invalid_value);
        const Work* later = from[at]->next;
        while (later != NULL && later != to[at]) {
            later = later->next;
        }
        if (later == NULL) {
            return unmodelled("a graph's node that depends on a later one");
        }
    }
    return done(success);
}

static void do_nothing(const Work* work) {
    (void)work;
}

// A node is made by capturing the call that does the same on `stream`. What it depends on came
// before it, so that list needs no look.
#define ADD_NODE(name, call, ...)                                                                  \
    EXPORT Status name(Work** node, Graph* graph, Work* const* earlier,                            \
                       size_t count __VA_OPT__(, ) __VA_ARGS__) {                                  \
        REQUIRE(node != NULL && graph != NULL && (count == 0 || earlier != NULL), invalid_value);  \
        Graph longer = {graph->first, graph->last, .is_open = true};                               \
        Stream* stream = &(Stream){.capture = &longer};                                            \
        TRY(call);                                                                                 \
        if (longer.last == graph->last) {                                                          \
            TRY(submit(stream, (Work){do_nothing}));                                               \
        }                                                                                          \
        graph->first = longer.first;                                                               \
        *node = graph->last = longer.last;                                                         \
        return done(success);                                                                      \
    }

typedef struct {
    void (*function)(void);
    void* data;
} HostCall;

typedef struct {
    void* to;
    unsigned element_bytes;
    size_t rows, pitch;
    unsigned pattern;
    size_t count;
} Fill;

static Status fill_as(const Fill* how, Stream* stream) {
    REQUIRE(how != NULL, invalid_value);
    const unsigned bytes = how->element_bytes;
    REQUIRE(bytes == 1 || bytes == 2 || bytes == 4, invalid_value);
    return fill(how->to, how->pitch, how->pattern, bytes, how->count, how->rows, stream);
}

ADD_NODE(hipGraphAddEmptyNode, success)
ADD_NODE(hipGraphAddKernelNode, launch_node(kernel, stream), const KernelNode* kernel)
ADD_NODE(hipGraphAddMemsetNode, fill_as(how, stream), const Fill* how)
ADD_NODE(hipGraphAddMemcpyNode, hipMemcpy3DAsync(copy, stream), const VolumeCopy* copy)
ADD_NODE(hipGraphAddMemcpyNode1D, hipMemcpyAsync(to, from, size, kind, stream), void* to,
         const void* from, size_t size, int kind)
ADD_NODE(hipGraphAddHostNode,
         call != NULL ? hipLaunchHostFunc(stream, call->function, call->data) : invalid_value,
         const HostCall* call)

// A node keeps nothing of its launch, so new sizes need only be checked.
EXPORT Status hipGraphKernelNodeSetParams(Work* node, const KernelNode* kernel) {
    REQUIRE(node != NULL, invalid_value);
    return launch_node(kernel, &(Stream){0});
}

EXPORT Status hipGraphExecKernelNodeSetParams(Graph* executable, Work* node,
                                              const KernelNode* kernel) {
    REQUIRE(executable != NULL, invalid_value);
    return hipGraphKernelNodeSetParams(node, kernel);
}
