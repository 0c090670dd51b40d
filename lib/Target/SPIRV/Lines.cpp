//===- Lines.cpp - Source lines in SPIR-V ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Lines.h"

#include "llvm/CodeGen/AsmPrinter.h"
#include "llvm/CodeGen/AsmPrinterHandler.h"
#include "llvm/CodeGen/MachineInstr.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using kiln::spirv::LineTable;
using Word = support::ulittle32_t;

namespace {
/// From the SPIR-V specification.
enum Opcode : uint16_t {
  OpSource = 3,
  OpString = 7,
  OpLine = 8,
  OpFunction = 54,
  OpFunctionParameter = 55,
  OpFunctionEnd = 56,
  OpVariable = 59,
  OpPhi = 245,
  OpLabel = 248,
};
} // namespace

static constexpr size_t headerWords = 5, boundIndex = 3;

static uint32_t getFirstWord(Opcode opcode, size_t operands) {
  return (operands + 1) << 16 | opcode;
}

namespace {
/// In a draft, a line has the number of its file where an id belongs.
struct DraftPrinter : AsmPrinterHandler {
  DraftPrinter(MCStreamer &out, SetVector<StringRef> &files)
      : out(out), files(files) {}

  void beginInstruction(const MachineInstr *instruction) override {
    const DILocation *place = instruction->getDebugLoc();
    if (!place || place->getLine() == 0)
      return;
    files.insert(place->getFilename());
    out.emitInt32(getFirstWord(OpLine, 3));
    out.emitInt32(find(files, place->getFilename()) - files.begin());
    out.emitInt32(place->getLine());
    out.emitInt32(place->getColumn());
  }
  void beginFunction(const MachineFunction *) override {}
  void endFunction(const MachineFunction *) override {}
  void endModule() override {}

  MCStreamer &out;
  SetVector<StringRef> &files;
};
} // namespace

void LineTable::watch(AsmPrinter &printer) {
  printer.addAsmPrinterHandler(
      std::make_unique<DraftPrinter>(*printer.OutStreamer, files));
}

static void appendString(SmallVectorImpl<Word> &code, uint32_t id,
                         StringRef text) {
  size_t words = text.size() / sizeof(Word) + 1;
  code.append({Word(getFirstWord(OpString, 1 + words)), Word(id)});
  code.append(words, Word(0));
  copy(text, reinterpret_cast<char *>(code.end() - words));
}

std::string LineTable::complete(StringRef draft) const {
  ArrayRef rest(reinterpret_cast<const Word *>(draft.data()),
                draft.size() / sizeof(Word));
  SmallVector<Word, 0> code(rest.take_front(headerWords));
  rest = rest.drop_front(headerWords);
  uint32_t firstId = code[boundIndex];
  code[boundIndex] += files.size();

  ArrayRef<Word> wanted, current;
  while (!rest.empty()) {
    ArrayRef<Word> instruction = rest.take_front(rest.front() >> 16);
    rest = rest.drop_front(instruction.size());
    switch (instruction.front() & 0xFFFF) {
    case OpLine:
      wanted = instruction;
      continue;
    case OpSource:
      for (auto [number, file] : enumerate(files))
        appendString(code, firstId + number, file);
      break;
    // A line lasts to the end of its block.
    case OpLabel:
      current = {};
      break;
    case OpFunctionEnd:
      wanted = current = {};
      break;
    case OpFunction:
    case OpFunctionParameter:
    case OpPhi:
    case OpVariable:
      break;
    default:
      if (wanted != current)
        code.append(
            {wanted[0], Word(firstId + wanted[1]), wanted[2], wanted[3]});
      current = wanted;
    }
    append_range(code, instruction);
  }
  return {reinterpret_cast<const char *>(code.data()), code.size_in_bytes()};
}
