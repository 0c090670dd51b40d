//===- DescriptorContract.cpp - What descriptors promise ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/Transforms/DescriptorContract.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::tt;

/// How many of the elements at `base` make up the alignment.
static int64_t getStrideMultiple(Value base) {
  unsigned bits = getPointeeType(base.getType()).getIntOrFloatBitWidth();
  return kDescriptorAlignment / llvm::divideCeil(bits, 8);
}

/// The descriptor's stride that `parameter` receives, if it does.
static std::optional<Expr::Input> getStride(FuncOp kernel, unsigned parameter) {
  auto text = kernel.getArgAttrOfType<StringAttr>(parameter, kParamAttrName);
  std::optional<Expr> value =
      text ? llvm::expectedToOptional(Expr::parse(text)) : std::nullopt;
  if (!value || value->getInputs().size() != 1 ||
      value->getInputs().front().op != Expr::Op::Stride)
    return std::nullopt;
  return value->getInputs().front();
}

Expr tt::assumeDescriptorContract(FuncOp kernel) {
  TileBuilder b(&kernel.front().front());
  Expr guard = 1;
  // A descriptor's parameters start with its base, and list its strides in
  // order.
  Value base;
  for (auto [position, parameter] : llvm::enumerate(kernel.getArguments())) {
    if (isa<PointerType>(parameter.getType()))
      base = parameter;
    std::optional<Expr::Input> input = getStride(kernel, position);
    if (!input || !base || parameter.use_empty())
      continue;
    Expr stride = Expr::stride(input->argument, input->axis);
    if (position + 1 < kernel.getNumArguments() &&
        getStride(kernel, position + 1)) {
      int64_t multiple = getStrideMultiple(base);
      kernel.setArgAttr(position, kDivisibilityAttrName,
                        b.getI32IntegerAttr(multiple));
      guard = guard && Expr::eq(stride % multiple, 0);
    } else {
      parameter.replaceAllUsesWith(b.constant(parameter.getType(), 1));
      guard = guard && Expr::eq(stride, 1);
    }
  }
  return guard;
}

/// Whether a load takes part in computing `value`. Of a pointer, only the base
/// counts: clearing bits would hide which argument it comes from.
static bool isLoaded(Value value) {
  llvm::SetVector<Value> sources;
  sources.insert(value);
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (isa_and_present<LoadOp>(op))
      return true;
    if (op)
      sources.insert_range(isa<AddPtrOp>(op) ? op->getOperands().take_front()
                                             : op->getOperands());
  }
  return false;
}

SmallVector<Value> tt::buildAlignedOperands(TileBuilder &b,
                                            MakeTensorDescOp op) {
  Value base = op.getBase();
  if (isLoaded(base)) {
    Value address = PtrToIntOp::create(b, b.getI64Type(), base);
    base = IntToPtrOp::create(
        b, base.getType(),
        b.binary<arith::AndIOp>(address, -int64_t{kDescriptorAlignment}));
  }
  SmallVector<Value> operands{base};
  llvm::append_range(operands, op.getShape());
  for (Value stride : op.getStrides().drop_back())
    operands.push_back(isLoaded(stride) ? b.binary<arith::AndIOp>(
                                              stride, -getStrideMultiple(base))
                                        : stride);
  operands.push_back(op.getStrides().back());
  return operands;
}
