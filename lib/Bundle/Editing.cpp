//===- Editing.cpp - Making bundles from bundles --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Bundle/Editing.h"

#include "ExprSyntax.h"
#include "Manifest.h"
#include "kiln/Bundle/Errors.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <map>

using namespace kiln;
using namespace llvm;

void kiln::dropUnusedBinaries(Bundle &bundle) {
  std::vector<Binary> used;
  std::vector<std::optional<unsigned>> places(bundle.binaries.size());
  for (Kernel &kernel : bundle.kernels) {
    for (KernelTarget &target : kernel.targets) {
      for (unsigned &index : target.binaries) {
        std::optional<unsigned> &place = places[index];
        if (!place) {
          place = used.size();
          used.push_back(std::move(bundle.binaries[index]));
        }
        index = *place;
      }
    }
  }
  bundle.binaries = std::move(used);
}

std::string kiln::getIdentity(const Kernel &kernel) {
  return formatv(
      "{0}", toManifest(Kernel{
                 kernel.name, kernel.arguments, {}, kernel.specialization}));
}

/// Moves the targets of `later` to `kernel`, unless that would replace code
/// which may do something else.
static bool absorb(Kernel &kernel, Kernel &later) {
  auto isReplaced = [&](const KernelTarget &target) {
    return std::ranges::count(later.targets, target.chip, &KernelTarget::chip);
  };
  auto isLost = [&](const KernelTarget &target) {
    return isReplaced(target) &&
           !std::ranges::count(later.targets, target.binaries,
                               &KernelTarget::binaries);
  };
  if (kernel.specialization.origin.empty() && any_of(kernel.targets, isLost))
    return false;
  std::erase_if(kernel.targets, isReplaced);
  llvm::move(later.targets, std::back_inserter(kernel.targets));
  return true;
}

Bundle kiln::mergeBundles(std::vector<Bundle> bundles) {
  Bundle merged;
  for (Bundle &bundle : bundles) {
    for (Kernel &kernel : bundle.kernels)
      for (KernelTarget &target : kernel.targets)
        for (unsigned &index : target.binaries)
          index += merged.binaries.size();
    llvm::move(bundle.binaries, std::back_inserter(merged.binaries));
  }

  std::map<std::tuple<StringRef, BinaryKind, StringRef>, unsigned> firstCopies;
  StringMap<SmallVector<size_t, 1>> alike;
  for (Bundle &bundle : bundles) {
    for (Kernel &kernel : bundle.kernels) {
      for (KernelTarget &target : kernel.targets) {
        for (unsigned &index : target.binaries) {
          const Binary &binary = merged.binaries[index];
          index =
              firstCopies
                  .try_emplace({binary.chip, binary.kind, binary.bytes}, index)
                  .first->second;
        }
      }
      SmallVectorImpl<size_t> &earlier = alike[getIdentity(kernel)];
      if (any_of(earlier, [&](size_t place) {
            return absorb(merged.kernels[place], kernel);
          }))
        continue;
      earlier.push_back(merged.kernels.size());
      merged.kernels.push_back(std::move(kernel));
    }
  }
  dropUnusedBinaries(merged);
  return merged;
}

void kiln::filterTargets(
    Bundle &bundle,
    function_ref<bool(const Kernel &, const KernelTarget &)> keep) {
  for (Kernel &kernel : bundle.kernels) {
    std::vector<KernelTarget> kept;
    copy_if(kernel.targets, std::back_inserter(kept),
            [&](const KernelTarget &target) { return keep(kernel, target); });
    kernel.targets = std::move(kept);
  }
  std::erase_if(bundle.kernels,
                [](const Kernel &kernel) { return kernel.targets.empty(); });
  dropUnusedBinaries(bundle);
}

bool kiln::runsByDefault(const Kernel &kernel, const KernelTarget &target) {
  return &*std::ranges::find(kernel.targets, target.chip,
                             &KernelTarget::chip) == &target;
}

template <Constant::Role Role>
static Error setConstant(Kernel &kernel, StringRef text) {
  StringRef name = text.split('=').first.trim();
  if (name.empty() || !text.contains('='))
    return makeError("a constant is NAME=VALUE");
  if (std::ranges::count(kernel.arguments, name, &Argument::name))
    return makeError("'{0}' is an argument of the IR, not a constant", name);
  kernel.specialization.origin.clear();
  std::vector<Constant> &constants = kernel.specialization.constants;
  auto known = std::ranges::find(constants, name, &Constant::name);
  Constant::Value value = Constant::parseValue(text.split('=').second.trim());
  if (known == constants.end())
    constants.push_back({name.str(), std::move(value), Role});
  else if (known->value == value)
    known->role = Role;
  else
    return makeError("the kernel was made with {0}={1}", name,
                     Constant::printValue(known->value));
  return Error::success();
}

static Expected<Expr> lookupName(const Kernel &kernel, StringRef name) {
  SmallVector<StringRef> names;
  for (const Argument &argument : kernel.arguments)
    names.push_back(argument.name);
  append_range(names, kernel.specialization.gridInputs);
  if (const StringRef *found = find(names, name); found != names.end())
    return Expr::arg(found - names.begin());
  for (const Constant &constant : kernel.specialization.constants) {
    if (constant.name == name && constant.getInteger())
      return Expr(*constant.getInteger());
    if (constant.name == name)
      return makeError("the constant '{0}' is not an integer", name);
    names.push_back(constant.name);
  }
  llvm::erase(names, "");
  return makeError("nothing is called '{0}'; {1}", name,
                   names.empty() ? "the arguments have no names, but arg(0) "
                                   "is the first"
                                 : "the names are " + join(names, ", "));
}

static Expected<SmallVector<Expr, 0>> parseWithNames(const Kernel &kernel,
                                                     StringRef text) {
  return parseExprs(text,
                    [&](StringRef name) { return lookupName(kernel, name); });
}

static Error addGuard(Kernel &kernel, StringRef text) {
  Expected<SmallVector<Expr, 0>> conditions = parseWithNames(kernel, text);
  if (!conditions)
    return conditions.takeError();
  kernel.specialization.origin.clear();
  for (const Expr &condition : *conditions)
    kernel.specialization.guard = kernel.specialization.guard && condition;
  return verifyKernel(kernel);
}

static Error setGrid(Kernel &kernel, StringRef text) {
  Expected<SmallVector<Expr, 0>> sizes = parseWithNames(kernel, text);
  if (!sizes)
    return sizes.takeError();
  if (sizes->size() > 3)
    return makeError("a grid has one to three sizes, not {0}", sizes->size());
  sizes->resize(3, 1);
  Specialization &specialization = kernel.specialization;
  specialization.grid = {(*sizes)[0], (*sizes)[1], (*sizes)[2]};
  auto readsInput = [&](const Expr &size) {
    return any_of(size.getInputs(), [&](Expr::Input input) {
      return input.argument >= kernel.arguments.size();
    });
  };
  if (none_of(*sizes, readsInput))
    specialization.gridInputs.clear();
  return verifyKernel(kernel);
}

ArrayRef<Description> kiln::getDescriptions() {
  static constexpr Description descriptions[] = {
      {"constant", "kiln.constants", setConstant<Constant::Role::Fixed>},
      {"choice", "kiln.choices", setConstant<Constant::Role::Chosen>},
      {"guard", "kiln.guard", addGuard},
      {"grid", "kiln.grid", setGrid}};
  return descriptions;
}
