//===- Specializations.cpp - Launch files and families --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A file's "args" are the IR's, so they leave out what a member has folded. Its
// "constants" choose among the members that take them.
//
//===----------------------------------------------------------------------===//

#include "Numbers.h"
#include "kiln/Bundle/Editing.h"
#include "kiln/Bundle/Errors.h"
#include "kiln/Launch/Launch.h"

using namespace kiln;
using namespace llvm;
using Kind = CallValue::Kind;

/// JSON has one kind of number, so a whole one stands for a float too.
static bool standsFor(const Constant::Value &given,
                      const Constant::Value &constant) {
  std::optional<int64_t> integer = Constant{.value = given}.getInteger();
  return given == constant ||
         (integer &&
          (integer == Constant{.value = constant}.getInteger() ||
           constant == Constant::Value(static_cast<double>(*integer))));
}

Error LaunchFile::checkConstants(const Kernel &kernel) const {
  const Specialization &specialization = kernel.specialization;
  for (const auto &[name, given] : constants) {
    auto own =
        std::ranges::find(specialization.constants, name, &Constant::name);
    if (own != specialization.constants.end()) {
      if (!standsFor(given, own->value))
        return makeError("the kernel was made with {0}={1}", name,
                         Constant::printValue(own->value));
    } else if (name != numberParameter &&
               !is_contained(specialization.gridInputs, name)) {
      return makeError("the kernel has no constant '{0}'", name);
    }
  }
  return Error::success();
}

Expected<Dim3> LaunchFile::getGrid(const Kernel &kernel,
                                   std::vector<ArgumentValue> values) const {
  if (grid)
    return *grid;
  const Specialization &specialization = kernel.specialization;
  if (!specialization.grid ||
      any_of(*specialization.grid,
             [](const Expr &size) { return size.reads({Expr::Op::Units}); }))
    return makeError("the file needs a \"grid\", as the kernel has {0}",
                     specialization.grid ? "one that depends on the device"
                                         : "none of its own");
  for (const std::string &name : specialization.gridInputs) {
    auto given = constants.find(name);
    if (given == constants.end() ||
        !std::holds_alternative<int64_t>(given->second))
      return makeError(
          R"(the file needs a "grid", or the integer "{0}" in "constants")",
          name);
    values.push_back(CallValue::get(given->second).data);
  }
  return computeGrid(kernel, {.values = values});
}

/// What `entry` shows of its value, with each buffer at a well aligned address.
/// `bind` finds the faults, so one here only keeps a member from matching.
static CallValue preview(const json::Value &entry, ArrayRef<CallValue> earlier,
                         LaunchArgument &storage) {
  if (const json::Array *list = entry.getAsArray()) {
    storage.lanes.resize(list->size());
    return {.kind = Kind::Vector, .data = {.lanes = storage.lanes}};
  }
  const json::Object *buffer = entry.getAsObject();
  if (!buffer) // Text here is "nan" or an infinity.
    return entry.getAsString() ? CallValue{.kind = Kind::Float}
                               : CallValue::get(*readConstant(entry));

  CallValue value{.kind = Kind::Pointer, .data = {.bits = uint64_t(1) << 48}};
  if (uint64_t owner = buffer->getInteger("same_as").value_or(-1);
      owner < earlier.size())
    std::tie(value.dtype, value.data.bits) =
        std::pair(earlier[owner].dtype, earlier[owner].data.bits);
  else if (auto dtype = lookupDType(buffer->getString("dtype").value_or("")))
    value.dtype = &*dtype;
  else
    consumeError(dtype.takeError());
  value.data.bits +=
      static_cast<uint64_t>(buffer->getInteger("offset").value_or(0)) *
      (value.dtype ? value.dtype->getBytes() : 1);
  json::Path::Root ignored;
  if (json::ObjectMapper view(entry, ignored);
      view.map("shape", storage.shape) &&
      view.map("strides", storage.strides)) {
    storage.strides.resize(storage.shape.size());
    value.kind = Kind::Descriptor;
    value.data.shape = storage.shape;
    value.data.strides = storage.strides;
  }
  return value;
}

Expected<const Kernel &>
LaunchFile::choose(const Family &family,
                   ArrayRef<const Family::Member *> candidates) const {
  // A choice that the file names leaves out the members that made another.
  std::vector<const Family::Member *> named;
  copy_if(candidates, std::back_inserter(named), [&](const auto *member) {
    return !errorToBool(checkConstants(*member->kernel));
  });
  std::vector<CallValue> arguments, call;
  std::vector<LaunchArgument> storage(entries.size());
  for (auto [entry, lists] : zip_equal(entries, storage))
    arguments.push_back(preview(entry, arguments, lists));

  auto getCall = [&](const Family::Member &member) -> ArrayRef<CallValue> {
    if (arguments.size() != member.kernel->arguments.size())
      return {};
    call.clear();
    for (const Family::Parameter &parameter : family.getParameters()) {
      auto given = constants.find(parameter.name);
      call.push_back(parameter.isGridInput ? CallValue{.kind = Kind::Integer}
                     : given == constants.end()
                         ? CallValue()
                         : CallValue::get(given->second));
    }
    for (const auto &[place, value] : member.folded)
      if (auto given = constants.find(family.getParameters()[place].name);
          given != constants.end() && standsFor(given->second, value))
        call[place] = CallValue::get(value);
    for (auto [source, argument] : zip(member.sources, arguments))
      call[source.parameter] = argument;
    return call;
  };
  Family::Choice choice;
  if (Error error = family.choose(named.empty() ? candidates : ArrayRef(named),
                                  getCall, choice))
    return addPlace(path + ": kernel '" + family.getName() + "'",
                    std::move(error));
  return *choice.member->kernel;
}
