"""Maps NumPy arrays through lib.rs, and compares each section with NumPy's own.

Usage: python arrays.py target/debug/examples/libdescriptors.so
"""

import ctypes
import random
import sys
from collections.abc import Callable

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[np.int32]
Section = tuple[int | slice, ...]


class Header(ctypes.Structure):
    """The start of PyArrayObject."""

    _fields_ = (
        ("python", ctypes.c_void_p * 2),
        ("data", ctypes.c_size_t),
        ("nd", ctypes.c_int),
        ("dimensions", ctypes.POINTER(ctypes.c_ssize_t)),
        ("strides", ctypes.POINTER(ctypes.c_ssize_t)),
    )


class DeviceArray:
    """Shows NumPy the array that the device's copy of a header describes."""

    def __init__(self, header: Header) -> None:
        self.__array_interface__ = {
            "version": 3,
            "typestr": "<i4",
            "data": (header.data, False),
            "shape": tuple(header.dimensions[: header.nd]),
            "strides": tuple(header.strides[: header.nd]),
        }


Region = ctypes.CFUNCTYPE(None, ctypes.POINTER(Header))
library = ctypes.CDLL(sys.argv[1])
library.offload_numpy.argtypes = (
    ctypes.c_char_p,
    ctypes.py_object,
    ctypes.c_size_t,
    ctypes.c_int64,
    ctypes.c_char_p,
    Region,
)
library.mapped_address.argtypes = (ctypes.c_size_t,)
library.mapped_address.restype = ctypes.c_size_t


def spell(subscript: int | slice) -> str:
    if isinstance(subscript, int):
        return str(subscript)
    bounds = (subscript.start, subscript.stop, subscript.step)
    return ":".join("" if bound is None else str(bound) for bound in bounds)


def offload(
    directive: str, array: Array, section: Section = (), meanwhile: Array | None = None
) -> None:
    """Runs a directive. A region negates the section in the device's memory, and adds 200 to
    `meanwhile` in the host's, so that a copy back that crosses a gap shows."""
    chosen = array[(*section, ...)]
    # ctypes swallows what a callback raises, so the region only reports.
    on_device: list[bool] = []

    def negate(header: "ctypes._Pointer[Header]") -> None:
        copy = np.asarray(DeviceArray(header.contents))[(*section, ...)]
        mapped = library.mapped_address(chosen.ctypes.data)
        shape = (
            ctypes.addressof(header.contents.dimensions.contents) if array.ndim else 0
        )
        host_shape = Header.from_address(id(array)).dimensions
        on_device.append(
            (chosen.size == 0 or copy.ctypes.data == mapped)
            and (
                not shape
                or shape
                == library.mapped_address(ctypes.addressof(host_shape.contents))
            )
        )
        copy *= -1
        if meanwhile is not None:
            meanwhile[...] += 200

    text = ",".join(map(spell, section)).encode()
    library.offload_numpy(
        directive.encode(), array, array.ndim, array.itemsize, text, Region(negate)
    )
    assert on_device == [True] * directive.startswith("target"), (directive, section)


def random_section(chance: random.Random, shape: tuple[int, ...]) -> Section:
    def bound() -> int | None:
        return chance.choice([None, None, chance.randint(-8, 8)])

    return tuple(
        chance.randrange(extent)
        if extent and chance.random() < 0.2
        else slice(bound(), bound(), chance.choice([None, 1, 2, 3, -1, -2]))
        for extent in shape
    )


VIEWS: list[Callable[[Array], Array]] = [
    lambda a: a,
    lambda a: a.T,
    lambda a: a.transpose(1, 2, 0),
    lambda a: a[::-1, 1::2, ::-2],
    lambda a: a[2, :, 1:5],
    lambda a: a.reshape(-1)[7::5],
    lambda a: a[1, 2, 3, ...],
    lambda a: a[:, 3:3],
]


def main() -> None:
    chance = random.Random(1)
    for view in VIEWS * 25:
        storage = np.arange(1, 121, dtype=np.int32).reshape(4, 5, 6)
        expected, array = storage.copy(), view(storage)
        section = random_section(chance, array.shape)
        part = view(expected)[(*section, ...)]

        offload("target to", array, section)
        assert (storage == expected).all(), section
        offload("target tofrom", array, section, meanwhile=storage)
        expected += 200
        part[...] = 200 - part
        assert (storage == expected).all(), section

        # The device negates all of its copy, so an update shows just which elements it moves.
        offload("enter to", storage)
        offload("target tofrom", storage[...])
        for _ in range(2):
            offload("target tofrom", array, section)
            assert (storage == expected).all(), "present data is not copied back"
        offload("update from", array, section)
        part *= -1
        assert (storage == expected).all(), section
        part += 1000
        array[(*section, ...)] += 1000
        offload("update to", array, section)
        offload("update from", storage)
        part *= -1
        assert (storage == -expected).all(), section
        offload("exit release", storage)
        assert not library.mapped_address(storage.ctypes.data)

    row = np.arange(1, 4, dtype=np.int32)
    offload("target to", np.lib.stride_tricks.as_strided(row, (1000, 3), (0, 4)))
    assert list(row) == [1, 2, 3]
    print("ok")


if __name__ == "__main__":
    main()
