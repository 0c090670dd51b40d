//===- Parser.cpp - vISA text, parsed -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Assembly.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/LineIterator.h"

using namespace llvm;
using namespace kiln::exec;
using namespace kiln::exec::visa;

/// The position of `word` among the words of `list`.
template <typename Enum>
static std::optional<Enum> findWord(StringRef list, StringRef word) {
  for (unsigned index = 0; !list.empty();
       ++index, list = list.split(' ').second)
    if (list.split(' ').first == word)
      return static_cast<Enum>(index);
  return std::nullopt;
}

static std::optional<DataType> findType(StringRef name) {
  if (name == "bf")
    return DataType{DataType::BFloat, 2};
  std::optional index =
      findWord<unsigned>("ub uw ud uq b w d q - hf f df", name);
  if (!index || name == "-")
    return std::nullopt;
  return DataType{static_cast<DataType::Kind>(*index / 4),
                  static_cast<uint8_t>(1 << *index % 4)};
}

namespace {
/// After the first error, the functions here go on with any value.
class Parser {
public:
  explicit Parser(MemoryBufferRef file);

  Expected<Assembly> parse(StringRef name);

private:
  void fail(const Twine &message) {
    if (error.empty())
      error = (file.getBufferIdentifier() + ":" + Twine(line) + ": " + message)
                  .str();
  }
  template <typename T>
  T require(std::optional<T> value, const Twine &what) {
    if (!value)
      fail("the executor does not know " + what);
    return value.value_or(T());
  }

  // These consume the start of `rest`, and the blanks before it.
  bool skip(StringRef text) {
    return (rest = rest.ltrim()).consume_front(text);
  }
  void expect(StringRef text) {
    if (!skip(text))
      fail("expected '" + text + "'");
  }
  StringRef word();
  int64_t number();
  unsigned number(unsigned limit);
  DataType type();
  Operand variable();
  void region(Operand &operand);
  Operand directOperand();
  Operand operand();
  Operand rawOperand();
  void channels(Statement &instruction);
  void data(Statement &instruction, unsigned position);
  void message(Statement &instruction, StringRef mnemonic);
  void blockMessage(Statement &instruction);
  void dpas(Statement &instruction, bool isScaled);
  void elementwise(Statement &instruction, StringRef mnemonic);
  void instruction();
  StringMap<StringRef> attributes();
  void declaration();
  void directive(StringRef comment);

  MemoryBufferRef file;
  unsigned line = 0;
  StringRef rest;
  std::string error;
  Assembly assembly;
  StringMap<Operand> variables;
  StringMap<uint32_t> labels;
  SmallVector<std::pair<size_t, StringRef>> jumps;
};
} // namespace

