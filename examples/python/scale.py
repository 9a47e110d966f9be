"""Runs a kernel on a strided NumPy view, through ctypes and omp-map's C API.

usage: python scale.py PREFIX/lib/libomp_map.so
"""

import ctypes
import subprocess
import sys
from collections.abc import Callable
from ctypes import byref, c_bool, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

# From omp_map.h.
F64 = 10
TARGET = 1
TOFROM = 4


class Error(ctypes.Structure):
    """The start of OmpMapError."""

    _fields_ = (("code", c_uint32), ("message", c_char_p))


class Clause(ctypes.Structure):
    _fields_ = (
        ("map_type", c_uint32),
        ("modifiers", c_uint32),
        ("mapper", c_char_p),
        ("iterators", c_void_p),
        ("iterator_count", c_size_t),
    )


class KernelInfo(ctypes.Structure):
    _fields_ = (("id", c_uint64), ("name", c_char_p))


class Context:
    def __init__(self, library: str) -> None:
        self.library = ctypes.CDLL(library)
        self.handle = c_void_p()
        self.check("context_new", byref(self.handle))

    def check(self, name: str, *arguments: object) -> None:
        function = self.library[f"omp_map_{name}"]
        function.restype = ctypes.POINTER(Error)
        # ctypes would cut a plain integer down to 32 bits.
        widened = (c_uint64(a) if isinstance(a, int) else a for a in arguments)
        if error := function(*widened):
            raise RuntimeError(error.contents.message.decode())

    def call(self, name: str, *arguments: object) -> None:
        self.check(name, self.handle, *arguments)

    def make(self, name: str, *arguments: object) -> int:
        """Calls a function whose result is an id or a word."""
        result = c_uint64()
        self.call(name, *arguments, byref(result))
        return result.value


def plan_directive(omp: Context) -> int:
    """target map(tofrom: a), for any two-dimensional array of float64."""
    target = omp.make("directive", TARGET)
    a = omp.make("variable", target, b"a", omp.make("type_numpy", F64), 0)
    array = omp.make("descriptor_numpy", a, 2, omp.make("expr_constant", target, 8))
    elements = omp.make("place_elements", array, None, 0)
    omp.call("add_array", target, byref(Clause(TOFROM)), array, elements, None)
    return omp.make("plan", target)


def compile_kernel() -> bytes:
    with TemporaryDirectory() as folder:
        source, code = Path(__file__).with_name("kernel.c"), Path(folder, "kernel.o")
        subprocess.run(["cc", "-O2", "-fPIC", "-c", source, "-o", code], check=True)
        return code.read_bytes()


def load_scale(omp: Context) -> Callable[[NDArray[np.float64]], None]:
    offload, kernel = omp.make("offload", b"scale.py", 0), KernelInfo()
    code = compile_kernel()
    omp.call("offload_named_kernel", offload, b"scale", 1, byref(kernel))
    omp.call("offload_code", offload, b"host", code, len(code))
    runtime = omp.make("runtime_load", None, None, 0)
    omp.call("register", runtime, offload)
    plan, address = plan_directive(omp), omp.make("registered_kernel", kernel.id)

    def scale(a: NDArray[np.float64]) -> None:
        if a.ndim != 2 or a.dtype != np.float64 or not a.flags.writeable:
            raise TypeError("the plan is for writable matrices of float64")
        # In CPython, an object's id is its address.
        operands, ran = (c_uint64 * 1)(id(a)), c_bool()
        omp.call("run_launch", runtime, plan, operands, 1, address, byref(ran))
        if not ran:
            a *= 10

    return scale


def main() -> None:
    omp = Context(sys.argv[1])
    scale = load_scale(omp)
    matrix = np.arange(1.0, 21.0).reshape(4, 5)
    scale(matrix[::-2, 1::2])
    scale(matrix.T[:1])
    print(matrix.astype(int))
    omp.call("context_free")


if __name__ == "__main__":
    main()
