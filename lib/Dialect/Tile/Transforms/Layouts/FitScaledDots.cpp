//===- FitScaledDots.cpp - tt.dot_scaled as the chip can compute it -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Analysis/Dots.h"
#include "kiln/Dialect/TT/Transforms/TileBuilder.h"
#include "kiln/Dialect/Tile/IR/Tile.h"
#include "kiln/Dialect/Tile/Transforms/Passes.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kiln::tile {
#define GEN_PASS_DEF_FITSCALEDDOTSPASS
#include "kiln/Dialect/Tile/Transforms/Passes.h.inc"
} // namespace kiln::tile

using namespace mlir;
using namespace kiln;
using namespace kiln::tt;
using arith::CmpIPredicate;

namespace {
/// One side of a scaled dot.
struct Operand {
  /// The length of K, in numbers.
  int64_t getDepth() const {
    return getShape(data.getType())[depthAxis] * (isPackedAlongDepth() ? 2 : 1);
  }
  bool isPackedAlongDepth() const {
    return format == ScaledFormat::E2M1 && packedAxis == depthAxis;
  }

  Value data;
  /// May be null.
  Value scales;
  ScaledFormat format;
  unsigned depthAxis;
  /// Where e2m1 has two numbers to a byte.
  unsigned packedAxis;
};
} // namespace

static std::array<Operand, 2> getOperands(DotScaledOp op) {
  unsigned columns = op.getType().getRank() - 1, rows = columns - 1;
  return {{{op.getA(), op.getAScale(), op.getAFormat(), columns,
            op.getLhsKPack() ? columns : rows},
           {op.getB(), op.getBScale(), op.getBFormat(), rows,
            op.getRhsKPack() ? rows : columns}}};
}

//===----------------------------------------------------------------------===//
// Decoding
//===----------------------------------------------------------------------===//

static Value extendToI32(TileBuilder &b, Value bytes) {
  Type i32 = IntegerType::get(bytes.getContext(), 32);
  return arith::ExtUIOp::create(b, withElementType(bytes.getType(), i32),
                                bytes);
}

/// The `element` for the e2m1 number in the low four bits of each i32.
static Value decodeE2M1(TileBuilder &b, Value codes, FloatType element) {
  unsigned width = element.getWidth();
  int64_t mantissaBits = element.getFPMantissaWidth() - 1;
  int64_t halfExponent =
      -APFloat::semanticsMinExponent(element.getFloatSemantics());
  Value magnitude = b.binary<arith::AndIOp>(codes, 0b0111);
  // From code 2, which is 1.0, the exponent only lacks the wider type's bias.
  Value normal = b.binary<arith::ShLIOp>(
      b.binary<arith::AddIOp>(magnitude, 2 * halfExponent), mantissaBits - 1);
  // Codes 0 and 1 are 0.0 and 0.5.
  Value subnormal =
      b.binary<arith::MulIOp>(magnitude, halfExponent << mantissaBits);
  Value bits = arith::SelectOp::create(
      b, b.compare(CmpIPredicate::ult, magnitude, 2), subnormal, normal);
  Value sign = b.binary<arith::ShLIOp>(b.binary<arith::AndIOp>(codes, 0b1000),
                                       width - 4);
  return b.bitcast(
      b.resize(arith::OrIOp::create(b, bits, sign), b.getIntegerType(width)),
      element);
}

/// The f32 for each e8m0 byte.
static Value decodeE8M0(TileBuilder &b, Value bytes) {
  constexpr int mantissaBits = 23;
  Value exponent = extendToI32(b, bytes);
  Value bits = b.binary<arith::ShLIOp>(exponent, mantissaBits);
  // The top mantissa bit makes 2^-127 of zero, and NaN of infinity.
  Value isLeast = b.compare(CmpIPredicate::eq, exponent, 0);
  Value isNaN = b.compare(CmpIPredicate::eq, exponent, 0xFF);
  Value isSpecial = arith::OrIOp::create(b, isLeast, isNaN);
  bits = arith::SelectOp::create(
      b, isSpecial, b.binary<arith::OrIOp>(bits, 1 << (mantissaBits - 1)),
      bits);
  return b.bitcast(bits, Float32Type::get(bytes.getContext()));
}

