//===- LowerSubgroupMMA.cpp - Cooperative matrices in registers -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A `!gpu.mma_matrix` becomes a vector in each lane. Its type alone decides the
// layout, which is that of a matrix instruction if the chip has one that fits.
// Where an op needs another layout, shuffles convert.
//
//===----------------------------------------------------------------------===//

#include "MatrixLayout.h"

#include "kiln/Dialect/SIMT/IR/SIMT.h"
#include "kiln/Dialect/SIMT/Transforms/Builders.h"
#include "kiln/Dialect/SIMT/Transforms/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace kiln::simt {
#define GEN_PASS_DEF_LOWERSUBGROUPMMAPASS
#include "kiln/Dialect/SIMT/Transforms/Passes.h.inc"
} // namespace kiln::simt

using namespace kiln;
using namespace kiln::simt;
using namespace mlir;

using gpu::MMAMatrixType;

/// Every op is unrolled.
static constexpr int64_t maxMatrixSize = 64;

static MMAMatrixType getMatrixType(Value matrix) {
  return cast<MMAMatrixType>(matrix.getType());
}

static IndexBits getIndexBits(MMAMatrixType type) {
  return (type.getShape()[0] - 1) << rowShift | (type.getShape()[1] - 1);
}

static Type getSignlessElement(MMAMatrixType type) {
  Type element = type.getElementType();
  return element.isInteger()
             ? IntegerType::get(type.getContext(), getBitWidth(element))
             : element;
}

/// Sums in f16 are rounded once, after each product of matrices.
static Type getSumType(MMAMatrixType accumulator) {
  Type element = getSignlessElement(accumulator);
  return element.isF16() ? Float32Type::get(element.getContext()) : element;
}

static const MatrixFragment &getFragment(const MatrixInstruction &instruction,
                                         MMAMatrixType type) {
  return type.getOperand() == "AOp"   ? instruction.a
         : type.getOperand() == "BOp" ? instruction.b
                                      : instruction.accumulator;
}

static Layout::Bases getLanes(const MatrixInstruction &instruction,
                              MMAMatrixType type) {
  const MatrixFragment &fragment = getFragment(instruction, type);
  return toMatrixIndices(fragment.lanes, fragment);
}

/// Whether `instruction` can take a matrix of `type`. Registers that a small
/// matrix leaves over are filled with zeros, but lanes cannot be.
static bool fits(const MatrixInstruction &instruction, MMAMatrixType type) {
  // Nothing in the op allows for rounding f32 to tf32.
  if (instruction.isAsync || instruction.aType == "tf32" ||
      type.getElementType().isUnsignedInteger())
    return false;
  Type element = getSignlessElement(type);
  bool takesElement = type.getOperand() == "COp"
                          ? takesAccumulator(instruction, getSumType(type))
                          : takesOperands(instruction, element, element);
  return takesElement &&
         (llvm::sum_of(getLanes(instruction, type)) & ~getIndexBits(type)) == 0;
}

namespace {
class MatrixLowering {
public:
  MatrixLowering(gpu::GPUFuncOp kernel, const Chip &chip, unsigned lanes,
                 bool allowsCopies)
      : b(kernel.getLoc(), kernel.getContext()), lanes(lanes),
        allowsCopies(allowsCopies) {
    if (lanes == chip.subgroupSize)
      instructions = getMatrixInstructions(chip).take_until(
          std::mem_fn(&MatrixInstruction::takesBlocks));
  }

  VectorType getRegisterType(MMAMatrixType type) const;
  LogicalResult lower(Operation *op);

private:
  const MatrixInstruction *findInstruction(ArrayRef<MMAMatrixType> types) const;
  MatrixLayout getLayout(MMAMatrixType type) const;
  Value getRegisters(Value matrix);
  MatrixReader read(Value matrix, ArrayRef<IndexBits> wanted);
  Value convert(Value value, Type element, bool isUnsigned = false);
  Value pack(ArrayRef<Value> elements);

