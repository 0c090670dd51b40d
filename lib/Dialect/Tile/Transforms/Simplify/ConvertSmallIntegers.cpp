//===- ConvertSmallIntegers.cpp - Quantised integers as floats ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Address/AddressAnalysis.h"
#include "kiln/Analysis/Tiles.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"
#include "kiln/Dialect/Tile/Transforms/Utils/Kernels.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace kiln::tile {
#define GEN_PASS_DEF_CONVERTSMALLINTEGERSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

/// The floats of `type` that are `integers` and `offset` more than the power of
/// two whose last bit is worth one.
static Value addBias(TileBuilder &b, Value integers, int64_t offset,
                     FloatType type) {
  APFloat bias(type.getFloatSemantics(),
               (uint64_t{1} << (type.getFPMantissaWidth() - 1)) + offset);
  Type bits = b.getIntegerType(type.getWidth());
  Value narrow = b.resize(integers, bits);
  // Two narrow elements share the instructions that mask them.
  if (auto masked = integers.getDefiningOp<arith::AndIOp>()) {
    narrow = b.resize(masked.getLhs(), bits);
    narrow = b.binary<arith::AndIOp>(narrow, b.resize(masked.getRhs(), bits));
  }
  int64_t pattern = bias.bitcastToAPInt().getSExtValue();
  return b.bitcast(offset ? b.binary<arith::AddIOp>(narrow, pattern)
                          : b.binary<arith::OrIOp>(narrow, pattern),
                   type);
}

/// What `op` gives, or null if its integers may not fit the significand.
static Value convertByBits(arith::SIToFPOp op,
                           const AddressAnalysis &analysis) {
  auto type = cast<FloatType>(getElementTypeOrSelf(op));
  int64_t room = int64_t{1} << (type.getFPMantissaWidth() - 1);
  auto fits = [&](Value integers, int64_t offset) {
    const llvm::ConstantRange &range = analysis.getForm(integers).range;
    return range.getSignedMin().sge(-offset) &&
           range.getSignedMax().slt(room - offset);
  };
  TileBuilder b(op);
  auto subtract = [&](Value minuend, Value subtrahend, int64_t offset) {
    minuend = addBias(b, minuend, offset, type);
    return b.binary<arith::SubFOp>(minuend,
                                   addBias(b, subtrahend, offset, type));
  };
  // A zero point goes away with the bias.
  if (auto difference = op.getIn().getDefiningOp<arith::SubIOp>();
      difference && fits(difference.getLhs(), 0) &&
      fits(difference.getRhs(), 0))
    return subtract(difference.getLhs(), difference.getRhs(), 0);
  if (fits(op.getIn(), room / 2))
    return subtract(op.getIn(), b.constant(op.getIn().getType(), 0), room / 2);
  return nullptr;
}

namespace {
struct ConvertSmallIntegers
    : tile::impl::ConvertSmallIntegersPassBase<ConvertSmallIntegers> {
  void runOnOperation() override {
    SmallVector<arith::SIToFPOp> conversions;
    getOperation().walk([&](arith::SIToFPOp op) {
      if (isTile(op) && getElementTypeOrSelf(op).isFloat(16))
        conversions.push_back(op);
    });
    if (conversions.empty())
      return markAllAnalysesPreserved();
    AddressAnalysis analysis(getOperation());
    auto floats = llvm::map_to_vector(conversions, [&](arith::SIToFPOp op) {
      return convertByBits(op, analysis);
    });
    for (auto [op, converted] : llvm::zip_equal(conversions, floats))
      if (converted)
        op.replaceAllUsesWith(converted);
    eraseDeadOps(getOperation());
  }
};
} // namespace
