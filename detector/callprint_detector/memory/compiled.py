"""Numba, for the few loops that numpy cannot do without large copies."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """Compile on first use, and keep the result on disk if possible. It runs outside the GIL."""
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    # Numba raises this when it finds no folder to write to, as under a read-only root.
    with suppress(RuntimeError):
        dispatcher.enable_caching()
    return cast(_Function, dispatcher)


def inner(function: _Function) -> _Function:
    """Compile a function that only compiled loops call. It may allocate nothing.

    Numba then counts no references to its arrays, which would take most of the time.
    """
    return cast(_Function, numba.njit(_nrt=False, error_model="numpy", forceinline=True)(function))


def _prefetch(_: object, array: Any, at: Any) -> tuple[Any, Callable[..., None]]:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        # For reading, into every cache, as data.
        given = [address, *map(cgutils.int32_t, (0, 3, 1))]
        kind = ir.FunctionType(ir.VoidType(), [one.type for one in given])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(fetch, given)

    return numba.void(array, at), emit


# In compiled code, starts to fetch `array[at]` and does not wait. No place is out of bounds.
# Walking a graph is mostly waiting for memory, and these waits overlap.
prefetch: Callable[[NDArray[Any], Any], None] = intrinsic(_prefetch)
