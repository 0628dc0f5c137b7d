// The scratch memory of a handle.
#pragma once

#include "problem.h"

namespace forgeblas {

/// Gives the problem the part of some memory that is aligned as solutions need.
void lend_workspace(Problem& problem, void* memory, size_t size);

/// Memory that grows on demand, has a fixed size, or is borrowed from the user.
class Workspace {
  public:
    /// The most that it grows to.
    static constexpr size_t limit = size_t{256} << 20;

    Workspace() = default;
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;
    ~Workspace();

    /// With null or size 0 it grows on demand again.
    void borrow(void* lent, size_t lent_size);
    /// With size 0 it grows on demand again.
    forge::Status fix_size(size_t fixed_size);

    bool grows() const { return kind == Kind::growing; }
    size_t bytes() const { return size; }

    /// Tells the problem the most that it can have.
    void offer(Problem& problem) const;
    /// Gives the problem at least `needed` bytes of what was offered, if they can be had now.
    bool acquire(Problem& problem, size_t needed);
    /// Call after queuing the kernels that use what was acquired.
    forge::Status mark_used(forge::Stream stream);
    /// Call when the handle is given a stream.
    void note_new_stream() { is_on_same_stream = false; }

  private:
    enum class Kind { growing, fixed, borrowed };

    void clear();

    Kind kind = Kind::growing;
    void* memory = nullptr;
    size_t size = 0;
    /// Lets a call on another stream wait for the last one that used the memory.
    forge::Event last_use = nullptr;
    bool is_on_same_stream = false;
};

} // namespace forgeblas
