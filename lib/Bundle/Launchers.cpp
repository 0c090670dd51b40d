//===- Launchers.cpp - A header's launch functions ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Launchers.h"

#include "kiln/Bundle/Family.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace kiln;
using namespace llvm;
using Parameter = Family::Parameter;

std::string kiln::keepWords(StringRef text) {
  std::string spaced = text.str();
  std::ranges::replace_if(spaced, std::not_fn(isAlnum), ' ');
  SmallVector<StringRef> words;
  SplitString(spaced, words);
  return join(words, "_");
}

/// `wanted`, with a number after it if it is taken.
static std::string claim(const std::string &wanted, StringSet<> &taken) {
  std::string identifier = wanted;
  for (unsigned number = 2; !taken.insert(identifier).second; ++number)
    identifier = wanted + "_" + utostr(number);
  return identifier;
}

/// A different identifier for each of `names`. The stem keeps them apart from
/// keywords and macros. A name that needs no change has the first choice.
static std::vector<std::string> makeIdentifiers(StringRef stem,
                                                ArrayRef<StringRef> names) {
  std::vector<std::string> identifiers(names.size());
  StringSet<> taken;
  for (bool isClean : {true, false}) {
    for (auto [index, name, identifier] : enumerate(names, identifiers)) {
      std::string words = keepWords(name);
      if (isClean != (!name.empty() && words == name))
        continue;
      identifier = claim(
          (stem + "_" + (words.empty() ? utostr(index) : words)).str(), taken);
    }
  }
  return identifiers;
}

/// A float that C lacks is passed as its bits.
static std::string getCType(const DType &dtype) {
  if (dtype.isFloat() && dtype.bits >= 32)
    return dtype.bits == 32 ? "float" : "double";
  if (dtype.bits == 1)
    return "bool";
  return formatv("{0}int{1}_t", dtype.isSigned() ? "" : "u", dtype.bits);
}

/// Pointers are to const: the IR does not say which buffers a kernel writes,
/// and every pointer converts to that.
static std::string declare(const Argument &argument, StringRef name) {
  if (argument.kind == Argument::Kind::Descriptor)
    return formatv("kiln_descriptor {0}", name);
  if (argument.dtype.empty())
    return formatv("const void *{0}", name);
  const DType &dtype = cantFail(lookupDType(argument.dtype));
  std::string type = getCType(dtype);
  if (argument.kind == Argument::Kind::Scalar)
    return formatv("{0} {1}", type, name);
  if (argument.kind == Argument::Kind::Vector)
    return formatv("const {0} {1}[{2}]", type, name, argument.lanes);
  // Each library has its own types for the narrow floats.
  bool isNarrow = dtype.isFloat() && dtype.bits < 32;
  return formatv("const {0} *{1}", isNarrow ? "void" : type, name);
}

static bool needsBlock(const Family::Member &member) {
  return any_of(member.kernel->targets, [](const KernelTarget &target) {
    return any_of(target.variants,
                  [](const Variant &variant) { return !variant.block; });
  });
}

static bool isDescriptor(const Parameter &parameter) {
  return any_of(parameter.arguments, [](const Argument *argument) {
    return argument->kind == Argument::Kind::Descriptor;
  });
}

template <typename... Types>
static bool foldsOnly(const Parameter &parameter) {
  return all_of(parameter.values, [](const Constant::Value &value) {
    return (std::holds_alternative<Types>(value) || ...);
  });
}

/// Kiln's own spelling, which is safe to write into code.
static StringRef getTypeName(const Argument &argument) {
  return argument.dtype.empty() ? ""
                                : cantFail(lookupDType(argument.dtype)).name;
}

/// A comment with the types and the numbers that a parameter takes.
static std::string describe(const Parameter &parameter) {
  SetVector<std::string, SmallVector<std::string>, StringSet<>> options;
  for (const Argument *argument : parameter.arguments)
    if (!argument->dtype.empty())
      options.insert(getTypeName(*argument).str());
  for (const Constant::Value &value : parameter.values)
    options.insert(std::holds_alternative<std::string>(value)
                       ? "text"
                       : Constant::printValue(value));
  return options.empty() ? "" : " /* " + join(options, ", ") + " */";
}

namespace {
/// How C passes one parameter of a family.
struct Passing {
  std::string declaration;
  /// An expression of type kiln_value.
  std::string value;
};
} // namespace

