//===- IndexBits.cpp - Shapes as sets of index bits -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Layout/IndexBits.h"

#include "llvm/ADT/STLExtras.h"

using namespace kiln;
using llvm::ArrayRef;

IndexBits kiln::allBits(ArrayRef<int64_t> shape) {
  return llvm::product_of(shape) - 1;
}

IndexBits kiln::axisBits(ArrayRef<int64_t> shape, unsigned axis) {
  return allBits(shape.drop_front(axis)) ^ allBits(shape.drop_front(axis + 1));
}

IndexBits kiln::broadcastBits(ArrayRef<int64_t> source,
                              ArrayRef<int64_t> result) {
  IndexBits bits = 0;
  for (auto [axis, size] : llvm::enumerate(source))
    if (size == 1)
      bits |= axisBits(result, axis);
  return bits;
}

llvm::SmallVector<IndexBits> kiln::eachBit(IndexBits bits) {
  llvm::SmallVector<IndexBits> members;
  for (; bits; bits &= bits - 1)
    members.push_back(bits & -bits);
  return members;
}

llvm::SmallVector<IndexBits> kiln::combineBits(ArrayRef<IndexBits> bits) {
  llvm::SmallVector<IndexBits> indices{0};
  for (IndexBits bit : bits)
    for (size_t i = 0, known = indices.size(); i < known; ++i)
      indices.push_back(indices[i] | bit);
  return indices;
}

IndexBits kiln::extractBits(IndexBits index, IndexBits field) {
  IndexBits value = 0;
  for (IndexBits next = 1; index & field; field &= field - 1, next <<= 1)
    if (index & field & -field)
      value |= next;
  return value;
}

IndexBits kiln::depositBits(IndexBits value, IndexBits field) {
  IndexBits index = 0;
  for (; value && field; field &= field - 1, value >>= 1)
    if (value & 1)
      index |= field & -field;
  return index;
}

IndexBits kiln::transposeIndex(IndexBits index, ArrayRef<int64_t> shape,
                               ArrayRef<int32_t> order) {
  IndexBits result = 0;
  for (int32_t axis : order)
    result = result * shape[axis] + extractBits(index, axisBits(shape, axis));
  return result;
}

IndexBits kiln::undoTranspose(IndexBits index, ArrayRef<int64_t> shape,
                              ArrayRef<int32_t> order) {
  llvm::SmallVector<int32_t> inverse(order.size());
  for (auto [to, from] : llvm::enumerate(order))
    inverse[from] = to;
  return transposeIndex(index, shape, inverse);
}
