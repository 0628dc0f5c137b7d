#include "chrome_json.h"

#include <map>
#include <set>

#include <inttypes.h>

namespace forge::trace {
namespace {

/// A GEMM call, and the launch if it is part of a graph, which can run it many times.
using GemmRun = std::pair<uint64_t, uint64_t>;

GemmRun run_of(const Record& record) {
    return {record.details.gemm->call, record.in_graph ? record.correlation : 0};
}

/// The time of each GEMM that took several kernels.
std::map<GemmRun, int64_t> split_gemm_times(const Trace& trace) {
    std::map<GemmRun, int64_t> times;
    for (const Record& record : trace.records) {
        if (record.details.gemm != nullptr && record.details.gemm->part != 0) {
            times[run_of(record)] = 0;
        }
    }
    for (const Record& record : trace.records) {
        const auto run = record.details.gemm != nullptr ? times.find(run_of(record)) : times.end();
        if (run != times.end()) {
            run->second += record.end - record.start;
        }
    }
    return times;
}

class Writer {
  public:
    Writer(FILE* file, const Trace& trace) : file(file), gemm_times(split_gemm_times(trace)) {
        for (const Record& record : trace.records) {
            origin = min(origin, record.start);
        }
    }

    void event(const Record& record) {
        static const char* const categories[] = {"kernel", "copy", "fill", "graph"};
        name_track(record);
        const Details& details = record.details;
        const int64_t duration = record.end - record.start;
        begin("X", record);
        text("cat", categories[static_cast<int>(record.kind)]);
        text("name", details.name);
        thousandths("ts", record.start - origin);
        thousandths("dur", duration);
        fprintf(file, R"(,"args":{"device":%d,"stream":%u,"correlation":%)" PRIu64, record.device,
                record.stream, record.correlation);
        if (record.in_graph) {
            fputs(R"(,"graph":true)", file);
        }
        if (details.grid.x != 0) {
            extent("grid", details.grid);
            extent("block", details.block);
            fprintf(file, R"(,"shared_bytes":%u)", details.shared_bytes);
        }
        if (details.bytes != 0) {
            fprintf(file, R"(,"bytes":%)" PRIu64, details.bytes);
            rate("gbytes_per_s", static_cast<double>(details.bytes), duration);
        }
        if (details.gemm != nullptr) {
            const auto split = gemm_times.find(run_of(record));
            gemm(*details.gemm, split != gemm_times.end() ? split->second : duration);
        }
        fputs("}}", file);
    }

  private:
    void gemm(const Gemm& gemm, int64_t duration) {
        fprintf(file, R"(,"m":%)" PRId64 R"(,"n":%)" PRId64 R"(,"k":%)" PRId64, gemm.m, gemm.n,
                gemm.k);
        fprintf(file, R"(,"batch_count":%)" PRId64, gemm.batch_count);
        text("type", gemm.type);
        text("transposes", gemm.transposes);
        text("solution", gemm.solution);
        // Once for each call, so that they can be added up.
        if (gemm.part == 0) {
            fprintf(file, R"(,"flops":%.0f)", gemm.flops);
        }
        rate("gflops", gemm.flops, duration);
    }

    void name_track(const Record& record) {
        if (devices.insert(record.device).second) {
            begin("M", record);
            fprintf(file, R"(,"name":"process_name","args":{"name":"%s device %d"}})",
                    backend_name(), record.device);
        }
        if (streams.emplace(record.device, record.stream).second) {
            begin("M", record);
            fprintf(file, R"(,"name":"thread_name","args":{"name":"stream %u"}})", record.stream);
        }
    }

    void begin(const char* phase, const Record& record) {
        fprintf(file, R"(%s{"ph":"%s","pid":%d,"tid":%u)", separator, phase, record.device,
                record.stream);
        separator = ",\n";
    }

    void text(const char* key, std::string_view value) {
        fprintf(file, R"(,"%s":")", key);
        for (const char letter : value) {
            if (letter == '"' || letter == '\\' || static_cast<unsigned char>(letter) < ' ') {
                fprintf(file, "\\u%04x", letter);
            } else {
                putc_unlocked(letter, file);
            }
        }
        putc_unlocked('"', file);
    }

    /// "%f" would follow the program's locale, which may write a decimal comma.
    void thousandths(const char* key, int64_t value) {
        fprintf(file, R"(,"%s":%)" PRId64 ".%03" PRId64, key, value / 1000, value % 1000);
    }

    /// Billions a second.
    void rate(const char* key, double amount, int64_t nanoseconds) {
        if (nanoseconds > 0) {
            thousandths(key,
                        static_cast<int64_t>(1000 * amount / static_cast<double>(nanoseconds)));
        }
    }

    void extent(const char* key, Dim3 size) {
        fprintf(file, R"(,"%s":[%u,%u,%u])", key, size.x, size.y, size.z);
    }

    FILE* file;
    std::map<GemmRun, int64_t> gemm_times;
    int64_t origin = INT64_MAX;
    const char* separator = "\n";
    std::set<int> devices;
    std::set<std::pair<int, uint32_t>> streams;
};

} // namespace

void write_chrome_json(FILE* file, const Trace& trace, const char* profiler) {
    fputs(R"({"traceEvents":[)", file);
    Writer writer(file, trace);
    for (const Record& record : trace.records) {
        writer.event(record);
    }
    fprintf(file,
            "\n],\n"
            R"("displayTimeUnit":"ns","otherData":{"format":1,"backend":"%s","profiler":"%s",)"
            R"("dropped_events":%)" PRIu64 R"(,"lost_events":%)" PRIu64 "}}\n",
            backend_name(), profiler, trace.dropped, trace.lost);
}

} // namespace forge::trace
