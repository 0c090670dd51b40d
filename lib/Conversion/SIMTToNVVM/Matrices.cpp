//===- Matrices.cpp - mma, wgmma and their loads --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "PTXStatement.h"
#include "Patterns.h"
#include "kiln/Conversion/SIMTToLLVM/Builders.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace kiln;
using namespace kiln::nvvm;
using namespace kiln::simt;
using namespace mlir;
using llvm::formatv;

static StringRef getOperandTypeName(Type element) {
  return llvm::StringSwitch<StringRef>(formatv("{0}", element).str())
      .Case("f32", "tf32")
      .Case("i8", "s8")
      .Case("f8E4M3FN", "e4m3")
      .Case("f8E5M2", "e5m2")
      .Case("f16", "f16")
      .Case("bf16", "bf16")
      .Default("f64");
}

static StringRef getAccumulatorTypeName(Type element) {
  return element.isInteger() ? "s32" : element.isF32() ? "f32" : "f64";
}

static std::string getShapeName(ArrayRef<int32_t> shape) {
  return formatv("m{0}n{1}k{2}", shape[0], shape[1], shape[2]);
}

/// These instructions want braces even round one register.
static std::string brace(const std::string &registers) {
  return registers.starts_with("{") ? registers : "{" + registers + "}";
}

static std::string getMatricesSuffix(Type type, bool isTransposed) {
  return formatv(".sync.aligned.m8n8.x{0}{1}.shared.b16",
                 getBitWidth(type) / 32, isTransposed ? ".trans" : "");
}

static Value loadMatrices(LoadMatricesOp op, LoadMatricesOp::Adaptor in,
                          PTXStatement &ptx) {
  std::string result = brace(ptx.result(op.getType()));
  return ptx.emit(formatv("ldmatrix{0} {1}, {2}",
                          getMatricesSuffix(op.getType(), op.getTransposed()),
                          result, ptx.address(in.getPtr())));
}

static Value storeMatrices(StoreMatricesOp op, StoreMatricesOp::Adaptor in,
                           PTXStatement &ptx) {
  std::string address = ptx.address(in.getPtr());
  return ptx.emit(
      formatv("stmatrix{0} {1}, {2}",
              getMatricesSuffix(op.getValue().getType(), op.getTransposed()),
              address, brace(ptx.data(in.getValue()))));
}

static Value mma(MmaOp op, MmaOp::Adaptor in, PTXStatement &ptx) {
  SmallVector<std::string> operands{brace(ptx.result(op.getType()))};
  for (Value operand : {in.getA(), in.getB(), in.getC()})
    operands.push_back(brace(ptx.data(operand)));

  Type accumulator = op.getType().getElementType();
  SmallVector<int32_t> shape(op.getShape());
  StringRef a = getOperandTypeName(getElementTypeOrSelf(op.getA())),
            b = getOperandTypeName(getElementTypeOrSelf(op.getB()));
  StringRef kind = ".kind::mxf8f6f4.block_scale.scale_vec::1X";
  bool isFloat4 = a == "s8" && accumulator.isFloat();
  if (isFloat4) {
    kind = ".kind::mxf4.block_scale.scale_vec::2X";
    a = b = "e2m1";
    shape.back() *= 2;
  }

  ImplicitLocOpBuilder &builder = ptx.getBuilder();
  SmallVector<Value, 2> scales(in.getScales());
  // The instruction for e2m1 has no form without scales.
  constexpr int64_t unitScales = 0x7F7F;
  if (isFloat4 && scales.empty())
    scales.assign(2, createLLVMInt(builder, 16, unitScales));
  // Each word of scales is followed by the selectors of its bytes and lanes.
  for (Value bytes : scales)
    operands.append({ptx.data(castToBits(builder, bytes, 32)), "{0, 0}"});
  bool isScaled = !scales.empty();
  return ptx.emit(
      formatv("mma.sync.aligned.{0}.row.col{1}.{2}.{3}.{4}.{2}{5} {6}",
              getShapeName(shape), isScaled ? kind : "",
              getAccumulatorTypeName(accumulator), a, b,
              isScaled ? ".ue8m0" : "", llvm::join(operands, ", ")));
}

/// The "matrix descriptor" of the PTX manual for each step, in registers of
/// this `name` that are added to `text`. LLVM would hoist them all out of a
/// loop, and use up the uniform registers.
static SmallVector<std::string> describe(Value pointer, SharedMatrixAttr matrix,
                                         StringRef name, std::string &text,
                                         PTXStatement &ptx) {
  constexpr unsigned unitBits = 4, fieldMask = 0x3FFF, modeShift = 30;
  ImplicitLocOpBuilder &b = ptx.getBuilder();
  auto i32 = [&](uint32_t value) {
    return createLLVMInt(b, 32, static_cast<int32_t>(value));
  };
  uint32_t mode = 8 - llvm::Log2_32(matrix.getSwizzle());
  uint32_t leading = matrix.getTransposed()
                         ? matrix.getPanelStride() >> unitBits & fieldMask
                         : 1;
  uint32_t high = matrix.getGroupStride() >> unitBits | mode << modeShift;
  Value base = LLVM::AndOp::create(
      b, LLVM::LShrOp::create(b, castToBits(b, pointer, 32), i32(unitBits)),
      i32(fieldMask));

  // Only the low word changes, so that a step takes one addition.
  std::string first = ptx.data(base);
  text += formatv(".reg .b64 {0}<{1}>;\n\t", name, matrix.getStarts().size());
  SmallVector<std::string> descriptors;
  for (auto [step, start] : llvm::enumerate(matrix.getStarts())) {
    descriptors.push_back(formatv("{0}{1}", name, step));
    text += formatv("add.u32 low, {0}, {1};\n\tmov.b64 {2}, {{low, {3}};\n\t",
                    first, leading << 16 | start >> unitBits,
                    descriptors.back(), high);
  }
  return descriptors;
}

