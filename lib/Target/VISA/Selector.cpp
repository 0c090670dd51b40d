//===- Selector.cpp - Kernels, blocks and values --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Selector.h"

#include "Legalize.h"
#include "Uniformity.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace kiln::visa;

/// The first register is the thread's header, and three of local ids follow.
static unsigned getLocalIdOffset(unsigned axis) {
  return (1 + axis) * registerBytes;
}

Selector::Selector(Function &function, const SelectorOptions &options)
    : function(function), layout(function.getDataLayout()), options(options),
      b(options.loc, options.loc.getContext()), emitter(b),
      nextInputOffset(getLocalIdOffset(options.lanes == 1 ? 0 : 3)) {}

void Selector::refuse(const Twine &what) {
  if (!std::exchange(hasFailed, true))
    mlir::emitError(b.getLoc()) << "cannot compile '" << function.getName()
                                << "': the vISA back end has no " << what;
}

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

ElementType Selector::getType(Type *type, bool isSigned) {
  Type *element = type->getScalarType();
  if (element->isIntegerTy(1))
    return ElementType::UW;
  if (element->isHalfTy() || element->isBFloatTy())
    return element->isHalfTy() ? ElementType::HF : ElementType::BF;
  if (element->isFloatTy() || element->isDoubleTy())
    return element->isFloatTy() ? ElementType::F : ElementType::DF;
  return getIntegerType(PowerOf2Ceil(layout.getTypeStoreSize(element)),
                        isSigned);
}

bool Selector::fillsElements(Type *type) {
  return layout.getTypeSizeInBits(type->getScalarType()) ==
         8 * getBytes(getType(type));
}

Cells Selector::getCells(Value *value) {
  auto *constant = dyn_cast<Constant>(value);
  if (!constant)
    return values.at(value);
  Cells cells;
  for (unsigned index : seq(getLength(value->getType()))) {
    Constant *element = value->getType()->isVectorTy()
                            ? constant->getAggregateElement(index)
                            : constant;
    if (element)
      element = ConstantFoldConstant(element, layout);
    if (auto *cast = dyn_cast_or_null<ConstantExpr>(element);
        cast && cast->getOpcode() == Instruction::IntToPtr)
      element = cast->getOperand(0);

    Cell &cell = cells.emplace_back();
    if (auto *integer = dyn_cast_or_null<ConstantInt>(element))
      cell.bits = integer->getZExtValue();
    else if (auto *number = dyn_cast_or_null<ConstantFP>(element))
      cell.bits = number->getValue().bitcastToAPInt().getZExtValue();
    else if (isa_and_present<ConstantPointerNull>(element))
      cell.bits = 0;
    else if (!isa_and_present<UndefValue>(element))
      refuse("address of '" + value->getNameOrAsOperand() + "'");
  }
  return cells;
}

Operand Selector::get(Value *value, bool isSigned) {
  Operand operand{getType(value->getType(), isSigned), getCells(value)};
  if (!operand[0].isPredicate())
    return operand;
  return emitter.compute(Condition{operand[0]}, operand.type,
                         {Operand::getConstant(operand.type, 1),
                          Operand::getConstant(operand.type, 0)});
}

//===----------------------------------------------------------------------===//
// What the launch provides
//===----------------------------------------------------------------------===//

Operand Selector::addInput(ElementType type, unsigned count, bool isVarying,
                           InputKind kind, unsigned index,
                           std::optional<unsigned> offset) {
  Packing packing = Packing::getDense(getBytes(type), count, isVarying);
  Operand input = emitter.allocate(type, count, packing);
  auto decl = input[0].storage.getDefiningOp<DeclOp>();
  // An offset that the input gives need only suit the elements.
  if (offset && packing.bytes < registerBytes && !isVarying)
    decl.setAlignment(getAlignment(getBytes(type)));
  unsigned start = offset.value_or(alignTo(nextInputOffset, packing.alignment));
  nextInputOffset = std::max(nextInputOffset, start + packing.bytes);
  InputOp::create(b, decl, start, kind, index);
  return input;
}

