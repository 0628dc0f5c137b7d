// What the factorizations of a tall, narrow panel share.
//
// Each block keeps 128 rows in shared memory, a row to a lane. For each column the blocks exchange
// one message through mailboxes. Phase p acts on the messages about column p - 1, and sends those
// about column p. One launch runs every phase where all blocks are sure to run at once; elsewhere
// each phase is a launch of its own.
#pragma once

#include "block.h"
#include "mailbox.h"

namespace forgesolver::panel {

constexpr int lanes = 128;

/// The most columns.
template <typename T>
constexpr int width = sizeof(T) > sizeof(double) ? 16 : 32;

/// The padding spreads one row over the memory banks.
template <typename T>
using Tile = T[width<T>][lanes + 1];

template <typename T, typename Message>
struct Work {
    View<T> a;
    /// The panel's place on the whole matrix's diagonal.
    int32_t offset;
    /// Two for each block, used in turn: a block is never more than one column ahead of another.
    Message* messages;
    int32_t blocks;
    int32_t first_phase = 0;
    int32_t end_phase = 0;

    Work(const Block& block, int32_t place, void* scratch)
        : a(block), offset(place), messages(static_cast<Message*>(scratch)),
          blocks(static_cast<int32_t>(ceil_div(block.rows, lanes))) {}

    FORGE_DEVICE uint32_t tag(int col) const { return offset + col + 1; }

    FORGE_DEVICE Message& message(int64_t block, int col) const {
        return messages[2 * block + tag(col) % 2];
    }
};

/// `Panel` is a `Work` for which `send` and `act` are defined.
template <typename T, typename Panel>
FORGE_KERNEL(lanes)
void panel_kernel(FORGE_ARGS(Panel) panel) {
    FORGE_SHARED Tile<T> tile;
    const View<T>& a = panel.a;
    const int row = block_id() * lanes + lane();
    for (int col = 0; col < a.cols; ++col) {
        tile[col][lane()] = row < a.rows ? a(row, col) : T{};
    }
    for (int phase = panel.first_phase; phase < panel.end_phase; ++phase) {
        if (phase > 0) {
            act(panel, tile, phase - 1);
        }
        if (phase < a.cols) {
            send(panel, tile, phase);
        }
    }
    for (int col = 0; row < a.rows && col < a.cols; ++col) {
        a(row, col) = tile[col][lane()];
    }
}

template <typename T, typename Panel>
Status factor(const char* name, Stream stream, Panel panel) {
    const int phases = panel.a.cols + 1;
    panel.end_phase = phases;
    forge::Launch how = grid(panel.blocks, lanes, stream);
    how.cooperative = true;
    if (panel.blocks > 1 && launch(name, panel_kernel<T, Panel>, how, panel).ok()) {
        return {};
    }
    how.cooperative = false;
    const int phases_per_launch = panel.blocks == 1 ? phases : 1;
    for (; panel.first_phase < phases; panel.first_phase = panel.end_phase) {
        panel.end_phase = panel.first_phase + phases_per_launch;
        FORGE_TRY(launch(name, panel_kernel<T, Panel>, how, panel));
    }
    return {};
}

} // namespace forgesolver::panel
