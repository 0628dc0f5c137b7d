// forgestream: the memory bandwidth of a device, by BabelStream's kernels.

#include "failure.h"
#include "report.h"

#include <cerrno>
#include <cstring>

namespace forgestream {
namespace {

int count_devices() {
    const int count = forge::device_count();
    if (count == 0) {
        // The runtime's refusal says why there is none.
        check(forge::set_device(0));
    }
    return count;
}

forge::DeviceInfo describe(int device) {
    forge::DeviceInfo info{};
    check(forge::device_info(device, info));
    return info;
}

void list_devices() {
    for (int device = 0, count = count_devices(); device < count; ++device) {
        const forge::DeviceInfo info = describe(device);
        printf("%d: %s (%s), %.1f GB\n", device, info.name, info.target,
               1e-9 * static_cast<double>(info.memory_bytes));
    }
}

void measure_and_report(const Options& options) {
    if (options.device >= count_devices()) {
        fail(Exit::could_not_run, "there is no device %d; --list prints the devices",
             options.device);
    }
    check(forge::set_device(options.device));
    const forge::DeviceInfo device = describe(options.device);
    print_report(options, device, measure(options, device));
}

void act(const Options& options) {
    switch (options.action) {
    case Action::measure:
        measure_and_report(options);
        break;
    case Action::list_devices:
        list_devices();
        break;
    case Action::help:
        fputs(help_text, stdout);
        break;
    }
    if (fflush(stdout) != 0) {
        fail(Exit::could_not_run, "cannot write the output: %s", strerror(errno));
    }
}

} // namespace
} // namespace forgestream

int main(int count, char** arguments) {
    try {
        forgestream::act(forgestream::parse_options(count, arguments));
        return 0;
    } catch (const forgestream::Failure& failure) {
        fprintf(stderr, "error: %s\n", failure.message);
        return static_cast<int>(failure.exit);
    }
}
