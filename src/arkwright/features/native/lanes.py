"""Vector types for Numba: one real or complex float32 for each of eight frames.

Explicit vectors leave nothing to the auto-vectoriser. They also fix the order of every sum, so
all processors with fused multiply-add give the same bits. Wherever an operation takes lanes, a
number stands for that number in every lane.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from arkwright.features.native.plan import LANES

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(_FLOAT, LANES), ir.VectorType(_INT, LANES)
_PAIR = ir.ArrayType(_FLOATS, 2)

Builder: TypeAlias = ir.IRBuilder
Parts = list[ir.Value]  # One vector for a real value; two for a complex one.


class LanesType(types.Type):
    pass


REAL, COMPLEX = LanesType("real_lanes"), LanesType("complex_lanes")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, _FLOATS if kind == REAL else _PAIR)


def _shuffle(builder: Builder, left: ir.Value, right: ir.Value, picks: list[int]) -> ir.Value:
    return builder.shuffle_vector(left, right, ir.VectorType(_INT, len(picks))(picks))


def _call(builder: Builder, name: str, *vectors: ir.Value) -> ir.Value:
    kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, vectors)


def _parts(context: Any, builder: Builder, value: ir.Value, kind: types.Type) -> Parts:
    if kind == COMPLEX or kind == types.complex64:
        parts = [builder.extract_value(value, index) for index in range(2)]
    else:
        parts = [value if kind == REAL else context.cast(builder, value, kind, types.float32)]
    if isinstance(kind, LanesType):
        return parts
    firsts = [builder.insert_element(_FLOATS(None), part, _INT(0)) for part in parts]
    return [_shuffle(builder, first, first, [0] * LANES) for first in firsts]


def _operation(function: Callable, arity: int, result: LanesType | None = None) -> Callable:
    """Teach Numba `function`, given a routine that builds its parts from its arguments' parts."""

    def register(build: Callable[..., Parts]) -> Callable:
        def infer(*kinds: types.Type) -> LanesType | None:
            return result or next((kind for kind in (COMPLEX, REAL) if kind in kinds), None)

        def lower(context: Any, builder: Builder, signature: Any, values: Any) -> ir.Value:
            arguments = zip(values, signature.args, strict=True)
            parts = build(builder, *(_parts(context, builder, *pair) for pair in arguments))
            return parts[0] if len(parts) == 1 else cgutils.pack_array(builder, parts)

        # Numba reads the number of arguments from the typing function.
        typers = (lambda a: infer(a), lambda a, b: infer(a, b), lambda a, b, c: infer(a, b, c))
        type_callable(function)(lambda context: typers[arity - 1])
        first = types.Any if result else LanesType
        lower_builtin(function, first, *[types.Any] * (arity - 1))(lower)
        return function

    return register


def _function(arity: int, result: LanesType | None = None) -> Callable:
    return lambda build: _operation(build, arity, result)(build)


@_operation(operator.add, 2)
def _add(builder: Builder, a: Parts, b: Parts) -> Parts:
    return [builder.fadd(*pair) for pair in zip(a, b, strict=True)]


@_operation(operator.sub, 2)
def _subtract(builder: Builder, a: Parts, b: Parts) -> Parts:
    return [builder.fsub(*pair) for pair in zip(a, b, strict=True)]


@_operation(operator.mul, 2)
def _multiply(builder: Builder, a: Parts, b: Parts) -> Parts:
    if len(b) == 1:
        return [builder.fmul(part, b[0]) for part in a]
    return [
        _call(builder, "fmuladd", a[0], b[0], builder.fneg(builder.fmul(a[1], b[1]))),
        _call(builder, "fmuladd", a[0], b[1], builder.fmul(a[1], b[0])),
    ]


@_operation(operator.truediv, 2)
def _divide(builder: Builder, a: Parts, b: Parts) -> Parts:
    return [builder.fdiv(part, b[0]) for part in a]


@_function(3)
def multiply_add(builder: Builder, a: Parts, b: Parts, c: Parts) -> Parts:
    """a * b + c, for a real b."""
    return [_call(builder, "fmuladd", x, b[0], y) for x, y in zip(a, c, strict=True)]


@_function(1, REAL)
def broadcast(builder: Builder, number: Parts) -> Parts:
    return number


@_function(1)
def turn(builder: Builder, a: Parts) -> Parts:
    """Multiply by -i."""
    return [a[1], builder.fneg(a[0])]


@_function(1)
def conjugate(builder: Builder, a: Parts) -> Parts:
    return [a[0], builder.fneg(a[1])]


@_function(1, REAL)
def squared_magnitude(builder: Builder, a: Parts) -> Parts:
    return [_call(builder, "fmuladd", a[0], a[0], builder.fmul(a[1], a[1]))]


@_function(1)
def square_root(builder: Builder, a: Parts) -> Parts:
    return [_call(builder, "sqrt", a[0])]


