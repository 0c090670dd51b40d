//===- Bundles.cpp - What a bundle holds, for C ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Handles.h"
#include "kiln/Bundle/Editing.h"
#include "kiln/Bundle/Errors.h"

using namespace kiln;
using namespace kiln::capi;
using namespace llvm;

static kiln_argument_kind getKind(Argument::Kind kind) {
  switch (kind) {
  case Argument::Kind::Pointer:
    return KILN_ARGUMENT_POINTER;
  case Argument::Kind::Scalar:
    return KILN_ARGUMENT_SCALAR;
  case Argument::Kind::Vector:
    return KILN_ARGUMENT_VECTOR;
  case Argument::Kind::Descriptor:
    return KILN_ARGUMENT_DESCRIPTOR;
  }
  llvm_unreachable("unknown kind of argument");
}

KernelView::KernelView(const Kernel &kernel, const Bundle &bundle)
    : info{kernel.name.c_str(), kernel.arguments.size()} {
  for (const Argument &argument : kernel.arguments) {
    const DType *dtype = argument.dtype.empty()
                             ? nullptr
                             : &cantFail(lookupDType(argument.dtype));
    uint64_t elementBytes = dtype ? dtype->getBytes() : 0;
    bool isVector = argument.kind == Argument::Kind::Vector;
    arguments.push_back(
        {.name = argument.name.c_str(),
         .kind = getKind(argument.kind),
         .type = dtype ? dtype->name.data() : "",
         .length = isVector ? argument.lanes : argument.rank,
         .divisibility = argument.divisibility,
         .min_bytes = SaturatingMultiply(argument.minElements, elementBytes),
         .max_bytes = argument.pointerRange ? static_cast<uint64_t>(maxIntN(
                                                  argument.pointerRange))
                                            : UINT64_MAX});
    valueBytes.push_back(argument.isAddress() ? sizeof(void *) : elementBytes);
    numLanes += isVector ? argument.lanes : 0;
  }
  for (const Constant &constant : kernel.specialization.constants)
    constants.push_back(
        {constant.name.c_str(),
         constantTexts.emplace_back(Constant::printValue(constant.value))
             .c_str(),
         constant.getInteger().value_or(0)});
  for (const KernelTarget &target : kernel.targets)
    if (runsByDefault(kernel, target))
      addTarget(target, bundle);
}

static EntryResources getResources(StringRef entry, const KernelTarget &target,
                                   const Bundle &bundle) {
  for (unsigned index : target.binaries)
    for (const EntryResources &resources : bundle.binaries[index].resources)
      if (resources.entry == entry)
        return resources;
  return {};
}

static uint32_t countWarps(const Variant &variant, StringRef chipName) {
  // A later release may have written the bundle, for a chip that is new in it.
  Expected<const Chip &> chip = lookupChip(chipName);
  if (errorToBool(chip.takeError()) || !variant.block)
    return 0;
  auto [x, y, z] = *variant.block;
  return divideCeil(x * y * z, chip->subgroupSize);
}

void KernelView::addTarget(const KernelTarget &target, const Bundle &bundle) {
  for (const Variant &variant : target.variants) {
    EntryResources resources = getResources(variant.entry, target, bundle);
    uint32_t dynamicBytes = variant.sharedBytes.getConstant().value_or(0);
    variants.push_back(
        {.target = target.chip.c_str(),
         .entry = variant.entry.c_str(),
         .warps = countWarps(variant, target.chip),
         .registers = resources.registers,
         .spill_bytes = resources.spillBytes,
         .shared_bytes = resources.staticSharedBytes + dynamicBytes,
         .tiles = variant.tiles.c_str()});
  }
  for (unsigned index : target.binaries) {
    const Binary &binary = bundle.binaries[index];
    binaries.push_back({binary.chip.c_str(),
                        stringifyBinaryKind(binary.kind).data(),
                        binary.bytes.data(), binary.bytes.size()});
  }
}

const kiln_variant &KernelView::getView(const Variant &variant) const {
  return *find_if(variants, [&](const kiln_variant &view) {
    return view.entry == variant.entry.c_str();
  });
}

