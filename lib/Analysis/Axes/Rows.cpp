//===- Rows.cpp - The accesses that run along an axis ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Axes/Rows.h"
#include "kiln/Analysis/Address/Misalignment.h"
#include "kiln/Analysis/Combiner.h"
#include "kiln/Dialect/Tile/IR/Tile.h"

#include "mlir/IR/Matchers.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

Rows::Rows(const Axis &axis, const AddressAnalysis &analysis, const Chip &chip)
    : axis(axis), chip(chip) {
  for (Operation *op : axis.getOps()) {
    if (!isa<tt::LoadOp, tt::StoreOp, CopyAsyncOp>(op))
      continue;
    Value pointers = getAccessedPointers(op);
    Access access(pointers, analysis);
    SmallVector<IndexBits> run = access.getRun(),
                           along = eachBit(axis.getBits(pointers));
    if (ArrayRef(run).take_front(along.size()) != ArrayRef(along) ||
        (access.address.irregular & axis.getBits(pointers)))
      continue;
    vectorLength = std::max<int64_t>(vectorLength,
                                     chip.maxAccessBytes / access.elementBytes);
    streams.push_back({op, std::move(access)});
  }
  for (Stream &stream : streams)
    stream.misalignment = getMisalignment(stream.access, vectorLength, chip);
}

const Rows::Stream *Rows::findLeader() const {
  // A shorter row would be mostly edge.
  if (axis.getSize() < vectorLength * chip.subgroupSize)
    return nullptr;

  struct Party {
    Polynomial misalignment;
    const Stream *leader = nullptr;
    uint64_t votes = 0;
  };
  SmallVector<Party, 2> parties{{0}};
  for (const Stream &stream : streams) {
    if (!stream.misalignment)
      continue;
    auto *party =
        std::ranges::find(parties, *stream.misalignment, &Party::misalignment);
    if (party == parties.end())
      party = &parties.emplace_back(*stream.misalignment, &stream);
    uint64_t priority = getOpPlan(stream.op).priority.value_or(0);
    party->votes += priority * stream.access.elementBytes
                    << llvm::popcount(stream.access.address.getVaryingBits());
    if (isa<tt::StoreOp>(stream.op) && party->leader)
      party->leader = &stream;
  }
  return std::ranges::max_element(parties, {}, &Party::votes)->leader;
}

bool Rows::gainsByRotation() const {
  // A row's ends cost more than narrow reads of shared memory would.
  auto isShared = [](const Stream &stream) {
    Value root = stream.access.address.root;
    return root && !isGlobal(root);
  };
  auto isAligned = [&](const Stream &stream) {
    return !stream.access.getVector(chip.maxAccessBytes).empty() &&
           stream.misalignment == Polynomial(0);
  };
  return !llvm::all_of(streams, isShared) && llvm::none_of(streams, isAligned);
}

/// Whether the elements of `tile` are their own coordinates along `axis`.
static bool holdsCoordinates(Value tile, const Axis &axis) {
  Operation *op = axis.contains(tile) ? tile.getDefiningOp() : nullptr;
  if (isa_and_present<tt::ExpandDimsOp, tt::BroadcastOp, arith::ExtSIOp>(op))
    return holdsCoordinates(op->getOperand(0), axis);
  auto range = dyn_cast_if_present<tt::MakeRangeOp>(op);
  return range && range.getStart() == 0;
}

OpFoldResult kiln::getFilling(Value tile) {
  if (auto splat = tile.getDefiningOp<tt::SplatOp>())
    return splat.getSrc();
  if (SplatElementsAttr constant; matchPattern(tile, m_Constant(&constant)))
    return constant.getSplatValue<Attribute>();
  return nullptr;
}

/// The body's peeled vectors hold nonsense, which `op` must not let out.
static bool canPeel(Operation *op, const Axis &axis) {
  if (axis.isReducedBy(op)) {
    // Most 8-bit floats have no infinity to stand for such a vector.
    Type element = getElementTypeOrSelf(op->getResult(0));
    return getCombiningKind(op->getRegion(0)) && !element.isFloat(8);
  }
  return isa<tt::LoadOp, tt::StoreOp>(op) || isPure(op);
}

SmallVector<arith::CmpIOp> Rows::findPeeledTests(const Stream &leader) const {
  // The tests at a row's ends cost much only beside a reduction.
  if (!getOpPlan(leader.op).peel || axis.crossesControlFlow() ||
      llvm::none_of(axis.getOps(),
                    [&](Operation *op) { return axis.isReducedBy(op); }) ||
      !llvm::all_of(axis.getOps(),
                    [&](Operation *op) { return canPeel(op, axis); }))
    return {};
  SmallVector<arith::CmpIOp> tests;
  for (Operation *op : axis.getOps()) {
    using enum arith::CmpIPredicate;
    auto test = dyn_cast<arith::CmpIOp>(op);
    if (!test || !llvm::is_contained({slt, ult}, test.getPredicate()) ||
        !holdsCoordinates(test.getLhs(), axis))
      continue;
    if (OpFoldResult bound = getFilling(test.getRhs());
        bound && (tests.empty() || bound == getFilling(tests[0].getRhs())))
      tests.push_back(test);
  }
  return tests;
}
