//===- Request.cpp - All that one compilation is asked for ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "kiln/Compiler/Request.h"
#include "kiln/Bundle/Editing.h"
#include "kiln/Bundle/Errors.h"
#include "kiln/Dialect/Tile/IR/Tile.h"
#include "kiln/Target/Backend.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Path.h"

using namespace kiln;
using namespace mlir;
using llvm::Error;

static constexpr Format formats[] = {
    {"bundle", ".kiln"},
    {"header", ".h"},
    {"declarations", ".h"},
    {"c", ".c"},
    {"object", ".o"},
    {"gpu", ".mlir"},
    {"llvm", ".ll", OutputKind::LLVM},
    {"ptx", ".ptx", OutputKind::PTX},
    {"cubin", ".cubin", OutputKind::Cubin},
    {"amdgcn", ".amdgcn", OutputKind::AMDGCN},
    {"hsaco", ".hsaco", OutputKind::HSACO},
    {"spirv", ".spv", OutputKind::SPIRV},
    {"visa", ".visaasm", OutputKind::VISA},
    {"zebin", ".zebin", OutputKind::Zebin},
};

const Format &kiln::getFormatOfFile(StringRef path) {
  for (const Format &format : formats)
    if (format.extension == llvm::sys::path::extension(path))
      return format;
  return formats[0];
}

static Error setFormat(Request &request, StringRef name) {
  request.format = std::ranges::find(formats, name, &Format::name);
  if (request.format != std::end(formats))
    return Error::success();
  auto names = llvm::map_range(formats, [](const Format &f) { return f.name; });
  return makeError("unknown --emit '{0}'; the kinds are {1}", name,
                   llvm::join(names, ", "));
}

static Error setChips(Request &request, StringRef names) {
  request.chips.clear();
  for (StringRef name : llvm::split(names, ',')) {
    llvm::Expected<const Chip &> chip = lookupChip(name.trim());
    if (!chip)
      return chip.takeError();
    request.chips.insert(&*chip);
  }
  return Error::success();
}

/// Adds the fields of a `#tile.plan` to those that `request` has.
static Error addToPlan(tile::Plan &request, StringRef fields) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<tile::TileDialect>();
  std::string problem;
  ScopedDiagnosticHandler handler(
      &context, [&](Diagnostic &diagnostic) { problem = diagnostic.str(); });
  Attribute plan =
      parseAttribute(("#tile.plan<" + fields + ">").str(), &context);
  if (!plan)
    return makeError("--request cannot be '{0}': {1}", fields, problem);
  request = overlay(request, cast<tile::PlanAttr>(plan).getValue());
  return Error::success();
}

static bool *findSwitch(CompileOptions &options, StringRef name) {
  return llvm::StringSwitch<bool *>(name)
      .Case("cooperative", &options.cooperative)
      .Case("pdl", &options.pdl)
      .Case("plain-abi", &options.plainABI)
      .Case("remarks", &options.remarks)
      .Case("tune", &options.tune)
      .Case("via-visa", &options.target.viaVISA)
      .Default(nullptr);
}

static std::string *findText(Request &request, StringRef name) {
  TargetOptions &target = request.options.target;
  return llvm::StringSwitch<std::string *>(name)
      .Case("name", &request.name)
      .Case("prefix", &request.prefix)
      .Case("device-libs", &target.deviceLibsPath)
      .Case("libclc", &target.libclcPath)
      .Case("libdevice", &target.libdevicePath)
      .Case("lld", &target.lldPath)
      .Case("ocloc", &target.oclocPath)
      .Case("ptxas", &target.ptxasPath)
      .Default(nullptr);
}

Error Request::set(StringRef option, StringRef value) {
  auto require = [&](bool isValid, StringRef expected) -> Error {
    if (isValid)
      return Error::success();
    return makeError("--{0} must be {1}, not {2}", option, expected,
                     value.empty() ? "empty" : value);
  };
  auto setSwitch = [&](bool &flag, bool whenOn) {
    flag = (value != "false") == whenOn;
    return require(value.empty() || value == "true" || value == "false",
                   "true or false");
  };
  unsigned number = 0;
  bool isNumber = llvm::to_integer(value, number, 10);

  if (bool *flag = findSwitch(options, option))
    return setSwitch(*flag, true);
  if (option == "no-fma")
    return setSwitch(options.allowFma, false);
  if (option == "no-ftz")
    return setSwitch(options.allowFtz, false);
  if (option == "no-line-info")
    return setSwitch(options.target.lineInfo, false);
  if (std::string *text = findText(*this, option)) {
    *text = value;
    return Error::success();
  }
  if (option == "compress")
    return setSwitch(compress, true);
  if (option == "kernel") {
    for (StringRef kernel : llvm::split(value, ','))
      kernels.emplace_back(kernel.trim());
    return Error::success();
  }
  if (std::ranges::count(getDescriptions(), option, &Description::flag)) {
    descriptions.emplace_back(option, value);
    return Error::success();
  }
  if (option == "target")
    return setChips(*this, value);
  if (option == "emit")
    return setFormat(*this, value);
  if (option == "num-warps") {
    options.request.warps = number;
    return require(llvm::isPowerOf2_32(number) && number <= 1024,
                   "a power of two that fits a block");
  }
  if (option == "num-stages") {
    options.request.stages = std::clamp(number, 1U, 255U);
    return require(isNumber, "a number");
  }
  if (option == "tcgen05") {
    bool isOn = false;
    Error error = setSwitch(isOn, true);
    if (isOn)
      options.request.mma = tile::MmaFamily::Tcgen05;
    else if (options.request.mma == tile::MmaFamily::Tcgen05)
      options.request.mma.reset();
    return error;
  }
  if (option == "request")
    return addToPlan(options.request, value);
  if (option == "e4m3") {
    import.e4m3 = value == "fn" ? E4M3Format::FN : E4M3Format::FNUZ;
    return require(value == "fn" || value == "fnuz", "fn or fnuz");
  }
  return makeError("unknown option '{0}'; the options are the flags of 'kiln "
                   "compile', without their dashes",
                   option);
}
