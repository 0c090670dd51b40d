//===- SIMTBoxOps.cpp - Tensor maps, and the ops that take them -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/IR/SIMT.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace kiln;
using namespace kiln::simt;
using namespace mlir;

static llvm::Expected<TensorMap>
parseMap(StringAttr address, unsigned elementBytes, ArrayAttr sizes,
         ArrayAttr strides, ArrayRef<unsigned> box, unsigned swizzle,
         StringAttr roundsToTF32) {
  TensorMap map{.elementBytes = elementBytes, .box = box, .swizzle = swizzle};
  if (llvm::Error error = Expr::parse(address).moveInto(map.address))
    return error;
  if (roundsToTF32)
    if (llvm::Error error =
            Expr::parse(roundsToTF32).moveInto(map.roundsToTF32))
      return error;
  for (auto [texts, exprs] :
       {std::pair(sizes, &map.sizes), {strides, &map.strides}}) {
    for (Attribute text : texts) {
      auto string = dyn_cast<StringAttr>(text);
      if (llvm::Error error = Expr::parse(string ? string.getValue() : "")
                                  .moveInto(exprs->emplace_back()))
        return error;
    }
  }
  if (llvm::Error error = map.verify())
    return error;
  return map;
}

TensorMapAttr TensorMapAttr::get(MLIRContext *context, const TensorMap &map) {
  Builder builder(context);
  auto print = [&](ArrayRef<Expr> exprs) {
    return builder.getArrayAttr(
        llvm::map_to_vector(exprs, [&](const Expr &expr) -> Attribute {
          return builder.getStringAttr(expr.str());
        }));
  };
  return get(context, builder.getStringAttr(map.address.str()),
             map.elementBytes, print(map.sizes), print(map.strides), map.box,
             map.swizzle,
             map.roundsToTF32.getConstant() == 0
                 ? StringAttr()
                 : builder.getStringAttr(map.roundsToTF32.str()));
}

TensorMap TensorMapAttr::getMap() const {
  return llvm::cantFail(parseMap(getAddress(), getElementBytes(), getSizes(),
                                 getStrides(), getBox(), getSwizzle(),
                                 getRoundsToTF32()));
}

LogicalResult TensorMapAttr::verify(
    function_ref<InFlightDiagnostic()> emitError, StringAttr address,
    unsigned elementBytes, ArrayAttr sizes, ArrayAttr strides,
    ArrayRef<unsigned> box, unsigned swizzle, StringAttr roundsToTF32) {
  if (llvm::Error error = parseMap(address, elementBytes, sizes, strides, box,
                                   swizzle, roundsToTF32)
                              .takeError())
    return emitError() << llvm::toString(std::move(error));
  return success();
}

TensorMapAttr simt::getTensorMap(Value map) {
  auto argument = dyn_cast<BlockArgument>(map);
  if (!argument || !argument.getOwner()->isEntryBlock())
    return nullptr;
  auto function =
      dyn_cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  if (!function || argument.getArgNumber() >= function.getNumArguments())
    return nullptr;
  return function.getArgAttrOfType<TensorMapAttr>(argument.getArgNumber(),
                                                  tensorMapName);
}

LogicalResult simt::verifyCoordinates(Operation *op, Value map,
                                      ValueRange coordinates) {
  TensorMapAttr attribute = getTensorMap(map);
  if (!attribute)
    return op->emitOpError("needs a parameter with a '")
           << tensorMapName << "'";
  if (coordinates.size() != attribute.getBox().size())
    return op->emitOpError("needs ")
           << attribute.getBox().size() << " coordinates";
  return success();
}

LogicalResult LoadBoxOp::verify() {
  auto function = (*this)->getParentOfType<gpu::GPUFuncOp>();
  if (function && function.isKernel() && getMulticast()) {
    int64_t blocks = llvm::product_of(
        function.getKnownClusterSize().value_or(ArrayRef<int32_t>()),
        int64_t{1});
    if (llvm::bit_width(*getMulticast()) > blocks)
      return emitOpError(
          "names a block outside the kernel's known_cluster_size");
  }
  return verifyCoordinates(*this, getMap(), getCoordinates());
}

LogicalResult StoreBoxOp::verify() {
  return verifyCoordinates(*this, getMap(), getCoordinates());
}

LogicalResult MbarrierArriveOp::verify() {
  if (getAfterCopies() && getBytes())
    return emitOpError("cannot expect bytes if it comes after copies");
  return success();
}
