//===- ObjectFile.cpp - Bytes as an ELF object ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Data needs no relocation, so this needs none of LLVM's code generators for
// CPUs.
//
//===----------------------------------------------------------------------===//

#include "ObjectFile.h"

#include "kiln/Bundle/Errors.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace llvm::ELF;

#if defined(__x86_64__)
static constexpr uint16_t machine = EM_X86_64;
#elif defined(__AARCH64EL__)
static constexpr uint16_t machine = EM_AARCH64;
#else
static constexpr uint16_t machine = EM_NONE;
#endif

template <typename T>
static StringRef asBytes(const T &value) {
  return {reinterpret_cast<const char *>(&value), sizeof(value)};
}

Expected<std::string> kiln::getObjectFile(StringRef symbol, StringRef bytes) {
  if (machine == EM_NONE)
    return makeError(
        "objects are written for x86-64 and AArch64; use --emit c");
  enum : uint16_t { Null, Data, Symbols, Stack, Names, NumSections };
  constexpr uint64_t alignment = 8;

  std::string names(1, 0), file(sizeof(Elf64_Ehdr), 0);
  auto addName = [&](const Twine &name) -> uint32_t {
    size_t offset = names.size();
    names += name.str() + '\0';
    return offset;
  };
  auto addBytes = [&](StringRef contents) {
    size_t offset = alignTo(file.size(), alignment);
    file.resize(offset);
    file += contents;
    return offset;
  };
  auto addSection = [&](uint32_t name, uint32_t type, StringRef contents) {
    return Elf64_Shdr{
        name, type, 0,         0, addBytes(contents), contents.size(),
        0,    0,    alignment, 0};
  };

  uint64_t size = bytes.size();
  constexpr uint8_t global = STB_GLOBAL << 4 | STT_OBJECT;
  const Elf64_Sym symbols[] = {
      {},
      {addName(symbol + "_size"), global, STV_DEFAULT, Data, 0, sizeof(size)},
      {addName(symbol), global, STV_DEFAULT, Data, sizeof(size), size}};
  Elf64_Shdr sections[NumSections] = {};
  sections[Data] = addSection(addName(".rodata"), SHT_PROGBITS,
                              (asBytes(size) + bytes).str());
  sections[Data].sh_flags = SHF_ALLOC;
  sections[Symbols] =
      addSection(addName(".symtab"), SHT_SYMTAB, asBytes(symbols));
  sections[Symbols].sh_link = Names;
  sections[Symbols].sh_info = 1; // The first global symbol.
  sections[Symbols].sh_entsize = sizeof(Elf64_Sym);
  // Without this section, a linker makes the program's stack executable.
  sections[Stack] = addSection(addName(".note.GNU-stack"), SHT_PROGBITS, "");
  uint32_t lastName = addName(".strtab");
  sections[Names] = addSection(lastName, SHT_STRTAB, names);

  Elf64_Ehdr header{};
  std::memcpy(header.e_ident, ElfMagic, std::strlen(ElfMagic));
  header.e_ident[EI_CLASS] = ELFCLASS64;
  header.e_ident[EI_DATA] = ELFDATA2LSB;
  header.e_ident[EI_VERSION] = header.e_version = EV_CURRENT;
  header.e_type = ET_REL;
  header.e_machine = machine;
  header.e_shoff = addBytes(asBytes(sections));
  header.e_ehsize = sizeof(header);
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = NumSections;
  header.e_shstrndx = Names;
  return file.replace(0, sizeof(header), asBytes(header));
}
