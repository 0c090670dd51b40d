//===- ExpandArguments.cpp - Memrefs as addresses, sizes and strides ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Expr.h"
#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"

namespace kiln::simt {
#define GEN_PASS_DEF_EXPANDARGUMENTSPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace kiln;
using namespace kiln::simt;
using namespace mlir;

/// Rebuilds `memref`, which is the caller's `argument`, from parameters that a
/// launch plan can pass.
static void expand(gpu::GPUFuncOp kernel, BlockArgument memref,
                   unsigned argument) {
  auto type = cast<MemRefType>(memref.getType());
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(memref.getLoc(), memref.getOwner());
  unsigned position = memref.getArgNumber();
  auto addParameter = [&](Type parameterType, const Expr &value) -> Value {
    NamedAttribute param(paramName, b.getStringAttr(value.str()));
    (void)kernel.insertArgument(++position, parameterType,
                                b.getDictionaryAttr(param), b.getLoc());
    return kernel.getArgument(position);
  };

  auto [fixedStrides, offset] = type.getStridesAndOffset();
  auto baseType =
      MemRefType::get({}, type.getElementType(), MemRefLayoutAttrInterface(),
                      type.getMemorySpace());
  // The caller passes the address of the view's first element.
  Value base = memref;
  if (ShapedType::isDynamic(offset))
    offset = 0;
  if (offset != 0) {
    auto bytes = static_cast<int64_t>(llvm::PowerOf2Ceil(
        mlir::DataLayout().getTypeSize(type.getElementType())));
    base = addParameter(baseType, Expr::arg(argument) - Expr(offset) * bytes);
  }

  SmallVector<OpFoldResult> sizes, strides(type.getRank());
  for (auto [axis, size] : llvm::enumerate(type.getShape())) {
    if (ShapedType::isStatic(size))
      sizes.push_back(b.getIndexAttr(size));
    else
      sizes.push_back(
          addParameter(b.getIndexType(), Expr::shape(argument, axis)));
  }
  for (auto [axis, stride] : llvm::enumerate(fixedStrides)) {
    if (ShapedType::isStatic(stride)) {
      strides[axis] = b.getIndexAttr(stride);
      continue;
    }
    Expr value = Expr::stride(argument, axis);
    if (type.getLayout().isIdentity()) {
      value = 1;
      for (unsigned inner : llvm::seq<unsigned>(axis + 1, type.getRank()))
        value = value * Expr::shape(argument, inner);
    }
    strides[axis] = addParameter(b.getIndexType(), value);
  }

  OpFoldResult start = b.getIndexAttr(offset);
  if (ShapedType::isDynamic(type.getStridesAndOffset().second))
    start = arith::ConstantIndexOp::create(b, 0).getResult();
  auto view =
      memref::ReinterpretCastOp::create(b, type, base, start, sizes, strides);
  memref.replaceAllUsesExcept(view, view);
  memref.setType(baseType);
  kernel.setType(b.getFunctionType(
      ValueRange(kernel.getArguments().take_front(kernel.getNumArguments()))
          .getTypes(),
      {}));
}

/// Whether the caller passes `parameter`, as `argument`.
static bool isArgument(gpu::GPUFuncOp kernel, BlockArgument parameter,
                       unsigned argument) {
  auto value =
      kernel.getArgAttrOfType<StringAttr>(parameter.getArgNumber(), paramName);
  return !getTensorMap(parameter) &&
         (!value || value.strref() == Expr::arg(argument).str());
}

namespace {
struct ExpandArguments : simt::impl::ExpandArgumentsPassBase<ExpandArguments> {
  void runOnOperation() override {
    gpu::GPUFuncOp kernel = getOperation();
    if (!kernel.isKernel())
      return;
    unsigned argument = 0;
    for (BlockArgument parameter : llvm::to_vector(
             kernel.getArguments().take_front(kernel.getNumArguments()))) {
      if (!isArgument(kernel, parameter, argument))
        continue;
      if (auto type = dyn_cast<MemRefType>(parameter.getType());
          type && type.isStrided() &&
          !(type.hasStaticShape() && type.getLayout().isIdentity()))
        expand(kernel, parameter, argument);
      ++argument;
    }
  }
};
} // namespace
