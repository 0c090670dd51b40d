//===- TensorMap.cpp - Arrays that TMA accesses in boxes ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/TensorMap.h"

#include "kiln/Bundle/Errors.h"

using namespace kiln;
using namespace llvm;

Error TensorMap::verify() const {
  if (sizes.empty() || sizes.size() > maxRank || box.size() != sizes.size() ||
      strides.size() + 1 != sizes.size())
    return makeError("a tensor map has 1 to {0} sizes, as many for its box, "
                     "and one stride fewer",
                     maxRank);
  if (!is_contained({1U, 2U, 4U, 8U}, elementBytes))
    return makeError("a tensor map's elements have 1, 2, 4 or 8 bytes");
  if (roundsToTF32.getConstant() != 0 && elementBytes != 4)
    return makeError("only elements of 4 bytes are rounded to tf32");
  if (any_of(box, [](unsigned size) { return size < 1 || size > maxBoxSize; }))
    return makeError("a box has 1 to {0} elements along each dimension",
                     maxBoxSize);
  unsigned rowBytes = box.front() * elementBytes;
  if (rowBytes % alignment != 0)
    return makeError("a box's rows are multiples of {0} bytes", alignment);
  if (swizzle && (swizzle != rowBytes || !is_contained({32, 64, 128}, swizzle)))
    return makeError("swizzled rows have 32, 64 or 128 bytes, as the box's do");
  return Error::success();
}
