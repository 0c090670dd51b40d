//===- DescriptorContract.cpp - What descriptors promise ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/TT/Transforms/DescriptorContract.h"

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
