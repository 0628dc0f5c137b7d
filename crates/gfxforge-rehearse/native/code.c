// Fat binaries, modules, and the kernels and variables in them. gfxforge reads the code, and its
// numbers for a module and a kernel serve as their handles.

#include "stand_in.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

// What the compiler hands over for each translation unit.
typedef struct {
    uint32_t magic, version;
    const void* bundle;
    uint32_t number;
} Wrapper;

typedef struct {
    uint64_t handle;
    _Atomic bool is_unloaded;
} FatBinary;

// A kernel or variable, under the address that stands for it.
typedef struct {
    uintptr_t key;
    const FatBinary* binary;
    const char* name;
    _Atomic uint64_t kernel;
    void* _Atomic memory;
    size_t size;
} Symbol;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void* symbols;

static int compare(const void* left, const void* right) {
    const Symbol *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static Symbol* symbol_at(uintptr_t key) {
    const Symbol wanted = {.key = key};
    pthread_mutex_lock(&lock);
    Symbol** found = (Symbol**)tfind(&wanted, &symbols, compare);
    Symbol* symbol = found != NULL ? *found : NULL;
    pthread_mutex_unlock(&lock);
    return symbol != NULL && (symbol->binary == NULL || !symbol->binary->is_unloaded) ? symbol
                                                                                      : NULL;
}

// Translation units share the host side of a template's instance, and the first one keeps it.
static Symbol* add_symbol(uintptr_t key, const FatBinary* binary, const char* name) {
    Symbol* symbol = symbol_at(key);
    if (symbol == NULL) {
        symbol = malloc(sizeof *symbol);
        *symbol = (Symbol){.key = key, .binary = binary, .name = name};
        pthread_mutex_lock(&lock);
        tdelete(symbol, &symbols, compare);
        tsearch(symbol, &symbols, compare);
        pthread_mutex_unlock(&lock);
    }
    return symbol;
}

EXPORT FatBinary* __hipRegisterFatBinary(const Wrapper* wrapper) {
    FatBinary* binary = calloc(1, sizeof *binary);
    binary->handle =
        ASK("register", .numbers = {(uintptr_t)wrapper->bundle, wrapper->magic, wrapper->number})
            .value;
    return binary;
}

EXPORT void __hipUnregisterFatBinary(FatBinary* binary) {
    binary->is_unloaded = true;
}

EXPORT void __hipRegisterFunction(FatBinary* binary, const void* host_function, const char* unused,
                                  const char* name) {
    (void)unused;
    add_symbol((uintptr_t)host_function, binary, name);
}

EXPORT void __hipRegisterVar(FatBinary* binary, const void* host_variable, const char* name) {
    add_symbol((uintptr_t)host_variable, binary, name);
}
ALIAS(__hipRegisterSurface, __hipRegisterVar);
ALIAS(__hipRegisterTexture, __hipRegisterVar);

EXPORT void __hipRegisterManagedVar(FatBinary* binary, void** pointer, const void* initial,
                                    const char* name, size_t size) {
    if (allocate(pointer, size, managed_memory) == success && size != 0) {
        memcpy(*pointer, initial, size);
        Symbol* symbol = add_symbol((uintptr_t)*pointer, binary, name);
        symbol->size = size;
        symbol->memory = *pointer;
    }
}

Status registered_kernel(uint64_t* kernel, const void* host_function, bool is_launched) {
    Symbol* symbol = symbol_at((uintptr_t)host_function);
    if (symbol == NULL || symbol->binary == NULL) {
        if (is_launched) {
            ASK("launch");
        }
        return invalid_device_function;
    }
    if (symbol->kernel == 0) {
        const Answer answer = ASK("kernel", symbol->name, {symbol->binary->handle, is_launched});
        TRY(answer.status);
        symbol->kernel = answer.value;
    }
    *kernel = symbol->kernel;
    return success;
}

EXPORT Status hipGetFuncBySymbol(uint64_t* kernel, const void* host_function) {
    REQUIRE(kernel != NULL, invalid_value);
    return done(registered_kernel(kernel, host_function, false));
}

const char* hipKernelNameRefByPtr(const void* host_function) {
    const Symbol* symbol = symbol_at((uintptr_t)host_function);
    return symbol != NULL ? symbol->name : NULL;
}

static Status take_handle(uint64_t* handle, Answer answer) {
    TRY(answer.status);
    *handle = answer.value;
    return done(success);
}

EXPORT Status hipModuleLoad(uint64_t* module, const char* path) {
    REQUIRE(module != NULL && path != NULL, invalid_value);
    return take_handle(module, ASK("load-file", path));
}

EXPORT Status hipModuleLoadData(uint64_t* module, const void* image) {
    REQUIRE(module != NULL && image != NULL, invalid_value);
    return take_handle(module, ASK("load-memory", .numbers = {(uintptr_t)image}));
}
ALIAS(hipModuleLoadDataEx, hipModuleLoadData);

EXPORT Status hipModuleUnload(uint64_t module) {
    return done(ASK("unload", .numbers = {module}).status);
}

EXPORT Status hipModuleGetFunction(uint64_t* kernel, uint64_t module, const char* name) {
    REQUIRE(kernel != NULL && name != NULL && *name != '\0', invalid_value);
    return take_handle(kernel, ASK("kernel", name, {module}));
}

// A variable starts as zeros, whatever its initializer says.
static Status give_memory(Symbol* symbol, size_t size) {
    void* memory = NULL;
    if (symbol->memory == NULL) {
        TRY(allocate(&memory, size, device_memory));
        symbol->size = size;
        symbol->memory = memory;
    }
    return success;
}

EXPORT Status hipModuleGetGlobal(void** memory, size_t* size, uint64_t module, const char* name) {
    REQUIRE(name != NULL && (memory != NULL || size != NULL), invalid_value);
    uint64_t bytes = 0;
    const Answer variable = ASK("variable", name, {module}, &bytes);
    TRY(variable.status);
    // No address of the process is as high as these keys.
    Symbol* symbol = add_symbol(~variable.value, NULL, NULL);
    TRY(give_memory(symbol, bytes));
    if (memory != NULL) {
        *memory = symbol->memory;
    }
    if (size != NULL) {
        *size = symbol->size;
    }
    return done(success);
}

static Status registered_variable(Symbol** found, const void* host_variable) {
    Symbol* symbol = *found = symbol_at((uintptr_t)host_variable);
    REQUIRE(symbol != NULL && symbol->binary != NULL, invalid_symbol);
    REQUIRE(symbol->memory == NULL, success);
    uint64_t bytes = 0;
    TRY(ASK("variable", symbol->name, {symbol->binary->handle}, &bytes).status);
    return give_memory(symbol, bytes);
}

EXPORT Status hipGetSymbolAddress(void** memory, const void* host_variable) {
    REQUIRE(memory != NULL, invalid_value);
    Symbol* symbol = NULL;
    TRY(registered_variable(&symbol, host_variable));
    *memory = symbol->memory;
    return done(success);
}

EXPORT Status hipGetSymbolSize(size_t* size, const void* host_variable) {
    REQUIRE(size != NULL, invalid_value);
    Symbol* symbol = NULL;
    TRY(registered_variable(&symbol, host_variable));
    *size = symbol->size;
    return done(success);
}

static Status part_of_variable(char** part, const void* host_variable, size_t size, size_t offset) {
    Symbol* symbol = NULL;
    TRY(registered_variable(&symbol, host_variable));
    REQUIRE(offset <= symbol->size && size <= symbol->size - offset, invalid_value);
    *part = (char*)symbol->memory + offset;
    return success;
}

EXPORT Status hipMemcpyToSymbolAsync(const void* variable, const void* from, size_t size,
                                     size_t offset, int kind, Stream* stream) {
    char* to = NULL;
    TRY(part_of_variable(&to, variable, size, offset));
    return hipMemcpyAsync(to, from, size, kind, stream);
}
PER_THREAD(hipMemcpyToSymbolAsync);

EXPORT Status hipMemcpyToSymbol(const void* variable, const void* from, size_t size, size_t offset,
                                int kind) {
    return hipMemcpyToSymbolAsync(variable, from, size, offset, kind, NULL);
}
PER_THREAD(hipMemcpyToSymbol);

EXPORT Status hipMemcpyFromSymbolAsync(void* to, const void* variable, size_t size, size_t offset,
                                       int kind, Stream* stream) {
    char* from = NULL;
    TRY(part_of_variable(&from, variable, size, offset));
    ASK("results");
    return hipMemcpyAsync(to, from, size, kind, stream);
}
PER_THREAD(hipMemcpyFromSymbolAsync);

EXPORT Status hipMemcpyFromSymbol(void* to, const void* variable, size_t size, size_t offset,
                                  int kind) {
    return hipMemcpyFromSymbolAsync(to, variable, size, offset, kind, NULL);
}
PER_THREAD(hipMemcpyFromSymbol);
