// The table's and the CSV's columns are BabelStream's, so that scripts written for it can read
// them.

#include "report.h"

#include <cinttypes>
#include <cstdio>

namespace forgestream {
namespace {

int element_bytes(const Options& options) {
    return options.is_f32 ? sizeof(float) : sizeof(double);
}

void print_table(const Options& options, const forge::DeviceInfo& device,
                 const std::vector<Row>& rows) {
    const double megabytes = 1e-6 * static_cast<double>(options.elements) * element_bytes(options);
    printf("Device: %s (%s)\n", device.name, device.target);
    printf("Precision: %s\n", options.is_f32 ? "float" : "double");
    printf("Array size: %.1f MB (%" PRId64 " elements)\n", megabytes, options.elements);
    printf("Total size: %.1f MB\n", 3 * megabytes);
    printf("Rounds: %" PRId64 ", validated\n", options.repeats);
    printf("%-11s %-13s %-11s %-11s %s\n", "Function", "MBytes/sec", "Min (sec)", "Max", "Average");
    for (const Row& row : rows) {
        printf("%-11s %-13.3f %-11.7f %-11.7f %.7f\n", row.info.name, row.mbytes_per_second,
               row.min, row.max, row.average);
    }
}

void print_csv(const Options& options, const std::vector<Row>& rows) {
    puts("function,num_times,n_elements,sizeof,max_mbytes_per_sec,min_runtime,max_runtime,"
         "avg_runtime");
    for (const Row& row : rows) {
        printf("%s,%" PRId64 ",%" PRId64 ",%d,%.9g,%.9g,%.9g,%.9g\n", row.info.name,
               options.repeats, options.elements, element_bytes(options), row.mbytes_per_second,
               row.min, row.max, row.average);
    }
}

void print_json_text(const char* key, const char* text) {
    printf("  \"%s\": \"", key);
    for (; *text != '\0'; ++text) {
        const auto byte = static_cast<unsigned char>(*text);
        printf(byte < ' ' || byte == '"' || byte == '\\' ? "\\u%04x" : "%c", byte);
    }
    puts("\",");
}

void print_json(const Options& options, const forge::DeviceInfo& device,
                const std::vector<Row>& rows) {
    puts("{\n  \"format\": 1,");
    print_json_text("backend", forge::backend_name());
    print_json_text("device", device.name);
    print_json_text("target", device.target);
    printf("  \"num_times\": %" PRId64 ",\n  \"n_elements\": %" PRId64 ",\n  \"sizeof\": %d,\n",
           options.repeats, options.elements, element_bytes(options));
    puts("  \"results\": [");
    for (const Row& row : rows) {
        printf(R"(    {"function": "%s", "max_mbytes_per_sec": %.9g, "min_runtime": %.9g, )"
               R"("max_runtime": %.9g, "avg_runtime": %.9g})",
               row.info.name, row.mbytes_per_second, row.min, row.max, row.average);
        puts(&row == &rows.back() ? "" : ",");
    }
    puts("  ]\n}");
}

} // namespace

void print_report(const Options& options, const forge::DeviceInfo& device,
                  const std::vector<Row>& rows) {
    switch (options.format) {
    case Format::table:
        return print_table(options, device, rows);
    case Format::csv:
        return print_csv(options, rows);
    case Format::json:
        return print_json(options, device, rows);
    }
}

} // namespace forgestream
