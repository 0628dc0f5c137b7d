// How a profiler holds its records: they are handed over when a buffer fills, or by a flush.
#pragma once

#include <cstdlib>
#include <cstring>
#include <functional>
#include <vector>

namespace mock {

/// Whether MOCK_FAULT names this way to go wrong.
inline bool has_fault(const char* name) {
    const char* fault = getenv("MOCK_FAULT");
    return fault != nullptr && strcmp(fault, name) == 0;
}

template <class Record>
class Buffer {
  public:
    std::function<void(std::vector<Record>&)> reader;

    void add(const Record& record) {
        records.push_back(record);
        if (records.size() == 64) {
            hand_over();
        }
    }

    void flush() {
        // `late`: the records are still being written, which stops a flush.
        if (!has_fault("lost") && !(has_fault("late") && ++flushes < 3)) {
            hand_over();
        }
    }

  private:
    void hand_over() {
        reader(records);
        records.clear();
    }

    std::vector<Record> records;
    int flushes = 0;
};

} // namespace mock
