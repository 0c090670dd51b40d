//===- SharedFlags.cpp - The flags of both compile and run ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Driver.h"

#include "llvm/Support/FormatVariadic.h"

using namespace kiln;
using namespace kiln::driver;
using namespace mlir;
namespace cl = llvm::cl;

std::vector<Setting> &driver::getSettings() {
  static std::vector<Setting> settings;
  return settings;
}

namespace {

/// A flag of both `compile` and `run`. Its meaning is `Request::set`'s, as it
/// is for the libraries' options.
template <typename T>
struct SharedFlag : cl::opt<T> {
  template <typename... Modifiers>
  SharedFlag(StringRef name, StringRef description,
             const Modifiers &...modifiers)
      : cl::opt<T>(name, cl::desc(description), cl::cat(getCategory()),
                   cl::sub(getCompileCommand()), cl::sub(getRunCommand()),
                   modifiers...) {
    this->setCallback([name](const T &value) {
      getSettings().push_back({name.str(), llvm::formatv("{0}", value)});
    });
  }
};

} // namespace

static SharedFlag<unsigned>
    numWarps("num-warps", "Warps for each program (default: Kiln's choice)",
             cl::value_desc("N"));
static SharedFlag<unsigned>
    numStages("num-stages", "The most stages that a pipelined loop may have",
              cl::value_desc("N"));
static SharedFlag<std::string>
    request("request", "Fields of the plan, such as 'transfer=async,blocks=2'",
            cl::value_desc("FIELDS"));
static SharedFlag<bool>
    tcgen05("tcgen05", "Use Blackwell's tensor memory, which no GPU has run");
static SharedFlag<bool> noFMA("no-fma",
                              "Do not fuse multiplications and additions");
static SharedFlag<bool> noFTZ("no-ftz",
                              "Keep subnormal numbers in exp2, sqrt and rsqrt");
static SharedFlag<bool> noLineInfo("no-line-info",
                                   "Leave the source lines out of the code");
static SharedFlag<bool>
    pdl("pdl", "Let a launch overlap the end of the one before it");
static SharedFlag<bool> cooperative("cooperative",
                                    "Keep all blocks of a launch resident");
static SharedFlag<bool>
    plainABI("plain-abi", "One entry point, with exactly the IR's arguments");
static SharedFlag<bool>
    remarks("remarks", "Say what each load, store and dot became, and why");
static SharedFlag<std::string> ptxasPath("ptxas", "The PTX assembler",
                                         cl::value_desc("PATH"));
static SharedFlag<std::string>
    libdevicePath("libdevice", "NVIDIA's math library", cl::value_desc("PATH"));
static SharedFlag<std::string> lldPath("lld", "The linker for AMD's code",
                                       cl::value_desc("PATH"));
static SharedFlag<std::string>
    deviceLibsPath("device-libs", "The folder of AMD's ocml.bc and ockl.bc",
                   cl::value_desc("DIR"));
static SharedFlag<std::string> oclocPath("ocloc", "Intel's offline compiler",
                                         cl::value_desc("PATH"));
static SharedFlag<std::string> libclcPath("libclc", "The math library for vISA",
                                          cl::value_desc("PATH"));
static SharedFlag<bool>
    viaVISA("via-visa", "Make zebins from Kiln's own vISA, not from SPIR-V");
static SharedFlag<std::string>
    e4m3("e4m3", "What f8E4M3FNUZ means in IR from Triton 3.1 or older",
         cl::value_desc("fn|fnuz"));

FailureOr<Request> driver::readSharedFlags() {
  Request request;
  for (const auto &[name, value] : getSettings())
    if (failed(report(request.set(name, value))))
      return failure();
  return request;
}
