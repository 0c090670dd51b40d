//===- GenX.cpp - The LLVM IR of Intel's vector compiler ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The intrinsics are those of `Intrinsic_definitions.py` in Intel's
// vc-intrinsics. LLVM does not know them, so nothing has checked their types.
//
//===----------------------------------------------------------------------===//

#include "GenX.h"

#include "Legalize.h"
#include "ReadModule.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace kiln;
using namespace kiln::visa;

namespace {
/// Elements of a vector, in rows.
struct RegionShape {
  int64_t getIndex(unsigned element) const {
    return element / width * rowStride + element % width * stride;
  }

  unsigned length;
  int64_t rowStride;
  unsigned width;
  int64_t stride;
  /// In bytes: one for the region, or one for each row.
  Value *offset;
};

/// Translates one call. A null result follows an error.
class Translator {
public:
  Translator(CallInst &call, mlir::Location loc)
      : call(call), name(call.getCalledFunction()->getName()),
        args(call.args()), loc(getPlace(call, loc)), b(&call) {
    inheritPlace(b, call);
  }

  Value *translate();

private:
  std::nullptr_t refuse(const Twine &message) {
    mlir::emitError(loc) << "'" << name << "' " << message;
    return nullptr;
  }
  /// Checks that there is an argument for each letter: `c` a constant integer,
  /// `n` numbers, `p` a pointer, `.` anything.
  bool takes(StringRef pattern);
  int64_t getConstant(unsigned index) const {
    return cast<ConstantInt>(args[index])->getSExtValue();
  }
  Value *asVector(Value *value);

  std::optional<RegionShape> getRegion(Type *part, unsigned firstArgument);
  std::optional<SmallVector<int>> getIndices(const RegionShape &region);
  void forEachRun(const RegionShape &region,
                  function_ref<void(unsigned, unsigned, Value *)> visit);
  Value *read(const RegionShape &region);
  Value *write(const RegionShape &region, Value *part);
  Value *translateRead();
  Value *translateWrite();
  Value *translateDpas(Value *accumulator, unsigned first,
                       ArrayRef<int64_t> fields, ArrayRef<Value *> scales = {});

  CallInst &call;
  StringRef name;
  SmallVector<Value *> args;
  mlir::Location loc;
  IRBuilder<> b;
};
} // namespace

static bool hasNumbers(Type *type) {
  return !isa<ScalableVectorType>(type) &&
         (type->isFPOrFPVectorTy() || type->isIntOrIntVectorTy()) &&
         is_contained({8U, 16U, 32U, 64U}, type->getScalarSizeInBits());
}

bool Translator::takes(StringRef pattern) {
  if (args.size() != pattern.size())
    return refuse("takes " + Twine(pattern.size()) + " arguments"), false;
  for (auto [index, kind, arg] : enumerate(pattern, args)) {
    StringRef needed;
    if (kind == 'c' &&
        !(isa<ConstantInt>(arg) && arg->getType()->isIntegerTy(32)))
      needed = "a constant i32";
    else if (kind == 'n' && !hasNumbers(arg->getType()))
      needed = "numbers of 8 to 64 bits";
    else if (kind == 'p' && !arg->getType()->isPointerTy())
      needed = "a pointer";
    if (!needed.empty())
      return refuse("needs " + needed + " as argument " + Twine(index)), false;
  }
  return true;
}

/// A scalar can stand for a vector of one element.
Value *Translator::asVector(Value *value) {
  Type *type = value->getType();
  return b.CreateBitCast(
      value, FixedVectorType::get(type->getScalarType(), getLength(type)));
}

//===----------------------------------------------------------------------===//
// Regions
//===----------------------------------------------------------------------===//

std::optional<RegionShape> Translator::getRegion(Type *part,
                                                 unsigned firstArgument) {
  int64_t width = getConstant(firstArgument + 1);
  RegionShape region{getLength(part), getConstant(firstArgument),
                     static_cast<unsigned>(width),
                     getConstant(firstArgument + 2), args[firstArgument + 3]};
  Type *offsets = region.offset->getType();
  if (!hasNumbers(part) ||
      part->getScalarType() != args[0]->getType()->getScalarType())
    refuse("needs one type of element throughout");
  else if (width <= 0 || region.length % width != 0)
    refuse("needs a width that divides the " + Twine(region.length) +
           " elements of its region");
  else if (!offsets->isIntOrIntVectorTy(16) ||
           (offsets->isVectorTy() &&
            getLength(offsets) != region.length / width))
    refuse("needs an i16 offset, or one for each row");
  else
    return region;
  return std::nullopt;
}

