//===- LaunchFile.cpp - Reading launch files ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Numbers.h"
#include "kiln/Bundle/Errors.h"
#include "kiln/Bundle/Files.h"
#include "kiln/Bundle/JSON.h"
#include "kiln/Launch/Launch.h"
#include "kiln/Launch/Npy.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

using namespace kiln;
using namespace llvm;

/// Axes that are left out have size 1.
static Expected<Dim3> readDim3(const json::Value &value, StringRef key,
                               int64_t lowest) {
  Expected<std::vector<int64_t>> sizes =
      readIntegers(value, key, lowest, maxGridSize);
  if (!sizes)
    return sizes.takeError();
  if (sizes->empty() || sizes->size() > 3)
    return makeError("\"{0}\" takes one to three sizes, not {1}", key,
                     sizes->size());
  Dim3 result = {1, 1, 1};
  copy(*sizes, result.begin());
  return result;
}

static Error readConstants(const json::Value &value, auto &constants) {
  const json::Object *object = value.getAsObject();
  if (!object)
    return makeError("\"constants\" takes an object, not {0}", quote(value));
  for (const auto &[name, given] : *object) {
    std::optional<Constant::Value> constant = readConstant(given);
    if (!constant)
      return makeError("a constant is a number, a boolean, a string or null, "
                       "not {0}",
                       quote(given));
    constants[name.str()] = std::move(*constant);
  }
  return Error::success();
}

Expected<LaunchFile> LaunchFile::parse(StringRef text, StringRef path) {
  LaunchFile file;
  file.path = path;
  auto readFields = [&]() -> Error {
    constexpr size_t maxMiB = 16;
    if (text.size() > maxMiB << 20)
      return makeError("the file passes the limit of {0} MiB; a buffer's data "
                       "belongs in a .npy file",
                       maxMiB);
    Expected<json::Value> json = parseJSON(text);
    if (!json)
      return json.takeError();
    json::Object *object = json->getAsObject();
    if (object)
      if (Error error = checkKeys(
              *object, {"grid", "args", "kernel", "block", "constants"}))
        return error;
    if (!object || !object->getArray("args"))
      return makeError(
          "a launch file is an object with the lists \"grid\" and \"args\"");

    file.entries = std::move(*object->getArray("args"));
    if (const json::Value *kernel = object->get("kernel")) {
      file.kernelName = kernel->getAsString().value_or("");
      if (file.kernelName.empty())
        return makeError("\"kernel\" takes a name, not {0}", quote(*kernel));
    }
    if (const json::Value *block = object->get("block"))
      if (Error error = readDim3(*block, "block", 1).moveInto(file.block))
        return error;
    if (const json::Value *grid = object->get("grid"))
      if (Error error = readDim3(*grid, "grid", 0).moveInto(file.grid))
        return error;
    if (const json::Value *constants = object->get("constants"))
      return readConstants(*constants, file.constants);
    return Error::success();
  };
  if (Error error = readFields())
    return addPlace(path, std::move(error));
  return file;
}

Expected<LaunchFile> LaunchFile::read(StringRef path) {
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  return parse((*file)->getBuffer(), path);
}

namespace {
/// Adds arguments to a launch, one after another.
class Binder {
public:
  Binder(Launch &launch, StringRef path) : launch(launch), path(path) {}

  Error bind(const json::Value &entry, const Argument &argument);

private:
  Error bindAddress(const json::Value &entry, const Argument &argument,
                    LaunchArgument &result);
  Error bindAlias(const json::Object &entry, LaunchArgument &result);
  Expected<Buffer> makeBuffer(const json::Object &entry);

  Launch &launch;
  StringRef path;
};
} // namespace

/// Refuses keys other than `keys`, "offset", and those that a descriptor adds.
static Error checkBufferKeys(const json::Object &entry,
                             const Argument &argument,
                             SmallVector<StringRef> keys) {
  keys.push_back("offset");
  if (argument.kind == Argument::Kind::Descriptor)
    keys.append({"shape", "strides", "padding", "round_f32_to_tf32"});
  return checkKeys(entry, keys);
}

/// Signedness is not part of a pointer's type, and kernels reach booleans and
/// 8-bit floats through pointers to i8.
static Error checkElementType(const DType &given, const Argument &argument) {
  if (argument.dtype.empty())
    return Error::success();
  Expected<const DType &> wanted = lookupDType(argument.dtype);
  if (!wanted)
    return wanted.takeError();
  if (given.standsFor(*wanted))
    return Error::success();
  return makeError("the kernel takes {0}, but the buffer holds {1}",
                   argument.getTypeName(), given.name);
}

