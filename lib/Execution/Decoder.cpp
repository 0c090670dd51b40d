//===- Decoder.cpp - From ops to steps ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Decoder.h"

#include "InlineAssembly.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace kiln::exec;

/// 8 GiB.
static constexpr size_t maxFrameWords = size_t(1) << 30;

size_t Decoder::getRows(Type type) const {
  if (isa<RankedTensorType, VectorType>(type))
    return cast<ShapedType>(type).getNumElements();
  return 1;
}

/// Whether a value of `type` is a known number of words, one after the other.
static bool fitsFrame(Type type) {
  if (isa<MemRefType>(type))
    return true;
  auto shaped = dyn_cast<ShapedType>(type);
  auto vector = dyn_cast<VectorType>(type);
  if ((shaped && !shaped.hasStaticShape()) ||
      (vector && (vector.getRank() > 1 || vector.isScalable())))
    return false;
  return ElementType::isSupported(type) &&
         !isa<ComplexType, LLVM::LLVMArrayType, LLVM::LLVMStructType>(type);
}

LogicalResult Decoder::checkTypes(Operation *op, TypeRange types) {
  for (Type type : types) {
    if (!fitsFrame(type))
      return op->emitError("cannot run a kernel with values of type ") << type;
    if (getRows(type) > maxFrameWords ||
        program.frameWords + getWords(type) > maxFrameWords)
      return op->emitError("the kernel's values are too large to run it here");
  }
  return success();
}

Slot Decoder::allocate(size_t rows) {
  return std::exchange(program.frameWords,
                       program.frameWords + rows * program.lanes);
}

Slot Decoder::getSlot(Value value) {
  auto [entry, isNew] = slots.try_emplace(value);
  if (isNew)
    entry->second = allocate(getRows(value.getType()));
  return entry->second;
}

SmallVector<Slot> Decoder::getSlots(ValueRange values) {
  return llvm::map_to_vector(values,
                             [&](Value value) { return getSlot(value); });
}

std::optional<Slot> Decoder::getOptionalSlot(Value value) {
  return value ? std::optional(getSlot(value)) : std::nullopt;
}

/// Gives new places to `values`, which an earlier call may have defined too.
SmallVector<Slot> Decoder::define(ValueRange values) {
  for (Value value : values)
    slots.erase(value);
  return getSlots(values);
}

LogicalResult Decoder::alias(Value result, Value source) {
  bind(result, getSlot(source));
  return success();
}

void Decoder::setConstant(Slot slot, size_t rows, ArrayRef<Word> words) {
  for (size_t row = 0; row < rows; ++row)
    program.constants.emplace_back(slot + row * program.lanes,
                                   words[words.size() == 1 ? 0 : row]);
}

LogicalResult Decoder::defineConstant(Value result, ArrayRef<Word> words) {
  setConstant(getSlot(result), getRows(result.getType()), words);
  return success();
}

LogicalResult Decoder::decodeConstant(Value result, Attribute value) {
  // All ones is NaN or -1, which stands out if it reaches a result.
  if (isa<ub::PoisonAttr, LLVM::PoisonAttr, LLVM::UndefAttr>(value))
    return defineConstant(result, ElementType(result.getType()).getMask());
  if (isa<LLVM::ZeroAttr>(value))
    return defineConstant(result, Word(0));
  return decodeConstant(getSlot(result), getRows(result.getType()), value);
}

LogicalResult Decoder::decodeConstant(Slot slot, size_t rows, Attribute value) {
  SmallVector<Attribute> elements = {value};
  if (auto dense = dyn_cast<DenseElementsAttr>(value))
    elements = dense.isSplat()
                   ? SmallVector<Attribute>{dense.getSplatValue<Attribute>()}
                   : SmallVector<Attribute>(dense.getValues<Attribute>());
  SmallVector<Word> words;
  for (Attribute element : elements) {
    if (auto integer = dyn_cast<IntegerAttr>(element))
      words.push_back(integer.getValue().getZExtValue());
    else if (auto real = dyn_cast<FloatAttr>(element))
      words.push_back(real.getValue().bitcastToAPInt().getZExtValue());
    else
      return currentOp->emitError("cannot run a constant of this kind");
  }
  setConstant(slot, rows, words);
  return success();
}

std::vector<Slot> Decoder::listRows(ValueRange values) {
  std::vector<Slot> rows;
  for (Value value : values) {
    Slot slot = getSlot(value);
    for (size_t row : llvm::seq(getRows(value.getType())))
      rows.push_back(slot + row * program.lanes);
  }
  return rows;
}

LogicalResult Decoder::emitRows(Value result, std::vector<Slot> rows) {
  size_t lanes = program.lanes;
  auto isApart = [&](Slot row, Slot next) { return next != row + lanes; };
  if (!rows.empty() && llvm::adjacent_find(rows, isApart) == rows.end()) {
    bind(result, rows.front());
    return success();
  }
  emit([lanes, to = getSlot(result), rows = std::move(rows)](Frame &frame) {
    Word *out = frame[to];
    for (Slot row : rows) {
      if (lanes == 1)
        *out++ = *frame[row];
      else
        out = std::copy_n(frame[row], lanes, out);
    }
  });
  return success();
}

LogicalResult Decoder::emitInterleaved(Value result, Value even, Value odd) {
  std::vector<Slot> rows;
  for (auto [first, second] : llvm::zip_equal(listRows(even), listRows(odd)))
    rows.insert(rows.end(), {first, second});
  return emitRows(result, std::move(rows));
}

LogicalResult Decoder::emitDeinterleaved(Value even, Value odd, Value source) {
  std::array<std::vector<Slot>, 2> halves;
  for (auto [index, row] : llvm::enumerate(listRows(source)))
    halves[index % 2].push_back(row);
  return success(succeeded(emitRows(even, std::move(halves[0]))) &&
                 succeeded(emitRows(odd, std::move(halves[1]))));
}

