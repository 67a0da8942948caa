#pragma once

#include "shallow/data/load.hpp"

namespace shallow {

/// SciPy's CSR form: row i has values[k] in column indices[k], for starts[i] ≤ k < starts[i + 1].
struct CompressedRows {
  Index columns = 0;
  std::vector<Index> starts;
  std::vector<Index> indices;
  Vector values;
};

/// Those rows as inputs, without targets. Refuses arrays that do not fit together.
Dataset sparse_inputs(const CompressedRows& rows, bool allows_nan, const Allocate& allocate);

}  // namespace shallow