FamilyView::FamilyView(const Family &family) {
  for (const Family::Member &member : family.getMembers())
    members.push_back(member.index);
  // The names are those of strings, and so end in a zero.
  for (const Family::Parameter &parameter : family.getParameters())
    parameters.push_back({parameter.name.data(), parameter.arguments.empty()});
  info = {.name = family.getName().data(),
          .parameter_count = parameters.size(),
          .members = members.data(),
          .member_count = members.size(),
          .has_grid = family.hasGrid(),
          .is_plain = family.isPlain()};
}

Contents::Contents(Bundle given)
    : bundle(std::move(given)), families(getFamilies(bundle)) {
  for (const Kernel &kernel : bundle.kernels)
    kernelViews.emplace_back(kernel, bundle);
  for (const Family &family : families)
    familyViews.emplace_back(family);
}

static kiln_bundle makeBundle(Bundle bundle) {
  return {std::make_shared<Contents>(std::move(bundle))};
}

kiln_error *kiln_bundle_from_memory(const void *data, size_t size,
                                    kiln_bundle **bundle) {
  return deliver(parseBundle({static_cast<const char *>(data), size}), bundle,
                 makeBundle);
}

kiln_error *kiln_bundle_from_file(const char *path, kiln_bundle **bundle) {
  return deliver(readBundle(path), bundle, makeBundle);
}

void kiln_bundle_destroy(kiln_bundle *bundle) { delete bundle; }

size_t kiln_bundle_kernel_count(const kiln_bundle *bundle) {
  return bundle->contents->kernelViews.size();
}

kiln_error *kiln_bundle_find_family(const kiln_bundle *bundle, const char *name,
                                    size_t *family) {
  const std::vector<Family> &all = bundle->contents->families;
  Expected<const Family &> found =
      StringRef(name).empty() && all.size() > 1
          ? makeError("there are several kernels, so a name is needed")
          : lookupFamily(all, name);
  *family = found ? &*found - all.data() : all.size();
  return toCError(found.takeError());
}

kiln_error *kiln_bundle_find_kernel(const kiln_bundle *bundle, const char *name,
                                    size_t *kernel) {
  *kernel = kiln_bundle_kernel_count(bundle);
  size_t position = 0;
  if (kiln_error *error = kiln_bundle_find_family(bundle, name, &position))
    return error;
  const kiln_family &family = *kiln_bundle_family(bundle, position);
  if (family.member_count > 1)
    return toCError(makeError(
        "'{0}' is a family of {1} specializations, which kiln_call takes",
        family.name, family.member_count));
  *kernel = family.members[0];
  return nullptr;
}

template <typename View>
static auto *getInfo(const std::deque<View> &views, size_t position) {
  return position < views.size() ? &views[position].info : nullptr;
}

/// Null past the end of the views, or of that view's `list`.
template <typename View, typename T>
static const T *getItem(const std::deque<View> &views, size_t view,
                        std::vector<T> View::*list, size_t position) {
  if (view >= views.size() || position >= (views[view].*list).size())
    return nullptr;
  return &(views[view].*list)[position];
}

const kiln_kernel *kiln_bundle_kernel(const kiln_bundle *bundle,
                                      size_t kernel) {
  return getInfo(bundle->contents->kernelViews, kernel);
}

const kiln_family *kiln_bundle_family(const kiln_bundle *bundle,
                                      size_t family) {
  return getInfo(bundle->contents->familyViews, family);
}

const kiln_parameter *kiln_bundle_parameter(const kiln_bundle *bundle,
                                            size_t family, size_t parameter) {
  return getItem(bundle->contents->familyViews, family, &FamilyView::parameters,
                 parameter);
}

const kiln_constant *kiln_bundle_constant(const kiln_bundle *bundle,
                                          size_t kernel, size_t constant) {
  return getItem(bundle->contents->kernelViews, kernel, &KernelView::constants,
                 constant);
}

const kiln_argument *kiln_bundle_argument(const kiln_bundle *bundle,
                                          size_t kernel, size_t argument) {
  return getItem(bundle->contents->kernelViews, kernel, &KernelView::arguments,
                 argument);
}

const kiln_variant *kiln_bundle_variant(const kiln_bundle *bundle,
                                        size_t kernel, size_t variant) {
  return getItem(bundle->contents->kernelViews, kernel, &KernelView::variants,
                 variant);
}

const kiln_binary *kiln_bundle_binary(const kiln_bundle *bundle, size_t kernel,
                                      size_t binary) {
  return getItem(bundle->contents->kernelViews, kernel, &KernelView::binaries,
                 binary);
}