static std::optional<Passing> passConstant(const Parameter &parameter,
                                           const std::string &name) {
  std::string integer = "kiln_integer(" + name + ")";
  if (!parameter.isGridInput && foldsOnly<bool>(parameter))
    return Passing{"bool " + name, integer};
  if (foldsOnly<bool, int64_t>(parameter))
    return Passing{"int64_t " + name, integer};
  if (foldsOnly<double>(parameter))
    return Passing{"double " + name, "kiln_float(" + name + ")"};
  if (foldsOnly<std::string>(parameter))
    return Passing{"const char *" + name, "kiln_text(" + name + ")"};
  if (foldsOnly<std::monostate>(parameter))
    return Passing{"const void *" + name, "kiln_pointer(" + name + ", NULL)"};
  return std::nullopt;
}

static std::optional<Passing> passArgument(const Parameter &parameter,
                                           const std::string &name,
                                           StringRef flags) {
  const Argument &first = *parameter.arguments.front();
  bool hasOneType = all_equal(
      map_range(parameter.arguments, std::mem_fn(&Argument::getTypeName)));
  auto isInteger = [](const Argument *argument) {
    return argument->kind == Argument::Kind::Scalar &&
           !cantFail(lookupDType(argument->dtype)).isFloat();
  };
  if (all_of(parameter.arguments, isInteger) &&
      foldsOnly<bool, int64_t>(parameter))
    return Passing{hasOneType ? declare(first, name) : "int64_t " + name,
                   "kiln_integer(" + name + ")"};
  if (!hasOneType)
    return std::nullopt;
  StringRef type = getTypeName(first);
  if (first.kind == Argument::Kind::Pointer &&
      foldsOnly<std::monostate>(parameter))
    return Passing{declare(first, name),
                   formatv("kiln_pointer({0}, \"{1}\")", name, type)};
  if (!parameter.values.empty())
    return std::nullopt;
  if (first.kind == Argument::Kind::Vector)
    return Passing{
        declare(first, name),
        formatv("kiln_vector({0}, {1}, \"{2}\")", name, first.lanes, type)};
  if (first.kind == Argument::Kind::Descriptor)
    return Passing{declare(first, name),
                   formatv("kiln_view(&{0}, {1}, \"{2}\", {3})", name,
                           first.rank, type, flags)};
  return Passing{(type == "f64" ? "double " : "float ") + name,
                 "kiln_float(" + name + ")"};
}

/// Where no one C type holds all that the members take, the caller makes the
/// kiln_value.
static Passing pass(const Parameter &parameter, const std::string &name,
                    StringRef flags) {
  return (parameter.arguments.empty() ? passConstant(parameter, name)
                                      : passArgument(parameter, name, flags))
      .value_or(Passing{"kiln_value " + name, name});
}

namespace {
/// Prints the functions of one family.
class Printer {
public:
  Printer(const Family &family, size_t index, StringRef prefix, raw_ostream &os)
      : family(family), index(index), prefix(prefix), os(os) {
    auto given =
        map_to_vector(family.getParameters(), std::mem_fn(&Parameter::name));
    names = makeIdentifiers("arg", given);
    flags = makeIdentifiers("flags", given);
  }

  /// With `takesFlags`, each descriptor is followed by its flags.
  void printLauncher(StringRef function, bool takesFlags) const;
  void printChooser(StringRef function, StringRef type) const;

private:
  /// These print the parameters, and open the body with an array of them.
  void printArguments(bool takesFlags) const;
  void printValues(bool takesFlags, StringRef lastParameter = "") const;

  const Family &family;
  size_t index;
  StringRef prefix;
  raw_ostream &os;
  std::vector<std::string> names, flags;
};
} // namespace

void Printer::printArguments(bool takesFlags) const {
  // The last entry keeps the array from being empty.
  std::string addresses, passedFlags;
  for (auto [parameter, name, flag] :
       zip_equal(family.getParameters(), names, flags)) {
    const Argument &argument = *parameter.arguments.front();
    os << ",\n    " << declare(argument, name) << describe(parameter);
    if (takesFlags && isDescriptor(parameter))
      os << ", uint32_t " << flag;
    addresses +=
        (argument.kind == Argument::Kind::Vector ? "" : "&") + name + ", ";
    passedFlags += (isDescriptor(parameter) ? flag : "0") + ", ";
  }
  os << ") {\n  const void *const arguments[] = {" << addresses << "NULL};\n";
  if (takesFlags)
    os << "  const uint32_t flags[] = {" << passedFlags << "0};\n";
}

