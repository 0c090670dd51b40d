//===- Rereads.cpp - Rows that several loops read -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Axes/Rereads.h"
#include "kiln/Analysis/Address/Induction.h"
#include "kiln/Analysis/Axes/ReductionLoops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace kiln;
using namespace mlir;

scf::ForOp kiln::getLoop(tt::LoadOp load) {
  return dyn_cast<scf::ForOp>(load->getParentOp());
}

/// Whether `a` and `b` are the same function of their loops' counters.
static bool areAlike(Value a, scf::ForOp aLoop, Value b, scf::ForOp bLoop,
                     DenseSet<std::pair<Value, Value>> &known) {
  if (a == b || known.contains({a, b}) ||
      (a == aLoop.getInductionVar() && b == bLoop.getInductionVar()))
    return true;
  Operation *x = a ? a.getDefiningOp() : nullptr,
            *y = b ? b.getDefiningOp() : nullptr;
  if (!x || !y || !isPure(x) || x->getNumResults() != 1 || x->getNumRegions() ||
      x->getName() != y->getName() || a.getType() != b.getType() ||
      x->getAttrDictionary() != y->getAttrDictionary() ||
      !llvm::equal(x->getOperands(), y->getOperands(), [&](Value u, Value v) {
        return areAlike(u, aLoop, v, bLoop, known);
      }))
    return false;
  known.insert({a, b});
  return true;
}

/// Whether `later` reads what `first` did, and nothing can have changed that.
static bool readsAgain(tt::LoadOp first, tt::LoadOp later,
                       const DependenceAnalysis &dependences) {
  scf::ForOp from = getLoop(first), to = getLoop(later);
  DenseSet<std::pair<Value, Value>> known;
  if (from == to || from->getBlock() != to->getBlock() ||
      from.getLowerBound() != to.getLowerBound() ||
      from.getUpperBound() != to.getUpperBound() ||
      !areAlike(first.getPtr(), from, later.getPtr(), to, known) ||
      !areAlike(first.getMask(), from, later.getMask(), to, known))
    return false;

  // Both will read before the first loop. Only `first` makes an access then,
  // so only it must wait for assertions.
  return dependences.findPredecessors(first, from.getOperation()).empty() &&
         llvm::all_of(dependences.findPredecessors(later, {from, to}),
                      [](const Dependence &dependence) {
                        return isa<tt::AssertOp>(dependence.earlier);
                      });
}

/// Whether `load` reads one line of neighbours in each iteration of a loop that
/// steps by its length.
static bool walksRow(tt::LoadOp load, const AddressAnalysis &analysis) {
  scf::ForOp loop = getLoop(load);
  ArrayRef<int64_t> shape = tt::getShape(load.getType());
  if (!loop || shape.empty() || load.getIsVolatile())
    return false;
  Access access(load.getPtr(), analysis);
  int64_t length = access.tileBits + 1;
  return length > 1 && shape.back() == length &&
         stepsBy(loop, length, analysis) &&
         llvm::sum_of(access.getRun()) == access.tileBits &&
         !access.address.irregular;
}

SmallVector<Rereads> kiln::findRereads(tt::FuncOp kernel,
                                       const AddressAnalysis &analysis) {
  DependenceAnalysis dependences(kernel, analysis);
  SmallVector<Rereads> groups;
  kernel.walk([&](tt::LoadOp load) {
    if (!walksRow(load, analysis))
      return;
    auto *group = llvm::find_if(groups, [&](const Rereads &loads) {
      return readsAgain(loads.front(), load, dependences);
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(load);
  });
  llvm::erase_if(groups, [](const Rereads &loads) { return loads.size() < 2; });
  return groups;
}

BlockArgument kiln::getLengthArgument(tt::LoadOp load) {
  Value bound = getLoopEnd(getLoop(load));
  if (auto extension = bound.getDefiningOp<arith::ExtSIOp>())
    bound = extension.getIn();
  auto argument = dyn_cast<BlockArgument>(bound);
  return argument && isa<tt::FuncOp>(argument.getOwner()->getParentOp()) &&
                 bound.getType().getIntOrFloatBitWidth() >= 32
             ? argument
             : nullptr;
}

std::optional<int64_t> kiln::getExtent(tt::LoadOp load,
                                       const AddressAnalysis &analysis) {
  constexpr int64_t longest = 1 << 28;
  scf::ForOp loop = getLoop(load);
  int64_t end = analysis.getForm(loop.getUpperBound())
                    .range.getSignedMax()
                    .getSExtValue();
  int64_t start = analysis.getForm(loop.getLowerBound())
                      .range.getSignedMin()
                      .getSExtValue();
  if (end <= start || end - start > longest)
    return std::nullopt;
  return llvm::alignTo(end - start, tt::getShape(load.getType()).back());
}
