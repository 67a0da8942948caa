#include "analysis/submatrix.hpp"

#include <algorithm>

namespace shallow {

Matrix submatrix(const Matrix& a, const Block& rows, const Block& columns) {
  Matrix part(rows.size(), columns.size());
  for (Index j = 0; j < part.columns; ++j) {
    std::ranges::copy(a.column(columns.offset + j).subspan(rows.offset, part.rows),
                      part.column(j).begin());
  }
  return part;
}

SymmetricOperator restricted(SymmetricOperator a, const Block& block) {
  if (block.size() == a.size) return a;
  return {block.size(), [whole = std::move(a), block](ConstSpan x, Span y) {
            Vector padded(whole.size);
            Vector image(whole.size);
            std::ranges::copy(x, padded.begin() + block.offset);
            whole.multiply(padded, image);
            std::copy_n(image.begin() + block.offset, y.size(), y.begin());
          }};
}

}  // namespace shallow
