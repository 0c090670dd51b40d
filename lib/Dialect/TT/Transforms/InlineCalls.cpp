//===- InlineCalls.cpp - Inlines every call -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/IR/TT.h"
#include "kiln/Dialect/TT/Transforms/Passes.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/IRMapping.h"

namespace kiln::tt {
#define GEN_PASS_DEF_INLINECALLSPASS
#include "kiln/Dialect/TT/Transforms/Passes.h.inc"
} // namespace kiln::tt

using namespace mlir;
using namespace kiln::tt;

static void inlineBody(CallOp call, Block &body) {
  IRMapping mapping;
  mapping.map(body.getArguments(), call.getArgs());
  OpBuilder builder(call);
  for (Operation &op : body.without_terminator())
    builder.clone(op, mapping)->walk([&](Operation *copy) {
      copy->setLoc(CallSiteLoc::get(copy->getLoc(), call.getLoc()));
    });
  for (auto [result, returned] :
       llvm::zip_equal(call.getResults(), body.getTerminator()->getOperands()))
    result.replaceAllUsesWith(mapping.lookup(returned));
  call.erase();
}

/// `active` holds the functions whose calls led here.
static LogicalResult inlineCallsIn(FuncOp func, const SymbolTable &symbols,
                                   llvm::SetVector<Operation *> &active) {
  active.insert(func);
  WalkResult result = func.walk([&](CallOp call) -> WalkResult {
    auto callee = symbols.lookup<FuncOp>(call.getCallee());
    if (!callee || !callee.getBody().hasOneBlock())
      return call.emitError() << "cannot inline " << call.getCalleeAttr()
                              << ": it is not one block in this module";
    if (active.contains(callee))
      return call.emitError() << "the call of " << call.getCalleeAttr()
                              << " is recursive, which a kernel cannot be";
    if (failed(inlineCallsIn(callee, symbols, active)))
      return WalkResult::interrupt();
    inlineBody(call, callee.getBody().front());
    return WalkResult::advance();
  });
  active.pop_back();
  return failure(result.wasInterrupted());
}

namespace {
struct InlineCalls : kiln::tt::impl::InlineCallsPassBase<InlineCalls> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    llvm::SetVector<Operation *> active;
    auto funcs = llvm::to_vector(getOperation().getOps<FuncOp>());
    for (FuncOp func : funcs)
      if (func.isPublic() && failed(inlineCallsIn(func, symbols, active)))
        return signalPassFailure();
    for (FuncOp func : funcs)
      if (!func.isPublic())
        func.erase();
  }
};
} // namespace