static Error bindOptions(const json::Object &entry,
                         DescriptorOptions &options) {
  if (const json::Value *padding = entry.get("padding")) {
    options.padsWithNaN = padding->getAsString() == "nan";
    if (!options.padsWithNaN && padding->getAsString() != "zero")
      return makeError(R"("padding" takes "zero" or "nan", not {0})",
                       quote(*padding));
  }
  if (const json::Value *rounding = entry.get("round_f32_to_tf32")) {
    std::optional<bool> rounds = rounding->getAsBoolean();
    if (!rounds)
      return makeError("\"round_f32_to_tf32\" takes true or false, not {0}",
                       quote(*rounding));
    options.roundsToTF32 = *rounds;
  }
  return Error::success();
}

/// Gives `entry` the view that it leaves out: all of its file, in row-major
/// order.
static void addWholeView(json::Object &entry, const Buffer &buffer) {
  if (entry.get("shape") || entry.get("strides") || !entry.get("file"))
    return;
  ArrayRef<uint64_t> shape = buffer.getShape();
  json::Array strides;
  for (size_t axis : seq(shape.size()))
    strides.push_back(product_of(shape.drop_front(axis + 1), uint64_t{1}));
  entry["shape"] = json::Array(shape);
  entry["strides"] = std::move(strides);
}

/// Reads a descriptor's view of the `count` elements that follow its address.
static Error bindView(json::Object entry, const Buffer &buffer, unsigned rank,
                      uint64_t count, LaunchArgument &result) {
  if (buffer.getShape().size() == rank)
    addWholeView(entry, buffer);
  if (!entry.get("shape") || !entry.get("strides"))
    return makeError("a descriptor needs \"shape\" and \"strides\", or a "
                     "\"file\" of {0} dimensions",
                     rank);
  if (Error error = readIntegers(*entry.get("shape"), "shape", 0, INT32_MAX)
                        .moveInto(result.shape))
    return error;
  if (Error error = readIntegers(*entry.get("strides"), "strides", 0)
                        .moveInto(result.strides))
    return error;
  if (result.shape.size() != rank || result.strides.size() != rank)
    return makeError("\"shape\" and \"strides\" must each have {0} values",
                     rank);
  if (is_contained(result.shape, 0))
    return Error::success();
  uint64_t last = 0;
  for (auto [size, stride] : zip(result.shape, result.strides))
    last = SaturatingMultiplyAdd<uint64_t>(size - 1, stride, last);
  if (last >= count)
    return makeError("the descriptor reaches element {0} of a buffer of {1}",
                     last, count);
  return Error::success();
}

Expected<Buffer> Binder::makeBuffer(const json::Object &entry) {
  std::optional<StringRef> dtypeName = entry.getString("dtype");
  std::optional<StringRef> file = entry.getString("file");
  const json::Value *count = entry.get("count");
  if (!dtypeName || (!file && !count))
    return makeError(
        "a buffer needs a \"dtype\", and a \"file\" or a \"count\"");
  Expected<const DType &> dtype = lookupDType(*dtypeName);
  if (!dtype)
    return dtype.takeError();
  if (file)
    return readNpy(resolveBeside(path, *file), *dtype);

  uint64_t size = 0;
  if (Error error = readInteger(*count, "count", 0).moveInto(size))
    return error;
  Expected<Buffer> buffer = Buffer::allocate(*dtype, size);
  const json::Value *fill = entry.get("fill");
  if (!buffer || !fill)
    return buffer;
  if (fill->getAsString() == "normal") {
    if (!dtype->isFloat())
      return makeError("\"fill\": \"normal\" is for floats, not {0}",
                       dtype->name);
    buffer->fillNormal(/*seed=*/launch.arguments.size());
    return buffer;
  }
  Expected<uint64_t> bits = encodeNumber(*fill, *dtype);
  if (!bits)
    return addPlace("\"fill\"", bits.takeError());
  if (*bits != 0)
    buffer->fill(*bits);
  return buffer;
}

Error Binder::bindAlias(const json::Object &entry, LaunchArgument &result) {
  uint64_t index = 0;
  if (Error error =
          readInteger(*entry.get("same_as"), "same_as", 0).moveInto(index))
    return error;
  if (index >= launch.arguments.size() || !launch.arguments[index].buffer)
    return makeError("\"same_as\" must name an earlier argument that has a "
                     "buffer, and {0} is not one",
                     index);
  result.buffer = launch.arguments[index].buffer;
  result.bits = launch.arguments[index].bits;
  return Error::success();
}

/// Moves the address by `offset` elements, within `buffer`.
static Error applyOffset(const json::Value &offset, const Buffer &buffer,
                         LaunchArgument &result) {
  int64_t size = buffer.getDType().getBytes();
  int64_t start = static_cast<int64_t>(result.bits) / size;
  Expected<int64_t> elements =
      readInteger(offset, "offset", -start,
                  static_cast<int64_t>(buffer.getCount()) - start);
  if (!elements)
    return elements.takeError();
  result.bits += *elements * size;
  return Error::success();
}

