//===- BundleWriter.cpp - Writes a bundle's file --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "BundleFile.h"
#include "Manifest.h"
#include "kiln/Bundle/Family.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

#include <zstd.h>

using namespace kiln;
using namespace kiln::file;
using namespace llvm;

static bool readsDescriptorOptions(const Kernel &kernel) {
  for (const KernelTarget &target : kernel.targets)
    for (const Variant &variant : target.variants)
      for (const Param &param : variant.params)
        if (any_of(param.value.getInputs(),
                   std::mem_fn(&Expr::Input::isDescriptorOption)))
          return true;
  return false;
}

/// Whether a reader of the first version would launch `bundle` rightly.
static bool fitsFirstVersion(const Bundle &bundle) {
  return all_of(getFamilies(bundle), std::mem_fn(&Family::isPlain)) &&
         none_of(bundle.kernels, readsDescriptorOptions);
}

static std::string compressFrame(StringRef body) {
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(
      ZSTD_createCCtx(), ZSTD_freeCCtx);
  // One kernel's code for two chips is much alike, and may lie far apart.
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_enableLongDistanceMatching, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 7);
  std::string frame(ZSTD_compressBound(body.size()), 0);
  size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(),
                               body.data(), body.size());
  if (ZSTD_isError(size))
    report_bad_alloc_error(ZSTD_getErrorName(size));
  frame.resize(size);
  return frame;
}

std::string kiln::serializeBundle(const Bundle &bundle, bool compress) {
  compress |= !fitsFirstVersion(bundle);
  // Objects print with sorted keys.
  std::string body = formatv("{0}", toManifest(bundle));
  size_t manifestSize = body.size();
  for (const Binary &binary : bundle.binaries)
    body += binary.bytes;
  if (compress)
    body = compressFrame(body);

  std::string bytes;
  raw_string_ostream os(bytes);
  support::endian::Writer writer(os, endianness::little);
  os << magic;
  writer.write<uint32_t>(compress ? compressedVersion : 1);
  writer.write<uint32_t>(manifestSize);
  writer.write<uint64_t>(sizeof(Header) + body.size() + sizeof(Checksum));
  os << body;
  writer.write<Checksum>(xxh3_64bits(bytes));
  return bytes;
}
