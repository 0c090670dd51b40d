//===- InlineAssembly.cpp - A subset of PTX, on the host ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "InlineAssembly.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;
using namespace kiln::exec;

static std::string removeComments(StringRef text) {
  std::string result;
  while (!text.empty()) {
    if (text.consume_front("//")) {
      text = text.split('\n').second;
      result += ' ';
    } else if (text.consume_front("/*")) {
      text = text.split("*/").second;
      result += ' ';
    } else {
      result += text.front();
      text = text.drop_front();
    }
  }
  return result;
}

/// Each method fails on what is outside the subset, without a diagnostic.
class InlineAssembly::Parser {
public:
  Parser(MLIRContext *context, InlineAssembly &assembly, unsigned outputCount)
      : context(context), assembly(assembly), scopes(1) {
    for (unsigned number : llvm::seq(outputCount))
      scopes[0]["$" + std::to_string(number)] = number;
    for (auto [index, number] : llvm::enumerate(assembly.inputRegisters))
      scopes[0]["$" + std::to_string(outputCount + index)] = number;
    scopes[0]["_"] = addRegister();
  }

  void addInput(StringRef name) {
    assembly.inputRegisters.push_back(scopes[0][name] = addRegister());
  }

  /// Takes the braces that open and close scopes from the front of `text`.
  StringRef consumeScopes(StringRef text) {
    while (true) {
      text = text.trim();
      if (text.consume_front("{"))
        scopes.emplace_back();
      else if (scopes.size() > 1 && text.consume_front("}"))
        scopes.pop_back();
      else
        return text;
    }
  }

  LogicalResult parseStatement(StringRef statement) {
    rest = statement;
    if (rest.empty())
      return success();
    if (consume(".reg"))
      return parseDeclaration();

    Instruction instruction;
    if (consume("@")) {
      instruction.isGuardNegated = consume("!");
      if (!(instruction.guard = parseValue()))
        return failure();
    }
    mnemonic = consumeToken();
    // These order, delay or prefetch, which changes no value.
    if (llvm::is_contained<StringRef>(
            {"fence", "griddepcontrol", "membar", "nanosleep", "prefetch"},
            mnemonic.split('.').first))
      return success();

    if (failed(parseOperand(instruction.destination)))
      return failure();
    while (consume(","))
      if (failed(parseOperand(instruction.sources.emplace_back())))
        return failure();
    instruction.function =
        getInstructionFunction(context, mnemonic, instruction.sources.size());
    if (!rest.empty() || !instruction.function)
      return failure();
    assembly.instructions.push_back(std::move(instruction));
    return success();
  }

private:
  bool consume(StringRef text) {
    rest = rest.ltrim();
    return rest.consume_front(text);
  }

  StringRef consumeToken() {
    rest = rest.ltrim();
    StringRef token = rest.take_while([](char c) {
      return llvm::isAlnum(c) || StringRef("$%._-+").contains(c);
    });
    rest = rest.drop_front(token.size());
    return token;
  }

  unsigned addRegister(Word value = 0) {
    assembly.initialRegisters.push_back(value);
    return assembly.initialRegisters.size() - 1;
  }

  /// Such as `.b32 a, b<4>`, which declares `a`, and `b0` to `b3`.
  LogicalResult parseDeclaration() {
    consumeToken();
    do {
      StringRef name = consumeToken();
      if (!consume("<")) {
        scopes.back()[name] = addRegister();
        continue;
      }
      uint8_t count = 0;
      if (consumeToken().getAsInteger(10, count) || !consume(">"))
        return failure();
      for (unsigned number : llvm::seq<unsigned>(count))
        scopes.back()[(name + Twine(number)).str()] = addRegister();
    } while (consume(","));
    return success(rest.empty());
  }

