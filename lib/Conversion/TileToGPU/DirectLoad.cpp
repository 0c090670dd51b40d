//===- DirectLoad.cpp - Filling a shared tile directly --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each lane fills the place that its vector would have without a swizzle. The
// vector that belongs there is that of another lane, its partner. So it needs
// the partner's address and mask.
//
//===----------------------------------------------------------------------===//

#include "DirectLoad.h"

#include "SharedTile.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Layout/Swizzle.h"

using namespace kiln;
using namespace mlir;

namespace {
class DirectLoader {
public:
  DirectLoader(tile::AsyncLoadOp op, ThreadBuilder &b)
      : op(op), b(b), type(op.getDestination().getType()),
        layout(b.getLayout(op.getSource())),
        access(op.getSource(), b.distribution.analysis),
        getPlace(getByteOffsets(Layout::shared(unswizzle(type.getLayout())),
                                type.getElementBytes())),
        bytes(b.chip.directLoad.bytes),
        swizzled(getSwizzledBits(type.getLayout())),
        firsts(eachIndex(layout.span(Level::Register) &
                         ~llvm::sum_of(access.getVector(bytes)))) {}

  void run(Value destination);

private:
  /// For the vector from `first` on: the partner's place, less `first`'s own.
  Value getPartnerPlace(IndexBits first);
  Value readPartner(Value scalar, IndexBits first);
  /// For each vector, how far the partner's address is from the thread's own.
  SmallVector<Value> findDistances();

  tile::AsyncLoadOp op;
  ThreadBuilder &b;
  tile::SharedType type;
  Layout layout;
  Access access;
  /// The bytes to an index, were there no swizzle.
  std::function<uint32_t(IndexBits)> getPlace;
  unsigned bytes;
  IndexBits swizzled;
  /// The first index of each vector.
  SmallVector<IndexBits> firsts;
};
} // namespace

Value DirectLoader::getPartnerPlace(IndexBits first) {
  auto getPlaceOfOccupant = [&](IndexBits index) {
    return getPlace(type.getLayout().apply(
        Level::Offset, getPlace(index) / type.getElementBytes()));
  };
  return arith::XOrIOp::create(
      b, b.mapThread(layout, getPlaceOfOccupant),
      b.i32(getPlaceOfOccupant(first) ^ getPlace(first)));
}

Value DirectLoader::readPartner(Value scalar, IndexBits first) {
  Value thread =
      arith::DivUIOp::create(b, getPartnerPlace(first), b.i32(bytes));
  return b.shuffleFrom(
      scalar, arith::AndIOp::create(b, thread, b.i32(b.chip.subgroupSize - 1)));
}

SmallVector<Value> DirectLoader::findDistances() {
  const IndexForm &form = access.address;
  bool isConsecutive =
      !(swizzled & (form.irregular | form.seams)) &&
      llvm::all_of(eachBit(swizzled), [&](IndexBits bit) {
        return form.getStep(bit).getConstant() == getPlace(bit);
      });
  if (isConsecutive)
    return llvm::map_to_vector(firsts, [&](IndexBits first) -> Value {
      return arith::SubIOp::create(b, getPartnerPlace(first),
                                   b.mapThread(layout, getPlace));
    });

  // A loop that moves all the pointers alike leaves the distances as they are.
  Value tile = op.getSource();
  while (auto step = tile.getDefiningOp<tt::AddPtrOp>()) {
    if (b.distribution.analysis.getForm(step.getOffset()).getVaryingBits() &
        swizzled)
      break;
    tile = step.getPtr();
  }
  OpBuilder::InsertionGuard guard(b);
  if (Operation *definition = tile.getDefiningOp())
    b.setInsertionPointAfter(definition);
  Fragment pointers = b.unpack(tile);
  return llvm::map_to_vector(firsts, [&](IndexBits first) -> Value {
    Value own = b.toStorage(pointers[first]);
    return arith::SubIOp::create(b, readPartner(own, first), own);
  });
}

void DirectLoader::run(Value destination) {
  SmallVector<Value> distances = findDistances();
  Fragment pointers = b.unpack(op.getSource());
  Fragment mask = op.getMask() ? b.unpack(op.getMask()) : Fragment();
  Value start = b.advance(destination, b.mapThread(layout, getPlace));
  for (auto [first, distance] : llvm::zip_equal(firsts, distances)) {
    Value predicate = op.getMask() ? mask[first] : Value();
    if (getMaskedBits(op, b.distribution.analysis) & swizzled)
      predicate = readPartner(predicate, first);
    simt::CopyAsyncOp::create(b, b.advance(pointers[first], distance),
                              b.advance(start, getPlace(first)), bytes,
                              predicate, /*fill=*/predicate != nullptr,
                              /*direct=*/true);
  }
}

void kiln::loadDirectly(tile::AsyncLoadOp op, Value destination,
                        ThreadBuilder &b) {
  DirectLoader(op, b).run(destination);
}
