//===- DirectLoads.cpp - Loads straight into shared memory ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/DirectLoads.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Dialect/Tile/IR/Plan.h"
#include "kiln/Layout/Swizzle.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

std::optional<Layout>
kiln::getDirectLoadLayout(AsyncLoadOp load, const AddressAnalysis &analysis) {
  const Chip &chip = *simt::getChip(load);
  unsigned bytes = chip.directLoad.bytes;
  SharedType type = load.getDestination().getType();
  if (bytes < type.getElementBytes())
    return std::nullopt;
  // Loads that are narrower than those into registers must be asked for.
  auto kernel = load->getParentOfType<tt::FuncOp>();
  std::optional<Transfer> wanted = getPlan(kernel).transfer;
  if (wanted == Transfer::Registers ||
      (bytes < chip.maxAccessBytes && wanted != Transfer::Async))
    return std::nullopt;
  Partition partition = *getPartition(kernel);
  if (type.getBytes() < int64_t{bytes} * partition.threads())
    return std::nullopt;

  Access access(load.getSource(), analysis);
  Layout::Bases order = unswizzle(type.getLayout());
  SmallVector<IndexBits> vector = access.getVector(bytes);
  IndexBits cuts = access.address.seams | getMaskedBits(load, analysis);
  IndexBits swizzled = getSwizzledBits(type.getLayout());
  if (access.elementBytes << vector.size() != bytes ||
      (llvm::sum_of(vector) & cuts))
    return std::nullopt;

  Layout layout = makeBlocked(order, vector.size(), partition);
  if (!llvm::equal(vector, ArrayRef(order).take_front(vector.size())) ||
      (swizzled & ~layout.span(Level::Lane)))
    return std::nullopt;
  return layout;
}

bool kiln::isDirectLoad(AsyncLoadOp load, const AddressAnalysis &analysis) {
  std::optional<Layout> layout = getDirectLoadLayout(load, analysis);
  RankedTensorType pointers = load.getSource().getType();
  return layout && pointers == withLayout(pointers, *layout);
}
