// Checks and times GEMM calls. It first prints the device's target and name, and then answers each
// line of its input with one line:
//
//     list INPUT
//         the indices of all solutions for a type
//     run SOLUTION MILLISECONDS INPUT OUTPUT TRANSPOSES M N K BATCH PADDING ALPHA BETA CALL
//         `declined`, `wrong NAME`, or `right NAME MICROSECONDS`
//
// SOLUTION is an index, 0 for the library's own choice, or `vendor`. Timing takes about
// MILLISECONDS; 0 skips it.

#include "calls.h"

#include <algorithm>
#include <iostream>
#include <optional>
#include <sstream>

namespace probe {
namespace {

class Session {
  public:
    Session() {
        require(rocblas_create_handle(&handle_));
        require(forge::create_event(start_));
        require(forge::create_event(stop_));
    }

    std::string answer(const std::string& line) {
        std::istringstream words(line);
        std::string command, subject, rest;
        double milliseconds = 0;
        words >> command >> subject;
        if (command == "list") {
            return list(type_named(subject));
        }
        if (command != "run" || !std::getline(words >> milliseconds, rest)) {
            throw std::runtime_error("cannot understand: " + line);
        }
        return run(problem(rest), subject, milliseconds);
    }

  private:
    std::string list(const TypeInfo& input) const {
        const rocblas_datatype sum = type_named(input.sum).rocblas;
        rocblas_int count = 0;
        require(rocblas_gemm_ex_get_solutions_by_type(handle_, input.rocblas, sum, sum, 0, nullptr,
                                                      &count));
        std::vector<rocblas_int> indices(count);
        require(rocblas_gemm_ex_get_solutions_by_type(handle_, input.rocblas, sum, sum, 0,
                                                      indices.data(), &count));
        std::string text;
        for (const rocblas_int index : indices) {
            text += std::to_string(index) + ' ';
        }
        return text;
    }

    /// Jobs for one problem come one after another, and share its reference.
    Problem& problem(const std::string& text) {
        if (!problem_ || text != problem_text_) {
            Description is{};
            std::istringstream words(text);
            if (!(words >> is.input >> is.output >> is.transposes >> is.m >> is.n >> is.k >>
                  is.batch >> is.padding >> is.alpha >> is.beta >> is.call) ||
                std::min({is.m, is.n, is.k, is.batch}) < 1 || is.padding < 0) {
                throw std::runtime_error("cannot understand the problem:" + text);
            }
            problem_text_ = text;
            return problem_.emplace(is, pool_);
        }
        return *problem_;
    }

    std::string run(Problem& problem, const std::string& solution, double milliseconds) {
        const bool is_vendor = solution == "vendor", is_plan = problem.is.call == "plan";
        const Call call = is_vendor ? vendor_call(problem)
                          : is_plan ? plan_call(problem)
                          : problem.triangle() != 0
                              ? triangle_call(handle_, problem)
                              : gemm_call(handle_, problem, std::stoi(solution));
        problem.reset(is_vendor || is_plan || problem.is.call == "in-place");
        if (!call()) {
            return "declined";
        }
        const std::string name = is_vendor ? "vendor"
                                 : is_plan ? "plan"
                                           : forgeblas_last_solution(handle_);
        if (!problem.is_right(is_vendor)) {
            return "wrong " + name;
        }
        return "right " + name + ' ' +
               std::to_string(milliseconds > 0 ? 1e3 * median(call, milliseconds) : 0);
    }

    /// The milliseconds of one call, out of `calls` in a row.
    double time(const Call& call, int calls) const {
        // One more call goes first, so that the GPU is not waiting for the host when timing starts.
        if (calls > 1) {
            call();
        }
        require(forge::record(start_, nullptr));
        for (int done = 0; done < calls; ++done) {
            call();
        }
        require(forge::record(stop_, nullptr));
        require(forge::synchronize(stop_));
        float elapsed = 0;
        require(forge::elapsed_ms(elapsed, start_, stop_));
        return std::max(static_cast<double>(elapsed) / calls, 1e-5);
    }

    double median(const Call& call, double budget) const {
        const double first = time(call, 1);
        if (first > budget) {
            return first;
        }
        // One short call is mostly the time that it takes to start.
        const double each = 20 * first < budget ? time(call, 4) : first;
        const int calls = static_cast<int>(std::clamp(budget / 3 / each, 1.0, 200.0));
        std::array<double, 3> samples{};
        for (double& sample : samples) {
            sample = time(call, calls);
        }
        std::sort(samples.begin(), samples.end());
        return samples[samples.size() / 2];
    }

    rocblas_handle handle_ = nullptr;
    forge::Event start_ = nullptr, stop_ = nullptr;
    Pool pool_;
    std::optional<Problem> problem_;
    std::string problem_text_;
};

} // namespace
} // namespace probe

int main() try {
    probe::Session session;
    forge::DeviceInfo device{};
    probe::require(forge::device_info(0, device));
    std::cout << device.target << ' ' << device.name << '\n';
    // Reading flushes what was written.
    for (std::string line; std::getline(std::cin, line);) {
        std::cout << session.answer(line) << '\n';
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << "forgeblas-probe: " << error.what() << '\n';
    return 2;
}
