"""Steps of compiled loops that are written in LLVM's vectors, where Numba finds no quick code.

They name no processor: LLVM picks the instructions for the one that it runs on.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from qe_demo.compiled import NO_WRAPPERS, Callee


class Code:
    """The code of one step as it is written. Everything that it takes and gives is LLVM's."""

    def __init__(self, context: Any, builder: Any, types: Any, values: Any) -> None:
        from llvmlite import ir
        from numba.core import cgutils

        self.builder, self._context, self._ir, self._tools = builder, context, ir, cgutils
        self.arguments = cgutils.unpack_tuple(builder, values)
        self._types = {id(value): kind for value, kind in zip(self.arguments, types, strict=True)}

    def vector(self, bits: int, length: int) -> Any:
        return self._ir.VectorType(self._ir.IntType(bits), length)

    def number(self, value: int) -> Any:
        return self._tools.intp_t(value)

    def members(self, values: Any) -> list[Any]:
        return self._tools.unpack_tuple(self.builder, values)

    def shape(self, array: Any) -> list[Any]:
        return self.members(self._fields(array).shape)

    def variable(self, first_value: Any) -> Any:
        return self._tools.alloca_once_value(self.builder, first_value)

    def loop(self, count: Any) -> Any:
        """A context manager whose value has the `index`."""
        return self._tools.for_range(self.builder, count)

    def load(self, array: Any, index: list[Any], length: int) -> Any:
        """A vector of the array's whole numbers, from this index on."""
        return self.builder.load(self._pointer(array, index, length), align=1)

    def store(self, array: Any, index: list[Any], values: Any) -> None:
        self.builder.store(values, self._pointer(array, index, values.type.count), align=1)

    def pick(self, values: Any, lanes: Iterable[int]) -> Any:
        chosen = list(lanes)
        return self.builder.shuffle_vector(values, values, self.vector(32, len(chosen))(chosen))

    def lowest(self, values: Any) -> Any:
        kind = values.type
        name = f"llvm.vector.reduce.smin.v{kind.count}i{kind.element.width}"
        return self._call(name, kind.element, values)

    def prefetch(self, array: Any, index: list[Any]) -> None:
        """Have this part of the array brought into the cache."""
        pointer = self.builder.bitcast(self._pointer(array, index, 1), self._tools.voidptr_t)
        hints = [self._ir.IntType(32)(hint) for hint in (0, 3, 1)]  # to read, to keep, and data
        self._call("llvm.prefetch.p0", self._ir.VoidType(), pointer, *hints)

    def _call(self, name: str, result: Any, *arguments: Any) -> Any:
        signature = self._ir.FunctionType(result, [argument.type for argument in arguments])
        function = self._tools.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)

    def _fields(self, array: Any) -> Any:
        return self._context.make_array(self._types[id(array)])(self._context, self.builder, array)

    def _pointer(self, array: Any, index: list[Any], length: int) -> Any:
        kind, fields = self._types[id(array)], self._fields(array)
        first = self._tools.get_item_pointer(self._context, self.builder, kind, fields, index)
        return self.builder.bitcast(first, self.vector(kind.dtype.bitwidth, length).as_pointer())


class Instructions(Callee):
    """Decorates a function of the Code and the step's arguments. It may return an int64."""

    def __init__(self, write: Callable[..., Any]) -> None:
        self._function = write

    def __call__(self, *arguments: Any) -> int:
        raise TypeError("Only a compiled loop can take this step.")

    @cached_property
    def _sources(self) -> set[Path]:
        return {Path(__file__), *super()._sources}

    @cached_property
    def _inner(self) -> Any:
        from numba import njit, types
        from numba.extending import intrinsic

        def write(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            code = Code(context, builder, signature.args[0], values[0])
            return self._function(code, *code.arguments) or code.number(0)

        step = intrinsic(lambda _, arguments: (types.int64(arguments), write))
        return njit(lambda *arguments: step(arguments), **NO_WRAPPERS, forceinline=True)


@Instructions
def prefetch(code: Code, array: Any, index: Any) -> None:
    """`prefetch(array, (row, column))` asks early for what a loop will soon read from memory."""
    code.prefetch(array, code.members(index))