Parser::Parser(MemoryBufferRef file) : file(file) {
  auto predefine = [&](StringRef name, uint32_t start, uint32_t bytes) {
    variables[name] = {.kind = Operand::Region,
                       .start = start,
                       .variable = {start, start + bytes}};
  };
  variables["%null"] = {};
  predefine("%r0", 0, registerBytes);
  predefine("%cr0", controlOffset, 4);
  for (auto [axis, offset] : zip(StringRef("xyz"), groupIdOffsets))
    predefine(std::string("%group_id_") + axis, offset, 4);
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

StringRef Parser::word() {
  rest = rest.ltrim();
  StringRef result = rest.take_while(
      [](char c) { return isAlnum(c) || c == '_' || c == '%' || c == '$'; });
  rest = rest.drop_front(result.size());
  return result;
}

int64_t Parser::number() {
  bool isNegative = skip("-");
  uint64_t value = 0;
  if (rest.consumeInteger(skip("0x") ? 16 : 10, value))
    fail("expected a number");
  return static_cast<int64_t>(isNegative ? -value : value);
}

unsigned Parser::number(unsigned limit) {
  int64_t value = number();
  if (value >= 0 && value <= limit)
    return value;
  fail(Twine(value) + " is out of range");
  return 0;
}

DataType Parser::type() {
  StringRef name = word();
  return require(findType(name), "the type '" + name + "'");
}

Operand Parser::variable() {
  StringRef name = word();
  if (!variables.contains(name))
    fail("'" + name + "' is not declared");
  return variables.lookup(name);
}

/// `<row;width,column>`, `<width,column>`, `<row>`, or nothing.
void Parser::region(Operand &operand) {
  if (!skip("<"))
    return;
  operand.rowStride = number(32);
  if (skip(";")) {
    operand.width = number(16);
    expect(",");
    operand.columnStride = number(4);
  } else if (skip(",")) {
    if (operand.kind != Operand::Indirect)
      fail("only an indirect operand can leave out its row stride");
    operand.kind = Operand::MultiIndirect;
    operand.width = operand.rowStride;
    operand.columnStride = number(4);
  }
  if (operand.width == 0)
    fail("a region cannot have a width of 0");
  expect(">");
}

/// A predicate, or a variable with a position and a region.
Operand Parser::directOperand() {
  Operand result = variable();
  if (result.kind == Operand::Predicate)
    return result;
  expect("(");
  bool isAddress = result.kind == Operand::Address;
  result.start += number(UINT16_MAX) * (isAddress ? 16 : registerBytes);
  if (!isAddress && skip(","))
    result.start += number(UINT16_MAX) * result.type.bytes;
  expect(")");
  region(result);
  return result;
}

Operand Parser::operand() {
  bool isBoth = skip("(-abs)");
  bool isNegated = isBoth || skip("(-)");
  bool isAbsolute = isBoth || skip("(abs)");
  bool isInverted = skip("(~)");
  Operand result;
  if (skip("&")) {
    result = variable();
    result.kind = Operand::Pointer;
    if (skip("[")) {
      result.start += number();
      expect("]");
    }
  } else if (skip("r[")) {
    result = directOperand();
    if (result.kind != Operand::Address)
      fail("expected an address variable");
    result.kind = Operand::Indirect;
    expect(",");
    result.bits = number();
    expect("]");
    region(result);
    expect(":");
    result.type = type();
  } else if (!rest.empty() && (isDigit(rest[0]) || rest[0] == '-')) {
    result.kind = Operand::Immediate;
    result.bits = number();
    expect(":");
    if (bool isSigned = skip("v"); isSigned || skip("uv")) {
      result.kind = Operand::Packed;
      result.type = {isSigned ? DataType::Signed : DataType::Unsigned, 2};
    } else {
      result.type = type();
    }
  } else {
    result = directOperand();
  }
  result.isNegated = isNegated;
  result.isAbsolute = isAbsolute;
  result.isInverted = isInverted;
  return result;
}

Operand Parser::rawOperand() {
  Operand result = variable();
  if (rest.consume_front("."))
    result.start += number(UINT16_MAX);
  if (result.kind > Operand::Region || result.start % registerBytes != 0)
    fail("a raw operand must start a register");
  return result;
}

//===----------------------------------------------------------------------===//
// Instructions
//===----------------------------------------------------------------------===//

void Parser::channels(Statement &instruction) {
  expect("(");
  if (skip("M")) {
    instruction.firstChannel = 4 * (std::max(number(8), 1U) - 1);
    instruction.ignoresMask = skip("_NM");
    expect(",");
  }
  instruction.size = number(maxChannels - instruction.firstChannel);
  if (!isPowerOf2_32(instruction.size))
    fail("an instruction has 1, 2, 4, 8, 16 or 32 channels");
  expect(")");
}

/// Such as `V1.0:d16c32` or `V1:d32x4t`.
void Parser::data(Statement &instruction, unsigned position) {
  Message &message = instruction.message;
  instruction.operands[position] = rawOperand();
  expect(":d");
  message.bytes = number(64) / 8;
  if (!isPowerOf2_32(message.bytes))
    fail("an element has 8, 16, 32 or 64 bits");
  message.slotBytes = rest.consume_front("c32") || rest.consume_front("u32")
                          ? 4
                          : message.bytes;
  message.count = rest.consume_front("x") ? number(64) : 1;
  message.isTransposed = rest.consume_front("t");
}

void Parser::message(Statement &instruction, StringRef mnemonic) {
  Message &message = instruction.message;
  if (mnemonic.consume_front("atomic_")) {
    instruction.opcode = Opcode::Atomic;
    message.update = require(
        findWord<Update>("load store iinc idec iadd isub smin smax umin umax "
                         "and or xor icas fadd",
                         mnemonic),
        "the atomic '" + mnemonic + "'");
  } else {
    instruction.opcode = require(findWord<bool>("load store", mnemonic),
                                 "'lsc_" + mnemonic + "'")
                             ? Opcode::Store
                             : Opcode::Load;
  }
  message.isShared = skip(".slm");
  if (!message.isShared)
    expect(".ugm");
  while (skip("."))
    message.isUncached |= word() == "uc";
  channels(instruction);

  instruction.operands.resize(4);
  if (instruction.opcode != Opcode::Store)
    data(instruction, 0);
  expect("flat[");
  Operand &address = instruction.operands[1] = rawOperand();
  if (skip("+") || rest.starts_with("-"))
    message.offset = number();
  expect("]:a");
  address.type.bytes = skip("64") ? 8 : (expect("32"), 4);
  if (instruction.opcode == Opcode::Store)
    data(instruction, 2);
  if (instruction.opcode == Opcode::Atomic)
    for (Operand &source : drop_begin(instruction.operands, 2))
      source = rawOperand();
}

/// Such as `.ugm (M1, 1) V1:d16.2x16x8nn flat[V2, V3, V4, V5, 0x4, V6(0,1)]`.
void Parser::blockMessage(Statement &instruction) {
  instruction.opcode = Opcode::LoadBlock;
  Message &message = instruction.message;
  expect(".ugm");
  while (skip("."))
    word();
  channels(instruction);
  instruction.operands = {rawOperand()};
  expect(":d");
  message.bytes = number(32) / 8;
  expect(".");
  message.columns = number(64);
  expect("x");
  message.rows = number(64);
  if (skip("x"))
    message.count =
        std::exchange(message.columns, std::exchange(message.rows, number(32)));
  StringRef order = word();
  message.isTransposed = order == "tn";
  message.isPacked = order == "nt";
  if (!isPowerOf2_32(message.bytes * message.columns * message.rows) ||
      !is_contained({"nn", "tn", "nt"}, order))
    fail("the executor does not know such blocks");

  expect("flat[");
  for (StringRef end : {",", ",", ",", ",", ",", "]"}) {
    rest = rest.ltrim();
    Operand &scalar = instruction.operands.emplace_back();
    if (rest.find_first_of("0123456789-") == 0)
      scalar = {.kind = Operand::Immediate, .bits = uint64_t(number())};
    else
      scalar = rest.take_until(isPunct).size() == rest.find('(')
                   ? directOperand()
                   : variable();
    expect(end);
  }
}

void Parser::dpas(Statement &instruction, bool isScaled) {
  instruction.opcode = Opcode::Dpas;
  for (Precision *precision : {&instruction.dpas.b, &instruction.dpas.a}) {
    expect(".");
    StringRef name = word();
    *precision = require(
        findWord<Precision>("u2 s2 u4 s4 u8 s8 bf hf tf32 bf8 hf8 e2m1", name),
        "the precision '" + name + "'");
  }
  expect(".8.");
  instruction.dpas.rows = number(8);
  channels(instruction);
  for (int raw = isScaled ? 4 : 3; raw != 0; --raw)
    instruction.operands.push_back(rawOperand());
  for (int other = isScaled ? 2 : 1; other != 0; --other)
    instruction.operands.push_back(operand());
  instruction.operands.resize(6);
}

void Parser::elementwise(Statement &instruction, StringRef mnemonic) {
  struct Form {
    StringLiteral name;
    Opcode opcode;
    unsigned operands;
  };
  using enum Opcode;
  static constexpr Form forms[] = {
      {"mov", Mov, 2},   {"sel", Sel, 3},   {"add", Add, 3},
      {"add3", Add3, 4}, {"addc", Addc, 4}, {"subb", Subb, 4},
      {"mul", Mul, 3},   {"mulh", Mulh, 3}, {"mad", Mad, 4},
      {"madw", Madw, 4}, {"min", Min, 3},   {"max", Max, 3},
      {"cmp", Cmp, 3},   {"and", And, 3},   {"or", Or, 3},
      {"xor", Xor, 3},   {"not", Not, 2},   {"bfn", Bfn, 4},
      {"shl", Shl, 3},   {"shr", Shr, 3},   {"asr", Asr, 3},
      {"rol", Rol, 3},   {"ror", Ror, 3},   {"lzd", Lzd, 2},
      {"fbl", Fbl, 2},   {"cbit", Cbit, 2}, {"bfrev", Bfrev, 2},
      {"rndd", Rndd, 2}, {"rndu", Rndu, 2}, {"rnde", Rnde, 2},
      {"rndz", Rndz, 2}, {"frc", Frc, 2},   {"div", Div, 3},
      {"sqrt", Sqrt, 2}, {"inv", Inv, 2},   {"rsqrt", Rsqrt, 2},
      {"exp", Exp, 2},   {"log", Log, 2},   {"sin", Sin, 2},
      {"cos", Cos, 2},   {"setp", Setp, 2}, {"addr_add", AddrAdd, 3}};
  // The executor rounds every result correctly.
  if (mnemonic == "divm" || mnemonic == "sqrtm")
    mnemonic = mnemonic.drop_back();
  const Form *form = std::ranges::find(forms, mnemonic, &Form::name);
  if (form == std::end(forms))
    return fail("the executor does not know the instruction '" + mnemonic +
                "'");
  instruction.opcode = form->opcode;
  if (instruction.opcode == Opcode::Cmp) {
    expect(".");
    instruction.relation = require(
        findWord<Relation>("eq ne gt ge lt le", word()), "this relation");
  }
  if (instruction.opcode == Opcode::Bfn &&
      (!skip(".x") || rest.consumeInteger(16, instruction.number)))
    fail("expected a table");
  instruction.saturates = skip(".sat");
  channels(instruction);
  while (instruction.operands.size() < form->operands)
    instruction.operands.push_back(operand());
}

void Parser::instruction() {
  Statement &instruction = assembly.instructions.emplace_back();
  instruction.line = line;
  if (skip("(")) {
    bool isInverted = skip("!");
    instruction.predicate = variable();
    instruction.predicate.isInverted = isInverted;
    if (instruction.predicate.kind != Operand::Predicate)
      fail("expected a predicate");
    if (bool isAny = skip(".any"); isAny || skip(".all"))
      instruction.combine = isAny ? Statement::Any : Statement::All;
    expect(")");
  }

  StringRef mnemonic = word();
  // Memory is always coherent here.
  if (mnemonic == "lsc_fence" || mnemonic == "lifetime")
    return;
  if (skip(":")) {
    labels[mnemonic] = assembly.instructions.size() - 1;
  } else if (mnemonic == "barrier") {
    instruction.opcode = Opcode::Barrier;
  } else if (mnemonic == "faddr") {
    // The only symbol that a kernel can have here is its constants.
    word();
    instruction.opcode = Opcode::Mov;
    instruction.ignoresMask = true;
    instruction.operands = {operand(),
                            {.kind = Operand::Immediate,
                             .type = {DataType::Unsigned, 8},
                             .bits = constantsAddress}};
  } else if (mnemonic == "ret") {
    instruction.opcode = Opcode::Ret;
    channels(instruction);
  } else if (mnemonic == "goto" || mnemonic == "jmp") {
    instruction.opcode = mnemonic == "goto" ? Opcode::Goto : Opcode::Jmp;
    channels(instruction);
    jumps.emplace_back(assembly.instructions.size() - 1, word());
  } else if (mnemonic == "lsc_load_block2d") {
    blockMessage(instruction);
  } else if (mnemonic.consume_front("lsc_")) {
    message(instruction, mnemonic);
  } else if (mnemonic == "dpas" || mnemonic == "bdpas") {
    dpas(instruction, mnemonic == "bdpas");
  } else {
    elementwise(instruction, mnemonic);
  }
  if (!rest.trim().empty())
    fail("unexpected '" + rest.trim() + "'");
}

//===----------------------------------------------------------------------===//
// Directives
//===----------------------------------------------------------------------===//

/// `name=value` or `name=<value>`, to the end of the line.
StringMap<StringRef> Parser::attributes() {
  StringMap<StringRef> values;
  for (StringRef name; !(name = word()).empty() && skip("=");)
    std::tie(values[name], rest) = rest.split(skip("<") ? '>' : ' ');
  return values;
}

void Parser::declaration() {
  StringRef name = word();
  StringMap<StringRef> values = attributes();
  auto read = [&](StringRef key) -> Parser & {
    rest = values.lookup(key);
    return *this;
  };
  Operand declared{.kind = Operand::Region};
  uint32_t bytes = read("num_elts").number(UINT16_MAX);
  if (values["v_type"] == "G") {
    declared.type = read("type").type();
    bytes *= declared.type.bytes;
  } else if (values["v_type"] == "P") {
    declared.kind = Operand::Predicate;
    declared.width = bytes;
    bytes = 4;
  } else if (values["v_type"] == "A") {
    declared.kind = Operand::Address;
    bytes *= 16;
  } else {
    return;
  }

  if (values.contains("alias")) {
    Operand base = read("alias").variable();
    expect(",");
    declared.start = base.start + number(UINT16_MAX);
    if (declared.kind != Operand::Region || declared.start >= base.variable.end)
      fail("an alias must be a general variable that starts inside its base");
    declared.variable = {declared.start,
                         std::min(declared.start + bytes, base.variable.end)};
  } else {
    // A small variable gets no more than the alignment that it asks for.
    unsigned alignment = registerBytes;
    if (std::optional log = findWord<unsigned>(
            "byte word dword qword oword hword", values["align"]);
        log && bytes < registerBytes)
      alignment = 1 << *log;
    declared.start = alignTo(assembly.variableBytes, alignment);
    assembly.variableBytes = declared.start + bytes;
    declared.variable = {declared.start, assembly.variableBytes};
    if (assembly.variableBytes > 1 << 28)
      fail("the variables are too large");
  }
  variables[name] = declared;
}

void Parser::directive(StringRef comment) {
  StringRef name = word();
  if (name == "decl")
    return declaration();
  if (name == "input") {
    Extent extent = variable().variable;
    expect("offset=");
    unsigned offset = number(UINT16_MAX);
    expect("size=");
    unsigned size = number(UINT16_MAX);
    rest = comment;
    StringRef kind = word();
    assembly.inputs.push_back({extent, offset, size, kind,
                               kind.empty() ? 0 : number(UINT16_MAX), line});
  } else if (name == "kernel_attr") {
    if (skip("SimdSize="))
      assembly.lanes = std::max(number(maxChannels), 1U);
    else if (skip("SLMSize="))
      assembly.sharedBytes = number(1024) * 1024;
  } else if (name != "function" && name != "version") {
    fail("the executor does not know '." + name + "'");
  }
}

Expected<Assembly> Parser::parse(StringRef name) {
  bool isInKernel = false;
  for (line_iterator text(file); !text.is_at_end() && error.empty(); ++text) {
    line = text.line_number();
    StringRef comment;
    std::tie(rest, comment) = text->split("//");
    if (skip(".kernel ")) {
      if (isInKernel)
        break;
      isInKernel = rest.trim().trim('"') == name;
    } else if (!isInKernel) {
      continue;
    } else if (skip(".")) {
      directive(comment);
    } else if (!rest.empty()) {
      instruction();
    } else if (std::string bytes; comment.consume_front(" constants ") &&
                                  tryGetFromHex(comment.trim(), bytes)) {
      assembly.constants += bytes;
    }
  }
  if (!isInKernel)
    return createStringError(file.getBufferIdentifier() + " has no kernel '" +
                             name + "'");
  assembly.instructions.push_back({.opcode = Opcode::Ret, .line = line});
  for (auto [index, label] : jumps) {
    line = assembly.instructions[index].line;
    if (!labels.contains(label))
      fail("there is no label '" + label + "'");
    assembly.instructions[index].number = labels.lookup(label);
  }
  if (!error.empty())
    return createStringError(error);
  return std::move(assembly);
}

Expected<Assembly> visa::parseKernel(MemoryBufferRef file, StringRef name) {
  return Parser(file).parse(name);
}