@_function(2)
def floored_log(builder: Builder, a: Parts, floor: Parts) -> Parts:
    """log(max(a, floor)) to float32 precision, for a positive normal floor."""

    def floats(number: float) -> ir.Value:
        return _FLOATS([number] * LANES)

    def ints(number: int) -> ir.Value:
        return _INTS([number] * LANES)

    value = builder.select(builder.fcmp_ordered(">", a[0], floor[0]), a[0], floor[0])
    # Split into 2 ** exponent * m, with m between sqrt(1/2) and sqrt(2).
    bits, bits_of_root_half, mantissa_bits = builder.bitcast(value, _INTS), 0x3F3504F3, ints(23)
    exponent = builder.ashr(builder.sub(bits, ints(bits_of_root_half)), mantissa_bits)
    m = builder.bitcast(builder.sub(bits, builder.shl(exponent, mantissa_bits)), _FLOATS)
    # log m = 2 atanh s = 2 (s + s^3/3 + s^5/5 + ...), and |s| < 0.172.
    s = builder.fdiv(builder.fsub(m, floats(1)), builder.fadd(m, floats(1)))
    square, series = builder.fmul(s, s), floats(2 / 7)
    for power in (5, 3, 1):
        series = _call(builder, "fmuladd", series, square, floats(2 / power))
    octaves = builder.sitofp(exponent, _FLOATS)
    return [_call(builder, "fmuladd", octaves, floats(math.log(2)), builder.fmul(series, s))]


def _pointer_to(element: types.Type) -> Any:
    @intrinsic
    def cast(typing_context: Any, address: types.Type) -> Any:
        def lower(context: Any, builder: Builder, signature: Any, values: Any) -> ir.Value:
            return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

        return types.CPointer(element)(types.int64), lower

    return cast


# Each turns an address into a pointer. Lanes must be aligned to their size.
reals_at, complexes_at = _pointer_to(REAL), _pointer_to(COMPLEX)
float32_at, complex64_at = _pointer_to(types.float32), _pointer_to(types.complex64)
float64_at = _pointer_to(types.float64)
int16_at, int64_at = _pointer_to(types.int16), _pointer_to(types.int64)


def _vector_at(builder: Builder, pointer: ir.Value, index: ir.Value, kind: ir.Type) -> ir.Value:
    return builder.bitcast(builder.gep(pointer, [index]), kind.as_pointer())


@intrinsic
def load(typing_context: Any, pointer: types.CPointer, index: types.Type) -> Any:
    """Eight int16 or float32 values from any position, as real lanes."""

    def lower(context: Any, builder: Builder, signature: Any, values: Any) -> ir.Value:
        kind = ir.VectorType(context.get_value_type(pointer.dtype), LANES)
        vector = builder.load(_vector_at(builder, values[0], values[1], kind), align=1)
        return vector if kind == _FLOATS else builder.sitofp(vector, _FLOATS)

    return REAL(pointer, types.int64), lower


@intrinsic
def accumulate(typing_context: Any, source: Any, at: Any, sums: Any, squares: Any, to: Any) -> Any:
    """Add eight float32 values, and their squares, to as many float64."""

    def lower(context: Any, builder: Builder, signature: Any, values: Any) -> ir.Value:
        doubles = ir.VectorType(ir.DoubleType(), LANES)
        narrow = builder.load(_vector_at(builder, values[0], values[1], _FLOATS), align=1)
        wide = builder.fpext(narrow, doubles)
        for pointer, term in zip(values[2:4], (wide, builder.fmul(wide, wide)), strict=True):
            place = _vector_at(builder, pointer, values[4], doubles)
            builder.store(builder.fadd(builder.load(place, align=1), term), place, align=1)
        return context.get_dummy_value()

    return types.void(source, types.int64, sums, squares, types.int64), lower


@intrinsic
def transpose(
    typing_context: Any, source: Any, at: Any, stride: Any, target: Any, to: Any, step: Any
) -> Any:
    """Copy 8 x 8 floats with rows `stride` apart from `at`, to rows `step` apart from `to`."""

    def lower(context: Any, builder: Builder, signature: Any, values: Any) -> ir.Value:
        def place(matrix: Any, row: int, column: int, kind: ir.Type) -> ir.Value:
            pointer, start, gap = matrix
            offset = builder.add(builder.mul(gap, gap.type(row)), gap.type(column))
            return _vector_at(builder, pointer, builder.add(start, offset), kind)

        def half(row: int, column: int) -> ir.Value:
            return builder.load(place(values[:3], row, column, ir.VectorType(_FLOAT, 4)), align=1)

        def weave(a: ir.Value, b: ir.Value, picks: list[int]) -> list[ir.Value]:
            both_halves = picks + [pick + 4 for pick in picks]
            return [_shuffle(builder, a, b, [p + skip for p in both_halves]) for skip in (0, 2)]

        # Joining half rows as they load leaves only the cheap shuffles inside 128-bit halves.
        for column in (0, 4):
            rows = [
                _shuffle(builder, half(row, column), half(row + 4, column), list(range(8)))
                for row in range(4)
            ]
            upper, lower = (weave(rows[i], rows[i + 1], [0, 8, 1, 9]) for i in (0, 2))
            columns = [c for i in (0, 1) for c in weave(upper[i], lower[i], [0, 1, 8, 9])]
            for row, vector in enumerate(columns, column):
                builder.store(vector, place(values[3:], row, 0, _FLOATS), align=1)
        return context.get_dummy_value()

    return types.void(source, types.int64, types.int64, target, types.int64, types.int64), lower


# For the kernel's functions: no Python wrappers, no reference counts and no exceptions.
routine = njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
