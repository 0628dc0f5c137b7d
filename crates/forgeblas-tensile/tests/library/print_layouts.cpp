// Prints a line of JSON for each emulated AMD instruction: for A, B and D, the [row, column] that
// each lane holds in each register.

#include <forge/matrix_emulation.h>

#include <stdio.h>

namespace {

using namespace forge::emulation;

/// `place` gives the register of an element, in the first of `copies` groups of lanes.
template <class Place>
void print_matrix(const char* key, int lanes, int copies, int rows, int columns, Place place) {
    printf(", \"%s\": [", key);
    for (int lane = 0; lane < lanes; ++lane) {
        printf("%s[", lane == 0 ? "" : ",");
        const char* separator = "";
        for (int slot = 0; slot < rows * columns * copies / lanes; ++slot) {
            for (int at = 0; at < rows * columns; ++at) {
                const Register held = place(at / columns, at % columns);
                if (held.lane == lane % (lanes / copies) && held.slot == slot) {
                    printf("%s[%d,%d]", separator, at / columns, at % columns);
                    separator = ",";
                }
            }
        }
        printf("]");
    }
    printf("]");
}

void print(const char* name, const Instruction& is) {
    printf("{\"name\": \"%s\", \"shape\": [%d,%d,%d], \"copies\": %d", name, is.rows, is.columns,
           is.depth, is.copies);
    print_matrix("a", is.lanes, is.copies, is.rows, is.depth, is.left);
    print_matrix("b", is.lanes, is.copies, is.depth, is.columns,
                 [&](int k, int column) { return is.right(column, k); });
    print_matrix("d", is.lanes, 1, is.rows, is.columns, is.sum);
    printf("}\n");
}

} // namespace

#define PRINT(name) print(#name, name)

int main() {
    PRINT(mfma_f32_16x16x4f32);
    PRINT(mfma_f32_32x32x2f32);
    PRINT(mfma_f32_16x16x16f16);
    PRINT(mfma_f32_32x32x8f16);
    PRINT(mfma_f32_16x16x8bf16);
    PRINT(mfma_f32_16x16x16bf16_1k);
    PRINT(mfma_f32_32x32x8bf16_1k);
    PRINT(mfma_i32_16x16x16i8);
    PRINT(mfma_i32_16x16x32_i8);
    PRINT(mfma_f64_16x16x4f64);
    PRINT(wmma_f32_16x16x16_f16);
    PRINT(wmma_f32_16x16x16_bf16);
    PRINT(wmma_i32_16x16x16_iu8);
    PRINT(wmma_f32_16x16x16_f16_gfx12);
    PRINT(wmma_f32_16x16x16_bf16_gfx12);
    PRINT(wmma_i32_16x16x16_iu8_gfx12);
}
