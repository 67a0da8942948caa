// Dense and sparse products. Compiled once for each instruction set, inside kernels.cpp.

constexpr Index vector_registers = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;

/// A part of C, Rows by Vectors, held in registers.
template <class Real, Index Rows, Index Vectors>
struct Accumulators {
  Vec<Real> sums[Rows][Vectors];

  HWY_INLINE Accumulators(const Real* c, Index stride, bool accumulate) {
    SHALLOW_UNROLLED for (Index i = 0; i < Rows; ++i) {
      SHALLOW_UNROLLED for (Index j = 0; j < Vectors; ++j) {
        sums[i][j] = accumulate ? load(c + i * stride + j * lanes<Real>) : all<Real>(0);
      }
    }
  }

  /// Adds the outer product of a column of A and a row of B.
  HWY_INLINE void add(const Real* a, Index a_row, const Real* b) {
    Vec<Real> row[Vectors];
    SHALLOW_UNROLLED for (Index j = 0; j < Vectors; ++j) row[j] = load(b + j * lanes<Real>);
    SHALLOW_UNROLLED for (Index i = 0; i < Rows; ++i) {
      const auto x = all(a[i * a_row]);
      SHALLOW_UNROLLED for (Index j = 0; j < Vectors; ++j) {
        sums[i][j] = MulAdd(x, row[j], sums[i][j]);
      }
    }
  }

  HWY_INLINE void write(Real* c, Index stride) const {
    SHALLOW_UNROLLED for (Index i = 0; i < Rows; ++i) {
      SHALLOW_UNROLLED for (Index j = 0; j < Vectors; ++j) {
        store(sums[i][j], c + i * stride + j * lanes<Real>);
      }
    }
  }
};

/// The rows from `row` on of the strip of C that starts at `column`: Rows at a time, then fewer.
template <class Real, Index Vectors, Index Rows>
void dense_strip(const Product<Real>& product, Index column, Index row = 0) {
  const Product<Real> p = product;
  for (; row + Rows <= p.rows; row += Rows) {
    Real* c = p.c + row * p.columns + column;
    Accumulators<Real, Rows, Vectors> part(c, p.columns, p.accumulate);
    const Real* a = p.a + row * p.a_row;
    const Real* b = p.b + column;
    // The next tile of A follows this one in memory, and is fetched at the pace that this is used.
    const Real* ahead = p.a + tile_side * tile_side + row * p.depth;
    for (Index k = 0; k < p.depth; ++k, a += p.a_depth, b += p.columns, ahead += Rows) {
      __builtin_prefetch(ahead, 0, 2);
      part.add(a, p.a_row, b);
    }
    part.write(c, p.columns);
  }
  if constexpr (Rows > 1) {
    if (row < p.rows) dense_strip<Real, Vectors, (Rows > 4 ? 4 : Rows / 2)>(product, column, row);
  }
}

/// Like dense_strip, but visits only those k at which one of the Rows has a nonzero.
/// Columns is 0 or their number, which then saves a multiplication on the way to each row of B.
template <class Real, Index Vectors, Index Rows, Index Columns = 0>
void sparse_strip(const Product<Real>& product, Index column, Index row = 0) {
  Product<Real> p = product;
  if (Columns != 0) p.columns = Columns;
  for (; row + Rows <= p.rows; row += Rows) {
    std::uint64_t left = 0;
    SHALLOW_UNROLLED for (Index i = 0; i < Rows; ++i) left |= p.nonzeros[row + i];
    if (left == 0 && p.accumulate) continue;
    Real* c = p.c + row * p.columns + column;
    Accumulators<Real, Rows, Vectors> part(c, p.columns, p.accumulate);
    const Real* a = p.a + row * p.a_row;
    for (; left != 0; left &= left - 1) {
      const Index k = __builtin_ctzll(left);
      part.add(a + k * p.a_depth, p.a_row, p.b + column + k * p.columns);
    }
    part.write(c, p.columns);
  }
  if constexpr (Rows > 1) {
    if (row < p.rows) sparse_strip<Real, Vectors, 1>(product, column, row);
  }
}

