#pragma once

#include <set>
#include <string>

#include "report/statistics.hpp"

// How numbers are written for a reader.

namespace shallow {

/// The median with the range. It counts the values that are undefined, and so left out.
std::string spread_text(const Vector& values);
/// With its interval.
std::string share_text(const Share& share);
/// At least 3 significant digits, and enough that no two values look alike, nor one like 1.
int digits_to_tell_apart(std::set<double> values);
/// "1 run", "2 runs".
std::string count_text(std::size_t count, std::string_view noun);

}  // namespace shallow