/// For the formats that have a byte or more to a number.
static Type getFloatType(ScaledFormat format, MLIRContext *context) {
  if (format == ScaledFormat::E4M3)
    return Float8E4M3FNType::get(context);
  if (format == ScaledFormat::E5M2)
    return Float8E5M2Type::get(context);
  if (format == ScaledFormat::BF16)
    return BFloat16Type::get(context);
  return Float16Type::get(context);
}

/// An operand's numbers as floats of a type that holds them.
static Value decode(TileBuilder &b, const Operand &operand, Type element) {
  Value data = operand.data;
  if (operand.format != ScaledFormat::E2M1) {
    // Triton 3.2 passes floats as their bits.
    if (getElementTypeOrSelf(data).isInteger())
      data = b.bitcast(data, getFloatType(operand.format, b.getContext()));
    return b.convert(data, element);
  }
  Value bytes = extendToI32(b, data);
  Value codes = JoinOp::create(b, bytes, b.binary<arith::ShRUIOp>(bytes, 4));
  SmallVector<int64_t> shape(getShape(data.getType()));
  shape[operand.packedAxis] *= 2;
  codes = b.reshape(b.moveLastDimTo(codes, operand.packedAxis + 1), shape);
  return decodeE2M1(b, codes, cast<FloatType>(element));
}

/// Repeats each element along `axis`, so that `tile` gets `shape`.
static Value repeatEach(TileBuilder &b, Value tile, unsigned axis,
                        ArrayRef<int64_t> shape) {
  if (getShape(tile.getType()) == shape)
    return tile;
  tile = ExpandDimsOp::create(b, tile, axis + 1);
  SmallVector<int64_t> runs(getShape(tile.getType()));
  runs[axis + 1] = shape[axis] / runs[axis];
  return b.reshape(b.stretch(tile, runs), shape);
}

//===----------------------------------------------------------------------===//
// As a plain dot
//===----------------------------------------------------------------------===//

/// An operand's numbers times their scales, as f32.
static Value applyScales(TileBuilder &b, const Operand &operand) {
  Value numbers = decode(b, operand, b.getF32Type());
  if (!operand.scales)
    return numbers;
  Value scales = getElementTypeOrSelf(operand.scales).isInteger()
                     ? decodeE8M0(b, operand.scales)
                     : b.convert(operand.scales, b.getF32Type());
  scales = repeatEach(b, b.moveLastDimTo(scales, operand.depthAxis),
                      operand.depthAxis, getShape(numbers.getType()));
  return arith::MulFOp::create(b, numbers, scales);
}

/// Whether bf16's eight significant bits hold an operand times its scale.
static bool fitsBF16(const Operand &operand) {
  if (operand.format == ScaledFormat::FP16)
    return false;
  return !operand.scales || getElementTypeOrSelf(operand.scales).isInteger() ||
         operand.format != ScaledFormat::BF16;
}

static Value decompose(TileBuilder &b, DotScaledOp op) {
  auto [left, right] = getOperands(op);
  Type element =
      fitsBF16(left) && fitsBF16(right) ? b.getBF16Type() : b.getF32Type();
  Value lhs = b.convert(applyScales(b, left), element);
  Value rhs = b.convert(applyScales(b, right), element);
  return DotOp::create(b, lhs, rhs, op.getC());
}

//===----------------------------------------------------------------------===//
// For a scaled instruction
//===----------------------------------------------------------------------===//

/// The formats that hold every number of `operand`, the narrowest first.
static SmallVector<ScaledFormat> getExactFormats(const Operand &operand) {
  using enum ScaledFormat;
  if (operand.format == BF16 || operand.format == FP16)
    return {operand.format};
  if (operand.isPackedAlongDepth())
    return {E2M1, E4M3, BF16, FP16};
  return {operand.format == E2M1 ? E4M3 : operand.format, BF16, FP16};
}