void Selector::declareGlobal(GlobalVariable &global) {
  Type *type = global.getValueType();
  Operand variable = emitter.allocate(getType(type), getLength(type), false);
  auto decl = variable[0].storage.getDefiningOp<DeclOp>();
  decl.setObserved(true);
  Align wanted = std::min(global.getAlign().valueOrOne(), Align(registerBytes));
  decl.setAlignment(
      std::max(decl.getAlignment(), getAlignment(wanted.value())));
  if (global.hasInitializer())
    emitter.copy(variable, get(global.getInitializer()));
  globals.try_emplace(&global, variable);
}

void Selector::declareInterface() {
  kernel->setLanes(options.lanes);
  kernel->setSharedBytes(
      function.getFnAttributeAsParsedInteger(sharedBytesName));
  if (Attribute bytes = function.getFnAttribute(constantsName); bytes.isValid())
    kernel->setConstants(bytes.getValueAsString());
  if (std::optional<SmallVector<int32_t>> size = getBlockSize(function))
    kernel->setBlock(*size);

  // Keep subnormal numbers of all three sizes.
  constexpr unsigned denormalModes = 0x4C0;
  mlir::Value control = RegisterOp::create(b, Register::CR0);
  mlir::Value modes = ImmediateOp::create(b, denormalModes, ElementType::UD);
  AluOp::create(b, Opcode::OR, Mask::M1_NM, 1, control,
                mlir::ValueRange{control, modes}, nullptr, false, nullptr);

  for (Argument &argument : function.args()) {
    Type *type = argument.getType();
    std::optional<unsigned> offset;
    if (Attribute given = function.getAttributes().getParamAttr(
            argument.getArgNo(), inputOffsetName);
        given.isValid())
      given.getValueAsString().getAsInteger(10, offset.emplace());
    values[&argument] =
        addInput(getType(type), getLength(type), false,
                 type->isPointerTy() ? InputKind::BUFFER : InputKind::VALUE,
                 argument.getArgNo(), offset)
            .cells;
  }
  for (GlobalVariable &global : function.getParent()->globals())
    if (isRegisterVariable(global) && any_of(global.users(), [&](User *user) {
          auto *access = dyn_cast<Instruction>(user);
          return access && access->getFunction() == &function;
        }))
      declareGlobal(global);
}

