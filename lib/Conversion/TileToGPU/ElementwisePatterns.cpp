//===- ElementwisePatterns.cpp - Ops that stay within a thread ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Patterns.h"
#include "kiln/Analysis/Address/Access.h"
#include "kiln/Analysis/Tiles.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace kiln;
using namespace mlir;

static Values addPtr(tt::AddPtrOp op, tt::AddPtrOp::Adaptor in,
                     ThreadBuilder &b) {
  auto pointer = cast<tt::PointerType>(getElementTypeOrSelf(op.getType()));
  Type unit = b.getIntegerType(8 * getStorageBytes(pointer.getPointeeType()));
  return {LLVM::GEPOp::create(b, in.getPtr().getType(), unit, in.getPtr(),
                              ValueRange(in.getOffset()))};
}

static Values mapShared(tile::MapSharedOp op, tile::MapSharedOp::Adaptor in,
                        ThreadBuilder &b) {
  Fragment pointers = b.unpack(op.getPointers(), in.getPointers()),
           blocks = b.unpack(op.getBlocks(), in.getBlocks());
  return {b.pack(op, Fragment::build(pointers.layout, [&](IndexBits index) {
                   return simt::MapSharedOp::create(b, pointers[index],
                                                    blocks[index]);
                 }))};
}

static Values intToPtr(tt::IntToPtrOp op, tt::IntToPtrOp::Adaptor in,
                       ThreadBuilder &b) {
  return {LLVM::IntToPtrOp::create(b, b.convertType(op), in.getSrc())};
}

static Values ptrToInt(tt::PtrToIntOp op, tt::PtrToIntOp::Adaptor in,
                       ThreadBuilder &b) {
  return {LLVM::PtrToIntOp::create(b, b.convertType(op), in.getSrc())};
}

static Values bitcast(tt::BitcastOp op, tt::BitcastOp::Adaptor in,
                      ThreadBuilder &b) {
  if (in.getSrc().getType() == b.convertType(op))
    return {in.getSrc()};
  return {arith::BitcastOp::create(b, b.convertType(op), in.getSrc())};
}

static Values fpToFp(tt::FpToFpOp op, tt::FpToFpOp::Adaptor in,
                     ThreadBuilder &b) {
  auto getWidth = [](Value value) {
    return getElementTypeOrSelf(value).getIntOrFloatBitWidth();
  };
  Value value = in.getSrc();
  auto type = b.convertType(op);
  if (value.getType() == type)
    return {value};
  if (getWidth(value) < getWidth(op))
    return {arith::ExtFOp::create(b, type, value)};
  // f32 holds all narrower formats exactly, so this rounds only once.
  if (getWidth(value) == getWidth(op)) {
    auto vector = dyn_cast<VectorType>(type);
    Type f32 = b.getF32Type();
    value = arith::ExtFOp::create(b, vector ? vector.clone(f32) : f32, value);
  }
  auto narrowed = arith::TruncFOp::create(b, type, value);
  if (op.getRounding() == tt::Rounding::TowardZero)
    narrowed.setRoundingmode(arith::RoundingMode::toward_zero);
  return {narrowed};
}

static Values clamp(tt::ClampFOp op, tt::ClampFOp::Adaptor in,
                    ThreadBuilder &b) {
  if (op.getPropagateNan() == tt::PropagateNan::All)
    return {arith::MinimumFOp::create(
        b, arith::MaximumFOp::create(b, in.getX(), in.getMin()), in.getMax())};
  return {arith::MinNumFOp::create(
      b, arith::MaxNumFOp::create(b, in.getX(), in.getMin()), in.getMax())};
}

static Values mulhi(tt::MulhiUIOp, tt::MulhiUIOp::Adaptor in,
                    ThreadBuilder &b) {
  return {arith::MulUIExtendedOp::create(b, in.getX(), in.getY()).getHigh()};
}

