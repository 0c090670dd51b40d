//===- SelectMemory.cpp - Loads, stores, atomics and fences ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Selector.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace kiln::visa;

struct Selector::Address {
  Space space;
  Cell start;
  int32_t offset;
};

/// One message of a load or a store.
struct Selector::Transfer {
  Address address;
  Message message;
  /// Without storage, all lanes take part.
  Cell predicate;
  bool isStore;
  bool isUncached;
  /// What is stored, or what a load gives the lanes that take no part.
  Operand data;
};

static Packing getPacking(const Message &message) {
  unsigned slot = message.getSlotBytes();
  bool isVarying = message.channels > 1;
  return {.bytes = message.getDataBytes(),
          .alignment = registerBytes,
          .elementStride = slot * message.channels,
          .laneStride = isVarying ? slot : 0};
}

static Mask getMask(const Message &message) {
  return message.channels > 1 ? Mask::M1 : Mask::M1_NM;
}

static Space getSpace(const Value *pointer) {
  return pointer->getType()->getPointerAddressSpace() == sharedSpace
             ? Space::SLM
             : Space::UGM;
}

Selector::Address Selector::getAddress(Value *pointer, bool isVarying) {
  Space space = getSpace(pointer);
  unsigned number = pointer->getType()->getPointerAddressSpace();
  // Math libraries keep their tables in space 4, which is generic in GenX IR.
  if (!is_contained({globalSpace, 2U, sharedSpace}, number) &&
      (number != 4 || options.lanes == 1))
    refuse("accesses to address space " + Twine(number));

  // Later chips hold the offset in the message. For the others the assembler
  // adds it at each access, so that only the base stays in registers.
  constexpr unsigned offsetBits = 20;
  Value *base = pointer;
  int64_t offset = 0;
  const APInt *step = nullptr;
  match(pointer, m_IntToPtr(m_Value(base)));
  for (Value *rest = nullptr;
       match(base, m_CombineOr(m_c_Add(m_Value(rest), m_APInt(step)),
                               m_DisjointOr(m_Value(rest), m_APInt(step)))) &&
       step->isSignedIntN(offsetBits) &&
       isIntN(offsetBits, offset + step->getSExtValue());
       base = rest)
    offset += step->getSExtValue();
  Operand address = get(base, false);
  Message shape{space, isVarying ? laneCount : 1, 0, 1};
  shape.bytes = shape.getAddressBytes();
  if (getBytes(address.type) != shape.bytes)
    address = emitter.compute(Opcode::MOV, getIntegerType(shape.bytes, false),
                              address);
  return {space, emitter.pack(address, getPacking(shape)),
          static_cast<int32_t>(offset)};
}

void Selector::transfer(const Transfer &transfer, Cells &loaded) {
  const auto &[address, message, predicate, isStore, isUncached, given] =
      transfer;
  Packing packing = getPacking(message);
  Operand data = given;
  ElementType slot = getIntegerType(message.getSlotBytes(), false);
  mlir::Value place = emitter.createRegion(
      address.start, getIntegerType(message.getAddressBytes(), false));
  if (isStore) {
    // The finaliser takes a variable that is never written whole to be live.
    if (slot != data.type && data[0].laneStride != packing.laneStride) {
      data = emitter.allocate(slot, 1, packing);
      emitter.emit(Opcode::MOV, data, given);
    }
    StoreOp::create(b, emitter.createRegion(emitter.pack(data, packing), slot),
                    message.space, getMask(message), message.channels,
                    message.bytes, message.count, place, address.offset,
                    predicate.storage, predicate.isInverted, isUncached);
    return;
  }
  data = emitter.allocate(slot, message.count, packing);
  if (predicate.storage)
    emitter.emit(Opcode::MOV, data, given);
  LoadOp::create(b, emitter.createRegion(data[0], slot), message.space,
                 getMask(message), message.channels, message.bytes,
                 message.count, place, address.offset, predicate.storage,
                 predicate.isInverted, isUncached);
  append_range(loaded, data.cells);
}

