//===- OpenCL.cpp - Tile kernels, from their OpenCL form ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Legalize.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace kiln;
using namespace kiln::visa;

std::optional<SmallVector<int32_t>> visa::getBlockSize(const Function &kernel) {
  MDNode *sizes = kernel.getMetadata("reqd_work_group_size");
  if (!sizes || sizes->getNumOperands() != 3)
    return std::nullopt;
  return map_to_vector(sizes->operands(), [](const MDOperand &size) {
    auto *known = mdconst::dyn_extract_or_null<ConstantInt>(size);
    return known ? static_cast<int32_t>(known->getLimitedValue(INT32_MAX)) : 0;
  });
}

//===----------------------------------------------------------------------===//
// Builtin functions
//===----------------------------------------------------------------------===//

static Value *readIndex(IRBuilderBase &b, Builtin builtin, uint32_t limit,
                        ArrayRef<Value *> axis = {}) {
  CallInst *index = callBuiltin(b, builtin, b.getInt32Ty(), axis);
  index->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, limit)));
  return index;
}

/// Translates Intel's DPAS functions of eight rows. Returns null for any other.
static Value *translateDpas(IRBuilderBase &b, CallInst &call, StringRef name) {
  SmallVector<Value *> args(call.args());
  SmallVector<StringRef> words;
  if (name.consume_front("intel_sub_group_") && name.contains("_matrix_mad_")) {
    // Such as `bf16_bf16_matrix_mad_k16(a, b, acc)`.
    std::ranges::rotate(args, args.end() - 1);
    name.split(words, '_');
  } else if (name.consume_front("__builtin_IB_sub_group16_") &&
             name.contains("dpas_f_f_")) {
    // Such as `bdpas_f_f_hf8_bf8_8_8(acc, a, b, a's scales, b's scales)`.
    name.split(words, '_');
    words.erase(words.begin(), words.begin() + 3);
  } else {
    return nullptr;
  }
  auto getPrecision = [&](StringRef word) {
    StringRef precision = StringSwitch<StringRef>(word)
                              .Case("bf16", "bf")
                              .Case("f16", "hf")
                              .Case("i8", "s8")
                              .Default(word);
    return b.getInt32(to_underlying(*symbolizePrecision(precision)));
  };
  args.resize(5, b.getInt8(unitScale));
  return callBuiltin(b, Builtin::Dpas, call.getType(),
                     {args[0], args[2], args[1], args[4], args[3],
                      getPrecision(words[1]), getPrecision(words[0]),
                      b.getInt32(DpasShape::maxRows)});
}

/// Translates the block reads that Kiln calls. Returns null for any other.
static Value *translateBlockRead(IRBuilderBase &b, CallInst &call,
                                 StringRef name) {
  if (!name.consume_front("__builtin_IB_subgroup_block_read_"))
    return nullptr;
  // Such as `flat_u16_m8k16v2` and `flat_transform_u8_k32`.
  bool isPacked = name.contains("transform"),
       isTransposed = name.contains("transpose");
  unsigned bytes = isTransposed ? 4 : name.contains("u8") ? 1 : 2;
  unsigned depth = 32 / bytes;
  unsigned rows = isPacked ? depth : isTransposed ? laneCount : 8;
  SmallVector<Value *> args(call.arg_begin(), call.arg_begin() + 5);
  for (unsigned field : {bytes, rows, isPacked ? laneCount : depth,
                         isPacked || isTransposed ? 1U : 2U})
    args.push_back(b.getInt32(field));
  args.append({b.getInt1(isPacked), b.getInt1(isTransposed)});
  return callBuiltin(b, Builtin::LoadBlock, call.getType(), args);
}

/// Mends the corners that libclc 22 gets wrong; null for other functions.
static Value *correctMath(IRBuilderBase &b, CallInst &call, StringRef name) {
  if (name != "ldexp" && name != "lgamma" && name != "tgamma")
    return nullptr;
  Value *x = call.getArgOperand(0);
  Type *type = x->getType();
  if (name == "ldexp")
    return b.CreateLdexp(x, call.getArgOperand(1));
  if (name == "lgamma")
    return b.CreateSelect(b.createIsFPClass(x, fcInf),
                          ConstantFP::getInfinity(type),
                          b.Insert(call.clone()));
  // It is the exponential of lgamma, which loses too many of an f32's bits.
  FunctionCallee gamma = call.getModule()->getOrInsertFunction(
      "_Z6tgammad", b.getDoubleTy(), b.getDoubleTy());
  Value *result = b.CreateCall(gamma, b.CreateFPExt(x, b.getDoubleTy()));
  return b.CreateSelect(b.CreateFCmpOEQ(x, ConstantFP::getZero(type)),
                        b.CreateCopySign(ConstantFP::getInfinity(type), x),
                        b.CreateFPTrunc(result, type));
}