/// Cuts the columns from `column` on into strips of Vectors, and one narrower strip.
template <class Real, bool Sparse, Index Vectors>
void in_strips(const Product<Real>& product, Index column = 0) {
  for (; column + Vectors * lanes<Real> <= product.columns; column += Vectors * lanes<Real>) {
    if constexpr (Sparse) {
      // One narrow row would wait for its own multiply-adds, so a second costs nothing.
      sparse_strip<Real, Vectors, (Vectors > 4 ? 1 : 2)>(product, column);
    } else {
      dense_strip<Real, Vectors, std::min<Index>(8, vector_registers * 3 / 4 / Vectors)>(product,
                                                                                         column);
    }
  }
  if constexpr (Vectors > 1) {
    if (column < product.columns) in_strips<Real, Sparse, Vectors - 1>(product, column);
  }
}

template <class Real>
void multiply(const Product<Real>& product) {
  constexpr Index widest = sparse_cache_lines * per_cache_line<Real>;
  if (product.nonzeros != nullptr && product.columns == widest) {
    for (Index column = 0; column < widest; column += sparse_cache_lines * lanes<Real>)
      sparse_strip<Real, sparse_cache_lines, 1, widest>(product, column);
  } else if (product.nonzeros != nullptr) {
    in_strips<Real, true, sparse_cache_lines>(product);
  } else {
    in_strips<Real, false, vector_registers / 8>(product);
  }
}

/// For the columns of C from `column` on, in strips of Vectors and then a narrower one.
template <class Real, Index Vectors>
void listed_strips(const ListedRows<Real>& a, const Real* b, Index width, Real* c, Index column) {
  for (; column + Vectors * lanes<Real> <= width; column += Vectors * lanes<Real>) {
    for (Index i = 0; i < a.rows; ++i) {
      Accumulators<Real, 1, Vectors> part(c, width, false);
      for (Index k = a.starts[i]; k < a.starts[i + 1]; ++k) {
        const Real* later = b + a.columns[k + rows_fetched_ahead] * width + column;
        SHALLOW_UNROLLED for (Index j = 0; j < Vectors * lanes<Real>; j += 64 / sizeof(Real))
            __builtin_prefetch(later + j);
        part.add(a.values + k, 0, b + a.columns[k] * width + column);
      }
      part.write(c + i * width + column, width);
    }
  }
  if constexpr (Vectors > 1) {
    if (column < width) listed_strips<Real, Vectors - 1>(a, b, width, c, column);
  }
}

template <class Real>
void multiply_listed(const ListedRows<Real>& a, const Real* b, Index width, Real* c) {
  listed_strips<Real, sparse_cache_lines>(a, b, width, c, 0);
}

template <class Real>
void find_nonzeros(const Real* tile, Index rows, Index columns, std::uint64_t* nonzeros) {
  for (Index i = 0; i < rows; ++i, tile += columns) {
    std::uint64_t word = 0;
    SHALLOW_UNROLLED for (Index j = 0; j < tile_side; j += lanes<Real>) {
      if (j == columns) break;
      std::uint64_t bits = 0;
      StoreMaskBits(Tag<Real>(), Ne(load(tile + j), all<Real>(0)),
                    reinterpret_cast<std::uint8_t*>(&bits));
      word |= bits << j;
    }
    nonzeros[i] = word;
  }
}

/// Sorting the even places of a square before the odd ones, log₂(side) times, transposes it.
template <class Real>
void transpose(const Real* from, Index rows, Index columns, Real* to) {
  constexpr Index side = lanes<Real>;
  for (Index j = 0; j < columns; j += side) {
    for (Index i = 0; i < rows; i += side) {
      Vec<Real> square[side];
      SHALLOW_UNROLLED for (Index k = 0; k < side; ++k) square[k] =
          load(from + (i + k) * columns + j);
#if HWY_TARGET != HWY_SCALAR
      SHALLOW_UNROLLED for (Index round = 0; round < std::countr_zero(std::size_t{side}); ++round) {
        Vec<Real> sorted[side];
        SHALLOW_UNROLLED for (Index k = 0; k < side / 2; ++k) {
          sorted[k] = ConcatEven(Tag<Real>(), square[2 * k + 1], square[2 * k]);
          sorted[side / 2 + k] = ConcatOdd(Tag<Real>(), square[2 * k + 1], square[2 * k]);
        }
        SHALLOW_UNROLLED for (Index k = 0; k < side; ++k) square[k] = sorted[k];
      }
#endif
      SHALLOW_UNROLLED for (Index k = 0; k < side; ++k) store(square[k], to + (j + k) * rows + i);
    }
  }
}