  using Access = function_ref<void(Value view, ValueRange indices)>;
  LogicalResult forEachElement(auto op, Value memref, MMAMatrixType type,
                               Access access);

  // Each yields what replaces the op's result, which is null if it has none.
  FailureOr<Value> lower(gpu::SubgroupMmaLoadMatrixOp op);
  FailureOr<Value> lower(gpu::SubgroupMmaStoreMatrixOp op);
  FailureOr<Value> lower(gpu::SubgroupMmaConstantMatrixOp op);
  FailureOr<Value> lower(gpu::SubgroupMmaExtractThreadLocalOp op);
  FailureOr<Value> lower(gpu::SubgroupMmaInsertThreadLocalOp op);
  FailureOr<Value> lower(gpu::SubgroupMmaElementwiseOp op);
  FailureOr<Value> lower(gpu::SubgroupMmaComputeOp op);
  Value multiplyBy(const MatrixInstruction &instruction,
                   gpu::SubgroupMmaComputeOp op);
  Value multiplyByElements(gpu::SubgroupMmaComputeOp op);

  ImplicitLocOpBuilder b;
  ArrayRef<MatrixInstruction> instructions;
  unsigned lanes;
  /// Ops on a lane's own elements count on each being held once.
  bool allowsCopies;
};
} // namespace

//===----------------------------------------------------------------------===//
// Layouts
//===----------------------------------------------------------------------===//

/// The smallest, so that matrices of different shapes agree on it.
const MatrixInstruction *
MatrixLowering::findInstruction(ArrayRef<MMAMatrixType> types) const {
  const MatrixInstruction *smallest = nullptr;
  for (const MatrixInstruction &instruction : instructions)
    if (llvm::all_of(
            types,
            [&](MMAMatrixType type) { return fits(instruction, type); }) &&
        (!smallest || instruction.getShape() < smallest->getShape()))
      smallest = &instruction;
  return smallest;
}

MatrixLayout MatrixLowering::getLayout(MMAMatrixType type) const {
  MatrixLayout layout{getIndexBits(type), Layout::Bases(llvm::Log2_32(lanes))};
  if (const MatrixInstruction *instruction = findInstruction(type)) {
    layout.lanes = getLanes(*instruction, type);
    if (allowsCopies && type.getOperand() != "COp")
      return layout;
  }
  for (IndexBits &basis : layout.lanes)
    if (IndexBits free = layout.getRegisterBits(); basis == 0)
      basis = free & -free;
  return layout;
}

VectorType MatrixLowering::getRegisterType(MMAMatrixType type) const {
  return VectorType::get(
      int64_t{1} << std::popcount(getLayout(type).getRegisterBits()),
      getSignlessElement(type));
}

Value MatrixLowering::getRegisters(Value matrix) {
  return UnrealizedConversionCastOp::create(
             b, getRegisterType(getMatrixType(matrix)), matrix)
      .getResult(0);
}

MatrixReader MatrixLowering::read(Value matrix, ArrayRef<IndexBits> wanted) {
  return {b, getRegisters(matrix), getLayout(getMatrixType(matrix)), wanted};
}

Value MatrixLowering::convert(Value value, Type element, bool isUnsigned) {
  Type type = withElementType(value.getType(), element);
  if (type == value.getType())
    return value;
  if (isUnsigned)
    return arith::ExtUIOp::create(b, type, value);
  if (element.isInteger())
    return arith::ExtSIOp::create(b, type, value);
  if (getBitWidth(type) > getBitWidth(value.getType()))
    return arith::ExtFOp::create(b, type, value);
  return arith::TruncFOp::create(b, type, value);
}

Value MatrixLowering::pack(ArrayRef<Value> elements) {
  auto type = VectorType::get(std::ssize(elements), elements[0].getType());
  return vector::FromElementsOp::create(b, type, elements);
}

//===----------------------------------------------------------------------===//
// Loads and stores
//===----------------------------------------------------------------------===//

