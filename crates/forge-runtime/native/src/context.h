// Switches between stacks with a handful of instructions. swapcontext() would make a system call
// each time, to save the signal mask.
#pragma once

#include <stdint.h>

/// Saves the callee-saved registers on this stack and its pointer in `*from`, then resumes `to`.
extern "C" void forge_switch_context(void** from, void* to);

#if defined(__x86_64__)
asm(R"(
    .pushsection .text
    .p2align 4
    .type forge_switch_context, @function
forge_switch_context:
    pushq %rbp; pushq %rbx; pushq %r12; pushq %r13; pushq %r14; pushq %r15
    movq %rsp, (%rdi)
    movq %rsi, %rsp
    popq %r15; popq %r14; popq %r13; popq %r12; popq %rbx; popq %rbp
    ret
    .size forge_switch_context, . - forge_switch_context
    .popsection
)");
#elif defined(__aarch64__)
asm(R"(
    .pushsection .text
    .p2align 4
    .type forge_switch_context, %function
forge_switch_context:
    sub sp, sp, #160
    stp x19, x20, [sp, #0];  stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]
    stp x25, x26, [sp, #48]; stp x27, x28, [sp, #64]; stp x29, x30, [sp, #80]
    stp d8, d9, [sp, #96];   stp d10, d11, [sp, #112]
    stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]
    mov x2, sp
    str x2, [x0]
    mov sp, x1
    ldp x19, x20, [sp, #0];  ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32]
    ldp x25, x26, [sp, #48]; ldp x27, x28, [sp, #64]; ldp x29, x30, [sp, #80]
    ldp d8, d9, [sp, #96];   ldp d10, d11, [sp, #112]
    ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]
    add sp, sp, #160
    ret
    .size forge_switch_context, . - forge_switch_context
    .popsection
)");
#else
#error "the cpu backend runs on x86-64 and AArch64"
#endif

namespace forge::cpu {

/// A context that calls `start`, which must not return, on the stack that ends at `top`.
inline void* make_context(void* top, void (*start)()) {
#if defined(__x86_64__)
    constexpr int words = 8, return_address = 6;
#else
    constexpr int words = 20, return_address = 11;
#endif
    auto* frame = static_cast<uintptr_t*>(top) - words;
    for (int word = 0; word < words; ++word) {
        frame[word] = word == return_address ? reinterpret_cast<uintptr_t>(start) : 0;
    }
    return frame;
}

} // namespace forge::cpu