/// For a constant offset.
std::optional<SmallVector<int>>
Translator::getIndices(const RegionShape &region) {
  int64_t offset = cast<ConstantInt>(region.offset)->getSExtValue();
  int64_t bytes = args[0]->getType()->getScalarSizeInBits() / 8;
  if (offset % bytes != 0)
    return refuse("has an offset within an element"), std::nullopt;
  SmallVector<int> indices;
  for (unsigned element : seq(region.length)) {
    int64_t index = offset / bytes + region.getIndex(element);
    unsigned length = getLength(args[0]->getType());
    if (index < 0 || index >= length)
      return refuse("reaches element " + Twine(index) + " of a vector of " +
                    Twine(length)),
             std::nullopt;
    indices.push_back(static_cast<int>(index));
  }
  return indices;
}

/// Splits a region whose offset is not constant into runs of adjacent elements
/// that are known to stay in one register. Visits each one's first element,
/// length and byte offset.
void Translator::forEachRun(
    const RegionShape &region,
    function_ref<void(unsigned, unsigned, Value *)> visit) {
  unsigned bytes = args[0]->getType()->getScalarSizeInBits() / 8;
  bool hasRows = region.offset->getType()->isVectorTy();
  uint64_t alignment = uint64_t{1}
                       << computeKnownBits(region.offset, call.getDataLayout())
                              .countMinTrailingZeros();
  alignment = MinAlign(alignment, MinAlign(registerBytes, maxChannels * bytes));
  alignment = MinAlign(alignment, uint64_t{region.width} * bytes);
  if (!hasRows && region.width != region.length)
    alignment = MinAlign(alignment, region.rowStride * bytes);
  unsigned run =
      region.stride == 1 ? std::max<unsigned>(alignment / bytes, 1) : 1;
  for (unsigned first = 0; first < region.length; first += run) {
    Value *start =
        hasRows ? b.CreateExtractElement(region.offset, first / region.width)
                : region.offset;
    int64_t index = region.getIndex(hasRows ? first % region.width : first);
    visit(first, run,
          b.CreateAdd(start, b.getInt16(index * bytes & UINT16_MAX)));
  }
}

static bool isDirect(const RegionShape &region) {
  return isa<ConstantInt>(region.offset) &&
         !region.offset->getType()->isVectorTy();
}

Value *Translator::read(const RegionShape &region) {
  Value *whole = asVector(args[0]);
  if (isDirect(region)) {
    std::optional<SmallVector<int>> indices = getIndices(region);
    return indices ? b.CreateShuffleVector(whole, *indices) : nullptr;
  }
  SmallVector<Value *> runs;
  forEachRun(region, [&](unsigned, unsigned length, Value *offset) {
    runs.push_back(callBuiltin(
        b, Builtin::ReadIndirect,
        FixedVectorType::get(whole->getType()->getScalarType(), length),
        {whole, offset}));
  });
  return runs.size() == 1 ? runs[0] : concatenateVectors(b, runs);
}

Value *Translator::write(const RegionShape &region, Value *part) {
  Value *whole = asVector(args[0]);
  if (!isDirect(region)) {
    forEachRun(region, [&](unsigned first, unsigned length, Value *offset) {
      Value *run =
          b.CreateShuffleVector(part, createSequentialMask(first, length, 0));
      whole = callBuiltin(b, Builtin::WriteIndirect, whole->getType(),
                          {whole, offset, run});
    });
    return whole;
  }
  std::optional<SmallVector<int>> indices = getIndices(region);
  if (!indices)
    return nullptr;
  unsigned length = getLength(whole->getType());
  SmallVector<int> spread(length, PoisonMaskElem);
  SmallVector<int, 16> merge = createSequentialMask(0, length, 0);
  for (auto [element, index] : enumerate(*indices)) {
    spread[index] = static_cast<int>(element);
    merge[index] = static_cast<int>(length) + index;
  }
  return b.CreateShuffleVector(whole, b.CreateShuffleVector(part, spread),
                               merge);
}