/// The most elements of `left` that one message can have.
static unsigned countElements(const Message &message, size_t left) {
  if (message.bytes < 4)
    return 1;
  size_t limit = message.isTransposed() ? 64 : 4;
  return left == 3 ? 3 : bit_floor(std::min(left, limit));
}

Cells Selector::selectAccess(Instruction &access) {
  auto *call = dyn_cast<CallInst>(&access);
  Value *pointer =
      call ? call->getArgOperand(0) : getLoadStorePointerOperand(&access);
  bool isStore = access.getType()->isVoidTy();
  Value *value = isStore ? access.getOperand(0) : nullptr;
  if (call)
    value = call->getArgOperand(3);
  else if (!isStore)
    value = PoisonValue::get(access.getType());
  if (!fillsElements(value->getType()) || access.isAtomic()) {
    refuse("atomic loads and stores, or those of booleans and integers of odd "
           "widths");
    return {};
  }
  Operand data = get(value);

  if (auto global = globals.find(pointer); global != globals.end()) {
    const Operand &variable = global->second;
    if (value->getType() != cast<GlobalVariable>(pointer)->getValueType()) {
      refuse("accesses to a part of '" + pointer->getName() + "'");
      return {};
    }
    if (!isStore)
      return emitter.duplicate(variable).cells;
    emitter.copy(variable, data);
    return {};
  }

  Cell predicate;
  if (call && !match(call->getArgOperand(1), m_One()))
    predicate = emitter.evaluate(getCondition(call->getArgOperand(1)));
  bool isVarying =
      get(pointer).isVarying() || data.isVarying() || predicate.isVarying();
  uint64_t alignment = call ? getConstantArgument(*call, 2)
                            : getLoadStoreAlignment(&access).value();
  unsigned elementBytes = getBytes(data.type);
  unsigned bytes =
      std::min<unsigned>(MinAlign(alignment, elementBytes * data.cells.size()),
                         std::max(elementBytes, 4U));
  Operand pieces = emitter.reinterpret(data, getIntegerType(bytes, false));

  Address address = getAddress(pointer, isVarying);
  Operand loaded{pieces.type, {}};
  for (ArrayRef<Cell> rest = pieces.cells; !rest.empty();) {
    Message message{address.space, isVarying ? laneCount : 1, bytes, 1};
    message.count = countElements(message, rest.size());
    transfer({address,
              message,
              predicate,
              isStore,
              access.isVolatile() && address.space == Space::UGM,
              {pieces.type, Cells(rest.take_front(message.count))}},
             loaded.cells);
    rest = rest.drop_front(message.count);
    address.offset += static_cast<int32_t>(message.count * bytes);
  }
  return isStore ? Cells() : emitter.reinterpret(loaded, data.type).cells;
}

Cells Selector::selectBlockLoad(CallInst &call) {
  // All lanes have the same, so the first one's serves.
  SmallVector<mlir::Value> surface;
  for (Value *argument : make_range(call.arg_begin(), call.arg_begin() + 5)) {
    Operand operand =
        get(argument, /*isSigned=*/argument->getType()->isVectorTy());
    for (Cell cell : operand.cells) {
      cell.laneStride = 0;
      Operand scalar = emitter.duplicate({operand.type, {cell}});
      surface.push_back(emitter.createRegion(scalar[0], operand.type));
    }
  }
  Operand loaded{};
  mlir::Value destination;
  if (Type *type = call.getType(); !type->isVoidTy()) {
    Packing packing =
        Packing::getDense(getBytes(getType(type)), getLength(type),
                          /*isVarying=*/true);
    packing.alignment = registerBytes;
    loaded = emitter.allocate(getType(type), getLength(type), packing);
    destination = emitter.createRegion(loaded[0], loaded.type);
  }
  LoadBlockOp::create(b, destination, surface[0], surface[1], surface[2],
                      surface[3], surface[4], surface[5],
                      /*count=*/getConstantArgument(call, 8),
                      /*columns=*/getConstantArgument(call, 7),
                      /*rows=*/getConstantArgument(call, 6),
                      /*bytes=*/getConstantArgument(call, 5),
                      /*transposed=*/getConstantArgument<bool>(call, 10),
                      /*packed=*/getConstantArgument<bool>(call, 9));
  return loaded.cells;
}