/// Calls the correctly rounded `operation`. Narrower floats go through f32,
/// which has enough spare digits for the second rounding to do no harm.
static Value callRounded(ThreadBuilder &b, StringRef operation,
                         ValueRange operands) {
  Type type = operands.front().getType(), element = getElementTypeOrSelf(type);
  std::string function =
      (element.isF64() ? "d" : "f") + operation.str() + "_rn";
  if (element.isF64() || element.isF32())
    return simt::MathOp::create(b, type, function, operands);

  auto vector = dyn_cast<VectorType>(type);
  Type wide = vector ? Type(vector.clone(b.getF32Type())) : b.getF32Type();
  Values widened = llvm::map_to_vector(operands, [&](Value operand) -> Value {
    return arith::ExtFOp::create(b, wide, operand);
  });
  return arith::TruncFOp::create(
      b, type, simt::MathOp::create(b, wide, function, widened));
}

static Values preciseSqrt(tt::PreciseSqrtOp, tt::PreciseSqrtOp::Adaptor in,
                          ThreadBuilder &b) {
  return {callRounded(b, "sqrt", in.getOperands())};
}

static Values preciseDiv(tt::PreciseDivFOp, tt::PreciseDivFOp::Adaptor in,
                         ThreadBuilder &b) {
  return {callRounded(b, "div", in.getOperands())};
}

static Values externCall(tt::ExternElementwiseOp op,
                         tt::ExternElementwiseOp::Adaptor in,
                         ThreadBuilder &b) {
  StringRef function = op.getSymbol();
  function.consume_front("__nv_");
  return {simt::MathOp::create(b, b.convertType(op.getResult()), function,
                               in.getSrcs())};
}

/// Calls `apply` on `pack` registers of each operand at a time, all of the
/// first operand's before the second's. It returns its results in the same
/// order.
static Values mapInPacks(Operation *op, ValueRange operands, unsigned pack,
                         ThreadBuilder &b,
                         function_ref<Values(ArrayRef<Value>)> apply) {
  SmallVector<Values> inputs, outputs(op->getNumResults());
  for (Value operand : operands)
    inputs.push_back(b.getElements(operand));
  Layout layout = b.getLayout(op->getResult(0));
  unsigned count = layout.size(Level::Register);

  for (unsigned first = 0; first < count; first += pack) {
    // A short pack is filled up with repeats.
    Values arguments;
    for (const Values &input : inputs)
      for (unsigned i = 0; i < pack; ++i)
        arguments.push_back(input[(first + i) % input.size()]);
    Values results = apply(arguments);
    for (auto [position, output] : llvm::enumerate(outputs))
      llvm::append_range(
          output, ArrayRef(results).slice(position * pack,
                                          std::min(pack, count - first)));
  }

  Values packed;
  for (auto [result, output] : llvm::zip_equal(op->getResults(), outputs))
    packed.push_back(b.pack(result, {layout, output}));
  return packed;
}

static Values mapElementwise(tt::MapElementwiseOp op,
                             tt::MapElementwiseOp::Adaptor in,
                             ThreadBuilder &b) {
  return mapInPacks(
      op, in.getSrcs(), op.getPack(), b,
      [&](ArrayRef<Value> args) { return b.apply(op.getBody(), args); });
}

static Values inlineAsm(tt::ElementwiseInlineAsmOp op,
                        tt::ElementwiseInlineAsmOp::Adaptor in,
                        ThreadBuilder &b) {
  unsigned pack = op.getPackedElement();
  // Elements narrower than a register share one.
  auto getPerRegister = [&](Type element) {
    unsigned bits =
        element.isIntOrFloat() ? element.getIntOrFloatBitWidth() : 64;
    return std::clamp(32 / bits, 1U, pack);
  };
  SmallVector<Type> types;
  for (Value result : op.getResults()) {
    Type element = getElementTypeOrSelf(b.convertType(result));
    unsigned count = getPerRegister(element);
    types.append(llvm::divideCeil(pack, count),
                 b.getJoinedType(count, element));
  }

  // Triton allows spaces around each constraint, and LLVM does not.
  std::string constraints = op.getConstraints().str();
  llvm::erase_if(constraints, llvm::isSpace);

  return mapInPacks(op, in.getArgs(), pack, b, [&](ArrayRef<Value> elements) {
    Values registers, results;
    while (!elements.empty()) {
      ArrayRef<Value> shared =
          elements.take_front(getPerRegister(elements.front().getType()));
      registers.push_back(b.join(shared));
      elements = elements.drop_front(shared.size());
    }
    auto statement = simt::InlineAsmOp::create(
        b, types, op.getAsmString(), constraints, op.getPure(), registers);
    for (Value result : statement.getResults())
      llvm::append_range(results, b.getElements(result));
    return results;
  });
}

