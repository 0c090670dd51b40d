//===- Manifest.cpp - A bundle's description in JSON ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each struct lists its fields once, in `mapFields`, which both directions use.
// A field that is absent keeps its default, and an unknown one is skipped.
//
//===----------------------------------------------------------------------===//

#include "Manifest.h"

#include "kiln/Bundle/Editing.h"
#include "kiln/Bundle/Errors.h"
#include "kiln/Bundle/JSON.h"

using namespace kiln;
using namespace llvm;

namespace {
/// Stands for a binary, whose bytes lie outside the manifest.
struct BinaryRecord {
  std::string chip;
  BinaryKind kind = BinaryKind::Cubin;
  uint64_t size = 0;
  std::vector<EntryResources> resources;
};

struct Manifest {
  std::vector<Kernel> kernels;
  std::vector<BinaryRecord> binaries;
};
} // namespace

static ArrayRef<StringLiteral> getNames(Argument::Kind) {
  static constexpr StringLiteral names[] = {"pointer", "scalar", "vector",
                                            "descriptor"};
  return names;
}

static ArrayRef<StringLiteral> getNames(Param::Kind) {
  static constexpr StringLiteral names[] = {"argument", "i32", "i64",
                                            "tensor_map"};
  return names;
}

static ArrayRef<StringLiteral> getNames(Constant::Role) {
  static constexpr StringLiteral names[] = {"fixed", "passed", "chosen"};
  return names;
}

static ArrayRef<StringLiteral> getNames(BinaryKind) {
  static constexpr StringLiteral names[] = {"cubin", "ptx", "hsaco", "spirv",
                                            "zebin"};
  return names;
}

StringRef kiln::stringifyBinaryKind(BinaryKind kind) {
  return getNames(kind)[static_cast<size_t>(kind)];
}

/// `T`, or `const T` when writing.
template <typename Self, typename T>
concept Is = std::is_same_v<std::remove_const_t<Self>, T>;

static void mapFields(Is<Argument> auto &argument, auto field) {
  field("name", argument.name);
  field("kind", argument.kind);
  field("dtype", argument.dtype);
  if (argument.kind == Argument::Kind::Vector)
    field("lanes", argument.lanes);
  if (argument.kind == Argument::Kind::Descriptor)
    field("rank", argument.rank);
  field("divisibility", argument.divisibility);
  if (argument.isAddress()) {
    field("pointer_range", argument.pointerRange);
    field("min_elements", argument.minElements);
  }
}

static void mapFields(Is<TensorMap> auto &map, auto field) {
  field("address", map.address);
  field("element_bytes", map.elementBytes);
  field("sizes", map.sizes);
  field("strides", map.strides);
  field("box", map.box);
  field("swizzle", map.swizzle);
  field("rounds_to_tf32", map.roundsToTF32);
}

static void mapFields(Is<Param> auto &param, auto field) {
  field("kind", param.kind);
  if (param.kind == Param::Kind::Argument)
    field("index", param.index);
  else if (param.kind == Param::Kind::TensorMap)
    mapFields(param.map, field);
  else
    field("value", param.value);
}

static void mapFields(Is<Variant> auto &variant, auto field) {
  field("entry", variant.entry);
  field("guard", variant.guard);
  field("block", variant.block);
  field("cluster", variant.cluster);
  field("shared_bytes", variant.sharedBytes);
  field("grid", variant.grid);
  field("max_grid", variant.maxGrid);
  field("params", variant.params);
  field("cooperative", variant.cooperative);
  field("pdl", variant.pdl);
  field("tiles", variant.tiles);
}

static void mapFields(Is<KernelTarget> auto &target, auto field) {
  field("chip", target.chip);
  field("binaries", target.binaries);
  field("variants", target.variants);
  field("tuning", target.tuning);
}

static void mapFields(Is<Constant> auto &constant, auto field) {
  field("name", constant.name);
  field("value", constant.value);
  field("role", constant.role);
  field("position", constant.position);
}

static void mapFields(Is<TuningKey> auto &key, auto field) {
  field("argument", key.argument);
  field("value", key.value);
}

static void mapFields(Is<Specialization> auto &specialization, auto field) {
  field("constants", specialization.constants);
  field("guard", specialization.guard);
  field("grid", specialization.grid);
  field("grid_inputs", specialization.gridInputs);
  field("tuned_for", specialization.tunedFor);
  field("origin", specialization.origin);
  field("notes", specialization.notes);
}

static void mapFields(Is<Kernel> auto &kernel, auto field) {
  field("name", kernel.name);
  field("arguments", kernel.arguments);
  field("targets", kernel.targets);
  mapFields(kernel.specialization, field);
}

static void mapFields(Is<EntryResources> auto &resources, auto field) {
  field("entry", resources.entry);
  field("registers", resources.registers);
  field("spill_bytes", resources.spillBytes);
  field("static_shared_bytes", resources.staticSharedBytes);
}

