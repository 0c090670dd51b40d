"""Configures lit, which supplies `config`."""

import os
import sys

import lit.formats

config.name = "Kiln"
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.suffixes = [".mlir", ".ttir", ".test"]
config.excludes = ["Inputs"]

config.environment["PATH"] = os.pathsep.join(
    [config.kiln_tools_dir, config.llvm_tools_dir, config.environment["PATH"]]
)
config.substitutions += [
    ("%python", sys.executable),
    ("%kiln_source_dir", config.kiln_source_dir),
]