Cells Selector::readEnvironment(Builtin builtin, unsigned axis) {
  Cells &known = environment[{builtin, axis}];
  if (!known.empty())
    return known;
  mlir::OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(prologue->getTerminator());
  auto move = [&](const Operand &to, unsigned size, mlir::Value from) {
    AluOp::create(b, Opcode::MOV, Mask::M1_NM, size,
                  emitter.createRegion(to[0], to.type), from, nullptr, false,
                  nullptr);
  };
  using enum ElementType;
  switch (builtin) {
  case Builtin::LocalId:
    return known = emitter
                       .compute(Opcode::MOV, D,
                                addInput(UW, 1, true, InputKind::LOCAL_ID, axis,
                                         getLocalIdOffset(axis)))
                       .cells;
  case Builtin::GroupId: {
    Operand id = emitter.allocate(D, 1, false);
    move(
        id, 1,
        RegisterOp::create(b, static_cast<Register>(
                                  to_underlying(Register::GROUP_ID_X) + axis)));
    return known = id.cells;
  }
  case Builtin::LaneId: {
    Operand ids = emitter.allocate(UW, laneCount, false);
    auto [low, high] = std::pair(ArrayRef(ids.cells).take_front(8),
                                 ArrayRef(ids.cells).drop_front(8));
    move(ids, 8, CountOp::create(b));
    emitter.emit(Opcode::ADD, {UW, Cells(high)},
                 {{UW, Cells(low)}, Operand::getConstant(UW, 8)});
    Cell lanes{.storage = ids[0].storage, .laneStride = getBytes(UW)};
    return known = emitter.compute(Opcode::MOV, D, Operand{UW, {lanes}}).cells;
  }
  case Builtin::Constants:
    return known = addInput(Q, 1, false, InputKind::CONSTANTS, 0).cells;
  default:
    return known =
               addInput(D, 1, false,
                        builtin == Builtin::LocalSize ? InputKind::LOCAL_SIZE
                                                      : InputKind::GROUP_COUNT,
                        axis)
                   .cells;
  }
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

Cells Selector::selectCall(CallInst &call) {
  if (auto *intrinsic = dyn_cast<IntrinsicInst>(&call))
    return selectIntrinsic(*intrinsic);
  std::optional<Builtin> builtin = getBuiltin(&call);
  if (!builtin) {
    Function *callee = call.getCalledFunction();
    refuse(callee && callee->isDeclaration()
               ? "function '" + callee->getName() + "'"
               : Twine("recursion, indirect calls or inline assembly"));
    return {};
  }
  switch (*builtin) {
  case Builtin::Instruction:
    return selectOpcode(getConstantArgument<Opcode>(call, 0),
                        getConstantArgument(call, 1), call.getType(),
                        SmallVector<Value *>(drop_begin(call.args(), 2)));
  case Builtin::ReadIndirect:
  case Builtin::WriteIndirect:
    return selectIndirect(call);
  case Builtin::Load:
  case Builtin::Store:
    return selectAccess(call);
  case Builtin::LoadBlock:
    return selectBlockLoad(call);
  case Builtin::Shuffle:
    return selectShuffle(call);
  case Builtin::Reduce:
    return selectReduce(call);
  case Builtin::FirstLane:
    return selectFirstLane(call);
  case Builtin::Dpas:
    return selectDpas(call);
  case Builtin::Barrier:
    selectBarrier();
    return {};
  default:
    return readEnvironment(*builtin,
                           call.arg_empty() ? 0 : getConstantArgument(call, 0));
  }
}

Cells Selector::select(Instruction &instruction) {
  return TypeSwitch<Instruction *, Cells>(&instruction)
      .Case([&](PHINode *phi) {
        return emitter.duplicate(arrivals.at(phi)).cells;
      })
      .Case<UnaryOperator, BinaryOperator>(
          [&](auto *op) { return selectOperator(*op); })
      .Case([&](CastInst *cast) { return selectCast(*cast); })
      .Case([&](CmpInst *compare) { return selectCompare(*compare); })
      .Case([&](SelectInst *choice) { return selectChoice(*choice); })
      .Case([&](CallInst *call) { return selectCall(*call); })
      .Case<LoadInst, StoreInst>([&](auto *op) { return selectAccess(*op); })
      .Case<AtomicRMWInst, AtomicCmpXchgInst>(
          [&](auto *op) { return selectAtomic(*op); })
      .Case<FreezeInst, ExtractElementInst, InsertElementInst,
            ShuffleVectorInst, ExtractValueInst>(
          [&](auto *op) { return selectRearrangement(*op); })
      .Case([&](FenceInst *fence) {
        selectFence(*fence);
        return Cells();
      })
      .Default([&](Instruction *) {
        refuse(isa<AllocaInst>(instruction)
                   ? Twine("private memory that is indexed at run time")
                   : Twine("instruction '") + instruction.getOpcodeName() +
                         "'");
        return Cells();
      });
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

void Selector::selectTerminator(Instruction &terminator) {
  auto *branch = dyn_cast<BranchInst>(&terminator);
  if (!branch) {
    if (!isa<ReturnInst, UnreachableInst>(terminator))
      select(terminator);
    JmpOp::create(b, exit);
    return;
  }
  for (BasicBlock *next : branch->successors())
    for (PHINode &phi : next->phis())
      emitter.copy(arrivals.at(&phi),
                   get(phi.getIncomingValueForBlock(branch->getParent())));

  mlir::Block *first = blocks[branch->getSuccessor(0)];
  if (branch->isUnconditional()) {
    JmpOp::create(b, first);
    return;
  }
  mlir::Block *second = blocks[branch->getSuccessor(1)];
  Cell predicate = emitter.evaluate(getCondition(branch->getCondition()));
  if (predicate.isInverted)
    std::swap(first, second);
  BranchOp::create(b, predicate.storage, predicate.isVarying(), first, second);
}

void Selector::selectBlock(BasicBlock &block) {
  b.setInsertionPointToEnd(blocks[&block]);
  for (Instruction &instruction : block) {
    if (hasFailed)
      return;
    b.setLoc(getPlace(instruction, options.loc));
    if (instruction.isTerminator())
      return selectTerminator(instruction);
    Cells cells = select(instruction);
    values[&instruction] = std::move(cells);
  }
}

/// Lanes meet again as early as they can if each block comes after those that
/// lead to it, and the blocks of a loop stay together.
static void orderBlocks(ArrayRef<BasicBlock *> reversePostOrder,
                        const LoopInfo &loops, const Loop *loop,
                        SmallVectorImpl<BasicBlock *> &order) {
  for (auto [index, block] : enumerate(reversePostOrder)) {
    const Loop *own = loops.getLoopFor(block);
    if (own == loop)
      order.push_back(block);
    else if (loops.isLoopHeader(block) && own->getParentLoop() == loop)
      orderBlocks(reversePostOrder.drop_front(index), loops, own, order);
  }
}

static bool isSelectable(Type *type) {
  Type *element = type->getScalarType();
  if (element->isIntegerTy())
    return element->getIntegerBitWidth() <= 64;
  return element->isPointerTy() || element->is16bitFPTy() ||
         element->isFloatTy() || element->isDoubleTy() || type->isVoidTy() ||
         type->isLabelTy();
}

static Type *findUnselectableType(const Instruction &instruction) {
  SmallVector<const Value *> used(instruction.operand_values());
  used.push_back(&instruction);
  for (const Value *value : used)
    if (isa<ScalableVectorType>(value->getType()) ||
        (!isSelectable(value->getType()) &&
         !(isa<AtomicCmpXchgInst>(value) &&
           isa<AtomicCmpXchgInst, ExtractValueInst>(instruction))))
      return value->getType();
  return nullptr;
}

mlir::OwningOpRef<KernelOp> Selector::run() {
  for (Instruction &instruction : instructions(function)) {
    if (Type *type = findUnselectableType(instruction)) {
      b.setLoc(getPlace(instruction, options.loc));
      refuse(formatv("type {0}", *type));
      return nullptr;
    }
  }
  ValueSet varying =
      options.lanes > 1 ? findVaryingValues(function) : ValueSet();
  SmallVector<BasicBlock *> order;
  orderBlocks(to_vector(ReversePostOrderTraversal<Function *>(&function)),
              LoopInfo(DominatorTree(function)), nullptr, order);

  kernel = KernelOp::create(b, b.getStringAttr(function.getName()),
                            b.getStringAttr(options.chip), nullptr, nullptr,
                            nullptr, nullptr);
  mlir::Region &body = kernel->getBody();
  prologue = &body.emplaceBlock();
  for (BasicBlock *block : order)
    blocks[block] = &body.emplaceBlock();
  exit = b.createBlock(&body, body.end());
  RetOp::create(b);

  b.setInsertionPointToEnd(prologue);
  declareInterface();
  for (BasicBlock *block : order)
    for (PHINode &phi : block->phis())
      arrivals.try_emplace(&phi, emitter.allocate(getType(phi.getType()),
                                                  getLength(phi.getType()),
                                                  varying.contains(&phi)));
  JmpOp::create(b, blocks[order.front()]);
  for (BasicBlock *block : order)
    selectBlock(*block);
  return hasFailed ? nullptr : std::move(kernel);
}