/// Calls `access` with the place in memory of each of this lane's elements.
LogicalResult MatrixLowering::forEachElement(auto op, Value memref,
                                             MMAMatrixType type,
                                             Access access) {
  auto whole = cast<MemRefType>(memref.getType());
  if (whole.getElementType() != getSignlessElement(type))
    return op.emitOpError("needs a memref of ") << getSignlessElement(type);
  if (std::ssize(op.getIndices()) != whole.getRank())
    return op.emitOpError("needs an index for each dimension of the memref");

  auto metadata = memref::ExtractStridedMetadataOp::create(b, memref);
  Value offset = metadata.getOffset();
  for (auto [index, stride] : llvm::zip(op.getIndices(), metadata.getStrides()))
    offset = arith::AddIOp::create(b, offset,
                                   arith::MulIOp::create(b, index, stride));
  std::array<int64_t, 2> strides = {op.getLeadDimension().getSExtValue(), 1};
  if (strides[0] < 0)
    return op.emitOpError("has a negative leading dimension");
  if (op.getTranspose().value_or(false))
    std::swap(strides[0], strides[1]);
  auto viewType = MemRefType::get(
      type.getShape(), whole.getElementType(),
      b.getAttr<StridedLayoutAttr>(ShapedType::kDynamic, strides),
      whole.getMemorySpace());
  Value view = memref::ReinterpretCastOp::create(
      b, viewType, metadata.getBaseBuffer(), offset,
      getAsIndexOpFoldResult(b.getContext(), type.getShape()),
      getAsIndexOpFoldResult(b.getContext(), strides));

  MatrixLayout layout = getLayout(type);
  auto getFirst = [&](IndexBits field, unsigned shift) -> Value {
    auto bases = llvm::map_to_vector(
        layout.lanes, [&](IndexBits bit) { return (bit & field) >> shift; });
    return arith::IndexCastUIOp::create(b, b.getIndexType(),
                                        createLaneIndex(b, bases));
  };
  auto advance = [&](Value first, IndexBits step) {
    return b.createOrFold<arith::AddIOp>(
        first, arith::ConstantIndexOp::create(b, step));
  };
  Value row = getFirst(rowBits, rowShift), column = getFirst(columnBits, 0);
  for (IndexBits index : layout.getRegisters())
    access(view, {advance(row, index >> rowShift),
                  advance(column, index & columnBits)});
  return success();
}

FailureOr<Value> MatrixLowering::lower(gpu::SubgroupMmaLoadMatrixOp op) {
  SmallVector<Value> elements;
  if (failed(forEachElement(op, op.getSrcMemref(), getMatrixType(op),
                            [&](Value view, ValueRange indices) {
                              elements.push_back(
                                  memref::LoadOp::create(b, view, indices));
                            })))
    return failure();
  return pack(elements);
}

FailureOr<Value> MatrixLowering::lower(gpu::SubgroupMmaStoreMatrixOp op) {
  MMAMatrixType type = getMatrixType(op.getSrc());
  // A matrix with fewer elements than lanes is held by the first ones.
  if (type.getShape()[0] * type.getShape()[1] < lanes) {
    Value isHolder = arith::CmpIOp::create(
        b, arith::CmpIPredicate::ult, createLaneId(b),
        createI32(b, 1 << std::popcount(getIndexBits(type))));
    b.setInsertionPoint(
        scf::IfOp::create(b, isHolder, /*withElseRegion=*/false).thenYield());
  }
  auto elements = vector::ToElementsOp::create(b, getRegisters(op.getSrc()));
  unsigned next = 0;
  if (failed(forEachElement(op, op.getDstMemref(), type,
                            [&](Value view, ValueRange indices) {
                              memref::StoreOp::create(
                                  b, elements.getResult(next++), view, indices);
                            })))
    return failure();
  return Value();
}

//===----------------------------------------------------------------------===//
// Elements
//===----------------------------------------------------------------------===//

static LogicalResult checkElement(Operation *op, Value element) {
  if (!element.getType().isSignlessIntOrFloat())
    return op->emitError("kernels cannot use the type ") << element.getType();
  return success();
}

