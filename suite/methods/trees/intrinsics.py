"""What the engine needs and numba has no word for: atomic counters, prefetching, byte vectors."""

import sys
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from suite.jit import kernel

LANES = 256  # events that `sweep` takes at once: eight AVX2 registers

_BYTE, _INT = ir.IntType(8), ir.IntType(32)

intrinsic: Any = extending.intrinsic  # its hints keep the first argument, which callers never pass


def borrowing(**options: bool) -> Callable[[Callable[..., Any]], Any]:
    """`kernel`, for a function that allocates nothing and so need not count references.

    Counting is atomic, so threads that slice the same array would queue for its counter.
    """

    def compile_later(function: Callable[..., Any]) -> Any:
        compiled = kernel(function, **options)
        compiled.targetoptions["_nrt"] = False
        return compiled

    return compile_later


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the element of a contiguous array (first argument) at a flat index (second)."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


@intrinsic
def atomic_read(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load_atomic(address, "acquire", 8, typ=ir.IntType(64))

    return types.int64(array, types.intp), generate


def _atomic_update(operation: str) -> Any:
    @intrinsic
    def update(typing: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = _address(context, builder, signature, arguments)
            return builder.atomic_rmw(operation, address, arguments[2], "acq_rel")

        return types.int64(array, types.intp, types.int64), generate

    return update


# Both return the element's previous value.
atomic_add = _atomic_update("add")
atomic_write = _atomic_update("xchg")


@intrinsic
def yield_core(typing: Any) -> Any:
    """Let the operating system run another thread."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        name = "SwitchToThread" if sys.platform == "win32" else "sched_yield"
        form = ir.FunctionType(_INT, [])
        builder.call(cgutils.get_or_insert_function(builder.module, form, name), [])

    return types.void(), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to load the element at a flat index into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        form = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, form, "llvm.prefetch.p0")
        for_reading, keep_close, as_data = _INT(0), _INT(3), _INT(1)
        address = builder.bitcast(address, cgutils.voidptr_t)
        builder.call(function, [address, for_reading, keep_close, as_data])

    return types.void(array, types.intp), generate


@intrinsic
def sweep(typing: Any, codes: Any, first: Any, steps: Any, leaves: Any) -> Any:
    """Find the leaves of the `LANES` events from `first` on, all at once, in signed bytes:

    leaves[:] = 0
    for step, (column, leaf, shift, cut) in enumerate(steps):
        leaves[(leaves == leaf) & (codes[column, first:][:LANES] + shift > cut)] = step + 1
    """
    vector = ir.VectorType(_BYTE, LANES)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        codes, steps, leaves = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 2, 3)
        )

        def spread(number: Any) -> Any:
            one = builder.insert_element(vector(None), builder.trunc(number, _BYTE), _INT(0))
            return builder.shuffle_vector(one, one, ir.VectorType(_INT, LANES)(None))

        start = builder.gep(codes.data, [arguments[1]])
        stride = builder.extract_value(codes.strides, 0)
        found = cgutils.alloca_once_value(builder, vector(None))
        with cgutils.for_range(builder, builder.extract_value(steps.shape, 0)) as loop:
            index = loop.index.type
            step = builder.gep(steps.data, [builder.mul(loop.index, index(4))])
            column, leaf, shift, cut = (
                builder.load(builder.gep(step, [index(i)])) for i in range(4)
            )
            address = builder.gep(start, [builder.mul(builder.sext(column, index), stride)])
            code = builder.load(builder.bitcast(address, vector.as_pointer()), align=1)
            before = builder.load(found)
            moves = builder.and_(
                builder.icmp_signed("==", before, spread(leaf)),
                builder.icmp_signed(">", builder.add(code, spread(shift)), spread(cut)),
            )
            new_leaf = spread(builder.add(loop.index, index(1)))
            builder.store(builder.select(moves, new_leaf, before), found)
        builder.store(builder.load(found), builder.bitcast(leaves.data, vector.as_pointer()), 1)

    return types.void(codes, types.intp, steps, leaves), generate
