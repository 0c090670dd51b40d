"""Makes the members of a bundle's families from the launches of a run."""

import dataclasses
import itertools
import json
import os
import threading
import warnings
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from triton.compiler import ASTSource

from kiln._options import SCHEDULING_OPTIONS, compile_for_triton, get_chip
from kiln._progress import show_progress
from kiln._runtime import write_recording
from kiln._settings import Refusal, raise_if_strict
from kiln._triton import backend, callsites, frontend, replay, tracing
from kiln._triton.parameters import get_leaves, get_scope, print_constant
from kiln._triton.watching import Launch
from kiln._types import Error

_UNSIGNED = {f"*{const}u{bits}": f"ui{bits}" for const in ("", "k") for bits in (8, 16, 32, 64)}


@dataclasses.dataclass
class _Code:
    """One specialization for one chip."""

    chip: str
    key: str
    ir: str
    bundle: Future[bytes]


@dataclasses.dataclass
class _Member:
    fields: dict[str, Any]
    """Of its entry in the manifest."""
    codes: list[_Code]
    was_launched: bool
    grids: set[tracing.Grid | None] = dataclasses.field(default_factory=set)
    choices: dict[str, Any] = dataclasses.field(default_factory=dict)


def _get_own_options(kernel: Any) -> dict[str, Any]:
    """Those that the call set, and that hold for any chip."""
    given = kernel.metadata._asdict()
    defaults = vars(frontend.parse_options(given["target"], {}))
    names = defaults.keys() - (SCHEDULING_OPTIONS - {"num_warps"}) - {"extern_libs"}
    # The kernel's have been through JSON, which has no tuples.
    return {
        name: given[name] for name in names if given[name] != json.loads(json.dumps(defaults[name]))
    }


def _generalize(source: Any, constants: Mapping[Any, Any]) -> Any:
    """`source` with other constants, and with no promise about an integer or a buffer's size."""
    integers = {leaf.path for leaf in get_leaves(source) if leaf.is_integer}
    hints = {
        path: [hint for hint in hints if hint[0] == "tt.divisibility"]
        for path, hints in source.attrs.items()
        if path not in integers
    }
    return ASTSource(source.fn, source.signature, {**source.constants, **constants}, hints)


def _describe_parameters(source: Any, chosen: set[str]) -> dict[str, Any]:
    arguments, constants = [], []
    for leaf in get_leaves(source):
        if not leaf.is_constant:
            sign = {"dtype": _UNSIGNED[leaf.type]} if leaf.type in _UNSIGNED else {}
            arguments.append({"name": leaf.name, **sign})
            continue
        value, parameter = source.constants[leaf.path], source.fn.params[leaf.path[0]]
        text = print_constant(value)
        # A number that a caller gave is checked, even if no member has another.
        is_default = parameter.has_default and text == print_constant(parameter.default)
        is_passed = isinstance(value, int | float | None) and not is_default
        role = "chosen" if leaf.name in chosen else "passed" if is_passed else "fixed"
        constants.append(
            {"name": leaf.name, "value": text, "role": role, "position": leaf.position}
        )
    return {"arguments": arguments, "constants": constants}


def _trace_grids(
    launch: Launch, scope: tracing.Scope, outcomes: Sequence[tracing.Outcome]
) -> list[tracing.Grid | None]:
    """One for each outcome. None counts unless the first is the launch's own."""
    source = launch.kernel.src
    unknown: list[tracing.Grid | None] = [None] * len(outcomes)
    if not (site := callsites.read_call(launch.caller, launch.grid, source.fn.arg_names)):
        return unknown
    count = sum(not leaf.is_constant for leaf in get_leaves(source))
    grids = [
        tracing.trace_grid(site.function, scope.with_constants(each.constants), site.passed, count)
        for each in outcomes
    ]
    if not grids[0]:
        return unknown
    sizes = launch.grid(launch.values) if callable(launch.grid) else launch.grid
    return grids if grids[0].values == tracing.pad(sizes) else unknown


def _leave_out(name: str, chip: str, reason: object) -> None:
    refusal = Refusal(f"kiln.record leaves out {name} for {chip}: {reason}")
    raise_if_strict(refusal)
    warnings.warn(str(refusal), RuntimeWarning, stacklevel=1)


