//===- Inspect.cpp - Showing what a bundle holds --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Inspect.h"

#include "Manifest.h"
#include "kiln/Bundle/Family.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace kiln;
using namespace llvm;

Occupancy kiln::estimateOccupancy(const Chip &chip, uint64_t blockThreads,
                                  unsigned registers, uint64_t sharedBytes) {
  if (blockThreads > chip.maxBlockThreads)
    return {0, 0, "threads"};
  uint64_t threads = alignTo(blockThreads, chip.subgroupSize);
  Occupancy result{UINT_MAX, 0, ""};
  auto limit = [&](StringRef resource, unsigned perCU, uint64_t perBlock) {
    if (perBlock == 0 || perCU / perBlock >= result.blocksPerCU)
      return;
    auto blocks = static_cast<unsigned>(perCU / perBlock);
    result = {
        blocks,
        static_cast<unsigned>(blocks * threads * 100 / chip.maxThreadsPerCU),
        resource};
  };
  limit("threads", chip.maxThreadsPerCU, threads);
  limit("blocks", chip.maxBlocksPerCU, 1);
  limit("registers", chip.registersPerCU, threads * registers);
  limit("shared memory", chip.sharedBytesPerCU,
        alignTo(sharedBytes, chip.sharedBytesStep) + chip.reservedSharedBytes);
  return result;
}

namespace {
/// What is known about a variant beyond its plan.
struct Figures {
  const EntryResources *resources = nullptr;
  std::optional<Occupancy> occupancy;
};
} // namespace

static Figures getFigures(const Bundle &bundle, const KernelTarget &target,
                          const Variant &variant) {
  Figures figures;
  for (unsigned index : reverse(target.binaries))
    for (const EntryResources &resources : bundle.binaries[index].resources)
      if (resources.entry == variant.entry)
        figures.resources = &resources;

  Expected<const Chip &> chip = lookupChip(target.chip);
  std::optional<int64_t> sharedBytes = variant.sharedBytes.getConstant();
  if (errorToBool(chip.takeError()) || !figures.resources || !variant.block ||
      !sharedBytes)
    return figures;
  auto [x, y, z] = *variant.block;
  figures.occupancy =
      estimateOccupancy(*chip, SaturatingMultiply<uint64_t>(uint64_t(x) * y, z),
                        figures.resources->registers,
                        static_cast<uint64_t>(*sharedBytes) +
                            figures.resources->staticSharedBytes);
  return figures;
}

static void addFigures(const Figures &figures, json::Object &variant) {
  if (const EntryResources *resources = figures.resources) {
    variant["registers"] = resources->registers;
    variant["spill_bytes"] = resources->spillBytes;
    variant["static_shared_bytes"] = resources->staticSharedBytes;
  }
  if (const std::optional<Occupancy> &occupancy = figures.occupancy)
    variant["occupancy"] =
        json::Object{{"blocks_per_unit", occupancy->blocksPerCU},
                     {"percent", occupancy->percent},
                     {"limited_by", occupancy->limitedBy}};
}

/// The manifest, with each variant's figures beside its plan.
static void printJSON(const Bundle &bundle, raw_ostream &os) {
  auto list = [](json::Value &parent, StringRef key) -> json::Array & {
    return *parent.getAsObject()->getArray(key);
  };
  json::Value manifest = toManifest(bundle);
  for (auto [kernel, kernelJSON] :
       zip(bundle.kernels, list(manifest, "kernels")))
    for (auto [target, targetJSON] :
         zip(kernel.targets, list(kernelJSON, "targets")))
      for (auto [variant, variantJSON] :
           zip(target.variants, list(targetJSON, "variants")))
        addFigures(getFigures(bundle, target, variant),
                   *variantJSON.getAsObject());
  for (json::Value &kernel : list(manifest, "kernels"))
    kernel.getAsObject()->erase("notes");
  json::Array families;
  for (const Family &family : getFamilies(bundle))
    families.push_back(json::Object{
        {"name", json::fixUTF8(family.getName())},
        {"kernels",
         json::Array(map_range(family.getMembers(),
                               std::mem_fn(&Family::Member::index)))},
        {"parameters",
         json::Array(map_range(family.getParameters(),
                               [](const Family::Parameter &parameter) {
                                 return json::fixUTF8(parameter.name);
                               }))}});
  (*manifest.getAsObject())["families"] = std::move(families);
  os << formatv("{0:2}\n", manifest);
}

using Row = SmallVector<std::string, 4>;

static void printRows(ArrayRef<Row> rows, unsigned indent, raw_ostream &os) {
  SmallVector<size_t> widths;
  for (const Row &row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (auto [width, cell] : zip(widths, row))
      width = std::max(width, cell.size());
  }
  for (const Row &row : rows) {
    std::string line;
    for (auto [width, cell] : zip(widths, row))
      line += cell + std::string(width + 2 - cell.size(), ' ');
    os.indent(indent) << StringRef(line).rtrim() << "\n";
  }
}

static std::string describeHints(const Argument &argument) {
  SmallVector<std::string> hints;
  if (argument.divisibility != 1)
    hints.push_back(formatv("multiple of {0}", argument.divisibility));
  if (argument.pointerRange != 0)
    hints.push_back(formatv("under 2^{0} bytes", argument.pointerRange - 1));
  if (argument.minElements != 0)
    hints.push_back(formatv("at least {0} elements", argument.minElements));
  return join(hints, ", ");
}

