#pragma once

#include "cli/command.hpp"
#include "run/request.hpp"

// What the commands that write a run's folder share.

namespace shallow {

/// Those of the options that `is_read` accepts, with --out and --resume.
std::vector<Flag> run_flags(bool (*is_read)(const std::string& option));
/// Every rank calls it, and rank 0 gets the request. From here on a signal only asks for a stop.
TrainRequest begin_request(const Arguments& arguments, const Ranks& ranks);

}  // namespace shallow
