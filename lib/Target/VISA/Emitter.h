//===- Emitter.h - Instructions on elements wherever they lie ---*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The selector knows a value as a list of cells, one for each element. Taking
// vectors apart, joining them and reinterpreting them only rearranges such
// lists. Code is needed only once an instruction wants its operands in some
// shape, and the emitter then finds the fewest regions that cover them.
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_TARGET_VISA_EMITTER_H
#define KILN_LIB_TARGET_VISA_EMITTER_H

#include "kiln/Dialect/VISA/IR/VISA.h"

namespace kiln::visa {

/// Where one element of a value is.
struct Cell {
  static Cell getConstant(uint64_t bits) { return {.bits = bits}; }

  bool isConstant() const { return bits.has_value(); }
  bool isUndefined() const { return !storage && !bits; }
  bool isPredicate() const {
    return storage && llvm::isa<PredicateType>(storage.getType());
  }
  /// Whether each lane has an element of its own.
  bool isVarying() const { return laneStride != 0; }

  /// The part of the element that starts `bytes` in.
  Cell operator+(unsigned bytes) const;
  bool operator==(const Cell &) const = default;

  /// A declared variable, or a predicate.
  mlir::Value storage = {};
  /// In bytes.
  unsigned offset = 0;
  unsigned laneStride = 0;
  /// For a predicate.
  bool isInverted = false;
  std::optional<uint64_t> bits = {};
};

using Cells = llvm::SmallVector<Cell, 1>;

/// Cells, and how an instruction reads them. One cell serves any number.
struct Operand {
  static Operand getConstant(ElementType type, uint64_t bits) {
    return {type, {Cell::getConstant(bits)}};
  }

  const Cell &operator[](size_t index) const {
    return cells[cells.size() == 1 ? 0 : index];
  }
  bool isVarying() const {
    return llvm::any_of(cells, std::mem_fn(&Cell::isVarying));
  }
  /// The same bits as another type of that size.
  Operand as(ElementType other) const { return {other, cells}; }
  Operand operator-() const { return {type, cells, !isNegated, isAbsolute}; }

  ElementType type;
  Cells cells;
  bool isNegated = false;
  bool isAbsolute = false;
};

/// A predicate's cell, or else a comparison that is made where it is needed.
struct Condition {
  bool isVarying() const {
    return predicate.isVarying() ||
           llvm::any_of(sides, std::mem_fn(&Operand::isVarying));
  }

  Cell predicate = {};
  Relation relation = Relation::NE;
  llvm::SmallVector<Operand, 0> sides = {};
  bool isInverted = false;
};

/// An opcode, with what some of them need.
struct Computation {
  Computation(Opcode opcode) : opcode(opcode) {}
  Computation(Condition condition)
      : opcode(Opcode::SEL), condition(std::move(condition)) {}

  Opcode opcode;
  std::optional<Condition> condition;
  std::optional<unsigned> table;
};

/// How an instruction wants the elements of a raw operand.
struct Packing {
  /// Side by side; each in a row of lanes, if `isVarying`.
  static Packing getDense(unsigned bytes, size_t count, bool isVarying);

  unsigned getOffset(size_t index) const {
    return index / run * runStride + index % run * elementStride;
  }

  unsigned bytes;
  unsigned alignment;
  unsigned elementStride;
  unsigned laneStride = 0;
  /// So many elements follow one another, and then there is a gap.
  unsigned run = UINT_MAX;
  unsigned runStride = 0;
};

class Emitter {
public:
  explicit Emitter(mlir::ImplicitLocOpBuilder &b) : b(b) {}

  /// Declares a variable here.
  Operand allocate(ElementType type, size_t count, const Packing &packing);
  Operand allocate(ElementType type, size_t count, bool isVarying) {
    return allocate(type, count,
                    Packing::getDense(getBytes(type), count, isVarying));
  }

  /// `destination` must be varying if anything else is.
  void emit(const Computation &computation, const Operand &destination,
            llvm::ArrayRef<Operand> sources);
  /// The same, into a new variable.
  Operand compute(const Computation &computation, ElementType type,
                  llvm::ArrayRef<Operand> sources);
  void copy(const Operand &destination, const Operand &source);
  /// Copies to a new variable.
  Operand duplicate(const Operand &source);

  /// The same bytes, as elements of `type`.
  Operand reinterpret(const Operand &value, ElementType type);

  /// The first cell of `value`, or of a copy, laid out as `packing` says.
  Cell pack(const Operand &value, const Packing &packing);

  /// A predicate for a condition on single elements.
  Cell evaluate(const Condition &condition);
  Cell combine(Opcode opcode, Cell lhs, Cell rhs);

  /// Moves `value`, which is dense and a power of two long, from or to the
  /// place that is `displacement` bytes after `start`.
  enum class Direction : uint8_t { From, To };
  void moveIndirect(const Operand &value, Direction direction, Cell start,
                    const Operand &displacement);

  mlir::Value createRegion(Cell start, ElementType type, Strides strides = {});

  /// The fewest instructions that copy the uniform `source` to `destination`.
  static unsigned countCopies(const Operand &destination,
                              const Operand &source);

private:
  /// The channels of one instruction.
  struct Piece {
    Mask getMask() const { return isVarying ? Mask::M1 : Mask::M1_NM; }

    size_t first;
    unsigned size;
    bool isVarying;
  };

  mlir::Value getVariable(mlir::Value storage, ElementType type);
  mlir::Value createOperand(const Operand &operand, Piece piece);
  mlir::Value createComparison(const Condition &condition, Piece piece);
  mlir::Value withoutInversion(Cell predicate);

  mlir::ImplicitLocOpBuilder &b;
  llvm::DenseMap<std::pair<mlir::Value, ElementType>, mlir::Value> aliases;
};

} // namespace kiln::visa

#endif // KILN_LIB_TARGET_VISA_EMITTER_H