void Decoder::emitFunction(Slot result, ArrayRef<Slot> operands, size_t count,
                           ElementFunction function) {
  std::array<Slot, 4> from{};
  assert(operands.size() <= from.size() && "no function takes more");
  llvm::copy(operands, from.begin());
  emit([=, function = std::move(function)](Frame &frame) {
    const Word *inputs[] = {frame[from[0]], frame[from[1]], frame[from[2]],
                            frame[from[3]]};
    function(frame[result], inputs, count);
  });
}

LogicalResult Decoder::emitElementwise(Value result, ValueRange operands,
                                       ElementFunction function) {
  if (!function)
    return currentOp->emitOpError("cannot run on operands of these types");
  size_t rows = getRows(result.getType());
  size_t lanes = program.lanes;
  SmallVector<Slot> inputs = getSlots(operands);
  for (auto [input, operand] : llvm::zip_equal(inputs, operands)) {
    if (getRows(operand.getType()) == rows)
      continue;
    Slot scalar = std::exchange(input, allocate(rows));
    emit([=, repeated = input](Frame &frame) {
      for (size_t row = 0; row < rows; ++row)
        std::copy_n(frame[scalar], lanes, frame[repeated] + row * lanes);
    });
  }
  emitFunction(getSlot(result), inputs, rows * lanes, std::move(function));
  return success();
}

LogicalResult Decoder::emitLibdeviceCall(OpResult result, StringRef name) {
  Operation *op = result.getOwner();
  ElementFunction function =
      getLibdeviceFunction(name, ElementSignature(result));
  if (!function)
    return op->emitError("there is no math function '")
           << name << "' from (" << op->getOperandTypes() << ") to "
           << result.getType();
  return emitElementwise(result, op->getOperands(), std::move(function));
}

LogicalResult Decoder::emitInlineAssembly(Operation *op, StringRef text,
                                          StringRef constraints, unsigned pack,
                                          SpecialRegisters special) {
  /// Holds `count` of the elements that one instance takes from a value.
  struct Register {
    Slot slot;
    ElementType type;
    size_t rows, first, count;
  };
  auto assignRegisters = [&](ValueRange values) {
    SmallVector<Register> registers;
    for (Value value : values) {
      ElementType type(value.getType());
      size_t rows = getRows(value.getType());
      size_t count = pack ? std::clamp(32 / type.getWidth(), 1U, pack)
                          : std::min<size_t>(rows, 64 / type.getWidth());
      for (size_t first = 0; first < (pack ? pack : rows); first += count)
        registers.push_back({getSlot(value), type, rows, first, count});
    }
    return registers;
  };
  SmallVector<Register> outputs = assignRegisters(op->getResults());
  SmallVector<Register> inputs = assignRegisters(op->getOperands());
  FailureOr<InlineAssembly> assembly = InlineAssembly::parse(
      op, text, constraints, outputs.size(), inputs.size(),
      llvm::to_vector_of<StringRef>(llvm::make_first_range(special)));
  if (failed(assembly) || outputs.empty())
    return assembly;
  for (Slot slot : llvm::make_second_range(special))
    inputs.push_back(
        {slot, ElementType(IntegerType::get(op->getContext(), 32)), 1, 0, 1});

  size_t instances = pack ? llvm::divideCeil(outputs.front().rows, pack) : 1;
  emit([=, assembly = std::move(*assembly)](Frame &frame) {
    SmallVector<Word> in(inputs.size()), out(outputs.size());
    for (size_t i = 0, lanes = frame.getLanes(); i < instances * lanes; ++i) {
      // Calls `visit` with each element of a register, and its first bit there.
      auto forEachElement = [&](const Register &reg, auto visit) {
        size_t first = i / lanes * pack + reg.first;
        for (size_t k = 0; k < reg.count && first + k < reg.rows; ++k)
          visit(frame[reg.slot][(first + k) * lanes + i % lanes],
                k * reg.type.getWidth());
      };
      for (auto [word, reg] : llvm::zip_equal(in, inputs)) {
        word = 0;
        forEachElement(
            reg, [&](Word element, size_t bit) { word |= element << bit; });
      }
      assembly.run(out, in);
      for (auto [word, reg] : llvm::zip_equal(out, outputs))
        forEachElement(reg, [&](Word &element, size_t bit) {
          element = reg.type.write(word >> bit);
        });
    }
  });
  return success();
}

LogicalResult Decoder::decodeOp(Operation *op) {
  llvm::SaveAndRestore scope(currentOp, op);
  if (failed(checkTypes(op, op->getResultTypes())))
    return failure();
  // Each call of a function has its own values.
  for (Value result : op->getResults())
    slots.erase(result);

  if (Attribute value; matchPattern(op, m_Constant(&value)))
    return decodeConstant(op->getResult(0), value);
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case<scf::IfOp, scf::ForOp, scf::WhileOp, scf::IndexSwitchOp,
            CallOpInterface>([&](auto op) { return decode(op); })
      .Case([&](scf::ExecuteRegionOp op) {
        return decodeRegion(op.getRegion(), getSlots(op.getResults()));
      })
      .Case([&](arith::BitcastOp op) { return alias(op, op.getIn()); })
      .Case([&](LLVM::AssumeOp) { return success(); })
      .Default([&](Operation *op) {
        if (op->getNumResults() == 0)
          return decodeOther(op);
        for (OpResult result : op->getResults()) {
          ElementFunction function = getElementFunction(result);
          if (!function)
            return decodeOther(op);
          (void)emitElementwise(result, op->getOperands(), std::move(function));
        }
        return success();
      });
}
