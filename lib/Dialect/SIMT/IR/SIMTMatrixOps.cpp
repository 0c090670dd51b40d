//===- SIMTMatrixOps.cpp - Matrix instructions ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/SIMT/IR/SIMT.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::simt;

static bool isCalled(Type type, StringRef name) {
  return name == "tf32" ? type.isF32()
                        : llvm::formatv("{0}", type).str() == name;
}

bool simt::takesOperands(const MatrixInstruction &instruction, Type a, Type b) {
  return isCalled(a, instruction.aType) && isCalled(b, instruction.bType);
}

bool simt::takesAccumulator(const MatrixInstruction &instruction,
                            Type element) {
  return isCalled(element, instruction.accumulatorType);
}

const MatrixInstruction *simt::requireMatrixInstruction(Operation *op,
                                                        ArrayRef<int32_t> shape,
                                                        Type a, Type b,
                                                        Type accumulator) {
  const Chip *chip = requireChip(op);
  if (!chip)
    return nullptr;
  for (const MatrixInstruction &instruction : getMatrixInstructions(*chip))
    if (llvm::equal(instruction.getShape(), shape) &&
        takesOperands(instruction, a, b) &&
        takesAccumulator(instruction, accumulator))
      return &instruction;
  op->emitOpError("is not a matrix instruction of ") << chip->name;
  return nullptr;
}

LogicalResult
SharedMatrixAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                         Type element, unsigned swizzle, unsigned panelStride,
                         unsigned groupStride, bool transposed,
                         ArrayRef<unsigned> starts) {
  if (!llvm::is_contained({32U, 64U, 128U}, swizzle))
    return emitError() << "a swizzle is 32, 64 or 128 bytes wide";
  if (transposed && !element.isFloat(16))
    return emitError() << "only 16-bit floats can be transposed";
  auto isAligned = [](unsigned bytes) { return bytes % 16 == 0; };
  if (!isAligned(panelStride | groupStride) || !llvm::all_of(starts, isAligned))
    return emitError() << "strides and starts are multiples of 16 bytes";
  return success();
}

static LogicalResult verifyMatrices(Operation *op, VectorType type,
                                    bool isTransposed) {
  if (!llvm::is_contained({32U, 64U, 128U}, getBitWidth(type)) ||
      type.getElementTypeBitWidth() > 32)
    return op->emitOpError("must move one, two or four words");
  if (isTransposed && type.getElementTypeBitWidth() != 16)
    return op->emitOpError("can transpose only 16-bit elements");
  return success();
}

LogicalResult LoadMatricesOp::verify() {
  return verifyMatrices(*this, getType(), getTransposed());
}

LogicalResult LoadBlockOp::verify() {
  if (getPacked() && getTransposed())
    return emitOpError("cannot be both packed and transposed");
  if (getBitWidth(getType()) != 256)
    return emitOpError("must give each lane 32 bytes");
  if (const Chip *chip = getChip(*this); chip && !chip->hasBlockLoad)
    return emitOpError("is not an instruction of ") << chip->name;
  return success();
}

LogicalResult LoadColumnsOp::verify() {
  const Chip *chip = requireChip(*this);
  if (!chip)
    return failure();
  if (!chip->transposedLoadColumns)
    return emitOpError("is not an instruction of ") << chip->name;
  if (getBitWidth(getType()) != 64 || getType().getElementTypeBitWidth() > 16)
    return emitOpError("must give four 16-bit elements, or eight bytes");
  return success();
}

LogicalResult StoreMatricesOp::verify() {
  return verifyMatrices(*this, getValue().getType(), getTransposed());
}

static LogicalResult verifyFragment(Operation *op, Value value,
                                    const MatrixFragment &fragment,
                                    int64_t count = 1) {
  int64_t length = count << fragment.registers.size();
  if (cast<VectorType>(value.getType()).getNumElements() == length)
    return success();
  return op->emitOpError("needs ")
         << length << " elements in place of " << value.getType();
}

LogicalResult MmaOp::verify() {
  const MatrixInstruction *instruction = requireMatrixInstruction(
      *this, getShape(), getElementTypeOrSelf(getA()),
      getElementTypeOrSelf(getB()), getType().getElementType());
  if (!instruction)
    return failure();
  if (instruction->isAsync)
    return emitOpError("names a wgmma, which needs 'simt.mma_async'");
  if (!getScales().empty() && !instruction->scaleRun)
    return emitOpError("names an instruction that takes no scales");
  if (!getScales().empty() && getScales().size() != instruction->scales.size())
    return emitOpError("needs scales for both operands or for neither");
  for (auto [scales, fragment] : llvm::zip(getScales(), instruction->scales))
    if (failed(verifyFragment(*this, scales, fragment)))
      return failure();
  return failure(
      failed(verifyFragment(*this, getA(), instruction->a)) ||
      failed(verifyFragment(*this, getB(), instruction->b)) ||
      failed(verifyFragment(*this, getC(), instruction->accumulator)));
}

Type MmaAsyncOp::getAElement() {
  SharedMatrixAttr matrix = getAMatrixAttr();
  return matrix ? matrix.getElement() : getElementTypeOrSelf(getA());
}

LogicalResult MmaAsyncOp::verify() {
  SharedMatrixAttr matrix = getAMatrixAttr();
  size_t steps = getBMatrix().getStarts().size();
  if (isa<VectorType>(getA().getType())
          ? matrix != nullptr
          : !matrix || matrix.getStarts().size() != steps)
    return emitOpError("needs `a` in registers, or as a shared matrix with as "
                       "many steps as `b`");
  const MatrixInstruction *instruction = requireMatrixInstruction(
      *this, getShape(), getAElement(), getBMatrix().getElement(),
      getType().getElementType());
  if (!instruction)
    return failure();
  if (!instruction->isAsync)
    return emitOpError("names a synchronous instruction");
  if (instruction->usesTensorMemory)
    return emitOpError("names an instruction that needs 'simt.tmem_mma'");
  if (!matrix && failed(verifyFragment(*this, getA(), instruction->a, steps)))
    return failure();
  return verifyFragment(*this, getResult(), instruction->accumulator);
}

/// Each of two rows gives a thread at least one run.
static LogicalResult verifyRuns(Operation *op, VectorType words, unsigned run) {
  if (words.getNumElements() < 2 * int64_t{run})
    return op->emitOpError("must move at least two runs");
  return success();
}

LogicalResult TmemLoadOp::verify() {
  return verifyRuns(*this, getType(), getRun());
}

LogicalResult TmemStoreOp::verify() {
  return verifyRuns(*this, getValue().getType(), getRun());
}

LogicalResult TmemMmaOp::verify() {
  if (getA().getType().isInteger() == getADescriptor().has_value())
    return emitOpError("needs `a` in tensor memory, or with a descriptor");
  bool isScaled = getKind() == MmaKind::MXF8F6F4 || getKind() == MmaKind::MXF4;
  if (getScales().size() != (isScaled ? 2 : 0))
    return emitOpError("needs two scales if its kind has any, and else none");
  return success();
}