Value *Translator::translateRead() {
  std::optional<RegionShape> region;
  if (takes("nccc.."))
    region = getRegion(call.getType(), 1);
  Value *part = region ? read(*region) : nullptr;
  return part ? b.CreateBitCast(part, call.getType()) : nullptr;
}

Value *Translator::translateWrite() {
  std::optional<RegionShape> region;
  if (!takes("nnccc...") || !(region = getRegion(args[1]->getType(), 2)))
    return nullptr;
  Value *mask = args[7];
  if (call.getType() != args[0]->getType())
    return refuse("must return the type of its first argument");
  if (!mask->getType()->isIntOrIntVectorTy(1) ||
      (mask->getType()->isVectorTy() &&
       getLength(mask->getType()) != region->length))
    return refuse("needs an i1 mask, or one for each element");

  Value *part = asVector(args[1]);
  if (!PatternMatch::match(mask, PatternMatch::m_One())) {
    Value *old = read(*region);
    if (!old)
      return nullptr;
    part = b.CreateSelect(mask, part, old);
  }
  Value *whole = write(*region, part);
  return whole ? b.CreateBitCast(whole, call.getType()) : nullptr;
}

//===----------------------------------------------------------------------===//
// DPAS
//===----------------------------------------------------------------------===//

/// By `GenPrecision` in Intel's `visa_igc_common_header.h`, which is what its
/// compiler follows. The intrinsics' own table has signed and unsigned swapped.
static std::optional<Precision> decodePrecision(int64_t code) {
  static constexpr StringLiteral names[] = {
      "",   "",   "",   "u2",  "s2",   "u4", "s4",  "u8",
      "s8", "bf", "hf", "bf8", "tf32", "",   "hf8", "e2m1"};
  return code >= 0 && code < std::ssize(names) ? symbolizePrecision(names[code])
                                               : std::nullopt;
}

/// B and A are the arguments from `first` on. `fields` are their precisions,
/// the depth and the rows.
Value *Translator::translateDpas(Value *accumulator, unsigned first,
                                 ArrayRef<int64_t> fields,
                                 ArrayRef<Value *> scales) {
  for (int64_t code : fields.take_front(2))
    if (!decodePrecision(code))
      return refuse("has the unknown precision " + Twine(code));
  if (fields[2] != DpasShape::depth || fields[3] < 1 ||
      fields[3] > DpasShape::maxRows)
    return refuse("needs a depth of 8, and 1 to 8 rows");
  DpasShape shape{*decodePrecision(fields[0]), *decodePrecision(fields[1]),
                  static_cast<unsigned>(fields[3])};

  unsigned count = shape.rows * DpasShape::columns;
  if (!hasNumbers(call.getType()) || getLength(call.getType()) != count)
    return refuse("must return " + Twine(count) + " numbers");
  if (!accumulator)
    accumulator = Constant::getNullValue(call.getType());
  if (getLength(accumulator->getType()) != count)
    return refuse("needs an accumulator of " + Twine(count) + " numbers");

  SmallVector<Value *> operands = {accumulator, args[first], args[first + 1]};
  append_range(operands, scales);
  std::pair<StringRef, unsigned> sizes[] = {
      {"B", shape.getBytesOfB()},
      {"A", shape.getBytesOfA()},
      {"B's scales", shape.getScaleBlocks() * DpasShape::columns},
      {"A's scales", shape.getScaleBlocks() * shape.rows}};
  for (auto [operand, size] : zip(drop_begin(operands), sizes))
    if (operand->getType()->getPrimitiveSizeInBits() != 8 * size.second)
      return refuse("needs " + Twine(size.second) + " bytes for " + size.first);
  for (Value *&scale : drop_begin(operands, 3))
    scale = b.CreateBitCast(
        scale,
        FixedVectorType::get(b.getInt8Ty(),
                             scale->getType()->getPrimitiveSizeInBits() / 8));
  operands.resize(5, b.getInt8(unitScale));
  operands.append({b.getInt32(to_underlying(shape.b)),
                   b.getInt32(to_underlying(shape.a)), b.getInt32(shape.rows)});
  return callBuiltin(b, Builtin::Dpas, call.getType(), operands);
}

