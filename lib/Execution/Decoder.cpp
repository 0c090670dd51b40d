//===- Decoder.cpp - From ops to steps ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Decoder.h"

#include "InlineAssembly.h"

#include "mlir/Analysis/CFGLoopInfo.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace kiln::exec;

/// 8 GiB.
static constexpr size_t maxFrameWords = size_t(1) << 30;

//===----------------------------------------------------------------------===//
// Values
//===----------------------------------------------------------------------===//

size_t Decoder::getRows(Type type) const {
  if (isa<RankedTensorType, VectorType>(type))
    return cast<ShapedType>(type).getNumElements();
  return 1;
}

LogicalResult Decoder::checkTypes(Operation *op, TypeRange types) {
  for (Type type : types) {
    auto shaped = dyn_cast<ShapedType>(type);
    if (!ElementType::isSupported(type) || (shaped && !shaped.hasStaticShape()))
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

LogicalResult Decoder::defineConstant(Value result, ArrayRef<Word> words) {
  Slot slot = getSlot(result);
  for (size_t row = 0, rows = getRows(result.getType()); row < rows; ++row)
    program.constants.emplace_back(slot + row * program.lanes,
                                   words[words.size() == 1 ? 0 : row]);
  return success();
}

LogicalResult Decoder::decodeConstant(Value result, Attribute value) {
  // All ones is NaN or -1, which stands out if it reaches a result.
  if (isa<ub::PoisonAttr, LLVM::PoisonAttr, LLVM::UndefAttr>(value))
    return defineConstant(result, ElementType(result.getType()).getMask());
  if (isa<LLVM::ZeroAttr>(value))
    return defineConstant(result, Word(0));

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
  return defineConstant(result, words);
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
                                          StringRef constraints,
                                          unsigned pack) {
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
  if (pack > constraints.size() * 32)
    return op->emitOpError("has too few constraints");
  SmallVector<Register> outputs = assignRegisters(op->getResults());
  SmallVector<Register> inputs = assignRegisters(op->getOperands());
  FailureOr<InlineAssembly> assembly = InlineAssembly::parse(
      op, text, constraints, outputs.size(), inputs.size());
  if (failed(assembly) || outputs.empty())
    return assembly;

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

/// Moves all values at once, as a branch passes them: one may be where another
/// has to go.
void Decoder::emitMoves(ArrayRef<Slot> to, ValueRange from) {
  struct Move {
    Slot to, from;
    size_t count;
  };
  SmallVector<Move> moves;
  for (auto [slot, value] : llvm::zip_equal(to, from))
    if (slot != getSlot(value))
      moves.push_back({slot, getSlot(value), getWords(value.getType())});

  SmallVector<Move> sequence;
  for (Move &move : moves) {
    if (llvm::none_of(moves, [&](const Move &other) {
          return move.from < other.to + other.count &&
                 other.to < move.from + move.count;
        }))
      continue;
    sequence.push_back(
        {allocate(move.count / program.lanes), move.from, move.count});
    move.from = sequence.back().to;
  }
  sequence.append(moves);
  if (!sequence.empty())
    emit([sequence](Frame &frame) {
      for (const Move &move : sequence)
        frame.move(move.to, move.from, move.count);
    });
}

//===----------------------------------------------------------------------===//
// Regions and branches
//===----------------------------------------------------------------------===//

Decoder::Label Decoder::createLabel() {
  program.labels.push_back(0);
  return program.labels.size() - 1;
}

void Decoder::place(Label label) {
  program.labels[label] = program.steps.size();
}

void Decoder::emitBranch(Label target, std::optional<Slot> unless) {
  program.steps.push_back({currentOp, nullptr, target, unless});
}

void Decoder::emitBranchUnlessEqual(Label target, Slot value, Word expected) {
  Slot isEqual = allocate(1);
  emit([=](Frame &frame) {
    for (unsigned lane = 0; lane < frame.getLanes(); ++lane)
      frame[isEqual][lane] = frame[value][lane] == expected;
  });
  emitBranch(target, isEqual);
}

struct Decoder::RegionState {
  ArrayRef<Slot> results;
  Label exit = 0;
  /// In reverse post-order.
  SmallVector<Block *> blocks;
  /// Where a branch to each block goes.
  DenseMap<Block *, Label> labels;
  DenseSet<Block *> decoded;
  std::optional<CFGLoopInfo> loops;
};

LogicalResult Decoder::decodeProgram(Region &region, TypeRange resultTypes) {
  if (failed(checkTypes(region.getParentOp(), region.getArgumentTypes())))
    return failure();
  getSlots(region.getArguments());
  for (Type type : resultTypes)
    results.push_back(allocate(getRows(type)));
  return decodeRegion(region, results);
}

LogicalResult Decoder::decodeRegion(Region &region, ArrayRef<Slot> results) {
  if (region.empty())
    return success();
  RegionState state;
  state.results = results;
  state.exit = createLabel();
  llvm::append_range(state.blocks,
                     llvm::ReversePostOrderTraversal<Block *>(&region.front()));
  for (Block *block : state.blocks) {
    state.labels[block] = createLabel();
    if (!block->isEntryBlock())
      define(block->getArguments());
  }
  if (!region.hasOneBlock())
    state.loops.emplace(DominanceInfo().getDomTree(&region));
  if (failed(decodeBlocks(state, /*loop=*/nullptr)))
    return failure();
  place(state.exit);
  return success();
}

/// Decodes the blocks of `loop`, or of the whole region. A loop's blocks stay
/// together and go back through one branch at their end, so that no lane starts
/// an iteration, or what follows the loop, while another is still behind.
LogicalResult Decoder::decodeBlocks(RegionState &state, CFGLoop *loop) {
  for (Block *block : state.blocks) {
    if (state.decoded.contains(block) || (loop && !loop->contains(block)))
      continue;
    CFGLoop *inner = state.loops ? state.loops->getLoopFor(block) : nullptr;
    if (inner != loop) {
      if (failed(decodeBlocks(state, inner)))
        return failure();
      continue;
    }
    state.decoded.insert(block);
    place(state.labels[block]);
    if (loop && block == loop->getHeader()) {
      Label start = std::exchange(state.labels[block], createLabel());
      if (failed(decodeBody(*block)) ||
          failed(decodeTerminator(block->getTerminator(), state)) ||
          failed(decodeBlocks(state, loop)))
        return failure();
      place(state.labels[block]);
      emitBranch(start);
    } else if (failed(decodeBody(*block)) ||
               failed(decodeTerminator(block->getTerminator(), state))) {
      return failure();
    }
  }
  return success();
}

LogicalResult Decoder::decodeBody(Block &block) {
  for (Operation &op : block.without_terminator())
    if (failed(decodeOp(&op)))
      return failure();
  return success();
}

LogicalResult Decoder::decodeTerminator(Operation *op, RegionState &state) {
  llvm::SaveAndRestore scope(currentOp, op);
  if (op->getNumSuccessors() == 0) {
    emitMoves(state.results, op->getOperands());
    if (state.blocks.size() > 1)
      emitBranch(state.exit);
    return success();
  }

  auto goTo = [&](Block *block, ValueRange operands) {
    emitMoves(getSlots(block->getArguments()), operands);
    emitBranch(state.labels[block]);
    return success();
  };
  if (auto branch = dyn_cast<cf::BranchOp>(op))
    return goTo(branch.getDest(), branch.getDestOperands());
  if (auto branch = dyn_cast<cf::CondBranchOp>(op)) {
    Label otherwise = createLabel();
    emitBranch(otherwise, getSlot(branch.getCondition()));
    (void)goTo(branch.getTrueDest(), branch.getTrueDestOperands());
    place(otherwise);
    return goTo(branch.getFalseDest(), branch.getFalseDestOperands());
  }
  if (auto branch = dyn_cast<cf::SwitchOp>(op)) {
    for (auto [index, block] : llvm::enumerate(branch.getCaseDestinations())) {
      Label otherwise = createLabel();
      APInt value = branch.getCaseValues()->getValues<APInt>()[index];
      emitBranchUnlessEqual(otherwise, getSlot(branch.getFlag()),
                            value.getZExtValue());
      (void)goTo(block, branch.getCaseOperands(index));
      place(otherwise);
    }
    return goTo(branch.getDefaultDestination(), branch.getDefaultOperands());
  }
  return decodeOther(op);
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

LogicalResult Decoder::decode(scf::IfOp op) {
  SmallVector<Slot> results = getSlots(op.getResults());
  Label otherwise = createLabel(), end = createLabel();
  emitBranch(otherwise, getSlot(op.getCondition()));
  if (failed(decodeRegion(op.getThenRegion(), results)))
    return failure();
  emitBranch(end);
  place(otherwise);
  if (failed(decodeRegion(op.getElseRegion(), results)))
    return failure();
  place(end);
  return success();
}

LogicalResult Decoder::decode(scf::IndexSwitchOp op) {
  SmallVector<Slot> results = getSlots(op.getResults());
  Label end = createLabel();
  for (auto [value, region] :
       llvm::zip_equal(op.getCases(), op.getCaseRegions())) {
    Label otherwise = createLabel();
    emitBranchUnlessEqual(otherwise, getSlot(op.getArg()), value);
    if (failed(decodeRegion(region, results)))
      return failure();
    emitBranch(end);
    place(otherwise);
  }
  if (failed(decodeRegion(op.getDefaultRegion(), results)))
    return failure();
  place(end);
  return success();
}

LogicalResult Decoder::decode(scf::ForOp op) {
  Slot counter = define(op.getInductionVar()).front();
  SmallVector<Slot> carried = define(op.getRegionIterArgs());
  emitMoves(counter, op.getLowerBound());
  emitMoves(carried, op.getInitArgs());

  Label test = createLabel(), end = createLabel();
  place(test);
  Type type = op.getInductionVar().getType();
  ElementSignature comparison({type, type},
                              IntegerType::get(op.getContext(), 1));
  Slot continues = allocate(1);
  emitFunction(
      continues, {counter, getSlot(op.getUpperBound())}, program.lanes,
      op.getUnsignedCmp()
          ? lift(comparison, [](uint64_t a, uint64_t b) { return a < b; })
          : lift(comparison, [](int64_t a, int64_t b) { return a < b; }));
  emitBranch(end, continues);

  if (failed(decodeRegion(op.getRegion(), carried)))
    return failure();
  emit([counter, step = getSlot(op.getStep()), op,
        element = ElementType(type)](Frame &frame) {
    return forEachLane(frame.getActive(), [&](unsigned lane) -> LogicalResult {
      if (frame[step][lane] == 0)
        return op->emitError("the loop never ends: its step is zero");
      Word &value = frame[counter][lane];
      value = element.write(value + frame[step][lane]);
      return success();
    });
  });
  emitBranch(test);
  place(end);
  for (auto [result, slot] : llvm::zip_equal(op.getResults(), carried))
    bind(result, slot);
  return success();
}

LogicalResult Decoder::decode(scf::WhileOp op) {
  SmallVector<Slot> before = define(op.getBeforeArguments());
  SmallVector<Slot> after = define(op.getAfterArguments());
  emitMoves(before, op.getInits());

  Label test = createLabel(), end = createLabel();
  place(test);
  if (failed(decodeBody(*op.getBeforeBody())))
    return failure();
  scf::ConditionOp condition = op.getConditionOp();
  emitMoves(after, condition.getArgs());
  emitBranch(end, getSlot(condition.getCondition()));
  if (failed(decodeRegion(op.getAfter(), before)))
    return failure();
  emitBranch(test);
  place(end);
  for (auto [result, slot] : llvm::zip_equal(op.getResults(), after))
    bind(result, slot);
  return success();
}

LogicalResult Decoder::decode(CallOpInterface op) {
  auto callee = dyn_cast_if_present<CallableOpInterface>(op.resolveCallable());
  Region *body = callee ? callee.getCallableRegion() : nullptr;
  if (!body || body->empty())
    return op.emitError("cannot run a call of a function that has no body");
  if (llvm::is_contained(callStack, callee.getOperation()))
    return op.emitError("cannot run a recursive call");

  for (auto [argument, operand] :
       llvm::zip_equal(body->getArguments(), op.getArgOperands()))
    (void)alias(argument, operand);
  callStack.push_back(callee);
  LogicalResult result = decodeRegion(*body, getSlots(op->getResults()));
  callStack.pop_back();
  return result;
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