/// What replaces a call of OpenCL's function `name`, whose parameters are
/// mangled as `types`; null if it is the math library's.
static Value *translate(IRBuilderBase &b, CallInst &call, StringRef name,
                        StringRef types) {
  SmallVector<Value *> args(call.args());
  if (std::optional builtin = StringSwitch<std::optional<Builtin>>(name)
                                  .Case("get_local_id", Builtin::LocalId)
                                  .Case("get_group_id", Builtin::GroupId)
                                  .Case("get_local_size", Builtin::LocalSize)
                                  .Case("get_num_groups", Builtin::GroupCount)
                                  .Default(std::nullopt)) {
    uint32_t limit = 1U << 31;
    if (auto size = getBlockSize(*call.getFunction());
        size && builtin == Builtin::LocalId)
      limit = (*size)[getConstantArgument(call, 0)];
    return b.CreateZExt(readIndex(b, *builtin, limit, args), call.getType());
  }
  if (Value *dpas = translateDpas(b, call, name))
    return dpas;
  if (Value *block = translateBlockRead(b, call, name))
    return block;
  if (name == "get_sub_group_local_id")
    return readIndex(b, Builtin::LaneId, laneCount);
  if (name == "barrier")
    return callBuiltin(b, Builtin::Barrier, b.getVoidTy());
  if (name == "sub_group_shuffle_xor")
    args[1] = b.CreateXor(readIndex(b, Builtin::LaneId, laneCount), args[1]);
  if (name.starts_with("sub_group_shuffle"))
    return callBuiltin(b, Builtin::Shuffle, call.getType(), args);
  if (name == "sub_group_broadcast_first") {
    args.push_back(callBuiltin(b, Builtin::FirstLane, b.getInt32Ty(),
                               readIndex(b, Builtin::LaneId, laneCount)));
    return callBuiltin(b, Builtin::Shuffle, call.getType(), args);
  }
  if (name.consume_front("sub_group_reduce_"))
    return callReduce(b, args[0], *symbolizeOpcode(name), types == "i", false);
  if (name == "mul_hi" && call.getType()->isIntegerTy(32))
    return callInstruction(b, Opcode::MULH, args, types == "ii");

  std::optional opcode = StringSwitch<std::optional<Opcode>>(name)
                             .Case("native_exp2", Opcode::EXP)
                             .Case("native_recip", Opcode::INV)
                             .Case("native_rsqrt", Opcode::RSQRT)
                             .Case("native_sqrt", Opcode::SQRT)
                             .Default(std::nullopt);
  return opcode ? callInstruction(b, *opcode, args)
                : correctMath(b, call, name);
}

static void translateCalls(Function &callee) {
  StringRef mangled = callee.getName();
  size_t length = mangled.size();
  // Only assertions print, and they also set the kernel's flag.
  bool isPrint = mangled == "printf";
  if (mangled.consume_front("_Z"))
    mangled.consumeInteger(10, length);
  for (User *user : make_early_inc_range(callee.users())) {
    auto *call = cast<CallInst>(user);
    IRBuilder<> b(call);
    if (!isPrint) {
      Value *replacement = translate(b, *call, mangled.take_front(length),
                                     mangled.drop_front(length));
      if (!replacement)
        return;
      call->replaceAllUsesWith(replacement);
    }
    call->eraseFromParent();
  }
}

//===----------------------------------------------------------------------===//
// Idioms
//===----------------------------------------------------------------------===//

/// SIMT IR rounds to bf16 in integers, where one move would do.
static void recognizeBF16(Instruction &narrow) {
  Value *bits = nullptr, *x = nullptr;
  auto isOdd = m_And(m_LShr(m_Deferred(bits), m_SpecificInt(16)), m_One());
  auto rounded = m_Add(m_Add(m_Value(bits), isOdd), m_SpecificInt(0x7FFF));
  auto isNaN = m_SpecificFCmp(CmpInst::FCMP_UNO, m_Value(x), m_Deferred(x));
  if (!narrow.getType()->isIntegerTy(16) ||
      !match(&narrow, m_Trunc(m_LShr(rounded, m_SpecificInt(16)))) ||
      !match(bits, m_Select(isNaN, m_SpecificInt(0x7FFF0000),
                            m_BitCast(m_Deferred(x)))))
    return;
  IRBuilder<> b(&narrow);
  narrow.replaceAllUsesWith(
      b.CreateBitCast(b.CreateFPTrunc(x, b.getBFloatTy()), narrow.getType()));
}

/// Takes a load or a store out of the branch around it, and predicates it.
static void predicateAccess(BasicBlock &block) {
  BasicBlock *before = block.getSinglePredecessor();
  BasicBlock *after = block.getSingleSuccessor();
  Value *condition = nullptr;
  if (!before || !after || !after->hasNPredecessors(2) ||
      !match(
          before->getTerminator(),
          m_Br(m_Value(condition), m_SpecificBB(&block), m_SpecificBB(after))))
    return;
  auto effects = to_vector(make_pointer_range(
      make_filter_range(drop_end(block), [](Instruction &instruction) {
        return !isa<BitCastInst>(instruction);
      })));
  if (effects.size() != 1 || !isa<LoadInst, StoreInst>(effects[0]) ||
      effects[0]->isVolatile() || effects[0]->isAtomic())
    return;
  Instruction *access = effects[0];
  bool isLoad = isa<LoadInst>(access);
  if (range_size(after->phis()) != isLoad)
    return;

  IRBuilder<> b(access);
  Value *data = access->getOperand(0);
  if (isLoad) {
    PHINode &phi = *after->phis().begin();
    if (!match(phi.getIncomingValueForBlock(&block),
               m_CombineOr(m_Specific(access), m_BitCast(m_Specific(access)))))
      return;
    data = b.CreateBitCast(phi.getIncomingValueForBlock(before),
                           access->getType());
  }
  access->replaceAllUsesWith(
      callBuiltin(b, isLoad ? Builtin::Load : Builtin::Store, access->getType(),
                  {getLoadStorePointerOperand(access), condition,
                   b.getInt32(getLoadStoreAlignment(access).value()), data}));
  access->eraseFromParent();
  before->getTerminator()->setOperand(0, b.getTrue());
}

void visa::importOpenCL(Module &module) {
  for (Function &function : make_early_inc_range(module)) {
    if (!function.isDeclaration())
      continue;
    translateCalls(function);
    if (function.use_empty())
      function.eraseFromParent();
  }
  for (Function &function : module) {
    for_each(instructions(function), recognizeBF16);
    for_each(function, predicateAccess);
  }
}