class Recorder:
    """Compiles beside the run, from the first launch of each specialization on."""

    def __init__(self, chips: Sequence[str], generalizes: bool) -> None:
        self.chips, self.generalizes = chips, generalizes
        self.families: dict[Any, dict[str, _Member]] = defaultdict(dict)
        self.codes: dict[tuple[str, str], _Code | Exception] = {}
        self.seen: dict[Hashable, Any] = {}
        self.lock = threading.RLock()
        self.pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))

    def make_code(self, source: Any, kernel: Any, chip: str) -> _Code | Exception:
        target = frontend.get_target(chip)
        options = frontend.parse_options(target, _get_own_options(kernel))
        key = replay.identify_kernel(source, options)
        if (key, chip) in self.codes:
            return self.codes[key, chip]
        job: Callable[[], bytes]
        if source is kernel.src and chip == get_chip(kernel.metadata.arch):
            ir, job = kernel.asm["ttir"], lambda: kernel.asm["kiln"]
        else:
            try:
                ir = frontend.make_ir(source, target, options)
            except Exception as error:
                return self.codes.setdefault((key, chip), error)
            job = lambda: compile_for_triton(ir, vars(options), chip)  # noqa: E731
        return self.codes.setdefault((key, chip), _Code(chip, key, ir, self.pool.submit(job)))

    def add_member(self, launch: Launch, source: Any, fields: dict[str, Any]) -> _Member:
        was_launched = source is launch.kernel.src
        codes = []
        for chip in self.chips or [get_chip(launch.kernel.metadata.arch)]:
            code = self.make_code(source, launch.kernel, chip)
            if isinstance(code, _Code):
                codes.append(code)
            elif was_launched:
                _leave_out(source.name, chip, code)
        identity = json.dumps([fields, [code.key for code in codes]])
        family = self.families[source.fn.__name__, source.fn.cache_key]
        member = family.setdefault(identity, _Member(fields, codes, was_launched))
        member.was_launched |= was_launched
        return member

    def add(self, launch: Launch) -> None:
        source = launch.kernel.src
        function, scope = source.fn, get_scope(source, launch.values)
        constexprs = {function.arg_names[index] for index in function.constexprs}
        heuristics = {name: h for name, h in launch.heuristics.items() if name in constexprs}
        outcomes = tracing.trace_heuristics(heuristics, scope)
        chosen = constexprs & {*launch.chosen, *outcomes[0].constants}
        pruning = [tracing.trace_pruning(*tuning, scope) for tuning in launch.tunings]
        keys = [name for tuning in launch.tunings for name in tuning.tuner.keys]
        tuned_for = [
            {"argument": index, "value": int(launch.values[name])}
            for name, index in scope.integers.items()
            if name in keys
        ]
        grids = _trace_grids(launch, scope, outcomes)

        plans = [(source, outcomes[0], grids[0])]
        if self.generalizes and launch.values:
            for outcome, grid in zip(outcomes, grids, strict=True):
                paths = {(function.arg_names.index(n),): v for n, v in outcome.constants.items()}
                plans.append((_generalize(source, paths), outcome, grid))
        for specialization, outcome, grid in plans:
            fields = _describe_parameters(specialization, chosen)
            fields["guard"] = " && ".join(f"({text})" for text in [outcome.guard, *pruning])
            member = self.add_member(launch, specialization, fields | {"tuned_for": tuned_for})
            member.choices |= launch.choices
            member.grids.add(grid)

    def note(self, launch: Launch) -> None:
        kernel, caller = launch.kernel, launch.caller
        site = caller and (caller.f_code, caller.f_lasti), getattr(launch.grid, "__code__", None)
        key = id(kernel), site, *launch.choices
        with self.lock:
            if key in self.seen:
                return
            self.seen[key] = kernel  # Which keeps its id from another.
            if backend.is_kilns(kernel):
                self.add(launch)
            else:
                reason = getattr(kernel, "kiln_refusal", "Triton compiled it")
                _leave_out(kernel.name, "every chip", reason)

    def finish(self, name: str, origin: str, members: Sequence[_Member]) -> Iterator[Any]:
        """The parts of the bundle for one family."""
        # Callers give the grid if Python did so for any launch, or gave one kernel two.
        has_grid = all(len(member.grids) == 1 and None not in member.grids for member in members)
        for member in members:
            fields = member.fields | {"name": name, "origin": origin[:16]}
            if has_grid and (grid := next(iter(member.grids))):
                fields |= {"grid": grid.sizes, "grid_inputs": grid.inputs}
            # Chips for which Triton gave the same IR share an entry.
            groups = defaultdict(list)
            for code in member.codes:
                if not (error := code.bundle.exception()):
                    groups[code.ir].append(code)
                elif member.was_launched:
                    _leave_out(name, code.chip, error)
            for ir, codes in groups.items():
                keys = [(code.key, code.chip) for code in codes if frontend.knows(code.chip)]
                notes = json.dumps({"keys": keys, "choices": member.choices, "ir": ir})
                patch = json.dumps(fields | {"notes": notes}).encode()
                yield from ((code.bundle.result(), patch) for code in codes)

    def write(self, path: str) -> None:
        parts: list[tuple[bytes, bytes]] = []
        taken = {name for name, _ in self.families}
        named = set()
        with self.lock, show_progress(f"compiling the kernels of {os.path.basename(path)}"):
            for (name, origin), members in self.families.items():
                # Functions in different modules may share a name.
                if name in named:
                    name = next(n for i in itertools.count(2) if (n := f"{name}_{i}") not in taken)
                taken.add(name)
                named.add(name)
                parts += self.finish(name, origin, list(members.values()))
        if not parts:
            raise Error(f"no kernel was recorded, so '{path}' is not written")
        write_recording(os.fsencode(path), parts)

    def close(self) -> None:
        self.pool.shutdown(cancel_futures=True)
