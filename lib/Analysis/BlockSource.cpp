//===- BlockSource.cpp - Operands that block loads can give ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/BlockSource.h"
#include "kiln/Chip/BlockLoad.h"

using namespace kiln;
using namespace kiln::tile;
using namespace mlir;

using llvm::createStringError;

static bool transposes(ViewOp view) {
  SharedType from = view.getSource().getType(), to = view.getType();
  ArrayRef<int64_t> shape = from.getTile().getShape();
  return llvm::equal(llvm::reverse(shape), to.getTile().getShape()) &&
         to.getLayout() == from.getLayout().compose([&](IndexBits index) {
           return transposeIndex(index, shape, {1, 0});
         });
}

/// Adds the uses of `shared`, a view of what `load` fills.
static llvm::Error addUses(BlockSource &found, AsyncLoadOp load, Value shared,
                           bool isTransposed) {
  for (OpOperand &use : shared.getUses()) {
    Operation *user = use.getOwner();
    if (user == load)
      continue;
    if (auto view = dyn_cast<ViewOp>(user); view && transposes(view)) {
      if (llvm::Error error = addUses(found, load, view, !isTransposed))
        return error;
      continue;
    }
    auto mma = dyn_cast<MmaOp>(user);
    if (!mma || !mma.getInstruction().takesBlocks ||
        mma->getBlock() != load->getBlock())
      return createStringError("it is more than an operand of the next dots");
    if (&use == &mma.getAMutable() &&
        (isTransposed ||
         mma.getDepth() * cast<SharedType>(shared.getType()).getElementBytes() <
             BlockLoad::lineBytes))
      return createStringError(
          "a left operand needs 64 bytes in a row along K");
    found.uses.push_back({&use, isTransposed});
  }
  return llvm::Error::success();
}

llvm::Expected<BlockSource>
BlockSource::find(AsyncLoadOp load, const AddressAnalysis &addresses,
                  const DependenceAnalysis &dependences) {
  Operation *kernel = load->getParentOfType<tt::FuncOp>();
  if (!dependences.findPredecessors(load, kernel).empty())
    return createStringError("it must follow a write, a barrier or an "
                             "assertion of the program");
  if (!dependences
           .findSuccessors(load, {load, load->getBlock()->getTerminator()})
           .empty())
    return createStringError("a write beside its dot may overwrite it");
  BlockSource found{Surface::find(load, addresses)};
  if (!found.surface)
    return createStringError("its addresses and mask are not a rectangle of a "
                             "strided array");
  if (llvm::Error error = addUses(found, load, load.getDestination(),
                                  found.surface->getInnerAxis() == 0))
    return error;
  return found;
}