Error Binder::bindAddress(const json::Value &value, const Argument &argument,
                          LaunchArgument &result) {
  if (value.getAsNull() && argument.kind == Argument::Kind::Pointer)
    return Error::success();
  const json::Object *entry = value.getAsObject();
  if (!entry)
    return makeError("the kernel takes {0}, which needs a buffer, not {1}",
                     argument.getTypeName(), quote(value));

  if (entry->get("same_as")) {
    if (Error error = checkBufferKeys(*entry, argument, {"same_as"}))
      return error;
    if (Error error = bindAlias(*entry, result))
      return error;
  } else {
    if (Error error =
            entry->get("file")
                ? checkBufferKeys(*entry, argument, {"dtype", "file"})
                : checkBufferKeys(*entry, argument, {"dtype", "count", "fill"}))
      return error;
    Expected<Buffer> buffer = makeBuffer(*entry);
    if (!buffer)
      return buffer.takeError();
    // An alias may reinterpret its buffer, so only this first use is checked.
    if (Error error = checkElementType(buffer->getDType(), argument))
      return error;
    result.buffer = launch.buffers.size();
    launch.buffers.push_back(std::move(*buffer));
  }
  const Buffer &buffer = launch.buffers[*result.buffer];
  if (const json::Value *offset = entry->get("offset"))
    if (Error error = applyOffset(*offset, buffer, result))
      return error;

  Expected<const DType &> dtype =
      argument.dtype.empty() ? buffer.getDType() : lookupDType(argument.dtype);
  if (!dtype)
    return dtype.takeError();
  if (result.bits % dtype->getBytes() != 0)
    return makeError("byte {0} of the buffer is not aligned for {1}",
                     result.bits, dtype->name);
  if (argument.kind != Argument::Kind::Descriptor)
    return Error::success();
  if (Error error = bindOptions(*entry, result.options))
    return error;
  uint64_t extent = buffer.getBytes().size() - result.bits;
  return bindView(*entry, buffer, argument.rank, extent / dtype->getBytes(),
                  result);
}

static Error bindNumbers(const json::Value &entry, const Argument &argument,
                         LaunchArgument &result) {
  Expected<const DType &> dtype = lookupDType(argument.dtype);
  if (!dtype)
    return dtype.takeError();
  if (entry.getAsObject())
    return makeError("the kernel takes {0}, not a buffer",
                     argument.getTypeName());
  if (argument.kind == Argument::Kind::Scalar)
    return encodeNumber(entry, *dtype).moveInto(result.bits);

  const json::Array *lanes = entry.getAsArray();
  if (!lanes || lanes->size() != argument.lanes)
    return makeError("{0} takes a list of {1} values, not {2}",
                     argument.getTypeName(), argument.lanes, quote(entry));
  for (const json::Value &lane : *lanes)
    if (Error error =
            encodeNumber(lane, *dtype).moveInto(result.lanes.emplace_back()))
      return error;
  return Error::success();
}

Error Binder::bind(const json::Value &entry, const Argument &argument) {
  LaunchArgument result;
  if (Error error = argument.isAddress() ? bindAddress(entry, argument, result)
                                         : bindNumbers(entry, argument, result))
    return error;
  launch.arguments.push_back(std::move(result));
  return Error::success();
}

Expected<Launch> LaunchFile::bind(const Kernel &kernel) const {
  ArrayRef<Argument> arguments = kernel.arguments;
  if (Error error = checkConstants(kernel))
    return addPlace(path, std::move(error));
  if (entries.size() != arguments.size())
    return makeError(
        "{0}: the kernel takes {1} arguments, but \"args\" has {2}", path,
        arguments.size(), entries.size());
  Launch launch{.block = block};
  Binder binder(launch, path);
  for (auto [index, argument] : enumerate(arguments))
    if (Error error = binder.bind(entries[index], argument))
      return addPlace(path + ": " + describeArgument(argument, index),
                      std::move(error));

  // Address zero has every alignment, so the verdict depends only on the file.
  std::vector<uint64_t> addresses(launch.buffers.size());
  std::vector<ArgumentValue> values = launch.getValues(addresses);
  if (Error error = checkArguments(arguments, values))
    return addPlace(path, std::move(error));
  if (Error error = checkGuard(kernel, {.values = values}))
    return addPlace(path, std::move(error));
  if (Error error = getGrid(kernel, std::move(values)).moveInto(launch.grid))
    return addPlace(path, std::move(error));
  return launch;
}
