//===- Zebin.cpp - From vISA to a loadable binary -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Zebin.h"

#include "kiln/Target/VISA/Printer.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace kiln;
using namespace kiln::visa;
using llvm::formatv;

/// A driver checks only the size of a value.
static std::string getParameterType(InputOp input) {
  if (input.getKind() == InputKind::BUFFER)
    return "global char *";
  static constexpr std::array scalars = {"char", "short", "int", "long"};
  unsigned bytes = Variable(input.getVariable()).getSizeInBytes();
  return bytes <= 8 ? scalars[llvm::Log2_32(bytes)]
                    : formatv("long{0}", bytes / 8).str();
}

static std::string getOperand(InputOp input) {
  unsigned index = input.getIndex();
  switch (input.getKind()) {
  case InputKind::BUFFER:
  case InputKind::VALUE:
    return formatv("\"rw.u\"(p{0})", index);
  case InputKind::LOCAL_ID:
    return formatv("\"rw\"((ushort)get_local_id({0}))", index);
  case InputKind::LOCAL_SIZE:
    return formatv("\"rw.u\"((uint)get_local_size({0}))", index);
  case InputKind::GROUP_COUNT:
    return formatv("\"rw.u\"((uint)get_num_groups({0}))", index);
  case InputKind::CONSTANTS:
    return "\"rw.u\"(constants)";
  }
  llvm_unreachable("unknown kind of input");
}

/// Intel's compiler tells the driver what a kernel does from its OpenCL alone.
/// So that has the same kinds of instruction, where the assembly jumps over it.
static void printEvidence(KernelOp kernel, raw_ostream &os) {
  Region &body = kernel.getBody();
  os << "  volatile global int *word = (global int *)get_group_id(0);\n"
     << "  *word = 0;\n";
  if (!body.getOps<AtomicOp>().empty())
    os << "  atomic_inc(word);\n";
  if (!body.getOps<DpasOp>().empty())
    os << "  *word = intel_sub_group_i8_i8_matrix_mad_k32((short8)0, "
          "(int8)*word, (int8)0).x;\n";
}

static void printKernel(KernelOp kernel, size_t number, raw_ostream &os) {
  SmallVector<std::string> parameters, operands, names;
  for (InputOp input : kernel.getBody().getOps<InputOp>()) {
    if (llvm::is_contained({InputKind::BUFFER, InputKind::VALUE},
                           input.getKind()))
      parameters.push_back(
          formatv("{0} p{1}", getParameterType(input), input.getIndex()));
    // Names have no such character, and `%` is yet to be escaped.
    names.push_back(formatv("@{0}", operands.size()));
    operands.push_back(getOperand(input));
  }

  // The kernel's own name may mean something in OpenCL C.
  std::string head = formatv("kernel void kernel{0}({1})", number,
                             llvm::join(parameters, ", "));
  os << formatv("{0} __asm__(\"{1}\");\n", head, kernel.getKernelName())
     << formatv("__attribute__((intel_reqd_sub_group_size({0})))\n",
                kernel.getLanes());
  if (std::optional<ArrayRef<int32_t>> block = kernel.getBlock())
    os << formatv("__attribute__((reqd_work_group_size({0})))\n",
                  llvm::make_range(block->begin(), block->end()));
  os << head << " {\n";
  if (std::optional<StringRef> constants = kernel.getConstants()) {
    os << "  constant uchar constants[] __attribute__((aligned(64))) = {";
    for (unsigned byte : constants->bytes())
      os << byte << ",";
    os << "};\n";
  }
  // As the only one, the array starts at address zero.
  if (unsigned bytes = kernel.getSharedBytes()) {
    os << "  local char shared[" << bytes << "];\n";
    operands.emplace_back("\"rw.u\"(shared)");
  }

  std::string text = printBlock(kernel, names) + "goto (M1, 1) KDONE";
  text = llvm::join(llvm::split(text, '%'), "%%");
  std::ranges::replace(text, '@', '%');
  // Each statement becomes one instruction of SPIR-V, which has under 256 KiB.
  constexpr size_t maxStatementBytes = 250'000;
  for (StringRef rest = text; !rest.empty();) {
    StringRef lines = rest.take_front(rest.find('\n', maxStatementBytes));
    rest = rest.substr(lines.size() + 1);
    os << "  __asm__ volatile(\n";
    for (StringRef line : llvm::split(lines, '\n'))
      os << '"' << line << "\\n\"\n";
    os << "  :: " << llvm::join(operands, ", ") << " : \"memory\");\n";
  }
  printEvidence(kernel, os);
  os << "  __asm__ volatile(\"KDONE:\\n\" ::: \"memory\");\n}\n";
}

std::string visa::printWrapper(ModuleOp module) {
  std::string text =
      "int8 __attribute__((overloadable)) "
      "intel_sub_group_i8_i8_matrix_mad_k32(short8, int8, int8);\n";
  llvm::raw_string_ostream os(text);
  for (auto [number, kernel] : llvm::enumerate(module.getOps<KernelOp>()))
    printKernel(kernel, number, os);
  return text;
}
