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


def array(declaration, attribution="", statement="", space="", shape=f"{size}xf32"):
    """A per-thread kernel that reads the array %a of the type !a."""
    return f"""!a = memref<{shape}{space}>
gpu.module @m {{
  {declaration}
  gpu.func @k(%out: memref<f32>) {attribution} kernel {{
    {statement}
    %t = gpu.thread_id x
    %x = memref.load %a[%t] : !a
    memref.store %x, %out[] : memref<f32>
    gpu.return
  }}
}}"""


def table(space, definition):
    """A GenX kernel that reads the scalar @s and the array @a."""
    return f"""@s = addrspace({space}) {definition.format("i32")}
@a = addrspace({space}) {definition.format(f"[{size} x i8]")}
define dllexport void @k(ptr addrspace(1) %out) {{
  %i = load i32, ptr addrspace({space}) @s
  %p = getelementptr i8, ptr addrspace({space}) @a, i32 %i
  %x = load i8, ptr addrspace({space}) %p
  store i8 %x, ptr addrspace(1) %out
  ret void
}}"""


def chain(link, head, end):
    """A GenX kernel beside so many definitions, each of which names the next."""
    links = "".join(link.format(i, i + 1) + "\n" for i in range(size - 1))
    return f"{GENX}\n{head}\n{links}{end.format(size - 1)}"


def bits():
    buffer = f"%a: memref<{size}xvector<32xi1>, 3>"
    return f"gpu.module @m {{ gpu.func @k() workgroup({buffer}) kernel {{ gpu.return }} }}"


def host():
    """A kernel beside a host function that has large arrays."""
    return f"""{array("", "private(%a: !a)", shape="4xf32")}
memref.global "private" @input : memref<{size}xf32> = dense<1.0>
func.func @main() {{
  %b = memref.alloca() : memref<{size}xf32>
  return
}}"""


GENX = "define dllexport void @k() { ret void }"
GLOBAL = 'memref.global "private" @a : !a = '
NAME = "%a = memref.get_global @a : !a"
SHARED = ", #gpu.address_space<workgroup>"
WAYS = {
    "global": lambda: array(GLOBAL + "dense<1.0>", statement=NAME),
    "shared-global": lambda: array(GLOBAL + "uninitialized", statement=NAME, space=SHARED),
    "workgroup": lambda: array("", "workgroup(%a: !a)", space=SHARED),
    "private": lambda: array("", "private(%a: !a)"),
    "alloca": lambda: array("", statement="%a = memref.alloca() : !a"),
    "host": host,
    "aligned-global": lambda: array(
        GLOBAL + f"dense<1.0> {{alignment = {size}}}", statement=NAME, shape="4xf32"
    ),
    "aligned-private": lambda: array("", f"private(%a: !a {{llvm.align = {size}}})", shape="4xf32"),
    "bits": bits,
    "genx-bytes": lambda: GENX.ljust(size - 1),
    "genx-types": lambda: chain(
        "%t{} = type {{%t{}}}", "", "%t{} = type {{i8}}\n@g = global %t0 zeroinitializer"
    ),
    "genx-aliases": lambda: chain("@a{} = alias i8, ptr @a{}", "", "@a{} = global i8 0"),
    "genx-prefixes": lambda: f"{GENX}\n@g = global ptr {'no_cfi ' * size}@k",
    "genx-metadata": lambda: chain("!{} = !{{!{}}}", "!named = !{!0}", "!{} = !{{}}"),
    "genx-shared": lambda: table(3, "global {} undef, align 4"),
    "genx-constants": lambda: table(2, "constant {} zeroinitializer"),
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
