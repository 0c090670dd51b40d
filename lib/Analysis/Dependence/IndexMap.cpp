//===- IndexMap.cpp - Pairs of elements of two tiles ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Dependence/IndexMap.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/bit.h"

using namespace kiln;

IndexMap IndexMap::identity(IndexBits bits) {
  IndexMap map;
  for (IndexBits bit : eachBit(bits))
    map.images[llvm::countr_zero(bit)] = bit;
  return map;
}

IndexBits IndexMap::getDomain() const {
  IndexBits domain = 0;
  for (auto [position, image] : llvm::enumerate(images))
    domain |= IndexBits{image != 0} << position;
  return domain;
}

IndexBits IndexMap::apply(IndexBits index) const {
  IndexBits result = 0;
  for (; index; index &= index - 1)
    result |= images[llvm::countr_zero(index)];
  return result;
}

bool IndexMap::keeps(IndexBits from, IndexBits to) const {
  return llvm::equal(
      eachBit(from), eachBit(to),
      [&](IndexBits bit, IndexBits image) { return apply(bit) == image; });
}

IndexMap IndexMap::then(llvm::function_ref<IndexBits(IndexBits)> move) const {
  IndexMap map = *this;
  for (IndexBits &image : map.images)
    image = image ? move(image) : 0;
  return map;
}

IndexMap IndexMap::join(const IndexMap &other) const {
  IndexMap map = *this;
  for (auto [image, theirs] : llvm::zip_equal(map.images, other.images))
    image = image == theirs ? image : 0;
  return map;
}
