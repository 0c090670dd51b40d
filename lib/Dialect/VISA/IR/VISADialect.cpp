//===- VISADialect.cpp - The visa dialect, and facts of vISA --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Dialect/VISA/IR/VISA.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::visa;

#include "kiln/Dialect/VISA/IR/VISADialect.cpp.inc"
#include "kiln/Dialect/VISA/IR/VISAEnums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "kiln/Dialect/VISA/IR/VISATypes.cpp.inc"

void VISADialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "kiln/Dialect/VISA/IR/VISATypes.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "kiln/Dialect/VISA/IR/VISAOps.cpp.inc"
      >();
}

static constexpr Platform platforms[] = {
    {"pvc", /*hasMicroscaling=*/false},
    {"xe3p", /*hasMicroscaling=*/true},
};

const Platform *visa::lookupPlatform(StringRef chip, Location loc) {
  for (const Platform &platform : platforms)
    if (platform.chip == chip)
      return &platform;
  emitError(loc) << "vISA is written for "
                 << llvm::map_to_vector(
                        platforms, [](const Platform &p) { return p.chip; })
                 << "; not for '" << chip << "'";
  return nullptr;
}

//===----------------------------------------------------------------------===//
// Elements and regions
//===----------------------------------------------------------------------===//

unsigned visa::getBytes(ElementType type) {
  using enum ElementType;
  switch (type) {
  case UB:
  case B:
    return 1;
  case UW:
  case W:
  case HF:
  case BF:
    return 2;
  case UD:
  case D:
  case F:
    return 4;
  case UQ:
  case Q:
  case DF:
    return 8;
  }
  llvm_unreachable("unknown element type");
}

bool visa::isFloat(ElementType type) {
  using enum ElementType;
  return llvm::is_contained({HF, BF, F, DF}, type);
}

bool visa::isSigned(ElementType type) {
  using enum ElementType;
  return llvm::is_contained({B, W, D, Q}, type);
}

ElementType visa::getIntegerType(unsigned bytes, bool isSigned) {
  using enum ElementType;
  static constexpr ElementType types[2][4] = {{UB, UW, UD, UQ}, {B, W, D, Q}};
  return types[isSigned][llvm::Log2_32(bytes)];
}

unsigned visa::getBytes(Alignment alignment) {
  return alignment == Alignment::GRF ? registerBytes
                                     : 1U << llvm::to_underlying(alignment);
}

Alignment visa::getAlignment(unsigned bytes) {
  return bytes > registerBytes / 2
             ? Alignment::GRF
             : static_cast<Alignment>(llvm::Log2_32_Ceil(bytes));
}

unsigned visa::getFirstChannel(Mask mask) {
  return llvm::to_underlying(mask) * 4 % maxChannels;
}

bool visa::ignoresMask(Mask mask) { return mask >= Mask::M1_NM; }

bool Strides::isEncodable() const {
  auto isStride = [](unsigned stride, unsigned limit) {
    return stride == 0 || (llvm::isPowerOf2_32(stride) && stride <= limit);
  };
  return isStride(row, 32) && width != 0 && isStride(width, 16) &&
         isStride(column, 4);
}

bool Strides::isWritable() const {
  return width == 1 && llvm::is_contained({1U, 2U, 4U}, row);
}

Variable::Variable(Value value) {
  auto alias = value.getDefiningOp<AliasOp>();
  auto decl = (alias ? alias.getBase() : value).getDefiningOp<DeclOp>();
  base = decl;
  type = alias ? alias.getElementType() : decl.getElementType();
  count = alias ? alias.getCount() : decl.getCount();
  baseOffset = alias ? alias.getOffset() : 0;
  baseAlignment = getBytes(decl.getAlignment());
}

unsigned Variable::getAlignmentAt(unsigned byte) const {
  return llvm::MinAlign(baseAlignment, baseOffset + byte);
}

unsigned Variable::countRegisters(unsigned first, unsigned end) const {
  // A declaration starts a register, or else lies within one.
  return (baseOffset + end - 1) / registerBytes -
         (baseOffset + first) / registerBytes + 1;
}

