#pragma once

struct FiberArgs {
    int* out;
    int rounds;
};
