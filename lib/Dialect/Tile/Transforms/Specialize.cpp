//===- Specialize.cpp - Variants under a launch guard ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Rereads.h"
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

/// What the launch plan calls an argument of `kernel`.
static Expr getParameter(tt::FuncOp kernel, unsigned position) {
  auto text = kernel.getArgAttrOfType<StringAttr>(position, tt::kParamAttrName);
  // Dividing by zero makes a guard false.
  return text ? llvm::expectedToOptional(Expr::parse(text))
                    .value_or(Expr::grid(0) / 0)
              : Expr::arg(position);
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
    Expr address = getParameter(kernel, position);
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

/// Promises that the rows which `kernel` reads again fit on chip, `blocks` of
/// them at a time. Returns the condition for that, if it can be met.
static std::optional<Expr> assumeRowsFit(tt::FuncOp kernel, const Chip &chip,
                                         unsigned blocks) {
  // Shorter rows stay in the cache, however many are being read.
  constexpr int64_t shortestBytes = 12 * 1024;

  BlockArgument length;
  int64_t bytesPerPosition = 0, step = 1;
  for (const Rereads &loads : findRereads(kernel, AddressAnalysis(kernel))) {
    tt::LoadOp load = loads.front();
    Value bound = getLoop(load).getUpperBound();
    if (auto extension = bound.getDefiningOp<arith::ExtSIOp>())
      bound = extension.getIn();
    if (!llvm::is_contained(kernel.getArguments(), bound) ||
        (length && length != bound))
      continue;
    length = cast<BlockArgument>(bound);
    bytesPerPosition += getStorageBytes(getElementTypeOrSelf(load.getType()));
    step = std::max(step, tt::getShape(load.getType()).back());
  }
  if (!length || length.getType().getIntOrFloatBitWidth() < 32)
    return std::nullopt;

  int64_t longest =
      llvm::alignDown(getStagingBudget(chip, blocks) / bytesPerPosition, step);
  int64_t shortest = std::max(shortestBytes / bytesPerPosition, step);
  if (longest <= shortest)
    return std::nullopt;
  setMaxValue(kernel, length.getArgNumber(), longest);
  Expr value = getParameter(kernel, length.getArgNumber());
  return value > shortest && value <= longest;
}

static void addVariants(tt::FuncOp kernel, const Chip &chip,
                        SymbolTable &symbols) {
  auto add = [&](OwningOpRef<tt::FuncOp> variant, const Expr &guard) {
    variant->setSymName((kernel.getName() + "_guarded").str());
    (*variant)->setAttr(simt::guardName,
                        StringAttr::get(kernel.getContext(), guard.str()));
    if (!kernel->hasAttr(simt::kernelName))
      (*variant)->setAttr(simt::kernelName, kernel.getSymNameAttr());
    symbols.insert(variant.release(), kernel->getIterator());
  };

  OwningOpRef<tt::FuncOp> wide = kernel.clone();
  Expr aligned = assumeAlignment(*wide, chip);
  Expr guard = aligned && assumeSmallGrid(*wide, chip);
  // One for rows of middle length, and one for the longest that fit.
  for (unsigned blocks : {6U, fewestStagingBlocks}) {
    OwningOpRef<tt::FuncOp> staged = wide->clone();
    if (std::optional<Expr> fits = assumeRowsFit(*staged, chip, blocks))
      add(std::move(staged), guard && *fits);
  }
  if (!guard.getConstant())
    add(std::move(wide), guard);
}

namespace {

struct Specialize : tile::impl::SpecializePassBase<Specialize> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    const Chip *chip = simt::requireChip(module);
    if (!chip)
      return signalPassFailure();
    SymbolTable symbols(module);
    for (tt::FuncOp kernel : llvm::to_vector(module.getOps<tt::FuncOp>()))
      addVariants(kernel, *chip, symbols);
  }
};

} // namespace
