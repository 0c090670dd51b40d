"""Configures lit, which supplies `config`."""

import os
import shutil

import lit.formats

config.name = "Kiln"
config.test_format = lit.formats.ShTest()
config.test_source_root = os.path.dirname(__file__)
config.suffixes = [".mlir", ".ttir", ".test"]
config.excludes = ["Inputs"]

config.environment["PATH"] = os.pathsep.join(
    [config.kiln_tools_dir, config.llvm_tools_dir, config.environment["PATH"]]
)
config.environment["PYTHONPATH"] = config.kiln_source_dir
config.environment["KILN_BIN"] = config.kiln_tools_dir
if "CUDA_HOME" in os.environ:
    config.environment["CUDA_HOME"] = os.environ["CUDA_HOME"]

# Tests need numpy, which utils/setup.sh installs into .venv.
venv = os.path.join(config.kiln_source_dir, ".venv", "bin")
config.substitutions += [
    ("%python", shutil.which("python3", path=venv) or "python3"),
    ("%with_stand_ins", f"env LD_LIBRARY_PATH={config.test_exec_root}/stand-ins"),
    ("%libraries", os.path.join(os.path.dirname(config.kiln_tools_dir), "lib")),
    ("%kiln_source_dir", config.kiln_source_dir),
]
