//===- Printer.cpp - From the visa dialect to text ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Target/VISA/Printer.h"

#include "mlir/Pass/Pass.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::visa;
using llvm::formatv;

namespace {
class Printer {
public:
  /// Names start with `prefix`.
  Printer(KernelOp kernel, StringRef prefix, raw_ostream &os)
      : kernel(kernel), prefix(prefix), os(os) {}

  /// The inputs that `outerNames` lists become aliases of those.
  void printDeclarations(ArrayRef<std::string> outerNames = {});
  void printInterface();
  /// Returning is a jump to the end.
  void printBody();

private:
  void declare(Value variable, StringRef base = "");
  std::string getOrigin(RegionOp region);
  std::string getSource(Value operand);
  std::string getDestination(Value operand);
  std::string getRaw(Value operand);
  std::string getGuard(Value predicate, bool isInverted);
  std::string getLabel(Block *block);
  template <typename OpTy>
  void printAccess(OpTy op, const Twine &mnemonic, Value destination,
                   ValueRange sources);
  void printJump(Block *from, Block *target, StringRef guard = "",
                 bool isDivergent = false);

  void print(AluOp op);
  void print(CmpOp op);
  void print(LogicOp op);
  void print(AddrAddOp op);
  void print(DpasOp op);
  void print(LoadBlockOp op);
  void print(BranchOp op);
  void print(Operation *op);

  KernelOp kernel;
  StringRef prefix;
  raw_ostream &os;
  DenseMap<Value, std::string> names;
  DenseMap<Block *, unsigned> labels;
  /// Those below are predefined.
  unsigned nextVariable = 32;
};
} // namespace

static constexpr StringLiteral indent = "    ";

//===----------------------------------------------------------------------===//
// Declarations
//===----------------------------------------------------------------------===//

void Printer::declare(Value value, StringRef base) {
  Variable variable(value);
  names[value] = formatv("{0}V{1}", prefix, nextVariable++);
  os << formatv(".decl {0} v_type=G type={1} num_elts={2}", names[value],
                stringifyEnum(variable.type), variable.count);
  if (base.empty()) {
    os << " align="
       << stringifyEnum(value.getDefiningOp<DeclOp>().getAlignment());
  } else {
    // An alias only repeats what follows from its base.
    if (getBytes(variable.type) > 1 &&
        variable.getAlignmentAt(0) == registerBytes)
      os << " align=wordx32";
    os << formatv(" alias=<{0}, {1}>", base, variable.baseOffset);
  }
  os << "\n";
}

void Printer::printDeclarations(ArrayRef<std::string> outerNames) {
  Region &body = kernel.getBody();
  DenseMap<Value, StringRef> outer;
  for (auto [input, name] : llvm::zip(body.getOps<InputOp>(), outerNames))
    outer[input.getVariable()] = name;
  for (DeclOp decl : body.getOps<DeclOp>())
    declare(decl, outer.lookup(decl));

  // Aliases come in the order in which instructions name them.
  for (Operation &op : body.getOps())
    for (Value operand : op.getOperands())
      if (auto alias = operand.getDefiningOp<AliasOp>();
          alias && !names.contains(alias))
        declare(alias, std::string(names[alias.getBase()]));

  for (auto [index, address] : llvm::enumerate(body.getOps<AddressOp>()))
    os << formatv(".decl {0} v_type=A num_elts={1}\n",
                  names[address] = formatv("{0}A{1}", prefix, index),
                  address.getCount());
  for (auto [index, predicate] : llvm::enumerate(body.getOps<PredicateOp>()))
    os << formatv(".decl {0} v_type=P num_elts={1}\n",
                  names[predicate] = formatv("{0}P{1}", prefix, index + 1),
                  predicate.getCount());
}