static void mapFields(Is<BinaryRecord> auto &binary, auto field) {
  field("chip", binary.chip);
  field("kind", binary.kind);
  field("size", binary.size);
  field("resources", binary.resources);
}

static void mapFields(Is<Manifest> auto &manifest, auto field) {
  field("kernels", manifest.kernels);
  field("binaries", manifest.binaries);
}

template <typename T>
concept Optional = requires(T value) { value.has_value(); };
template <typename T>
concept List = requires(T value) { value.begin(); };

template <typename T>
static json::Value write(const T &value) {
  if constexpr (std::is_integral_v<T>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return getNames(value)[static_cast<size_t>(value)];
  } else if constexpr (Is<T, std::string>) {
    return json::isUTF8(value) ? value : json::fixUTF8(value);
  } else if constexpr (Is<T, Expr>) {
    return value.str();
  } else if constexpr (Is<T, Constant::Value>) {
    return write(Constant::printValue(value));
  } else if constexpr (Optional<T>) {
    return value ? write(*value) : nullptr;
  } else if constexpr (List<T>) {
    return json::Array(map_range(value, write<typename T::value_type>));
  } else {
    json::Object object;
    mapFields(value, [&](StringLiteral key, const auto &field) {
      object[key] = write(field);
    });
    return object;
  }
}

static bool require(bool condition, json::Path path, StringLiteral message) {
  if (!condition)
    path.report(message);
  return condition;
}

template <typename T>
static bool read(const json::Value &json, T &value, json::Path path) {
  if constexpr (Is<T, bool> || Is<T, int64_t> || Is<T, std::string>) {
    return fromJSON(json, value, path);
  } else if constexpr (Is<T, Constant::Value>) {
    value = Constant::parseValue(json.getAsString().value_or(""));
    return require(json.getAsString().has_value(), path, "expected a string");
  } else if constexpr (std::is_integral_v<T>) {
    std::optional<uint64_t> number = json.getAsUINT64();
    value = static_cast<T>(number.value_or(0));
    return require(number == value, path, "expected a count");
  } else if constexpr (std::is_enum_v<T>) {
    ArrayRef<StringLiteral> names = getNames(value);
    const StringLiteral *name = find(names, json.getAsString().value_or(""));
    value = static_cast<T>(name - names.begin());
    return require(name != names.end(), path, "unknown kind");
  } else if constexpr (Is<T, Expr>) {
    bool failed = errorToBool(
        Expr::parse(json.getAsString().value_or("")).moveInto(value));
    return require(!failed, path, "expected an expression");
  } else if constexpr (Optional<T>) {
    return json.getAsNull() || read(json, value.emplace(), path);
  } else if constexpr (List<T>) {
    const json::Array *array = json.getAsArray();
    if (!require(array, path, "expected an array"))
      return false;
    if constexpr (requires { value.resize(0); })
      value.resize(array->size());
    if (!require(value.size() == array->size(), path, "wrong length"))
      return false;
    for (unsigned i = 0; i < value.size(); ++i)
      if (!read((*array)[i], value[i], path.index(i)))
        return false;
    return true;
  } else {
    const json::Object *object = json.getAsObject();
    bool ok = require(object, path, "expected an object");
    mapFields(value, [&](StringLiteral key, auto &field) {
      if (const json::Value *member = ok ? object->get(key) : nullptr)
        ok = read(*member, field, path.field(key));
    });
    return ok;
  }
}

json::Value kiln::toManifest(const Bundle &bundle) {
  Manifest manifest{bundle.kernels, {}};
  for (const Binary &binary : bundle.binaries)
    manifest.binaries.push_back(
        {binary.chip, binary.kind, binary.bytes.size(), binary.resources});
  return write(manifest);
}

json::Value kiln::toManifest(const Kernel &kernel) { return write(kernel); }

Error kiln::patchKernel(Kernel &kernel, StringRef text) {
  Expected<json::Value> json = parseJSON(text);
  if (!json)
    return json.takeError();
  json::Path::Root root("kernel");
  return read(*json, kernel, root) ? verifyKernel(kernel) : root.getError();
}

Expected<Bundle> kiln::fromManifest(const json::Value &json,
                                    StringRef payload) {
  Manifest manifest;
  json::Path::Root root("manifest");
  if (!read(json, manifest, root))
    return root.getError();

  Bundle bundle{std::move(manifest.kernels)};
  for (const BinaryRecord &record : manifest.binaries) {
    if (record.size > payload.size())
      return makeError("binary {0} runs past the end of the file",
                       bundle.binaries.size());
    bundle.binaries.push_back({record.chip, record.kind,
                               payload.take_front(record.size).str(),
                               record.resources});
    payload = payload.drop_front(record.size);
  }
  return bundle;
}
