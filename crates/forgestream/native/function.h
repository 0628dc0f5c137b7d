// What can be measured.
#pragma once

namespace forgestream {

/// In the order in which a round runs them.
enum class Function { copy, mul, add, triad, dot, nstream, memcpy };

struct FunctionInfo {
    Function function;
    const char* name;
    /// How many arrays it reads, plus how many it writes.
    int passes;
};

constexpr FunctionInfo all_functions[] = {
    {Function::copy, "Copy", 2},     {Function::mul, "Mul", 2}, {Function::add, "Add", 3},
    {Function::triad, "Triad", 3},   {Function::dot, "Dot", 2}, {Function::nstream, "Nstream", 4},
    {Function::memcpy, "Memcpy", 2},
};

} // namespace forgestream
