"""Prints a kernel that is large in one way: oversized.py WAY SIZE."""

import sys

way, size = sys.argv[1], int(sys.argv[2])
PARAMETERS = "%p: !tt.ptr<i32>, %n: i32, %b: i1"
STORE = "tt.store %p, %n : !tt.ptr<i32>\n"


def function(head, body, parameters=PARAMETERS):
    return f"tt.func {head}({parameters}) {{\n{body}tt.return\n}}\n"


def calls(times):
    """A chain of functions, each of which calls the next so many times."""
    call = "tt.call @f{}(%p, %n, %b) : (!tt.ptr<i32>, i32, i1) -> ()\n"
    bodies = [call.format(i + 1) * times for i in range(size)] + [STORE]
    return "".join(
        function(f"{'private' if i else ''} @f{i}", body) for i, body in enumerate(bodies)
    )


def returns():
    leave = "cf.cond_br %b, ^out{0}, ^on{0}\n^out{0}:\ntt.return\n^on{0}:\n"
    return function("@k", "".join(leave.format(i) + STORE for i in range(size)))


def tile():
    pointers = f"tensor<{size}x!tt.ptr<i32>>"
    body = f"%s = tt.splat %p : !tt.ptr<i32> -> {pointers}\n%v = tt.load %s : {pointers}\n"
    return function("@k", f"{body}tt.store %s, %v : {pointers}\n")


def aliases():
    chain = (f"#l{i + 1} = loc(callsite(#l{i} at #l0))\n" for i in range(size))
    stores = f"{STORE.strip()} loc(#l{size})\n" * 2
    return '#l0 = loc("k.py":1:1)\n' + "".join(chain) + function("@k", stores)


WAYS = {
    "aliases": aliases,
    "affine": lambda: f"#map = affine_map<(d0) -> ({'-' * size} d0)>\n" + function("@k", STORE),
    "arrays": lambda: f"@g = global {'[1 x ' * size}i8{']' * size} zeroinitializer",
    "bytes": lambda: function("@k", STORE).ljust(size - 1),
    "regions": lambda: function("@k", "scf.if %b {\n" * size + STORE + "}\n" * size),
    "calls": lambda: calls(1),
    "doubling": lambda: calls(2),
    "returns": returns,
    "arguments": lambda: function("@k", "", ", ".join(f"%a{i}: i32" for i in range(size))),
    "tile": tile,
}
print(WAYS[way]())
