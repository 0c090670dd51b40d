//===- IndexMap.h - Pairs of elements of two tiles --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_ANALYSIS_DEPENDENCE_INDEXMAP_H
#define KILN_ANALYSIS_DEPENDENCE_INDEXMAP_H

#include "kiln/Layout/IndexBits.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <array>

namespace kiln {

/// A set of pairs of elements, one of a first tile and one of a second. Each
/// bit of the first index either equals some bit of the second, or is free. So
/// the empty map pairs everything, and the identity pairs equal indices.
class IndexMap {
public:
  static IndexMap identity(IndexBits bits);

  /// The bits of the first index that are not free.
  IndexBits getDomain() const;
  /// What `index` fixes of the second index.
  IndexBits apply(IndexBits index) const;
  bool pairs(IndexBits first, IndexBits second) const {
    return apply(first) == (second & apply(~0U));
  }
  /// Whether the field `from` of the first index equals `to` of the second.
  bool keeps(IndexBits from, IndexBits to) const;

  /// After each bit of the second index has become `move(bit)`, or free if that
  /// is zero.
  IndexMap then(llvm::function_ref<IndexBits(IndexBits)> move) const;
  /// The smallest map with the pairs of both.
  IndexMap join(const IndexMap &other) const;

  bool operator==(const IndexMap &) const = default;

private:
  std::array<IndexBits, 32> images = {};
};

} // namespace kiln

#endif // KILN_ANALYSIS_DEPENDENCE_INDEXMAP_H
