#include "workspace.h"

namespace forgeblas {

void lend_workspace(Problem& problem, void* memory, size_t size) {
    const size_t padding = -reinterpret_cast<uintptr_t>(memory) % 256;
    const bool usable = memory != nullptr && size > padding;
    problem.workspace = usable ? static_cast<char*>(memory) + padding : nullptr;
    problem.workspace_size = usable ? size - padding : 0;
}

Workspace::~Workspace() {
    clear();
    if (last_use != nullptr) {
        static_cast<void>(forge::destroy_event(last_use));
    }
}

void Workspace::clear() {
    if (kind != Kind::borrowed && memory != nullptr) {
        static_cast<void>(forge::release(memory));
    }
    kind = Kind::growing;
    memory = nullptr;
    size = 0;
}

void Workspace::borrow(void* lent, size_t lent_size) {
    clear();
    if (lent != nullptr && lent_size != 0) {
        kind = Kind::borrowed;
        memory = lent;
        size = lent_size;
    }
}

forge::Status Workspace::fix_size(size_t fixed_size) {
    clear();
    if (fixed_size != 0) {
        FORGE_TRY(forge::allocate(memory, fixed_size));
        kind = Kind::fixed;
        size = fixed_size;
    }
    return {};
}

void Workspace::offer(Problem& problem) const {
    lend_workspace(problem, memory, size);
    if (grows()) {
        problem.workspace_size = limit;
    }
}

bool Workspace::acquire(Problem& problem, size_t needed) {
    if (forge::is_capturing(problem.stream)) {
        // A graph would keep the address of memory that growing frees.
        return !grows();
    }
    if (grows() && size < needed) {
        const size_t larger = forge::min(forge::max(needed, 2 * size), limit);
        clear();
        if (!forge::allocate(memory, larger).ok()) {
            return false;
        }
        size = larger;
        problem.workspace = memory;
    }
    return last_use == nullptr || is_on_same_stream ||
           forge::wait_for(problem.stream, last_use).ok();
}

forge::Status Workspace::mark_used(forge::Stream stream) {
    if (forge::is_capturing(stream)) {
        return {};
    }
    if (last_use == nullptr) {
        FORGE_TRY(forge::create_untimed_event(last_use));
    }
    is_on_same_stream = true;
    return forge::record(last_use, stream);
}

} // namespace forgeblas
