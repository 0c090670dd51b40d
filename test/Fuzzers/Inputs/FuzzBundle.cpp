//===- FuzzBundle.cpp - Fuzzes the reader of bundles, and their plans -----===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fuzzer.h"
#include "kiln/Bundle/Family.h"
#include "kiln/Bundle/Header.h"
#include "kiln/Bundle/Inspect.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

using namespace kiln;

static void plan(const Kernel &kernel, const KernelTarget &target) {
  static constexpr std::array<int64_t, 8> sizes{64, 1, 1, 1, 1, 1, 1, 1};
  std::vector<ArgumentValue> values;
  for (const Argument &argument : kernel.arguments) {
    llvm::ArrayRef<int64_t> view =
        llvm::ArrayRef(sizes).take_front(argument.rank);
    values.push_back({.bits = 256, .shape = view, .strides = view});
  }
  // A valid plan may ask for billions of launches.
  int numLeft = 16;
  auto count = [&](const HardwareLaunch &) -> llvm::Error {
    return --numLeft ? llvm::Error::success()
                     : llvm::createStringError("enough");
  };
  llvm::consumeError(planLaunch(kernel.arguments, target.variants,
                                {.grid = {3, 2, 1}, .values = values}, count));
}

static void call(const Family &family) {
  std::vector<CallValue> values;
  for (const Family::Parameter &parameter : family.getParameters()) {
    bool isAddress =
        !parameter.arguments.empty() && parameter.arguments[0]->isAddress();
    values.push_back({.kind = isAddress ? CallValue::Kind::Pointer
                                        : CallValue::Kind::Integer,
                      .data = {256}});
  }
  Family::Choice choice;
  if (llvm::errorToBool(family.choose(
          llvm::to_vector(llvm::make_pointer_range(family.getMembers())),
          [&](const Family::Member &) { return llvm::ArrayRef(values); },
          choice)))
    return;
  if (const Kernel &kernel = *choice.member->kernel; kernel.specialization.grid)
    llvm::consumeError(
        computeGrid(kernel, {.values = choice.values}).takeError());
}

void kiln::fuzz(llvm::StringRef input) {
  llvm::consumeError(parseBundle(input).takeError());

  // No mutation would get past the checksum.
  std::string bytes = input.str();
  llvm::StringRef covered =
      input.drop_back(std::min(input.size(), sizeof(uint64_t)));
  if (!covered.empty())
    llvm::support::endian::write64le(&bytes[covered.size()],
                                     llvm::xxh3_64bits(covered));
  std::optional<Bundle> bundle = llvm::expectedToOptional(parseBundle(bytes));
  if (!bundle)
    return;
  printBundle(*bundle, InspectFormat::Table, llvm::nulls());
  for (const Kernel &kernel : bundle->kernels)
    for (const KernelTarget &target : kernel.targets)
      plan(kernel, target);
  llvm::for_each(getFamilies(*bundle), call);
  Embedding(*bundle, "fuzz").getDeclarations();
}
