//===- VISA.h - The visa dialect --------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_DIALECT_VISA_IR_VISA_H
#define KILN_DIALECT_VISA_IR_VISA_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "kiln/Dialect/VISA/IR/VISADialect.h.inc"
#include "kiln/Dialect/VISA/IR/VISAEnums.h.inc"

#define GET_TYPEDEF_CLASSES
#include "kiln/Dialect/VISA/IR/VISATypes.h.inc"

namespace kiln::visa {

inline constexpr unsigned registerBytes = 64;
inline constexpr unsigned maxVariableBytes = 4096;
inline constexpr unsigned maxChannels = 32;

/// The channels that a thread of a tile kernel has.
inline constexpr unsigned laneCount = 16;

/// How the instruction sets of the chips differ.
struct Platform {
  llvm::StringRef chip;
  /// It has `bdpas`, and matrices of 8-bit and 4-bit floats.
  bool hasMicroscaling;
};

/// The platform of `chip`; or null, after an error at `loc`.
const Platform *lookupPlatform(llvm::StringRef chip, mlir::Location loc);

unsigned getBytes(ElementType type);
bool isFloat(ElementType type);
bool isSigned(ElementType type);
ElementType getIntegerType(unsigned bytes, bool isSigned);

unsigned getBytes(Alignment alignment);
/// The least alignment that keeps `bytes` bytes in as few registers as can be.
Alignment getAlignment(unsigned bytes);

unsigned getFirstChannel(Mask mask);
/// Whether disabled channels run too.
bool ignoresMask(Mask mask);

/// The shape of a region, in elements.
struct Strides {
  unsigned row = 1;
  unsigned width = 1;
  unsigned column = 0;

  /// How far the element of `channel` is from that of channel 0.
  unsigned getOffset(unsigned channel) const {
    return channel / width * row + channel % width * column;
  }
  /// Whether a source operand can have this shape.
  bool isEncodable() const;
  /// Whether a destination of several channels can.
  bool isWritable() const;
};

/// What a `!visa.variable` names, be it declared or an alias.
struct Variable {
  explicit Variable(mlir::Value value);

  unsigned getSizeInBytes() const { return count * getBytes(type); }
  /// The alignment that byte `byte` is known to have.
  unsigned getAlignmentAt(unsigned byte) const;
  /// How many registers the bytes from `first` up to `end` touch.
  unsigned countRegisters(unsigned first, unsigned end) const;

  /// The result of its `visa.decl`.
  mlir::Value base;
  ElementType type;
  unsigned count;
  /// Where it starts in its declaration, in bytes, and how that is aligned.
  unsigned baseOffset = 0;
  unsigned baseAlignment;
};

/// The type of the elements of a `!visa.operand`.
ElementType getElementType(mlir::Value operand);

/// The operand that the instruction `op` writes; null if there is none.
mlir::OpOperand *getDestination(mlir::Operation *op);
/// The bytes from the first to the last that an instruction reaches through
/// `use`, a `visa.region`.
unsigned getExtent(mlir::OpOperand &use);

/// The sizes of the operands of a load, a store or an atomic.
struct Message {
  /// Whether one address has its elements side by side in the data.
  bool isTransposed() const { return channels == 1 && bytes >= 4; }
  /// The bytes that an element takes in the data.
  unsigned getSlotBytes() const { return std::max(bytes, 4U); }
  unsigned getDataBytes() const;
  unsigned getAddressBytes() const { return space == Space::UGM ? 8 : 4; }

  Space space;
  unsigned channels;
  unsigned bytes;
  unsigned count;
};

/// The bits of one element.
unsigned getBits(Precision precision);

/// The sizes of the operands of a `visa.dpas`.
struct DpasShape {
  static constexpr unsigned columns = 16;
  /// The stages of the systolic array.
  static constexpr unsigned depth = 8;
  static constexpr unsigned maxRows = 8;
  /// The bytes from the scales of one block to those of the next.
  static constexpr unsigned scaleBlockStride = 32;

  /// The length of each sum.
  unsigned getK() const;
  unsigned getBytesOfB() const;
  unsigned getBytesOfA() const;
  unsigned getScaleBlocks() const;
  /// The bytes that the scales span, if each block has `count`.
  unsigned getScaleExtent(unsigned count) const {
    return (getScaleBlocks() - 1) * scaleBlockStride + count;
  }

  Precision b;
  Precision a;
  unsigned rows;
};

} // namespace kiln::visa

#define GET_OP_CLASSES
#include "kiln/Dialect/VISA/IR/VISAOps.h.inc"

#endif // KILN_DIALECT_VISA_IR_VISA_H