/// The chain is one statement, so that nothing comes between its instructions.
static Value mmaAsync(MmaAsyncOp op, MmaAsyncOp::Adaptor in,
                      PTXStatement &ptx) {
  SharedMatrixAttr aMatrix = op.getAMatrixAttr(), bMatrix = op.getBMatrix();
  Type element = op.getType().getElementType();
  std::string accumulator = ptx.result(op.getType(), in.getC());
  std::string text = "{\n\t.reg .b32 low;\n\t";
  SmallVector<std::string> rights =
      describe(in.getB(), bMatrix, "right", text, ptx);
  SmallVector<std::string> lefts =
      aMatrix ? describe(in.getA(), aMatrix, "left", text, ptx)
              : ptx.data(in.getA(), rights.size());

  std::string modifiers = element.isInteger() ? "" : ", 1, 1";
  for (SharedMatrixAttr matrix : {aMatrix, bMatrix})
    if (matrix && matrix.getElement().isFloat(16))
      modifiers += matrix.getTransposed() ? ", 1" : ", 0";

  if (!op.getFenced())
    text += "wgmma.fence.sync.aligned;\n\t";
  for (auto [step, left, right] : llvm::enumerate(lefts, rights))
    text +=
        formatv("wgmma.mma_async.sync.aligned.{0}.{1}.{2}.{3} {4}, "
                "{5}, {6}, {7}{8};\n\t",
                getShapeName(op.getShape()), getAccumulatorTypeName(element),
                getOperandTypeName(op.getAElement()),
                getOperandTypeName(bMatrix.getElement()), accumulator, left,
                right, step != 0 || op.getC() ? 1 : 0, modifiers);
  return ptx.emit(text + "}");
}

static Value commitMma(CommitMmaOp, CommitMmaOp::Adaptor, PTXStatement &ptx) {
  return ptx.emit("wgmma.commit_group.sync.aligned");
}

/// Whether the wait before `op` leaves wgmmas in flight, and no loop ends
/// between the two.
static bool followsPartialWait(AwaitMmaOp op) {
  bool isPartial = false;
  DenseSet<Block *> passed;
  for (Block &block : *op->getParentRegion()) {
    for (AwaitMmaOp other : block.getOps<AwaitMmaOp>()) {
      if (other == op)
        return isPartial;
      isPartial = other.getPending() != 0;
    }
    passed.insert(&block);
    isPartial &= llvm::none_of(block.getSuccessors(), [&](Block *successor) {
      return passed.contains(successor);
    });
  }
  llvm_unreachable("an op is in its region");
}

/// Whether divisions come before `op` in its block.
static bool followsDivision(AwaitMmaOp op) {
  return std::any_of(op->getBlock()->begin(), op->getIterator(),
                     llvm::IsaPred<LLVM::SDivOp, LLVM::UDivOp, arith::DivSIOp,
                                   arith::DivUIOp>);
}

/// The accumulator passes through the statement, so its uses stay after the
/// wait.
static Value awaitMma(AwaitMmaOp op, AwaitMmaOp::Adaptor in,
                      PTXStatement &ptx) {
  // ptxas hoists a wait above all the work that was to hide it. It moves
  // nothing across a loop, even one that never runs.
  if (op.getPending() == 0 && (followsPartialWait(op) || followsDivision(op)))
    ptx.emit(
        "{\n\t.reg .pred never;\n\t.reg .b32 size;\n\t"
        "mov.u32 size, %dynamic_smem_size;\n\tsetp.eq.u32 never, size, 0;\n"
        "idle:\n\t@never nanosleep.u32 0;\n\t@never bra.uni idle;\n\t}");
  ptx.result(op.getType(), in.getAccumulator());
  return ptx.emit("wgmma.wait_group.sync.aligned " + Twine(op.getPending()));
}

static Value fenceShared(FenceSharedOp, FenceSharedOp::Adaptor,
                         PTXStatement &ptx) {
  return ptx.emit("fence.proxy.async.shared::cta");
}

void nvvm::populateMatrixPatterns(const LLVMTypeConverter &converter,
                                  RewritePatternSet &patterns,
                                  const Chip &chip) {
  addStatements(converter, patterns, chip, mma);
  if (chip.hasMatrixLoad)
    addStatements(converter, patterns, chip, loadMatrices);
  if (chip.hasMatrixStore)
    addStatements(converter, patterns, chip, storeMatrices);
  if (chip.hasWarpgroupMMA)
    addStatements(converter, patterns, chip, mmaAsync, commitMma, awaitMma);
  if (chip.hasTMA)
    addStatements(converter, patterns, chip, fenceShared);
}