void Printer::printInterface() {
  bool hasLocalIds = false;
  for (InputOp input : kernel.getBody().getOps<InputOp>()) {
    hasLocalIds |= input.getKind() == InputKind::LOCAL_ID;
    os << formatv(".input {0} offset={1} size={2} // {3} {4}\n",
                  names[input.getVariable()], input.getOffset(),
                  Variable(input.getVariable()).getSizeInBytes(),
                  stringifyEnum(input.getKind()), input.getIndex());
  }
  constexpr size_t bytesPerLine = 32;
  for (StringRef rest = kernel.getConstants().value_or(""); !rest.empty();
       rest = rest.substr(bytesPerLine))
    os << "// constants " << llvm::toHex(rest.take_front(bytesPerLine)) << "\n";

  if (kernel.getLanes() == 1)
    os << ".kernel_attr Target=\"cm\"\n";
  else
    os << ".kernel_attr Target=\"3d\"\n.kernel_attr SimdSize="
       << kernel.getLanes() << "\n";
  if (hasLocalIds)
    os << ".kernel_attr PerThreadInputSize=" << 3 * registerBytes << "\n";
  if (unsigned bytes = kernel.getSharedBytes())
    os << ".kernel_attr SLMSize=" << llvm::divideCeil(bytes, 1024) << "\n";
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

/// A register of the variable, and an element of that.
std::string Printer::getOrigin(RegionOp region) {
  unsigned perRegister = registerBytes / getBytes(getElementType(region));
  return formatv("{0}({1},{2})", names[region.getVariable()],
                 region.getOffset() / perRegister,
                 region.getOffset() % perRegister);
}

static std::string format(Strides strides) {
  return formatv("<{0};{1},{2}>", strides.row, strides.width, strides.column);
}

std::string Printer::getSource(Value operand) {
  StringRef type = stringifyEnum(getElementType(operand));
  return TypeSwitch<Operation *, std::string>(operand.getDefiningOp())
      .Case([&](RegionOp op) {
        static constexpr std::array modifiers = {"", "(-)", "(abs)", "(-abs)"};
        return modifiers[op.getNegated() + 2 * op.getAbsolute()] +
               getOrigin(op) + format(op.getStrides());
      })
      .Case([&](IndirectOp op) {
        bool isSingle =
            op.getAddress().getDefiningOp<AddressOp>().getCount() == 1;
        return formatv("r[{0}(0),0]{1}:{2}", names[op.getAddress()],
                       isSingle ? format(op.getStrides()) : "<1,0>", type)
            .str();
      })
      .Case([&](ImmediateOp op) {
        return formatv("{0:x}:{1}", op.getBits(), type).str();
      })
      .Case([](CountOp) { return "0x76543210:uv"; })
      .Case([](RegisterOp op) {
        return formatv("%{0}(0,0)<0;1,0>", stringifyEnum(op.getWhich())).str();
      });
}

std::string Printer::getDestination(Value operand) {
  auto getStride = [](auto op) { return std::max(op.getRowStride(), 1U); };
  if (auto region = operand.getDefiningOp<RegionOp>())
    return formatv("{0}<{1}>", getOrigin(region), getStride(region));
  if (auto indirect = operand.getDefiningOp<IndirectOp>())
    return formatv("r[{0}(0),0]<{1}>:{2}", names[indirect.getAddress()],
                   getStride(indirect), stringifyEnum(getElementType(operand)));
  return formatv("%{0}(0,0)<1>",
                 stringifyEnum(operand.getDefiningOp<RegisterOp>().getWhich()));
}

/// A variable, and a byte of that.
std::string Printer::getRaw(Value operand) {
  if (!operand)
    return "%null.0";
  auto region = operand.getDefiningOp<RegionOp>();
  return formatv("{0}.{1}", names[region.getVariable()],
                 region.getOffset() * getBytes(getElementType(region)));
}

std::string Printer::getGuard(Value predicate, bool isInverted) {
  if (!predicate)
    return "";
  return formatv("({0}{1}) ", isInverted ? "!" : "", names[predicate]);
}

template <typename OpTy>
static std::string getChannels(OpTy op) {
  return formatv("({0}, {1})", stringifyEnum(op.getMask()), op.getSize());
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

void Printer::print(AluOp op) {
  os << indent << getGuard(op.getPredicate(), op.getInverted())
     << stringifyEnum(op.getOpcode());
  if (op.getTable())
    os << formatv(".x{0:x-2}", *op.getTable());
  os << " " << getChannels(op) << " " << getDestination(op.getDestination());
  for (Value source : op.getSources())
    os << " " << getSource(source);
  os << "\n";
}

void Printer::print(CmpOp op) {
  os << formatv("{0}cmp.{1} {2} {3} {4} {5}\n", indent,
                stringifyEnum(op.getRelation()), getChannels(op),
                names[op.getDestination()], getSource(op.getLhs()),
                getSource(op.getRhs()));
}

void Printer::print(LogicOp op) {
  os << formatv("{0}{1} (M1_NM, {2})", indent, stringifyEnum(op.getOpcode()),
                op.getDestination().getDefiningOp<PredicateOp>().getCount());
  for (Value predicate : op.getOperands())
    os << " " << names[predicate];
  os << "\n";
}

void Printer::print(AddrAddOp op) {
  os << formatv("{0}addr_add (M1_NM, {1}) {2}(0)<1> &{3}[{4}] {5}\n", indent,
                op.getDestination().getDefiningOp<AddressOp>().getCount(),
                names[op.getDestination()], names[op.getVariable()],
                op.getOffset(), getSource(op.getDisplacement()));
}

void Printer::print(DpasOp op) {
  auto getVector = [&](Value operand) {
    return operand ? getOrigin(operand.getDefiningOp<RegionOp>())
                   : "%null(0,0)";
  };
  os << formatv("{0}{1}.{2}.{3}.{4}.{5} (M1, {6}) {7} {8} {9} ", indent,
                op.isScaled() ? "bdpas" : "dpas",
                stringifyEnum(op.getPrecisionB()),
                stringifyEnum(op.getPrecisionA()), DpasShape::depth,
                op.getRows(), DpasShape::columns, getRaw(op.getDestination()),
                getRaw(op.getAccumulator()), getRaw(op.getB()));
  if (op.isScaled())
    os << getRaw(op.getA()) << " " << getVector(op.getScaleB()) << " "
       << getVector(op.getScaleA()) << "\n";
  else
    os << getVector(op.getA()) << "\n";
}

void Printer::print(LoadBlockOp op) {
  auto getScalar = [&](Value operand) {
    auto region = operand.getDefiningOp<RegionOp>();
    return region ? getOrigin(region) : getSource(operand);
  };
  os << formatv(
      "{0}lsc_load_block2d.ugm{1} (M1_NM, 1) {2}:d{3}.{4}x{5}x{6}{7}{8} "
      "flat[{9}]\n",
      indent, op.getDestination() ? "" : ".ca.ca", getRaw(op.getDestination()),
      8 * op.getBytes(), op.getCount(), op.getColumns(), op.getRows(),
      op.getTransposed() ? 't' : 'n', op.getPacked() ? 't' : 'n',
      llvm::join(llvm::map_range(op->getOperands().take_back(6), getScalar),
                 ", "));
}

template <typename OpTy>
void Printer::printAccess(OpTy op, const Twine &mnemonic, Value destination,
                          ValueRange sources) {
  constexpr bool isAtomic = std::is_same_v<OpTy, AtomicOp>;
  Message message = op.getMessage();
  std::string shape = formatv(":d{0}", 8 * message.bytes);
  shape += message.bytes < 4 ? "c32" : "";
  shape += message.count > 1 ? formatv("x{0}", message.count).str() : "";
  shape += message.isTransposed() && !isAtomic ? "t" : "";
  std::string address = getRaw(op.getAddress());
  if (int64_t offset = op.getOffset())
    address += formatv("{0}{1:x}", offset < 0 ? '-' : '+', std::abs(offset));

  os << indent << getGuard(op.getPredicate(), op.getInverted()) << mnemonic
     << "." << stringifyEnum(message.space)
     << (op.getUncached() ? ".uc.uc " : " ") << getChannels(op);
  if (destination || isAtomic)
    os << " " << getRaw(destination) << shape;
  os << formatv(" flat[{0}]:a{1}", address, 8 * message.getAddressBytes());
  for (Value source : sources)
    os << " " << getRaw(source) << (isAtomic ? "" : shape);
  os << (isAtomic && sources.size() == 1 ? " %null.0\n" : "\n");
}

/// Null stands for the end.
std::string Printer::getLabel(Block *block) {
  return block ? formatv("{0}L{1}", prefix, labels[block]).str()
               : (prefix + "END").str();
}

void Printer::printJump(Block *from, Block *target, StringRef guard,
                        bool isDivergent) {
  if (target == from->getNextNode() && guard.empty())
    return;
  os << indent << guard << (kernel.getLanes() == 1 ? "jmp" : "goto") << " (M1, "
     << (isDivergent ? kernel.getLanes() : 1) << ") " << getLabel(target)
     << "\n";
}

void Printer::print(BranchOp op) {
  Block *block = op->getBlock();
  Block *taken = op.getIfTrue();
  Block *other = op.getIfFalse();
  // Either fall through, or else go round the loop with the conditional jump.
  bool isInverted =
      taken == block->getNextNode() ||
      (other != block->getNextNode() && labels[other] < labels[taken]);
  if (isInverted)
    std::swap(taken, other);
  printJump(block, taken, getGuard(op.getPredicate(), isInverted),
            op.getDivergent());
  printJump(block, other);
}

void Printer::print(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case<AluOp, CmpOp, LogicOp, AddrAddOp, DpasOp, LoadBlockOp, BranchOp>(
          [&](auto typed) { print(typed); })
      .Case([&](LoadOp load) {
        printAccess(load, "lsc_load", load.getDestination(), {});
      })
      .Case([&](StoreOp store) {
        printAccess(store, "lsc_store", nullptr, store.getData());
      })
      .Case([&](AtomicOp atomic) {
        printAccess(atomic, "lsc_atomic_" + stringifyEnum(atomic.getKind()),
                    atomic.getDestination(), atomic.getData());
      })
      .Case([&](FenceOp fence) {
        os << formatv("{0}lsc_fence.{1}.{2}.{3}\n", indent,
                      stringifyEnum(fence.getSpace()),
                      stringifyEnum(fence.getFlush()),
                      stringifyEnum(fence.getScope()));
      })
      .Case([&](BarrierOp) { os << indent << "barrier\n"; })
      .Case([&](JmpOp jump) { printJump(op->getBlock(), jump.getTarget()); })
      .Case([&](RetOp) { printJump(op->getBlock(), nullptr); });
}

void Printer::printBody() {
  for (auto [number, block] : llvm::enumerate(kernel.getBody()))
    labels[&block] = number;
  for (Block &block : kernel.getBody()) {
    if (!block.isEntryBlock())
      os << getLabel(&block) << ":\n";
    for (Operation &op : block)
      print(&op);
  }
  os << getLabel(nullptr) << ":\n";
}

std::string visa::printAssembly(ModuleOp module) {
  std::string text = ".version 4.1\n";
  llvm::raw_string_ostream os(text);
  for (KernelOp kernel : module.getOps<KernelOp>()) {
    Printer printer(kernel, "", os);
    os << ".kernel \"" << kernel.getKernelName() << "\"\n";
    printer.printDeclarations();
    printer.printInterface();
    os << ".function \"_main_0\"\n_main_0:\n";
    printer.printBody();
    os << indent << "ret (M1, 1)\n\n";
  }
  return text;
}

std::string visa::printBlock(KernelOp kernel,
                             ArrayRef<std::string> inputNames) {
  std::string text = "{\n";
  llvm::raw_string_ostream os(text);
  Printer printer(kernel, "K", os);
  printer.printDeclarations(inputNames);
  printer.printBody();
  return text + "}\n";
}

namespace {
struct PrintPass : PassWrapper<PrintPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PrintPass)

  StringRef getArgument() const override { return "visa-print"; }
  StringRef getDescription() const override {
    return "Write the kernels as vISA text to standard output";
  }
  void runOnOperation() override {
    llvm::outs() << printAssembly(getOperation());
  }
};
} // namespace

void visa::registerPrintPass() { PassRegistration<PrintPass>(); }
