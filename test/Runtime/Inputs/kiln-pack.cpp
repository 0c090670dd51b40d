//===- kiln-pack.cpp - Makes bundles for tests ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// kiln-pack OUT MANIFEST BINARY...
//
// Tests of the runtimes then need no compiler. The manifest leaves out the
// binaries' sizes.
//
//===----------------------------------------------------------------------===//

#include "../../../lib/Bundle/Manifest.h"
#include "kiln/Bundle/Files.h"
#include "kiln/Bundle/JSON.h"

using namespace kiln;

int main(int argc, char **argv) {
  llvm::ExitOnError check("kiln-pack: ");
  auto read = [&](int index) {
    return check(readFile(index < argc ? argv[index] : ""))->getBuffer().str();
  };
  Bundle bundle = check(fromManifest(check(parseJSON(read(2))), ""));
  int index = 3;
  for (Binary &binary : bundle.binaries)
    binary.bytes = read(index++);
  check(writeFile(argv[1], serializeBundle(bundle)));
}