static LogicalResult checkOwnElement(auto op, Value element) {
  if (op.getIndices().size() != 1)
    return op.emitOpError("needs one index, into the lane's own elements");
  return checkElement(op, element);
}

FailureOr<Value> MatrixLowering::lower(gpu::SubgroupMmaConstantMatrixOp op) {
  if (failed(checkElement(op, op.getValue())))
    return failure();
  return Value(vector::BroadcastOp::create(b, getRegisterType(op.getType()),
                                           op.getValue()));
}

FailureOr<Value>
MatrixLowering::lower(gpu::SubgroupMmaExtractThreadLocalOp op) {
  if (failed(checkOwnElement(op, op)))
    return failure();
  return Value(vector::ExtractOp::create(b, getRegisters(op.getMatrix()),
                                         OpFoldResult(op.getIndices()[0])));
}

FailureOr<Value> MatrixLowering::lower(gpu::SubgroupMmaInsertThreadLocalOp op) {
  if (failed(checkOwnElement(op, op.getValue())))
    return failure();
  if (op.getType() != op.getMatrix().getType())
    return op.emitOpError("cannot change the matrix's type");
  return Value(vector::InsertOp::create(b, op.getValue(),
                                        getRegisters(op.getMatrix()),
                                        OpFoldResult(op.getIndices()[0])));
}

/// The op on vectors that has the same meaning.
static StringRef getArithName(gpu::MMAElementwiseOp kind) {
  using enum gpu::MMAElementwiseOp;
  switch (kind) {
  case ADDF:
    return arith::AddFOp::getOperationName();
  case MULF:
    return arith::MulFOp::getOperationName();
  case SUBF:
    return arith::SubFOp::getOperationName();
  case MAXF:
    return arith::MaximumFOp::getOperationName();
  case MINF:
    return arith::MinimumFOp::getOperationName();
  case DIVF:
    return arith::DivFOp::getOperationName();
  case ADDI:
    return arith::AddIOp::getOperationName();
  case MULI:
    return arith::MulIOp::getOperationName();
  case SUBI:
  case NEGATES:
    return arith::SubIOp::getOperationName();
  case DIVS:
    return arith::DivSIOp::getOperationName();
  case DIVU:
    return arith::DivUIOp::getOperationName();
  case NEGATEF:
    return arith::NegFOp::getOperationName();
  case EXTF:
    return arith::ExtFOp::getOperationName();
  }
  llvm_unreachable("unknown elementwise op");
}

