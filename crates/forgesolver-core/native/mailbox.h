// Passes small values between thread blocks through global memory, with no fence or counter.
//
// Each 64-bit word holds 32 bits of the value and a tag, and is written and read whole. A reader
// that finds the tag it expects in every word therefore has the value.
#pragma once

#include <forge/kernel.h>

namespace forgesolver {

template <typename T>
class Mailbox {
  public:
    FORGE_DEVICE void post(T value, uint32_t tag) {
        const auto pieces = forge::bit_cast<Pieces>(value);
        for (int i = 0; i < count; ++i) {
            words[i] = uint64_t{tag} << 32 | pieces.at[i];
        }
    }

    /// Reads the value, and says whether it is the one posted under `tag`.
    FORGE_DEVICE bool peek(T& value, uint32_t tag) const {
        Pieces pieces{};
        bool complete = true;
        for (int i = 0; i < count; ++i) {
            const uint64_t word = words[i];
            pieces.at[i] = static_cast<uint32_t>(word);
            complete &= word >> 32 == tag;
        }
        value = forge::bit_cast<T>(pieces);
        return complete;
    }

    /// Waits for the value posted under `tag`. Its sender must be running, or have finished.
    FORGE_DEVICE T collect(uint32_t tag) const {
        T value{};
        while (!peek(value, tag)) {
        }
        return value;
    }

  private:
    static constexpr int count = sizeof(T) / 4;
    struct Pieces {
        uint32_t at[count];
    };
    volatile uint64_t words[count];
};

} // namespace forgesolver