Value *Translator::translate() {
  auto is = [&](StringRef stem) {
    StringRef rest = name;
    // Only the overloaded types may follow.
    return rest.consume_front("llvm.genx.") && rest.consume_front(stem) &&
           (rest.empty() ||
            (rest.consume_front(".") && !rest.starts_with("nosrc0")));
  };
  auto getConstants = [&](unsigned first) {
    return map_to_vector(seq(first, first + 4),
                         [&](unsigned index) { return getConstant(index); });
  };
  auto getPackedFields = [&] {
    return map_to_vector(seq(4), [&](int byte) {
      return getConstant(args.size() - 1) >> 8 * byte & UINT8_MAX;
    });
  };
  if (is("vload")) {
    if (!hasNumbers(call.getType()))
      return refuse("must return numbers");
    return takes("p") ? b.CreateLoad(call.getType(), args[0]) : nullptr;
  }
  if (is("vstore"))
    return takes("np") ? b.CreateStore(args[0], args[1]) : nullptr;
  if (is("rdregioni") || is("rdregionf"))
    return translateRead();
  if (is("wrregioni") || is("wrregionf"))
    return translateWrite();
  if (is("dpas"))
    return takes("nnnc") ? translateDpas(args[0], 1, getPackedFields())
                         : nullptr;
  if (is("dpas.nosrc0"))
    return takes("nnc") ? translateDpas(nullptr, 0, getPackedFields())
                        : nullptr;
  if (is("dpas2"))
    return takes("nnncccccc") ? translateDpas(args[0], 1, getConstants(3))
                              : nullptr;
  if (is("bdpas"))
    return takes("nnnnncccc")
               ? translateDpas(args[0], 1, getConstants(5), {args[3], args[4]})
               : nullptr;
  return refuse("is not one of the functions that Kiln takes from GenX IR: "
                "vload, vstore, rdregion, wrregion, dpas, dpas2 and bdpas");
}

//===----------------------------------------------------------------------===//
// Modules
//===----------------------------------------------------------------------===//

/// An entry of `genx.kernels` starts with the function, and has its arguments'
/// offsets fifth.
static void describeKernel(const MDNode &entry) {
  constexpr unsigned offsetsField = 4;
  auto *kernel =
      entry.getNumOperands() == 0
          ? nullptr
          : mdconst::dyn_extract_or_null<Function>(entry.getOperand(0));
  if (!kernel)
    return;
  kernel->setCallingConv(CallingConv::SPIR_KERNEL);
  auto *offsets = entry.getNumOperands() > offsetsField
                      ? dyn_cast_or_null<MDNode>(entry.getOperand(offsetsField))
                      : nullptr;
  if (!offsets || offsets->getNumOperands() != kernel->arg_size())
    return;
  for (auto [argument, given] : zip(kernel->args(), offsets->operands()))
    if (auto *offset = mdconst::dyn_extract_or_null<ConstantInt>(given);
        offset && offset->getValue().isStrictlyPositive())
      argument.addAttr(
          Attribute::get(kernel->getContext(), inputOffsetName,
                         utostr(offset->getLimitedValue(UINT16_MAX))));
}

std::unique_ptr<Module> visa::importGenX(MemoryBufferRef file,
                                         LLVMContext &context,
                                         mlir::FileLineColLoc loc) {
  std::unique_ptr<Module> module = readModule(file, context, loc);
  if (!module)
    return nullptr;
  if (NamedMDNode *kernels = module->getNamedMetadata("genx.kernels"))
    for (const MDNode *entry : kernels->operands())
      describeKernel(*entry);

  for (Function &function : *module) {
    if (function.hasDLLExportStorageClass() ||
        function.hasFnAttribute("CMGenxMain"))
      function.setCallingConv(CallingConv::SPIR_KERNEL);
    // vISA's own calls are not used.
    function.removeFnAttr(Attribute::NoInline);
    function.removeFnAttr(Attribute::OptimizeNone);
    for (Instruction &instruction :
         make_early_inc_range(instructions(function))) {
      auto *call = dyn_cast<CallInst>(&instruction);
      Function *callee = call ? call->getCalledFunction() : nullptr;
      if (!callee || !callee->isDeclaration() ||
          callee->getIntrinsicID() != Intrinsic::not_intrinsic)
        continue;
      Value *replacement = Translator(*call, loc).translate();
      if (!replacement)
        return nullptr;
      if (replacement->getType() != call->getType()) {
        mlir::emitError(getPlace(*call, loc), "this call has the wrong type");
        return nullptr;
      }
      call->replaceAllUsesWith(replacement);
      call->eraseFromParent();
    }
  }
  return module;
}
