"""Eight float32 numbers as one value in a kernel, with `+`, `-`, `*` and `/` lane by lane.

numba's own vectoriser gives up on short loops, and reorders sums differently for different shapes. These
functions say exactly what is computed. They emit plain LLVM, which maps it to AVX, SSE or NEON. Offsets count
elements from the start of an array, whatever its shape, and aren't checked.
"""

import operator
from collections.abc import Callable
from inspect import signature
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

LANES = 8
BYTES = 4 * LANES

Vector: TypeAlias = Any
"""Exists only inside kernels."""

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INT32 = ir.IntType(32)

_VectorType: Any = type("VectorType", (types.Type,), {"__module__": __name__, "__qualname__": "_VectorType"})
_VECTOR = _VectorType("Vector")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def whole_vectors(count: int) -> int:
    """The least multiple of `LANES` that holds `count` numbers."""
    return -(-count // LANES) * LANES


def aligned_zeros(*shape: int, dtype: Any = np.float32) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, offset=-memory.ctypes.data % 64)


def _instruction(result: Any, *wanted: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a function that emits LLVM callable from kernels. A `None` in `wanted` stands for any array."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, typed: Any, values: Any) -> Any:
            arguments = [
                context.make_array(kind)(context, builder, value).data if want is None else value
                for want, kind, value in zip(wanted, typed.args, values, strict=True)
            ]
            emitted = emit(builder, *arguments)
            return context.get_dummy_value() if result is types.void else emitted

        def typer(context: Any, *given: Any) -> Any:
            kinds = [kind if want is None else want for want, kind in zip(wanted, given, strict=True)]
            return result(*kinds), generate

        typer.__dict__["__signature__"] = signature(emit)
        typer.__name__, typer.__doc__ = emit.__name__, emit.__doc__
        callable_from_kernels: Callable[..., Any] = intrinsic(typer)
        return callable_from_kernels

    return define


def _address(builder: Any, data: Any, offset: Any, count: int) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), ir.VectorType(data.type.pointee, count).as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT32, LANES), lanes))


def _keep_rolled(builder: Any) -> None:
    """Stop LLVM from unrolling this loop, which slows a short one. A store stops it too."""
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)


keep_rolled = _instruction(types.void)(_keep_rolled)


def _write(builder: Any, vector: Any, array: Any, offset: Any) -> None:
    builder.store(vector, _address(builder, array, offset, vector.type.count), align=1)
    _keep_rolled(builder)


@_instruction(_VECTOR, None, types.intp)
def load(builder: Any, array: Any, offset: Any) -> Any:
    """Eight numbers from an array of float32 or int8."""
    numbers = builder.load(_address(builder, array, offset, LANES), align=1)
    return numbers if numbers.type == _FLOATS else builder.sitofp(numbers, _FLOATS)


@_instruction(types.void, None, types.intp, _VECTOR)
def store(builder: Any, array: Any, offset: Any, vector: Any) -> None:
    """Write eight numbers to an array of float32."""
    _write(builder, vector, array, offset)


@_instruction(types.void, None, types.intp, None, types.intp)
def copy_bytes(builder: Any, source: Any, start: Any, target: Any, offset: Any) -> None:
    """Copy `BYTES` elements between arrays of int8."""
    block = builder.load(_address(builder, source, start, BYTES), align=1)
    _write(builder, block, target, offset)


def _repeat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.Constant(_FLOATS, ir.Undefined), number, _INT32(0))
    return _shuffle(builder, first, first, [0] * LANES)


@_instruction(_VECTOR, types.float32)
def splat(builder: Any, number: Any) -> Any:
    """A number in every lane."""
    return _repeat(builder, number)


@_instruction(_VECTOR, None, types.intp)
def spread(builder: Any, array: Any, offset: Any) -> Any:
    """One number from an array of float32, in every lane."""
    return _repeat(builder, builder.load(builder.gep(array, [offset])))


@_instruction(_VECTOR, _VECTOR, _VECTOR, _VECTOR)
def fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c, in one instruction where the processor has it."""
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * 3)
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
    return builder.call(function, [a, b, c])


@_instruction(_VECTOR, _VECTOR, _VECTOR)
def larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_instruction(_VECTOR, _VECTOR, _VECTOR)
def smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_instruction(_VECTOR, _VECTOR, _VECTOR)
def zero_below(builder: Any, vector: Any, least: Any) -> Any:
    """Zero in the lanes whose magnitude is under `least`."""
    below = builder.fcmp_ordered("<", vector, least)
    above = builder.fcmp_ordered(">", vector, builder.fneg(least))
    return builder.select(builder.and_(below, above), ir.Constant(_FLOATS, None), vector)


@_instruction(_VECTOR, None, types.intp)
def totals(builder: Any, array: Any, offset: Any) -> Any:
    """The sums of eight consecutive vectors, one a lane. Each is added up in the same order."""

    def fold(vectors: list[Any], left: list[int], right: list[int]) -> list[Any]:
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        return [builder.fadd(_shuffle(builder, a, b, left), _shuffle(builder, a, b, right)) for a, b in pairs]

    first = _address(builder, array, offset, LANES)
    vectors = [builder.load(builder.gep(first, [_INT32(lane)]), align=1) for lane in (0, 2, 1, 3, 4, 6, 5, 7)]
    # In each round, the first of the two shuffles moves nothing across lanes, which makes it nearly free.
    vectors = fold(vectors, [0, 1, 10, 11, 4, 5, 14, 15], [2, 3, 8, 9, 6, 7, 12, 13])
    vectors = fold(vectors, [0, 9, 2, 11, 4, 13, 6, 15], [1, 8, 3, 10, 5, 12, 7, 14])
    return fold(vectors, [0, 1, 2, 3, 12, 13, 14, 15], [4, 5, 6, 7, 8, 9, 10, 11])[0]


def _define_operator(symbol: Any, instruction: str) -> None:
    def typer(a: Any, b: Any) -> Any:
        return _VECTOR if a == b == _VECTOR else None

    type_callable(symbol)(lambda context: typer)
    lower_builtin(symbol, _VectorType, _VectorType)(
        lambda context, builder, typed, values: getattr(builder, instruction)(*values)
    )


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")
