//===- Swizzle.cpp - Shared layouts for matrices --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Layout/Swizzle.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace kiln;

Layout kiln::makeSwizzled(IndexBits tileBits, IndexBits inner, IndexBits outer,
                          unsigned elementBytes) {
  IndexBits panel = depositBits(swizzleLineBytes / elementBytes - 1, inner);
  Layout::Bases offsets;
  for (IndexBits field :
       {panel, outer, inner & ~panel, tileBits & ~inner & ~outer})
    llvm::append_range(offsets, eachBit(field));

  unsigned chunk = llvm::Log2_32(swizzleChunkBytes / elementBytes);
  unsigned line = llvm::Log2_32(swizzleLineBytes / elementBytes);
  for (unsigned end = llvm::popcount(panel);
       chunk < end && line < offsets.size(); ++chunk, ++line)
    offsets[line] ^= offsets[chunk];
  return Layout::shared(offsets);
}

Layout::Bases kiln::unswizzle(const Layout &layout) {
  Layout::Bases order;
  IndexBits seen = 0;
  // A swizzle adds only nearer bits to each.
  for (IndexBits offset : layout[Level::Offset])
    seen |= order.emplace_back(offset & ~seen);
  return order;
}

IndexBits kiln::getSwizzledBits(const Layout &layout) {
  IndexBits swizzled = 0;
  for (auto [offset, bit] :
       llvm::zip_equal(layout[Level::Offset], unswizzle(layout)))
    swizzled |= offset ^ bit;
  return swizzled;
}

std::optional<Swizzle> kiln::matchSwizzled(const Layout &layout,
                                           llvm::ArrayRef<int64_t> shape,
                                           unsigned elementBytes) {
  for (unsigned inner = 0; inner < shape.size(); ++inner) {
    auto bytes =
        std::min<unsigned>(shape[inner] * elementBytes, swizzleLineBytes);
    for (unsigned outer = shape.size(); outer-- > 0;)
      if (outer != inner && shape[outer] > 1 && bytes > swizzleChunkBytes &&
          layout == makeSwizzled(allBits(shape), axisBits(shape, inner),
                                 axisBits(shape, outer), elementBytes))
        return Swizzle{inner, outer, bytes};
  }
  return std::nullopt;
}
