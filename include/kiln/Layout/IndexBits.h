//===- IndexBits.h - Shapes as sets of index bits ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LAYOUT_INDEXBITS_H
#define KILN_LAYOUT_INDEXBITS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>

namespace kiln {

/// A row-major index into a tile, or a set of that index's bits. Every
/// dimension is a power of two, so each owns a field of the index.
using IndexBits = uint32_t;

/// All the bits of an index into `shape`.
IndexBits allBits(llvm::ArrayRef<int64_t> shape);

/// The field of dimension `axis`.
IndexBits axisBits(llvm::ArrayRef<int64_t> shape, unsigned axis);

/// The bits of an index into `result` that broadcasting from `source` adds.
IndexBits broadcastBits(llvm::ArrayRef<int64_t> source,
                        llvm::ArrayRef<int64_t> result);

/// Each member of `bits` on its own, lowest first.
llvm::SmallVector<IndexBits> eachBit(IndexBits bits);

/// Every union of some of `bits`, counting with the first as the lowest digit.
llvm::SmallVector<IndexBits> combineBits(llvm::ArrayRef<IndexBits> bits);

/// Packs the bits of `index` that `field` selects at the low end.
IndexBits extractBits(IndexBits index, IndexBits field);

/// Spreads the low bits of `value` over `field`: the inverse of extractBits.
IndexBits depositBits(IndexBits value, IndexBits field);

/// Where element `index` of `shape` goes when the result's dimension d is the
/// source's dimension order[d].
IndexBits transposeIndex(IndexBits index, llvm::ArrayRef<int64_t> shape,
                         llvm::ArrayRef<int32_t> order);

/// The converse: where element `index` of the result, of `shape`, came from.
IndexBits undoTranspose(IndexBits index, llvm::ArrayRef<int64_t> shape,
                        llvm::ArrayRef<int32_t> order);

} // namespace kiln

#endif // KILN_LAYOUT_INDEXBITS_H