ElementType visa::getElementType(Value operand) {
  return TypeSwitch<Operation *, ElementType>(operand.getDefiningOp())
      .Case<RegionOp, IndirectOp>(
          [](auto op) { return Variable(op.getVariable()).type; })
      .Case([](ImmediateOp op) { return op.getElementType(); })
      .Case([](CountOp) { return ElementType::UW; })
      .Case([](RegisterOp) { return ElementType::UD; });
}

OpOperand *visa::getDestination(Operation *op) {
  bool writes =
      TypeSwitch<Operation *, bool>(op)
          .Case<AtomicOp, LoadBlockOp>(
              [](auto op) { return op.getDestination() != nullptr; })
          .Default(
              llvm::IsaPred<AluOp, CmpOp, LogicOp, AddrAddOp, DpasOp, LoadOp>);
  return writes ? &op->getOpOperand(0) : nullptr;
}

static unsigned getExtent(DpasOp op, OpOperand &use) {
  DpasShape shape{op.getPrecisionB(), op.getPrecisionA(), op.getRows()};
  auto is = [&](MutableOperandRange optional) {
    return !optional.empty() && &optional[0] == &use;
  };
  if (&use == &op.getBMutable())
    return shape.getBytesOfB();
  if (&use == &op.getAMutable())
    return shape.getBytesOfA();
  if (is(op.getScaleBMutable()))
    return shape.getScaleExtent(DpasShape::columns);
  if (is(op.getScaleAMutable()))
    return shape.getScaleExtent(shape.rows);
  return shape.rows * DpasShape::columns * getBytes(getElementType(use.get()));
}

unsigned visa::getExtent(OpOperand &use) {
  auto forChannels = [&](unsigned channels) {
    Strides strides = use.get().getDefiningOp<RegionOp>().getStrides();
    return (strides.getOffset(channels - 1) + 1) *
           getBytes(getElementType(use.get()));
  };
  return TypeSwitch<Operation *, unsigned>(use.getOwner())
      .Case<AluOp, CmpOp>([&](auto op) { return forChannels(op.getSize()); })
      .Case([&](AddrAddOp op) {
        Value address = op.getDestination();
        return forChannels(address.getDefiningOp<AddressOp>().getCount());
      })
      .Case([&](DpasOp op) { return ::getExtent(op, use); })
      .Case([&](LoadBlockOp op) {
        return &use == getDestination(op) ? op.getCount() * op.getColumns() *
                                                op.getRows() * op.getBytes()
                                          : forChannels(1);
      })
      .Case<LoadOp, StoreOp, AtomicOp>([&](auto op) {
        Message message = op.getMessage();
        return &use == &op.getAddressMutable()
                   ? message.channels * message.getAddressBytes()
                   : message.getDataBytes();
      });
}

unsigned Message::getDataBytes() const {
  if (isTransposed())
    return llvm::alignTo(count * bytes, registerBytes);
  return count * llvm::alignTo(channels * getSlotBytes(), registerBytes);
}

//===----------------------------------------------------------------------===//
// DPAS
//===----------------------------------------------------------------------===//

unsigned visa::getBits(Precision precision) {
  using enum Precision;
  switch (precision) {
  case U2:
  case S2:
    return 2;
  case U4:
  case S4:
  case E2M1:
    return 4;
  case U8:
  case S8:
  case BF8:
  case HF8:
    return 8;
  case BF:
  case HF:
    return 16;
  case TF32:
    return 32;
  }
  llvm_unreachable("unknown precision");
}

unsigned DpasShape::getK() const {
  // A stage takes a dword of the wider operand, but at most 8 elements.
  return depth * std::min(8U, 32 / std::max(getBits(a), getBits(b)));
}

unsigned DpasShape::getBytesOfB() const {
  return columns * getK() * getBits(b) / 8;
}

unsigned DpasShape::getBytesOfA() const {
  return rows * getK() * getBits(a) / 8;
}

unsigned DpasShape::getScaleBlocks() const {
  constexpr unsigned elementsPerBlock = 32;
  return llvm::divideCeil(getK(), elementsPerBlock);
}
