#pragma once

#include "data/reader.hpp"
#include "data/table_shape.hpp"

namespace shallow {

/// Which of a table's columns are inputs and targets, and their names. In training the options
/// decide; later tables are matched to that one by name, or by position if either has no header.
Encoding choose_columns(const TableShape& shape, const Request& request);

/// Says in `samples` which columns of a training table may not have the part that the user meant.
void add_doubts(Samples& samples, const TableShape& shape, const DataOptions& options);

}  // namespace shallow