static Values constant(arith::ConstantOp op, arith::ConstantOp::Adaptor,
                       ThreadBuilder &b) {
  auto tile = cast<DenseElementsAttr>(op.getValue());
  if (tile.isSplat())
    return {arith::ConstantOp::create(
        b, tile.resizeSplat(cast<VectorType>(b.convertType(op))))};

  Value table = arith::ConstantOp::create(
      b, tile.reshape(VectorType::get(tile.size(), tile.getElementType())));
  Value thread = b.getThreadIndex(b.getLayout(op));
  return {b.pack(op, Fragment::build(b.getLayout(op), [&](IndexBits index) {
                   Value position = arith::IndexCastUIOp::create(
                       b, b.getIndexType(),
                       arith::OrIOp::create(b, thread, b.i32(index)));
                   return vector::ExtractOp::create(b, table, position);
                 }))};
}

/// The elements of `tile`, each taken from the first register that the analysis
/// knows to hold the same. A code generator lacks the alignments that show it,
/// and would compute them all.
static Value shareEqualElements(Value tile, Value converted, ThreadBuilder &b) {
  const AddressAnalysis &analysis = b.distribution.analysis;
  if (!isTile(tile) || !analysis.knows(tile))
    return converted;
  IndexBits varying = analysis.getForm(tile).getVaryingBits(), merged = 0;
  for (Value operand : tile.getDefiningOp()->getOperands())
    if (analysis.knows(operand))
      merged |= analysis.getForm(operand).getVaryingBits() & ~varying;
  if (!(merged & b.getLayout(tile).span(Level::Register)))
    return converted;
  Fragment all = b.unpack(tile, converted);
  return b.pack(tile, Fragment::build(all.layout, [&](IndexBits index) {
                  return all[index & varying];
                }));
}

namespace {

/// An upstream elementwise op works on a thread's vector as it did on the tile.
struct KeepElementwise : ConversionPattern {
  KeepElementwise(const Distribution &distribution, MLIRContext *context)
      : ConversionPattern(distribution, MatchAnyOpTypeTag(), 1, context),
        distribution(distribution) {}

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                  ConversionPatternRewriter &rewriter) const override {
    if (!OpTrait::hasElementwiseMappableTraits(op) && !isa<ub::PoisonOp>(op))
      return failure();
    SmallVector<Type> types;
    if (failed(typeConverter->convertTypes(op->getResultTypes(), types)))
      return failure();
    OperationState state(op->getLoc(), op->getName(), operands, types);
    state.propertiesAttr = op->getPropertiesAsAttribute();
    Values results = rewriter.create(state)->getResults();
    ThreadBuilder b(op->getLoc(), rewriter, distribution);
    for (auto [tile, result] : llvm::zip_equal(op->getResults(), results))
      result = shareEqualElements(tile, result, b);
    rewriter.replaceOp(op, results);
    return success();
  }

  const Distribution &distribution;
};

} // namespace

void kiln::populateElementwisePatterns(const Distribution &distribution,
                                       RewritePatternSet &patterns) {
  patterns.add<KeepElementwise>(distribution, patterns.getContext());
  addDistributors(distribution, patterns, addPtr, mapShared, intToPtr, ptrToInt,
                  bitcast, fpToFp, clamp, mulhi, preciseSqrt, preciseDiv,
                  externCall, mapElementwise, inlineAsm, constant);
}