//===----------------------------------------------------------------------===//
// Synchronisation
//===----------------------------------------------------------------------===//

static std::optional<AtomicKind> getAtomicKind(const Instruction &atomic) {
  const auto *update = dyn_cast<AtomicRMWInst>(&atomic);
  if (!update)
    return AtomicKind::ICAS;
  StringRef name = AtomicRMWInst::getOperationName(update->getOperation());
  return symbolizeAtomicKind(StringSwitch<StringRef>(name)
                                 .Case("xchg", "store")
                                 .Case("add", "iadd")
                                 .Case("sub", "isub")
                                 .Case("min", "smin")
                                 .Case("max", "smax")
                                 .Default(name));
}

/// Yields the old value, also for a compare-and-swap.
Cells Selector::selectAtomic(Instruction &atomic) {
  std::optional<AtomicKind> kind = getAtomicKind(atomic);
  Type *valueType = atomic.getOperand(1)->getType();
  ElementType type = getType(valueType);
  if (!kind || getBytes(type) < 4 || valueType->isVectorTy()) {
    refuse("such atomic");
    return {};
  }
  Address address = getAddress(atomic.getOperand(0), options.lanes > 1);
  Message message{address.space, options.lanes, getBytes(type), 1};
  Packing packing = getPacking(message);
  SmallVector<mlir::Value> data;
  for (Value *value : drop_begin(atomic.operand_values()))
    data.push_back(
        emitter.createRegion(emitter.pack(get(value), packing), type));
  Operand old = emitter.allocate(type, 1, packing);
  mlir::Value result =
      atomic.use_empty() ? nullptr : emitter.createRegion(old[0], type);
  mlir::Value place = emitter.createRegion(
      address.start, getIntegerType(message.getAddressBytes(), false));
  AtomicOp::create(b, result, *kind, data, address.space, getMask(message),
                   message.channels, message.bytes, 1, place, address.offset,
                   /*predicate=*/nullptr);
  return old.cells;
}

/// Whether `function` may write to `space`.
static bool writes(Function &function, Space space) {
  return any_of(instructions(function), [&](Instruction &instruction) {
    if (isa<StoreInst>(instruction))
      return getSpace(instruction.getOperand(1)) == space;
    return (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) ||
            getBuiltin(&instruction) == Builtin::Store) &&
           getSpace(instruction.getOperand(0)) == space;
  });
}

void Selector::selectFence(FenceInst &fence) {
  StringRef name =
      fence.getContext().getSyncScopeName(fence.getSyncScopeID()).value_or("");
  bool acquires = isAcquireOrStronger(fence.getOrdering());
  Scope scope = Scope::GPU;
  if (name.empty())
    scope = isReleaseOrStronger(fence.getOrdering()) ? Scope::SYSREL
                                                     : Scope::SYSACQ;
  else if (name == "workgroup")
    scope = Scope::GROUP;
  if (writes(function, Space::SLM))
    FenceOp::create(b, Space::SLM, Flush::NONE, Scope::GROUP);
  // A group's threads share their first cache, and others write past it.
  FenceOp::create(b, Space::UGM,
                  acquires && scope != Scope::GROUP ? Flush::INVALIDATE
                                                    : Flush::NONE,
                  scope);
}

void Selector::selectBarrier() {
  for (Space space : {Space::SLM, Space::UGM})
    if (writes(function, space))
      FenceOp::create(b, space, Flush::NONE, Scope::GROUP);
  BarrierOp::create(b);
}
