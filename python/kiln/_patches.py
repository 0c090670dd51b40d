"""Replaces parts of other libraries, without importing them sooner than the program does."""

import contextlib
import functools
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from typing import Any

_ABSENT = object()
_waiting: dict[str, list[Callable[[Any], object]]] = {}


class _WatchedSpec(ModuleSpec):
    """Sees a module's import end. Unlike a loader, it can join an import that is under way."""

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name == "_initializing" and not value and self.name in sys.modules:
            for callback in _waiting.pop(self.name, []):
                callback(sys.modules[self.name])


class _Finder:
    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        if name in _waiting:
            for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :]:
                if spec := finder.find_spec(name, path, target):
                    spec.__class__ = _WatchedSpec
                    return spec
        return None


class Patches(contextlib.ExitStack):
    """Changes that `close` undoes."""

    def set(self, owner: Any, name: str, value: object) -> None:
        original = vars(owner).get(name, _ABSENT)
        setattr(owner, name, value)
        if original is _ABSENT:
            self.callback(delattr, owner, name)
        else:
            self.callback(setattr, owner, name, original)

    def wrap(self, owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
        """A decorator. Its function takes the original, and then the original's arguments."""

        def install(wrapper: Callable[..., Any]) -> None:
            original = getattr(owner, name)

            @functools.wraps(original)
            def call(*arguments: Any, **keywords: Any) -> Any:
                return wrapper(original, *arguments, **keywords)

            self.set(owner, name, call)

        return install

    def when_imported(self, name: str, callback: Callable[[Any], object]) -> None:
        """Gives `callback` the module once it is whole, which may be at once."""
        module = sys.modules.get(name)
        if module and not getattr(module.__spec__, "_initializing", False):
            callback(module)
            return
        if module:
            module.__spec__.__class__ = _WatchedSpec
        elif _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        callbacks = _waiting.setdefault(name, [])
        callbacks.append(callback)
        self.callback(callbacks.remove, callback)