static Type getStoredType(ScaledFormat format, MLIRContext *context) {
  return format == ScaledFormat::E2M1 ? IntegerType::get(context, 8)
                                      : getFloatType(format, context);
}

/// The runs along the depth of `op` that `instruction` wants a scale for, if it
/// can compute `op` with its operands in `formats`; else zero.
static int64_t countRuns(DotScaledOp op, std::array<ScaledFormat, 2> formats,
                         const MatrixInstruction &instruction) {
  MLIRContext *context = op.getContext();
  ArrayRef<int64_t> matrix = op.getType().getShape().take_back(2);
  std::array<Operand, 2> operands = getOperands(op);
  int64_t depth =
      operands[0].getDepth() / (formats[0] == ScaledFormat::E2M1 ? 2 : 1);
  if (!instruction.scaleRun || instruction.m > matrix[0] ||
      instruction.n > matrix[1] || instruction.k > depth ||
      !mayUse(op->getParentOfType<FuncOp>(), instruction) ||
      !simt::takesOperands(instruction, getStoredType(formats[0], context),
                           getStoredType(formats[1], context)) ||
      !simt::takesAccumulator(instruction, op.getType().getElementType()))
    return 0;
  int64_t runs = depth / instruction.scaleRun;
  if (instruction.usesTensorMemory &&
      (runs < MatrixInstruction::scalesPerWord ||
       tile::countTmemColumns(op.getType().getShape(), 32, instruction.m) +
               tile::countTmemScaleColumns(op.getType().getShape(), runs) >
           simt::getChip(op)->tensorMemoryColumns))
    return 0;
  auto fits = [&](const Operand &operand) {
    return !operand.scales ||
           (getElementTypeOrSelf(operand.scales).isInteger() &&
            getShape(operand.scales.getType()).back() <= runs);
  };
  return llvm::all_of(operands, fits) ? runs : 0;
}

static Value convert(TileBuilder &b, DotScaledOp op,
                     std::array<ScaledFormat, 2> formats, int64_t runs) {
  constexpr int64_t unitScale = 127;
  ArrayRef<int64_t> result = op.getType().getShape();
  SmallVector<Value, 2> data, scales;
  for (auto [operand, format, lines] :
       llvm::zip_equal(getOperands(op), formats, result.take_back(2))) {
    data.push_back(
        format == ScaledFormat::E2M1
            ? operand.data
            : decode(b, operand, getFloatType(format, b.getContext())));
    SmallVector<int64_t> shape(result.drop_back(2));
    shape.append({lines, runs});
    scales.push_back(
        operand.scales ? repeatEach(b, operand.scales, shape.size() - 1, shape)
                       : b.constant(RankedTensorType::get(shape, b.getI8Type()),
                                    unitScale));
  }
  return DotScaledOp::create(b, op.getType(), data[0], data[1], op.getC(),
                             scales[0], scales[1], formats[0], formats[1]);
}

static Value fit(TileBuilder &b, DotScaledOp op, const Chip &chip) {
  auto [left, right] = getOperands(op);
  for (ScaledFormat first : getExactFormats(left))
    for (ScaledFormat second : getExactFormats(right))
      for (const MatrixInstruction &instruction : getMatrixInstructions(chip))
        if (int64_t runs = countRuns(op, {first, second}, instruction))
          return convert(b, op, {first, second}, runs);
  return decompose(b, op);
}

namespace {
struct FitScaledDots : tile::impl::FitScaledDotsPassBase<FitScaledDots> {
  void runOnOperation() override {
    const Chip *chip = simt::requireChip(getOperation());
    if (!chip)
      return signalPassFailure();
    getOperation().walk([&](DotScaledOp op) {
      TileBuilder b(op);
      op.replaceAllUsesWith(fit(b, op, *chip));
      op.erase();
    });
  }
};
} // namespace
