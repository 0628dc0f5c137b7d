// Runs one thread of each launch on sparse arrays of over 2^34 floats, and prints what it makes of
// their last element.

#include "../../native/kernels.cpp" // NOLINT(bugprone-suspicious-include): to stand in for launch()

#include <stdio.h>
#include <sys/mman.h>

using namespace forgestream;

static uint32_t blocks_launched;

forge::Status forge::launch(const Kernel& kernel, const Launch& how, const void* args,
                            size_t /*args_size*/) {
    cpu::Block block{};
    block.thread_index.x = 0;
    block.block_index.x = how.grid.x - 1;
    block.grid_size = how.grid;
    block.sync_block = [](cpu::Block*) {};
    cpu::current_block = &block;
    reinterpret_cast<void (*)(const void*)>(const_cast<void*>(kernel.address))(args);
    cpu::current_block = nullptr;
    blocks_launched = how.grid.x;
    return {};
}

forge::Status forge::copy(void* /*to*/, const void* /*from*/, size_t /*size*/, Stream /*stream*/) {
    return {Error::failed};
}

int main() {
    // The first thread of the last block takes this piece in its third stride.
    constexpr int64_t stride = int64_t{forge::max_grid.x} * block_threads;
    constexpr int64_t last = 3 * stride - block_threads;
    static_assert(last > int64_t{1} << 32);
    constexpr int64_t pieces = last + 1;
    void* memory = mmap(nullptr, 4 * pieces * sizeof(Piece<float>), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) {
        perror("mmap");
        return 1;
    }
    auto* a = static_cast<Piece<float>*>(memory);
    auto* sums = reinterpret_cast<double*>(a + 3 * pieces);
    const Arrays<float> x{a,      a + pieces, a + 2 * pieces, 4 * last + 1,
                          pieces, 0.5F,       sums,           forge::max_grid.x};
    if (!initialize(x).ok()) {
        return 1;
    }
    printf("%u blocks;", blocks_launched);

    // Each result is printed as a multiple of what the last element of a started as.
    const float start = start_value<float>(4 * last);
    const auto print_after = [&](Function function, const Piece<float>* written) {
        printf(" %g", queue(function, x).ok() ? written[last].at[0] / start : 0);
    };
    print_after(Function::copy, x.c);
    print_after(Function::mul, x.b);
    print_after(Function::add, x.c);
    print_after(Function::triad, x.a);
    print_after(Function::nstream, x.a);
    // This leaves only the last piece in the thread's sum.
    x.b[last - stride] = x.b[last - 2 * stride] = {};
    printf(" %g\n", queue(Function::dot, x).ok() ? sums[x.dot_blocks - 1] / start / start : 0);
}
