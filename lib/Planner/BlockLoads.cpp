//===- BlockLoads.cpp - Matmuls without shared memory ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BlockLoads.h"
#include "Limits.h"
#include "Tuning.h"
#include "Variants.h"
#include "kiln/Analysis/BlockSource.h"
#include "kiln/Analysis/Dots.h"
#include "kiln/Analysis/TMA.h"
#include "kiln/Dialect/SIMT/Transforms/Guards.h"

#include "mlir/IR/BuiltinOps.h"

using namespace kiln;
using namespace kiln::planner;
using namespace kiln::tile;
using namespace mlir;

/// Whether each dot is in a loop, and multiplies loaded tiles as they are.
static bool isMatmul(tt::FuncOp kernel) {
  auto isLoaded = [](Value operand) {
    if (auto transpose = operand.getDefiningOp<tt::TransOp>())
      operand = transpose.getSrc();
    auto load = operand.getDefiningOp<tt::LoadOp>();
    return load && isPlainOperand(load);
  };
  MmaSelector selector(kernel, /*warps=*/1);
  auto qualifies = [&](Operation *op) -> WalkResult {
    if (!isDot(op))
      return success();
    std::optional<MmaChoice> mma = selector.select(op);
    return success(mma && isa<scf::ForOp>(op->getParentOp()) &&
                   mma->types.a == getElementTypeOrSelf(op->getOperand(0)) &&
                   llvm::all_of(op->getOperands().take_front(2), isLoaded));
  };
  return findFirstDot(kernel) && !kernel.walk(qualifies).wasInterrupted();
}

void planner::addBlockLoadVariants(ModuleOp module, SymbolTable &symbols) {
  DenseSet<Attribute> seen;
  for (tt::FuncOp kernel : llvm::to_vector(module.getOps<tt::FuncOp>())) {
    Plan plan = getPlan(kernel);
    if (!(plan.coarsen || seen.insert(simt::getKernelOf(kernel)).second) ||
        plan.transfer)
      continue;
    OwningOpRef<tt::FuncOp> copy = clone(kernel);
    setInPlan(*copy, &Plan::transfer, Transfer::Blocks);
    if (!isMatmul(*copy))
      continue;
    (*copy)->remove();
    insertVariant(copy.release(), kernel, "_blocks", /*guard=*/1, symbols);
  }
}

LogicalResult planner::planBlockLoads(tt::FuncOp variant) {
  AddressAnalysis addresses(variant);
  DependenceAnalysis dependences(variant, addresses);
  size_t operands = 0, served = 0;
  variant.walk([&](MmaOp) { operands += 2; });
  for (AsyncLoadOp load : getAsyncLoads(variant)) {
    llvm::Expected<BlockSource> source =
        BlockSource::find(load, addresses, dependences);
    if (!source) {
      addRemark(findFirstDot(variant->getNextNode()),
                "gets no block loads, for one of its operands: " +
                    toString(source.takeError()));
      return failure();
    }
    served += source->uses.size();
    setInPlan(load, &OpPlan::transfer, Transfer::Blocks);
    setInPlan(load, &OpPlan::stages,
              getRequestedStages(load->getParentOp())
                  .value_or(tuning::pipelines::enoughStages));
  }
  return success(operands != 0 && served == operands);
}
