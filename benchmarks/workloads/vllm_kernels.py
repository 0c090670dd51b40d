"""Imports vLLM's files of Triton kernels without the rest, which is built for one PyTorch."""

import importlib
import importlib.abc
import importlib.util
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import torch
import triton


class _Mocker(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Mocks each module of vLLM that does not start with `kept`."""

    def __init__(self, kept: str) -> None:
        spec = PathFinder.find_spec("vllm")
        if not spec or not spec.origin:
            raise ModuleNotFoundError("No module named 'vllm'")
        self.kept, self.site = kept, Path(spec.origin).parents[1]

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        is_mocked = name.partition(".")[0] == "vllm" and not name.startswith(self.kept)
        return ModuleSpec(name, self) if is_mocked else None

    def create_module(self, spec: ModuleSpec) -> Any:
        folder = self.site.joinpath(*spec.name.split("."))
        module = MagicMock(__path__=[str(folder)], triton=triton, tl=triton.language)
        module.configure_mock(FusedMoEPermuteExpertsUnpermute=object, VLLM_TUNED_CONFIG_FOLDER=None)
        module.get_config.return_value = None
        platform = module.current_platform
        platform.simple_compile_backend = "eager"
        platform.is_rocm.return_value = platform.is_fp8_fnuz.return_value = False
        platform.fp8_dtype.return_value = torch.float8_e4m3fn
        platform.get_device_name = torch.cuda.get_device_name
        return module

    def exec_module(self, module: object) -> None:
        pass


def load(name: str, *, with_siblings: bool = False) -> Any:
    """Call this once in a process."""
    name = f"vllm.{name}"
    sys.meta_path.insert(0, _Mocker(name.rpartition(".")[0] + "." if with_siblings else name))
    return importlib.import_module(name)