  std::optional<Word> parseImmediate(StringRef token) const {
    Word bits = 0;
    if (token.consume_front_insensitive("0f") ||
        token.consume_front_insensitive("0d"))
      return token.getAsInteger(16, bits) ? std::nullopt : std::optional(bits);
    if (mnemonic.ends_with(".f32") || mnemonic.ends_with(".f64")) {
      double value = 0;
      if (token.getAsDouble(value))
        return std::nullopt;
      return mnemonic.ends_with("64")
                 ? std::bit_cast<Word>(value)
                 : std::bit_cast<uint32_t>(static_cast<float>(value));
    }
    bool isNegative = token.consume_front("-");
    token.consume_back("U");
    if (token.getAsInteger(0, bits))
      return std::nullopt;
    return isNegative ? -bits : bits;
  }

  std::optional<unsigned> parseValue() {
    StringRef token = consumeToken();
    for (const auto &scope : llvm::reverse(scopes))
      if (auto found = scope.find(token); found != scope.end())
        return found->second;
    if (std::optional<Word> immediate = parseImmediate(token))
      return addRegister(*immediate);
    return std::nullopt;
  }

  LogicalResult parseOperand(Operand &operand) {
    bool isList = consume("{");
    do {
      std::optional<unsigned> number = parseValue();
      if (!number)
        return failure();
      operand.registers.push_back(*number);
    } while (isList && consume(","));
    if (!isList)
      return success();
    StringRef width = mnemonic;
    return success(consume("}") && width.consume_front("mov.b") &&
                   !width.getAsInteger(10, operand.width) &&
                   operand.width <= 64);
  }

  MLIRContext *context;
  InlineAssembly &assembly;
  SmallVector<llvm::StringMap<unsigned>> scopes;
  StringRef rest;
  StringRef mnemonic;
};

FailureOr<InlineAssembly>
InlineAssembly::parse(Operation *op, StringRef text, StringRef constraints,
                      unsigned outputCount, unsigned inputCount,
                      ArrayRef<StringRef> specialRegisters) {
  SmallVector<StringRef> entries;
  llvm::SplitString(constraints, entries, ", \t\r\n");
  llvm::erase_if(entries, [](StringRef entry) { return entry[0] == '~'; });
  if (entries.size() != outputCount + inputCount)
    return op->emitOpError("has ") << entries.size() << " constraints for "
                                   << outputCount + inputCount << " registers";

  InlineAssembly assembly;
  assembly.initialRegisters.resize(entries.size());
  for (unsigned number = outputCount; number < entries.size(); ++number) {
    // A constraint that is a number puts the input in that output's register.
    unsigned tied = 0;
    bool isTied = !entries[number].getAsInteger(10, tied) && tied < outputCount;
    assembly.inputRegisters.push_back(isTied ? tied : number);
  }

  Parser parser(op->getContext(), assembly, outputCount);
  for (StringRef name : specialRegisters)
    parser.addInput(name);
  std::string code = removeComments(text);
  for (StringRef statement : llvm::split(code, ';')) {
    statement = parser.consumeScopes(statement);
    if (failed(parser.parseStatement(statement)))
      return op->emitError("cannot run the inline assembly '")
             << statement << "' without a GPU";
  }
  return assembly;
}

void InlineAssembly::run(MutableArrayRef<Word> outputs,
                         ArrayRef<Word> inputs) const {
  SmallVector<Word, 64> registers(initialRegisters.begin(),
                                  initialRegisters.end());
  for (auto [number, input] : llvm::zip_equal(inputRegisters, inputs))
    registers[number] = input;

  for (const Instruction &instruction : instructions) {
    if (instruction.guard &&
        (registers[*instruction.guard] & 1) == instruction.isGuardNegated)
      continue;
    SmallVector<Word, 4> sources;
    for (const Operand &operand : instruction.sources) {
      unsigned width = operand.width / operand.registers.size();
      Word &source = sources.emplace_back(0);
      for (auto [index, number] : llvm::enumerate(operand.registers))
        source |= (registers[number] & llvm::maskTrailingOnes<Word>(width))
                  << index * width;
    }
    Word result = instruction.function(sources);
    const Operand &destination = instruction.destination;
    unsigned width = destination.width / destination.registers.size();
    for (auto [index, number] : llvm::enumerate(destination.registers))
      registers[number] =
          result >> index * width & llvm::maskTrailingOnes<Word>(width);
  }
  std::copy_n(registers.begin(), outputs.size(), outputs.begin());
}
