// Hopper's product for a warpgroup, with both operands in shared memory.
#pragma once

#include "hopper.h"

namespace forge::tensile::hopper {

/// Two rows of boxes with swizzled lines, each as the lower half of its descriptor. Bit 0 of
/// `across_k` says that the left one's lines run across k, and bit 1 the right one's.
struct Operands {
    unsigned left, right;
    int across_k;
};

FORGE_DEVICE Operands describe(unsigned left, bool left_along_k, unsigned right,
                               bool right_along_k) {
    const auto lower_half = [](unsigned boxes, bool along_k) {
        const unsigned between_boxes = along_k ? 1 : box_bytes / 16;
        // Without the shuffle, the assembler works it out again in each loop, and spills.
        return __shfl_sync(~0U, boxes % (1 << 18) / 16 | between_boxes << 16, 0);
    };
    return {lower_half(left, left_along_k), lower_half(right, right_along_k),
            (left_along_k ? 0 : 1) + (right_along_k ? 0 : 2)};
}

template <int Pending>
FORGE_DEVICE void await_products() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Stops the compiler from moving uses of the sums across this point.
template <class Sum, int Count>
FORGE_DEVICE void pin(Sum (&sums)[Count]) {
    FORGE_UNROLL
    for (Sum& sum : sums) {
        if constexpr (same_type<Sum, float>) {
            asm volatile("" : "+f"(sum)::"memory");
        } else {
            asm volatile("" : "+r"(sum)::"memory");
        }
    }
}

/// `start` begins sums += left right for a whole box of k: 64 rows by `Columns`, in each lane's
/// first `Columns` / 2 sums.
template <int Columns>
struct Product;

// An asm statement names each of its sums, so it is slow to compile. One therefore holds all four
// steps through a box, for every `across_k`. Where the right operand's lines run across k, the host
// only asks for multiples of 32 columns.
// clang-format off
#define TENSILE_EIGHT(c, i) c(sums[i]), c(sums[(i) + 1]), c(sums[(i) + 2]), c(sums[(i) + 3]),      \
                            c(sums[(i) + 4]), c(sums[(i) + 5]), c(sums[(i) + 6]), c(sums[(i) + 7])
#define TENSILE_SUMS_16(c) TENSILE_EIGHT(c, 0)
#define TENSILE_SUMS_32(c) TENSILE_SUMS_16(c), TENSILE_EIGHT(c, 8)
#define TENSILE_SUMS_48(c) TENSILE_SUMS_32(c), TENSILE_EIGHT(c, 16)
#define TENSILE_SUMS_64(c) TENSILE_SUMS_48(c), TENSILE_EIGHT(c, 24)
#define TENSILE_SUMS_80(c) TENSILE_SUMS_64(c), TENSILE_EIGHT(c, 32)
#define TENSILE_SUMS_96(c) TENSILE_SUMS_80(c), TENSILE_EIGHT(c, 40)
#define TENSILE_SUMS_112(c) TENSILE_SUMS_96(c), TENSILE_EIGHT(c, 48)
#define TENSILE_SUMS_128(c) TENSILE_SUMS_112(c), TENSILE_EIGHT(c, 56)
#define TENSILE_SUMS_144(c) TENSILE_SUMS_128(c), TENSILE_EIGHT(c, 64)
#define TENSILE_SUMS_160(c) TENSILE_SUMS_144(c), TENSILE_EIGHT(c, 72)
#define TENSILE_SUMS_176(c) TENSILE_SUMS_160(c), TENSILE_EIGHT(c, 80)
#define TENSILE_SUMS_192(c) TENSILE_SUMS_176(c), TENSILE_EIGHT(c, 88)
#define TENSILE_SUMS_208(c) TENSILE_SUMS_192(c), TENSILE_EIGHT(c, 96)
#define TENSILE_SUMS_224(c) TENSILE_SUMS_208(c), TENSILE_EIGHT(c, 104)
#define TENSILE_SUMS_240(c) TENSILE_SUMS_224(c), TENSILE_EIGHT(c, 112)
#define TENSILE_SUMS_256(c) TENSILE_SUMS_240(c), TENSILE_EIGHT(c, 120)
#define TENSILE_TEXT_16 "%0,%1,%2,%3,%4,%5,%6,%7"
#define TENSILE_TEXT_32 TENSILE_TEXT_16 ",%8,%9,%10,%11,%12,%13,%14,%15"
#define TENSILE_TEXT_48 TENSILE_TEXT_32 ",%16,%17,%18,%19,%20,%21,%22,%23"
#define TENSILE_TEXT_64 TENSILE_TEXT_48 ",%24,%25,%26,%27,%28,%29,%30,%31"
#define TENSILE_TEXT_80 TENSILE_TEXT_64 ",%32,%33,%34,%35,%36,%37,%38,%39"
#define TENSILE_TEXT_96 TENSILE_TEXT_80 ",%40,%41,%42,%43,%44,%45,%46,%47"
#define TENSILE_TEXT_112 TENSILE_TEXT_96 ",%48,%49,%50,%51,%52,%53,%54,%55"
#define TENSILE_TEXT_128 TENSILE_TEXT_112 ",%56,%57,%58,%59,%60,%61,%62,%63"
#define TENSILE_TEXT_144 TENSILE_TEXT_128 ",%64,%65,%66,%67,%68,%69,%70,%71"
#define TENSILE_TEXT_160 TENSILE_TEXT_144 ",%72,%73,%74,%75,%76,%77,%78,%79"
#define TENSILE_TEXT_176 TENSILE_TEXT_160 ",%80,%81,%82,%83,%84,%85,%86,%87"
#define TENSILE_TEXT_192 TENSILE_TEXT_176 ",%88,%89,%90,%91,%92,%93,%94,%95"
#define TENSILE_TEXT_208 TENSILE_TEXT_192 ",%96,%97,%98,%99,%100,%101,%102,%103"
#define TENSILE_TEXT_224 TENSILE_TEXT_208 ",%104,%105,%106,%107,%108,%109,%110,%111"
#define TENSILE_TEXT_240 TENSILE_TEXT_224 ",%112,%113,%114,%115,%116,%117,%118,%119"
#define TENSILE_TEXT_256 TENSILE_TEXT_240 ",%120,%121,%122,%123,%124,%125,%126,%127"

// A step is 32 bytes further along a line, or 16 lines further on. Descriptors count 16 bytes.
#define TENSILE_ALONG "2"
#define TENSILE_ACROSS "128"
// Eight lines are 1024 bytes apart, and are swizzled by 128.
#define TENSILE_UPPER_HALF "0x40000040"
#define TENSILE_STEP(n, form, flags, step_l, step_r)                                               \
    "mov.b64 left, {l, " TENSILE_UPPER_HALF "}; mov.b64 right, {r, " TENSILE_UPPER_HALF "};"       \
    "wgmma.mma_async.sync.aligned.m64n" #n form " {" TENSILE_TEXT_##n "}, left, right, 1" flags    \
    "; add.u32 l, l, " step_l "; add.u32 r, r, " step_r ";"
#define TENSILE_BOX(...)                                                                           \
    "wgmma.fence.sync.aligned;" TENSILE_STEP(__VA_ARGS__) TENSILE_STEP(__VA_ARGS__)                \
    TENSILE_STEP(__VA_ARGS__) TENSILE_STEP(__VA_ARGS__) "wgmma.commit_group.sync.aligned;"
#define TENSILE_TWO_BOXES(n, form, which)                                                          \
    "setp.eq.u32 is, %" #which ", 1; @is bra.uni one;"                                             \
    TENSILE_BOX(n, form, ", 1, 1, 0, 0", TENSILE_ALONG, TENSILE_ALONG) "bra.uni done; one:"        \
    TENSILE_BOX(n, form, ", 1, 1, 1, 0", TENSILE_ACROSS, TENSILE_ALONG)
#define TENSILE_FOUR_BOXES(n, form, which)                                                         \
    "setp.eq.u32 is, %" #which ", 2; @is bra.uni two; setp.eq.u32 is, %" #which ", 3;"             \
    "@is bra.uni three;" TENSILE_TWO_BOXES(n, form, which) "bra.uni done; two:"                    \
    TENSILE_BOX(n, form, ", 1, 1, 0, 1", TENSILE_ALONG, TENSILE_ACROSS) "bra.uni done; three:"     \
    TENSILE_BOX(n, form, ", 1, 1, 1, 1", TENSILE_ACROSS, TENSILE_ACROSS)
#define TENSILE_ASM(n, c, l, r, text)                                                              \
    asm volatile("{ .reg .pred is; .reg .b32 l, r; .reg .b64 left, right;"                         \
                 "mov.b32 l, %" #l "; mov.b32 r, %" #r ";" text "done: }"                          \
                 : TENSILE_SUMS_##n(c) : "r"(left), "r"(right), "r"(across_k) : "memory")
#define TENSILE_WGMMA(n, l, r, which, boxes)                                                       \
    template <>                                                                                    \
    struct Product<n> {                                                                            \
        template <class T, class Sums>                                                             \
        static FORGE_DEVICE void start(Sums& sums, unsigned left, unsigned right, int across_k) {  \
            if constexpr (same_type<T, f16>) {                                                     \
                TENSILE_ASM(n, "+f", l, r, boxes(n, "k16.f32.f16.f16", which));                    \
            } else if constexpr (same_type<T, bf16>) {                                             \
                TENSILE_ASM(n, "+f", l, r, boxes(n, "k16.f32.bf16.bf16", which));                  \
            } else {                                                                               \
                TENSILE_ASM(n, "+r", l, r,                                                         \
                            TENSILE_BOX(n, "k32.s32.s8.s8", "", TENSILE_ALONG, TENSILE_ALONG));    \
            }                                                                                      \
        }                                                                                          \
    };
TENSILE_WGMMA(32, 16, 17, 18, TENSILE_FOUR_BOXES)
TENSILE_WGMMA(48, 24, 25, 26, TENSILE_TWO_BOXES)
TENSILE_WGMMA(64, 32, 33, 34, TENSILE_FOUR_BOXES)
TENSILE_WGMMA(80, 40, 41, 42, TENSILE_TWO_BOXES)
TENSILE_WGMMA(96, 48, 49, 50, TENSILE_FOUR_BOXES)
TENSILE_WGMMA(112, 56, 57, 58, TENSILE_TWO_BOXES)
TENSILE_WGMMA(128, 64, 65, 66, TENSILE_FOUR_BOXES)
TENSILE_WGMMA(144, 72, 73, 74, TENSILE_TWO_BOXES)
TENSILE_WGMMA(160, 80, 81, 82, TENSILE_FOUR_BOXES)
TENSILE_WGMMA(176, 88, 89, 90, TENSILE_TWO_BOXES)
TENSILE_WGMMA(192, 96, 97, 98, TENSILE_FOUR_BOXES)
TENSILE_WGMMA(208, 104, 105, 106, TENSILE_TWO_BOXES)
TENSILE_WGMMA(224, 112, 113, 114, TENSILE_FOUR_BOXES)
TENSILE_WGMMA(240, 120, 121, 122, TENSILE_TWO_BOXES)
TENSILE_WGMMA(256, 128, 129, 130, TENSILE_FOUR_BOXES)
// clang-format on

} // namespace forge::tensile::hopper
