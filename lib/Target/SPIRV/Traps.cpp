//===- Traps.cpp - Traps for chips that have none -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Nothing stops a launch on Intel's chips, so a thread that traps returns. But
// it may not return alone if others would wait for it at a barrier, or read its
// registers. It then skips to the next point that they all pass together, where
// they vote, and all return:
//
//   if (a) {                         if (a) {
//     if (!ok) trap();                 if (!ok) { leaves = true; goto meet; }
//     *p = 1;                          *p = 1;
//   }                                }
//                                    meet: if (any(leaves)) return;
//   barrier();                       barrier();
//
// A loop that may wait for another block leaves once any thread has trapped.
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/SPIRV/Traps.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

static constexpr StringLiteral barrierName = "_Z7barrierj";

static StringRef getCalleeName(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->getCalledFunction()
             ? call->getCalledFunction()->getName()
             : "";
}

static bool isBarrier(const Instruction &instruction) {
  return getCalleeName(instruction) == barrierName;
}

static bool isCollective(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->isConvergent();
}

/// A shuffle by index and a broadcast may serve only some lanes.
static bool needsWholeSubgroup(const Instruction &instruction) {
  return isCollective(instruction) &&
         !getCalleeName(instruction).starts_with("_Z17sub_group_shuffle") &&
         !getCalleeName(instruction)
              .starts_with("_Z25sub_group_broadcast_first");
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

static bool reachesCollective(BasicBlock *start) {
  return any_of(depth_first(start),
                [](BasicBlock *block) { return any_of(*block, isCollective); });
}

/// For each block under a branch that may diverge, the block where that branch
/// ends; null if only a return does.
using Joins = DenseMap<BasicBlock *, BasicBlock *>;

/// A branch cannot diverge if it decides on an instruction that `isUniform`.
static Joins findJoins(Function &kernel,
                       function_ref<bool(const Instruction &)> isUniform) {
  PostDominatorTree tree(kernel);
  Joins joins;
  for (BasicBlock &branch : kernel) {
    if (succ_size(&branch) < 2)
      continue;
    BasicBlock *join = tree[&branch]->getIDom()->getBlock();
    df_iterator_default_set<BasicBlock *> visited;
    visited.insert(join);
    SmallVector<BasicBlock *> region;
    for (BasicBlock *side : successors(&branch))
      for (BasicBlock *block : depth_first_ext(side, visited))
        region.push_back(block);
    if (none_of(region,
                [&](BasicBlock *block) { return any_of(*block, isUniform); }))
      for (BasicBlock *block : region)
        joins.try_emplace(block, join);
  }
  return joins;
}

/// Threads that jump ahead skip definitions, and never use them.
static void repairDominance(Function &kernel) {
  DominatorTree tree(kernel);
  for (Instruction *value : to_vector(make_pointer_range(instructions(kernel))))
    if (!all_of(value->uses(),
                [&](const Use &use) { return tree.dominates(value, use); }))
      DemoteRegToStack(*value);
}

/// Whether `access` may see what another block does.
static bool isPoll(const Instruction &access) {
  // A loop that retries with the value that it has found always ends.
  if (const auto *exchange = dyn_cast<AtomicCmpXchgInst>(&access))
    return !isa<PHINode>(exchange->getCompareOperand());
  return (access.isAtomic() || access.isVolatile()) && !access.use_empty();
}

/// The back edges of the loops that may wait for another block.
static SmallVector<std::pair<BasicBlock *, BasicBlock *>>
findWaits(Function &kernel) {
  DominatorTree tree(kernel);
  LoopInfo loops(tree);
  TargetLibraryInfoImpl functions(kernel.getParent()->getTargetTriple());
  TargetLibraryInfo library(functions);
  AssumptionCache assumptions(kernel);
  ScalarEvolution evolution(kernel, library, assumptions, tree, loops);

  SmallVector<std::pair<BasicBlock *, BasicBlock *>> edges;
  for (Loop *loop : loops.getLoopsInPreorder())
    if (any_of(loop->blocks(),
               [](BasicBlock *block) { return any_of(*block, isPoll); }) &&
        !evolution.hasLoopInvariantBackedgeTakenCount(loop))
      for (BasicBlock *latch : predecessors(loop->getHeader()))
        if (loop->contains(latch))
          edges.emplace_back(latch, loop->getHeader());
  return edges;
}

//===----------------------------------------------------------------------===//
// Votes
//===----------------------------------------------------------------------===//

static CallInst *callCollective(IRBuilderBase &b, StringRef name,
                                Type *resultType, Value *argument) {
  CallInst *call =
      b.CreateCall(b.GetInsertBlock()->getModule()->getOrInsertFunction(
                       name, resultType, argument->getType()),
                   argument);
  call->setConvergent();
  return call;
}

static void createBarrier(IRBuilderBase &b) {
  constexpr unsigned localAndGlobalFence = 3;
  callCollective(b, barrierName, b.getVoidTy(),
                 b.getInt32(localAndGlobalFence));
}

/// Branches to a new block if `condition` holds, and yields its terminator. `b`
/// ends up after the branch.
static Instruction *createIf(IRBuilderBase &b, Value *condition) {
  Instruction *next = &*b.GetInsertPoint();
  Instruction *taken =
      SplitBlockAndInsertIfThen(condition, next, /*Unreachable=*/false);
  b.SetInsertPoint(next);
  return taken;
}

/// Any array that `kernel` has in shared memory, or else a new one.
static GlobalVariable *getSharedArray(Function &kernel) {
  constexpr unsigned sharedSpace = 3;
  Module &module = *kernel.getParent();
  for (GlobalVariable &global : module.globals()) {
    if (global.getAddressSpace() != sharedSpace)
      continue;
    convertUsersOfConstantsToInstructions(&global, &kernel);
    if (any_of(global.users(), [&](User *user) {
          auto *instruction = dyn_cast<Instruction>(user);
          return instruction && instruction->getFunction() == &kernel;
        }))
      return &global;
  }
  Type *type = ArrayType::get(Type::getInt8Ty(module.getContext()), 1);
  return new GlobalVariable(module, type, /*isConstant=*/false,
                            GlobalValue::InternalLinkage, UndefValue::get(type),
                            "__kiln_vote", nullptr, GlobalValue::NotThreadLocal,
                            sharedSpace);
}

/// Whether `vote` holds in any lane of the subgroup.
static Value *askSubgroup(IRBuilderBase &b, Value *vote) {
  return b.CreateIsNotNull(callCollective(b, "_Z20sub_group_reduce_maxj",
                                          b.getInt32Ty(),
                                          b.CreateZExt(vote, b.getInt32Ty())));
}

/// Whether `vote` holds in any thread of the block. Shared memory may be full,
/// so such a thread inverts a byte that is in use, which no thread will need.
static Value *askBlock(IRBuilderBase &b, Value *vote) {
  Value *byte = getSharedArray(*b.GetInsertBlock()->getParent());
  createBarrier(b);
  Value *before = b.CreateLoad(b.getInt8Ty(), byte);
  Value *inverse = b.CreateNot(before);
  createBarrier(b);
  IRBuilder<>(createIf(b, vote)).CreateStore(inverse, byte);
  createBarrier(b);
  Value *after = b.CreateLoad(b.getInt8Ty(), byte);
  // A tile's assertion is followed by a barrier already.
  if (!isBarrier(*b.GetInsertPoint()))
    createBarrier(b);
  else
    b.SetInsertPoint(std::next(b.GetInsertPoint()));
  return b.CreateICmpNE(before, after);
}

//===----------------------------------------------------------------------===//
// Exits
//===----------------------------------------------------------------------===//

namespace {
class TrapLowering {
public:
  explicit TrapLowering(Function &kernel)
      : kernel(kernel), b(&kernel.getEntryBlock().front()),
        failure(kernel.getArg(kernel.arg_size() - 1)) {}

  void run(ArrayRef<Instruction *> traps);

private:
  /// Replaces the exits at which a thread would be missed by votes, which `ask`
  /// builds. Each is at the end of the exit's `joins`, if that `needsVote`.
  void leaveTogether(const Joins &joins,
                     function_ref<bool(BasicBlock *)> needsVote,
                     function_ref<Value *(IRBuilderBase &, Value *)> ask);

  Function &kernel;
  IRBuilder<> b;
  Value *failure;
  AllocaInst *isLeaving = nullptr;
  /// Branches that are to become returns. Each leads on to the code that a
  /// thread would run if it stayed.
  SmallVector<Instruction *> exits;
};
} // namespace

void TrapLowering::leaveTogether(
    const Joins &joins, function_ref<bool(BasicBlock *)> needsVote,
    function_ref<Value *(IRBuilderBase &, Value *)> ask) {
  MapVector<BasicBlock *, SmallVector<Instruction *>> meetings;
  for (Instruction *exit : std::exchange(exits, {})) {
    BasicBlock *meeting = exit->getSuccessor(0);
    while (joins.contains(meeting))
      meeting = joins.lookup(meeting);
    if (meeting && needsVote(meeting) &&
        reachesCollective(exit->getSuccessor(0)))
      meetings[meeting].push_back(exit);
    else
      exits.push_back(exit);
  }

  for (auto &[meeting, arrivals] : meetings) {
    for (Instruction *exit : arrivals) {
      IRBuilder<>(exit).CreateStore(b.getTrue(), isLeaving);
      exit->getSuccessor(0)->removePredecessor(exit->getParent());
      exit->setSuccessor(0, meeting);
      for (PHINode &phi : meeting->phis())
        phi.addIncoming(PoisonValue::get(phi.getType()), exit->getParent());
    }
    b.SetInsertPoint(meeting->getFirstInsertionPt());
    Value *vote = b.CreateLoad(b.getInt1Ty(), isLeaving);
    exits.push_back(createIf(b, ask(b, vote)));
  }
}

void TrapLowering::run(ArrayRef<Instruction *> traps) {
  isLeaving = b.CreateAlloca(b.getInt1Ty());
  b.CreateStore(b.getFalse(), isLeaving);
  for (auto [latch, header] : findWaits(kernel)) {
    b.SetInsertPoint(SplitEdge(latch, header)->getTerminator());
    Value *word = b.CreateLoad(b.getInt32Ty(), failure, /*isVolatile=*/true);
    exits.push_back(createIf(b, b.CreateIsNotNull(word)));
  }
  for (Instruction *trap : traps) {
    IRBuilder<>(trap).CreateStore(b.getInt32(1), failure, /*isVolatile=*/true);
    exits.push_back(trap->getParent()->getTerminator());
    trap->eraseFromParent();
  }

  // Where the block's vote is not at once, a subgroup has its own first.
  Joins blockJoins = findJoins(kernel, isBarrier);
  leaveTogether(
      findJoins(kernel, needsWholeSubgroup),
      [&](BasicBlock *meeting) { return blockJoins.contains(meeting); },
      askSubgroup);
  leaveTogether(
      findJoins(kernel, isBarrier), [](BasicBlock *) { return true; },
      askBlock);
  for (Instruction *exit : exits) {
    exit->getSuccessor(0)->removePredecessor(exit->getParent());
    ReplaceInstWithInst(exit, ReturnInst::Create(kernel.getContext()));
  }
  repairDominance(kernel);
}

Error kiln::spirv::lowerTraps(CodeGenerator &generator) {
  Function *trap = Intrinsic::getDeclarationIfExists(&generator.getModule(),
                                                     Intrinsic::trap);
  if (!trap)
    return Error::success();
  // The functions that a kernel calls may have barriers.
  if (Error error = generator.runPasses({"always-inline"}))
    return error;
  MapVector<Function *, SmallVector<Instruction *>> traps;
  for (User *user : trap->users()) {
    auto *call = cast<Instruction>(user);
    traps[call->getFunction()].push_back(call);
  }
  for (auto &[kernel, calls] : traps)
    TrapLowering(*kernel).run(calls);
  trap->eraseFromParent();
  return Error::success();
}