static std::string describeParam(const Param &param) {
  if (param.kind == Param::Kind::Argument)
    return Expr::arg(param.index).str();
  if (const TensorMap &map = param.map; param.kind == Param::Kind::TensorMap)
    return formatv("tensor_map({0}, {1}-byte elements, sizes [{2}], strides "
                   "[{3}], box [{4}], swizzle {5}{6})",
                   map.address, map.elementBytes, iterator_range(map.sizes),
                   iterator_range(map.strides), iterator_range(map.box),
                   map.swizzle,
                   map.roundsToTF32.getConstant() == 0
                       ? ""
                       : ", tf32 if " + map.roundsToTF32.str());
  return formatv("{0} {1}", param.kind == Param::Kind::I32 ? "i32" : "i64",
                 param.value);
}

static void printVariant(const Variant &variant, const Figures &figures,
                         raw_ostream &os) {
  SmallVector<Row> rows;
  auto add = [&](const char *label, const char *format, const auto &...values) {
    rows.push_back({label, formatv(format, values...)});
  };
  add("guard", "{0}", variant.guard);
  add("grid", "{0}, {1}, {2}", variant.grid[0], variant.grid[1],
      variant.grid[2]);
  add("largest grid", "{0}", iterator_range(variant.maxGrid));
  if (variant.block)
    add("block", "{0}", iterator_range(*variant.block));
  else
    add("block", "given at launch");
  if (variant.cluster)
    add("cluster", "{0}", iterator_range(*variant.cluster));
  if (!variant.tiles.empty())
    add("tiles", "{0}", variant.tiles);
  add("parameters", "{0}",
      join(map_range(variant.params, describeParam), ", "));
  if (variant.cooperative)
    add("cooperative", "yes");
  if (variant.pdl)
    add("pdl", "yes");
  add("dynamic shared", "{0} bytes", variant.sharedBytes);
  if (const EntryResources *resources = figures.resources) {
    add("static shared", "{0} bytes", resources->staticSharedBytes);
    add("registers", "{0}", resources->registers);
    add("spills", "{0} bytes", resources->spillBytes);
  }
  if (const std::optional<Occupancy> &occupancy = figures.occupancy)
    add("occupancy", "{0}% ({1} blocks per compute unit, limited by {2})",
        occupancy->percent, occupancy->blocksPerCU, occupancy->limitedBy);
  os << "    entry " << variant.entry << "\n";
  printRows(rows, 6, os);
}

static void printSpecialization(const Family &family,
                                const Family::Member &member, raw_ostream &os) {
  const Kernel &kernel = *member.kernel;
  const Specialization &specialization = kernel.specialization;
  SmallVector<std::string> constants, choices, keys, grid;
  for (const Constant &constant : specialization.constants)
    (constant.role == Constant::Role::Chosen ? choices : constants)
        .push_back(constant.name + "=" + Constant::printValue(constant.value));
  if (family.isNumbered())
    constants.push_back(family.getParameters().back().name.str() + "=" +
                        Constant::printValue(member.folded.back().value));
  for (TuningKey key : specialization.tunedFor)
    keys.push_back(kernel.print(Expr::arg(key.argument)) + "=" +
                   itostr(key.value));
  if (specialization.grid)
    for (const Expr &size : *specialization.grid)
      grid.push_back(kernel.print(size));

  SmallVector<Row> rows;
  auto add = [&](const char *label, ArrayRef<std::string> items) {
    if (!items.empty())
      rows.push_back({label, join(items, ", ")});
  };
  add("constants", constants);
  add("choices", choices);
  add("tuned for", keys);
  if (specialization.guard.getConstant() != 1)
    add("guard", kernel.print(specialization.guard));
  add("programs", grid);
  printRows(rows, 2, os);
}

static void printKernel(const Bundle &bundle, const Family &family,
                        const Family::Member &member, raw_ostream &os) {
  const Kernel &kernel = *member.kernel;
  os << "kernel " << kernel.name;
  if (family.getMembers().size() > 1)
    os << " #" << &member - family.getMembers().data();
  os << "\n";
  printSpecialization(family, member, os);
  os << "  arguments\n";
  SmallVector<Row> rows;
  for (auto [index, argument] : enumerate(kernel.arguments))
    rows.push_back({std::to_string(index), argument.name,
                    argument.getTypeName(), describeHints(argument)});
  printRows(rows, 4, os);

  for (const KernelTarget &target : kernel.targets) {
    os << "  target " << target.chip << (target.tuning.empty() ? "" : " with ")
       << target.tuning << ": ";
    interleaveComma(target.binaries, os, [&](unsigned index) {
      const Binary &binary = bundle.binaries[index];
      os << stringifyBinaryKind(binary.kind) << " of " << binary.bytes.size()
         << " bytes";
    });
    os << "\n";
    for (const Variant &variant : target.variants)
      printVariant(variant, getFigures(bundle, target, variant), os);
  }
}

static void printFamily(const Bundle &bundle, const Family &family,
                        raw_ostream &os) {
  if (!family.isPlain()) {
    os << "family " << family.getName() << "(";
    interleaveComma(family.getParameters(), os,
                    [&](const Family::Parameter &parameter) {
                      os << (parameter.name.empty() ? "_" : parameter.name);
                    });
    os << (family.hasGrid() ? ")\n\n" : "), on the caller's grid\n\n");
  }
  interleave(
      family.getMembers(), os,
      [&](const Family::Member &member) {
        printKernel(bundle, family, member, os);
      },
      "\n");
}

void kiln::printBundle(const Bundle &bundle, InspectFormat format,
                       raw_ostream &os) {
  if (format == InspectFormat::JSON)
    printJSON(bundle, os);
  else
    interleave(
        getFamilies(bundle), os,
        [&](const Family &family) { printFamily(bundle, family, os); }, "\n");
}
