// A module that needs no header.

__attribute__((device)) long table[3];

extern "C" __attribute__((global)) void fill(long* x) {
    *x = table[1];
}