FailureOr<Value> MatrixLowering::lower(gpu::SubgroupMmaElementwiseOp op) {
  MatrixLayout layout = getLayout(op.getType());
  VectorType type = getRegisterType(op.getType());
  SmallVector<Value> operands;
  if (op.getOpType() == gpu::MMAElementwiseOp::NEGATES)
    operands.push_back(arith::ConstantOp::create(b, b.getZeroAttr(type)));
  for (Value matrix : op.getArgs()) {
    if (getMatrixType(matrix).getShape() != op.getType().getShape())
      return op.emitOpError("cannot change the matrix's shape");
    MatrixReader reader = read(matrix, layout.lanes);
    operands.push_back(
        pack(llvm::map_to_vector(layout.getRegisters(), [&](IndexBits index) {
          return reader[index];
        })));
  }
  // The gpu dialect checks neither the operands' number nor their types.
  Operation *result = b.create(OperationState(
      b.getLoc(), getArithName(op.getOpType()), operands, TypeRange(type)));
  if (succeeded(result->getName().verifyInvariants(result)))
    return result->getResult(0);
  result->erase();
  return failure();
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

Value MatrixLowering::multiplyBy(const MatrixInstruction &instruction,
                                 gpu::SubgroupMmaComputeOp op) {
  struct Operand {
    MatrixReader reader;
    SmallVector<IndexBits> registers;
  };
  auto open = [&](Value matrix) {
    const MatrixFragment &fragment =
        getFragment(instruction, getMatrixType(matrix));
    return Operand{read(matrix, toMatrixIndices(fragment.lanes, fragment)),
                   combineBits(toMatrixIndices(fragment.registers, fragment))};
  };
  auto take = [&](Operand &operand, IndexBits origin) {
    return pack(llvm::map_to_vector(operand.registers, [&](IndexBits index) {
      return operand.reader[origin | index];
    }));
  };

  MMAMatrixType type = getMatrixType(op);
  Operand lhs = open(op.getOpA()), rhs = open(op.getOpB());
  Operand accumulator = open(op.getOpC());
  MatrixLayout layout{getIndexBits(type), getLanes(instruction, type)};
  IndexBits within = (instruction.m - 1) << rowShift | (instruction.n - 1);
  std::map<IndexBits, Value> sums;
  for (IndexBits origin : combineBits(eachBit(layout.bits & ~within))) {
    Value sum = convert(take(accumulator, origin), getSumType(type));
    for (IndexBits k = 0; k < getMatrixType(op.getOpA()).getShape()[1];
         k += instruction.k)
      sum = MmaOp::create(b, instruction.getShape(),
                          take(lhs, (origin & rowBits) | k),
                          take(rhs, k << rowShift | (origin & columnBits)), sum,
                          /*scales=*/ValueRange());
    auto elements =
        vector::ToElementsOp::create(b, convert(sum, getSignlessElement(type)));
    for (auto [index, element] :
         llvm::zip_equal(accumulator.registers, elements.getElements()))
      sums[origin | index] = element;
  }

  MatrixLayout home = getLayout(type);
  MatrixReader result(
      b,
      pack(llvm::map_to_vector(layout.getRegisters(),
                               [&](IndexBits index) { return sums[index]; })),
      layout, home.lanes);
  return pack(llvm::map_to_vector(
      home.getRegisters(), [&](IndexBits index) { return result[index]; }));
}

/// Each lane fetches the rows and the columns for its own sums.
Value MatrixLowering::multiplyByElements(gpu::SubgroupMmaComputeOp op) {
  MMAMatrixType type = getMatrixType(op);
  MatrixLayout layout = getLayout(type);
  SmallVector<IndexBits> registers = layout.getRegisters();
  auto open = [&](Value matrix, IndexBits field) {
    return read(matrix, llvm::map_to_vector(layout.lanes, [&](IndexBits bit) {
                  return bit & field;
                }));
  };
  auto take = [&](Value matrix, MatrixReader &reader, IndexBits field,
                  IndexBits k) {
    return convert(
        pack(llvm::map_to_vector(
            registers,
            [&](IndexBits index) { return reader[(index & field) | k]; })),
        getSumType(type),
        getMatrixType(matrix).getElementType().isUnsignedInteger());
  };

  MatrixReader lhs = open(op.getOpA(), rowBits);
  MatrixReader rhs = open(op.getOpB(), columnBits);
  Value sum = convert(getRegisters(op.getOpC()), getSumType(type));
  for (IndexBits k = 0; k < getMatrixType(op.getOpA()).getShape()[1]; ++k) {
    Value left = take(op.getOpA(), lhs, rowBits, k);
    Value right = take(op.getOpB(), rhs, columnBits, k << rowShift);
    if (type.getElementType().isInteger())
      sum =
          arith::AddIOp::create(b, sum, arith::MulIOp::create(b, left, right));
    else
      sum = math::FmaOp::create(b, left, right, sum);
  }
  return convert(sum, getSignlessElement(type));
}

FailureOr<Value> MatrixLowering::lower(gpu::SubgroupMmaComputeOp op) {
  SmallVector<MMAMatrixType> types =
      llvm::map_to_vector(op.getOperands(), getMatrixType);
  if (!llvm::all_equal(llvm::map_range(types, [](MMAMatrixType type) {
        return type.getElementType().isInteger();
      })))
    return op.emitOpError("cannot mix integers and floats");
  const MatrixInstruction *instruction = findInstruction(types);
  return instruction ? multiplyBy(*instruction, op) : multiplyByElements(op);
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// Casts join the new ops to the matrices around them, until those are retyped.
LogicalResult MatrixLowering::lower(Operation *op) {
  b.setLoc(op->getLoc());
  b.setInsertionPoint(op);
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<gpu::SubgroupMmaComputeOp, gpu::SubgroupMmaConstantMatrixOp,
            gpu::SubgroupMmaElementwiseOp, gpu::SubgroupMmaExtractThreadLocalOp,
            gpu::SubgroupMmaInsertThreadLocalOp, gpu::SubgroupMmaLoadMatrixOp,
            gpu::SubgroupMmaStoreMatrixOp>([&](auto typed) -> LogicalResult {
        FailureOr<Value> result = lower(typed);
        if (failed(result))
          return failure();
        if (*result)
          op->replaceAllUsesWith(UnrealizedConversionCastOp::create(
              b, op->getResultTypes(), *result));
        op->erase();
        return success();
      })
      .Default(success());
}

static SmallVector<Value> findMatrices(gpu::GPUFuncOp kernel) {
  SmallVector<Value> matrices;
  auto add = [&](ValueRange values) {
    llvm::copy_if(values, std::back_inserter(matrices), [](Value value) {
      return isa<MMAMatrixType>(value.getType());
    });
  };
  kernel.walk([&](Block *block) {
    add(block->getArguments());
    for (Operation &op : *block)
      add(op.getResults());
  });
  return matrices;
}

static LogicalResult checkShape(Value matrix) {
  for (int64_t size : getMatrixType(matrix).getShape())
    if (size > maxMatrixSize || size < 1 || !llvm::isPowerOf2_64(size))
      return emitError(matrix.getLoc(), "the sizes of ")
             << matrix.getType() << " must be powers of two, up to "
             << maxMatrixSize;
  return success();
}

/// The lanes that share a matrix: a subgroup, or a block that is smaller.
static FailureOr<unsigned> countLanes(Value matrix, const Chip &chip) {
  int64_t threads = getKnownThreadCount(&matrix.getParentBlock()->back())
                        .value_or(chip.subgroupSize);
  if (threads > 0 && threads % chip.subgroupSize == 0)
    return chip.subgroupSize;
  if (threads > 0 && threads < chip.subgroupSize &&
      llvm::isPowerOf2_64(threads))
    return static_cast<unsigned>(threads);
  return emitError(matrix.getLoc(), "matrices need whole subgroups, of ")
         << chip.subgroupSize << " threads on " << chip.name
         << ", but the block has " << threads;
}

static LogicalResult lowerMatrices(gpu::GPUFuncOp kernel) {
  SmallVector<Value> matrices = findMatrices(kernel);
  if (matrices.empty())
    return success();
  const Chip *chip = requireChip(kernel);
  if (!chip || !llvm::all_of(matrices, [](Value matrix) {
        return succeeded(checkShape(matrix));
      }))
    return failure();
  FailureOr<unsigned> lanes = countLanes(matrices.front(), *chip);
  if (failed(lanes))
    return failure();

  bool allowsCopies = llvm::none_of(matrices, [](Value matrix) {
    return llvm::any_of(matrix.getUsers(),
                        llvm::IsaPred<gpu::SubgroupMmaExtractThreadLocalOp,
                                      gpu::SubgroupMmaInsertThreadLocalOp>);
  });
  MatrixLowering lowering(kernel, *chip, *lanes, allowsCopies);
  if (kernel.walk([&](Operation *op) { return WalkResult(lowering.lower(op)); })
          .wasInterrupted())
    return failure();

  for (Value matrix : findMatrices(kernel))
    matrix.setType(lowering.getRegisterType(getMatrixType(matrix)));
  kernel.walk([](UnrealizedConversionCastOp cast) {
    if (cast.getOperandTypes() != cast.getResultTypes())
      return;
    cast.replaceAllUsesWith(cast.getInputs());
    cast.erase();
  });
  return success();
}

namespace {
struct LowerSubgroupMMA
    : simt::impl::LowerSubgroupMMAPassBase<LowerSubgroupMMA> {
  void runOnOperation() override {
    if (failed(lowerMatrices(getOperation())))
      signalPassFailure();
  }
};
} // namespace
