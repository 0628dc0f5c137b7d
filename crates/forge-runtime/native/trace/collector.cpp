#include "collector.h"

#include <cxxabi.h>
#include <stdlib.h>

namespace forge::trace {
namespace {

std::string readable(std::string symbol) {
    // An AMD kernel is known by its descriptor.
    if (symbol.size() > 3 && symbol.compare(symbol.size() - 3, 3, ".kd") == 0) {
        symbol.resize(symbol.size() - 3);
    }
    // A plain name such as "f" would be read as a type.
    if (symbol.compare(0, 2, "_Z") != 0) {
        return symbol;
    }
    const std::unique_ptr<char, void (*)(void*)> demangled(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), free);
    return demangled != nullptr ? demangled.get() : symbol;
}

} // namespace

void Collector::set_cap(uint64_t most) {
    const std::lock_guard lock(mutex);
    cap = most;
}

bool Collector::has_room(uint64_t count) {
    const std::lock_guard lock(mutex);
    return trace.records.size() + count <= cap;
}

void Collector::add(Record&& record) {
    const std::lock_guard lock(mutex);
    if (trace.records.size() < cap) {
        trace.records.push_back(std::move(record));
    } else {
        ++trace.dropped;
    }
}

void Collector::count_dropped() {
    const std::lock_guard lock(mutex);
    ++trace.dropped;
}

void Collector::count_lost(uint64_t count) {
    const std::lock_guard lock(mutex);
    trace.lost += count;
}

const char* Collector::name(std::string_view symbol) {
    const std::lock_guard lock(mutex);
    if (const auto known = names.find(symbol); known != names.end()) {
        return known->second;
    }
    const std::string& key = texts.emplace_back(symbol);
    return names[key] = texts.emplace_back(readable(key)).c_str();
}

Details Collector::details(const Operation& operation) {
    Details details;
    // A copy, since the library that holds the name may be unloaded before the trace is written.
    details.name = name(operation.name);
    details.bytes = operation.bytes;
    if (operation.kind == Kind::kernel) {
        details.grid = operation.grid;
        details.block = operation.block;
        details.shared_bytes = static_cast<uint32_t>(operation.shared_bytes);
    }
    if (operation.gemm.solution != nullptr) {
        details.gemm = std::make_shared<const Gemm>(operation.gemm);
    }
    return details;
}

uint32_t Collector::stream_number(uint64_t handle) {
    const std::lock_guard lock(mutex);
    return streams.try_emplace(handle, static_cast<uint32_t>(streams.size() + 1)).first->second;
}

Trace Collector::take() {
    const std::lock_guard lock(mutex);
    cap = 0;
    return std::move(trace);
}

Collector& collector() {
    static auto* only = new Collector;
    return *only;
}

} // namespace forge::trace