void Printer::printValues(bool takesFlags, StringRef lastParameter) const {
  std::string values;
  for (auto [parameter, name, flag] :
       zip_equal(family.getParameters(), names, flags)) {
    Passing passing = pass(parameter, name, takesFlags ? flag : "0");
    os << ",\n    " << passing.declaration << describe(parameter);
    if (takesFlags && passing.value.starts_with("kiln_view"))
      os << ", uint32_t " << flag;
    values += "\n      " + passing.value + ",";
  }
  os << lastParameter << ") {\n  const kiln_value values[] = {" << values
     << " kiln_none()};\n";
}

void Printer::printLauncher(StringRef function, bool takesFlags) const {
  bool takesBlock = any_of(family.getMembers(), needsBlock);
  StringRef block = takesBlock ? "&block" : "NULL";
  os << formatv("\nstatic inline kiln_error *{0}(\n"
                "    const {1}_module *module, void *stream{2}{3}",
                function, prefix, family.hasGrid() ? "" : ", kiln_dim3 grid",
                takesBlock ? ", kiln_dim3 block" : "");
  if (family.isPlain()) {
    printArguments(takesFlags);
    os << formatv("  return kiln_launch{0}((const kiln_module *)module, {1}, "
                  "stream, grid,\n      {2}, arguments, {3}{4});\n}\n",
                  takesFlags ? "_with_flags" : "",
                  family.getMembers().front().index, block,
                  takesFlags ? "flags, " : "", names.size());
    return;
  }
  printValues(takesFlags);
  os << formatv("  return kiln_call((const kiln_module *)module, {0}, stream, "
                "{1}, {2},\n      values, {3});\n}\n",
                index, family.hasGrid() ? "NULL" : "&grid", block,
                names.size());
}

/// The integer constants that callers do not give, and so may need for a grid.
static SetVector<StringRef> findHiddenConstants(const Family &family) {
  SetVector<StringRef> hidden;
  for (const Family::Member &member : family.getMembers())
    for (const Constant &constant : member.kernel->specialization.constants)
      if (constant.getInteger() &&
          !std::ranges::count(family.getParameters(), constant.name,
                              &Parameter::name))
        hidden.insert(constant.name);
  return hidden;
}

static std::string printConstant(const Kernel &kernel, StringRef name) {
  const std::vector<Constant> &constants = kernel.specialization.constants;
  auto found = std::ranges::find(constants, name, &Constant::name);
  int64_t value =
      found == constants.end() ? 0 : found->getInteger().value_or(0);
  return value == INT64_MIN ? "INT64_MIN" : itostr(value);
}

void Printer::printChooser(StringRef function, StringRef type) const {
  SetVector<StringRef> hidden = findHiddenConstants(family);
  if (hidden.empty())
    return;
  os << formatv("\ntypedef struct {0} {{\n  int64_t {1};\n} {0};\n", type,
                join(makeIdentifiers("const", hidden.getArrayRef()), ", "));
  os << formatv("\nstatic inline kiln_error *{0}(\n"
                "    const {1}_module *module",
                function, prefix);
  printValues(/*takesFlags=*/false, (",\n    " + type + " *constants").str());
  os << "  static const " << type << " all[] = {";
  for (const Family::Member &member : family.getMembers()) {
    auto print = [&](StringRef name) {
      return printConstant(*member.kernel, name);
    };
    os << "\n      {" << join(map_range(hidden, print), ", ") << "},";
  }
  os << formatv(R"(};
  size_t member = 0;
  kiln_error *error =
      kiln_choose((const kiln_module *)module, {0}, values, {1}, &member);
  *constants = all[member];
  return error;
}
)",
                index, names.size());
}

std::string kiln::getLaunchers(const Bundle &bundle, StringRef prefix) {
  std::vector<Family> families = getFamilies(bundle);
  auto nameAll = [&](StringRef kind) {
    return makeIdentifiers(
        (prefix + kind).str(),
        map_to_vector(families, std::mem_fn(&Family::getName)));
  };
  std::vector<std::string> launchers = nameAll("_launch"),
                           choosers = nameAll("_choose"),
                           types = nameAll("_constants");
  StringSet<> taken(from_range, launchers);
  std::string text;
  raw_string_ostream os(text);
  for (auto [index, family, launcher] : enumerate(families, launchers)) {
    Printer printer(family, index, prefix, os);
    printer.printLauncher(launcher, /*takesFlags=*/false);
    if (any_of(family.getParameters(), isDescriptor))
      printer.printLauncher(claim(launcher + "_with_flags", taken),
                            /*takesFlags=*/true);
    printer.printChooser(choosers[index], types[index]);
  }
  return text;
}
