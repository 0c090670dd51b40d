//===- Specialize.cpp - Variants under a launch guard ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Access.h"
#include "kiln/Analysis/AddressAnalysis.h"
#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/IR/BuiltinOps.h"

namespace kiln::tile {
#define GEN_PASS_DEF_SPECIALIZEPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

static void forEachAccess(tt::FuncOp kernel,
                          function_ref<void(const Access &)> visit) {
  AddressAnalysis analysis(kernel);
  kernel.walk([&](Operation *op) {
    if (isa<tt::LoadOp, tt::StoreOp>(op) &&
        isa<TensorType>(op->getOperand(0).getType()))
      visit(Access(getAccessedPointers(op), analysis));
  });
}

/// Promises that the arguments with runs of neighbouring elements are aligned
/// for the widest access. Returns the condition for that.
static Expr assumeAlignment(tt::FuncOp kernel, const Chip &chip) {
  llvm::SetVector<BlockArgument> streams;
  forEachAccess(kernel, [&](const Access &access) {
    if (auto root = dyn_cast_if_present<BlockArgument>(access.address.root);
        root && !access.getRun().empty())
      streams.insert(root);
  });

  Expr guard = 1;
  for (BlockArgument stream : streams) {
    unsigned position = stream.getArgNumber();
    auto hint = kernel.getArgAttrOfType<IntegerAttr>(position,
                                                     tt::kDivisibilityAttrName);
    if (hint && hint.getValue().urem(chip.maxAccessBytes) == 0)
      continue;
    Expr address = Expr::arg(position);
    if (auto param =
            kernel.getArgAttrOfType<StringAttr>(position, tt::kParamAttrName))
      if (llvm::errorToBool(Expr::parse(param).moveInto(address)))
        continue;
    kernel.setArgAttr(position, tt::kDivisibilityAttrName,
                      Builder(kernel).getI32IntegerAttr(chip.maxAccessBytes));
    guard = guard && Expr::eq(address % chip.maxAccessBytes, 0);
  }
  return guard;
}

/// Promises a grid small enough that indices do not overflow, if that widens an
/// access. Returns the condition for that.
static Expr assumeSmallGrid(tt::FuncOp kernel, const Chip &chip) {
  // A variant for fewer programs than this would seldom matter.
  constexpr unsigned fewestBits = 8, allBits = 31;

  auto getBounds = [](unsigned bits) {
    return SmallVector<int64_t, 3>(3,
                                   std::min<int64_t>(1LL << bits, INT32_MAX));
  };
  auto rate = [&](unsigned bits) {
    setMaxPrograms(kernel, getBounds(bits));
    unsigned score = 0;
    forEachAccess(kernel, [&](const Access &access) {
      SmallVector<IndexBits> vector = access.getVector(chip.maxAccessBytes);
      score +=
          2 * vector.size() + !(llvm::sum_of(vector) & access.address.seams);
    });
    return score;
  };

  unsigned best = rate(fewestBits), bits = allBits;
  if (rate(allBits) < best)
    bits =
        *llvm::partition_point(llvm::seq(fewestBits, allBits),
                               [&](unsigned b) { return rate(b + 1) >= best; });
  setMaxPrograms(kernel, getBounds(bits));
  Expr guard = 1;
  for (unsigned axis = 0; axis < 3 && bits < allBits; ++axis)
    guard = guard && Expr::grid(axis) <= int64_t{1} << bits;
  return guard;
}

namespace {

struct Specialize : tile::impl::SpecializePassBase<Specialize> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    const Chip *chip = simt::requireChip(module);
    if (!chip)
      return signalPassFailure();

    SymbolTable symbols(module);
    for (tt::FuncOp kernel : llvm::to_vector(module.getOps<tt::FuncOp>())) {
      OwningOpRef<tt::FuncOp> variant = kernel.clone();
      Expr aligned = assumeAlignment(*variant, *chip);
      Expr guard = aligned && assumeSmallGrid(*variant, *chip);
      if (guard.getConstant())
        continue;

      Builder builder(module);
      variant->setSymName((kernel.getName() + "_guarded").str());
      (*variant)->setAttr(simt::guardName, builder.getStringAttr(guard.str()));
      if (!kernel->hasAttr(simt::kernelName))
        (*variant)->setAttr(simt::kernelName, kernel.getSymNameAttr());
      symbols.insert(variant.release(), kernel->getIterator());
    }
  }
};

} // namespace
