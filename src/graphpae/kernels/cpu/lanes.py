"""A short vector of floats that Numba keeps in registers.

Left to itself, LLVM spills a row of sums to memory on every edge and cannot vectorise exp or
bfloat16. Kernels therefore walk a row `LANES` columns at a time with these values, which LLVM maps
to whatever vector unit the machine has. Arrays are 2-D and C-ordered; uint16 stands for bfloat16.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 64
_FEW = 4
_I32 = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(name=f"Lanes({element})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _vector(manager.lookup(lanes.element).get_value_type()))


def _vector(element: Any) -> Any:
    return ir.VectorType(element, LANES)


def _each(value: int) -> Any:
    return ir.Constant(_vector(_I32), [value] * LANES)


def _lanes_for(array: Any) -> Lanes:
    return Lanes(types.float64 if array.dtype == types.float64 else types.float32)


def _broadcast(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(ir.Constant(_vector(scalar.type), None), scalar, _I32(0))
    return builder.shuffle_vector(first, first, _each(0))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, lanes: Lanes) -> Any:
    if isinstance(given, Lanes):
        return value
    return _broadcast(builder, context.cast(builder, value, given, lanes.element))


def _call(builder: Any, name: str, vector: Any, result: Any, *args: Any, fast: bool = False) -> Any:
    element = vector.element
    suffix = f"i{element.width}" if isinstance(element, ir.IntType) else element.intrinsic_name
    signature = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, name.format(f"v{LANES}{suffix}"))
    return builder.call(function, args, fastmath=("reassoc",) if fast else ())


def _access(context: Any, builder: Any, signature: Any, args: Any, emit: Any) -> None:
    """Call `emit(address, vector type, mask)` in a branch for each way a row can end.

    The mask is None where all lanes lie in the row. A few columns, such as attention heads, get a short
    vector: a long one would straddle the next rows and stall on the stores to them.
    """
    array = context.make_array(signature.args[0])(context, builder, args[0])
    row, column = (context.cast(builder, args[k], signature.args[k], types.intp) for k in (1, 2))
    width, element = builder.extract_value(array.shape, 1), context.get_data_type(signature.args[0].dtype)
    start = builder.gep(array.data, [builder.add(builder.mul(row, width), column)])
    left = builder.trunc(builder.sub(width, column), _I32)

    def branch(count: int, masked: bool) -> None:
        stored = ir.VectorType(element, count)
        inside = builder.icmp_signed("<", _places(range(LANES)), _broadcast(builder, left))
        emit(
            builder.bitcast(start, stored.as_pointer()),
            stored,
            _first(builder, inside, count) if masked else None,
        )

    with builder.if_else(builder.icmp_signed(">=", left, _I32(LANES)), likely=True) as (whole, partial):
        with whole:
            branch(LANES, masked=False)
        with partial, builder.if_else(builder.icmp_signed("==", left, _I32(_FEW))) as (few, many):
            with few:
                branch(_FEW, masked=False)
            with many:
                branch(LANES, masked=True)


def _places(places: Any) -> Any:
    return ir.Constant(ir.VectorType(_I32, len(places)), list(places))


def _first(builder: Any, vector: Any, count: int) -> Any:
    """Cut a vector to `count` lanes, or fill it up with zeros."""
    places = [min(place, vector.type.count) for place in range(count)]
    return builder.shuffle_vector(vector, ir.Constant(vector.type, None), _places(places))


@intrinsic
def load(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """Read array[row, column : column + LANES], with zeros past the row's end."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        slot = cgutils.alloca_once(builder, _vector(context.get_data_type(array.dtype)))

        def read(address: Any, stored: Any, mask: Any) -> None:
            if mask is None:
                value = builder.load(address, typ=stored, align=1)
            else:
                masked = (address, _I32(1), mask, ir.Constant(stored, None))
                value = _call(builder, "llvm.masked.load.{}.p0", stored, stored, *masked)
            builder.store(_first(builder, value, LANES), slot)

        _access(context, builder, signature, args, read)
        value = builder.load(slot)
        if array.dtype == types.uint16:
            bits = builder.shl(builder.zext(value, _vector(_I32)), _each(16))
            value = builder.bitcast(bits, _vector(ir.FloatType()))
        return value

    return _lanes_for(array)(array, row, column), generate


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, lanes: Any) -> Any:
    """Write array[row, column : column + LANES], up to the row's end."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = args[3]
        if array.dtype == types.uint16:
            rounded = builder.add(builder.bitcast(value, _vector(_I32)), _each(0x8000))
            value = builder.trunc(builder.lshr(rounded, _each(16)), _vector(ir.IntType(16)))

        def write(address: Any, stored: Any, mask: Any) -> None:
            if mask is None:
                builder.store(_first(builder, value, stored.count), address, align=1)
            else:
                _call(
                    builder, "llvm.masked.store.{}.p0", stored, ir.VoidType(), value, address, _I32(1), mask
                )

        _access(context, builder, signature, args, write)
        return context.get_dummy_value()

    return types.none(array, row, column, lanes), generate


@intrinsic
def zeros(typing: Any, array: Any) -> Any:
    """Zeros of the type that `load(array, ...)` gives."""
    lanes = _lanes_for(array)
    return lanes(array), lambda context, *_: ir.Constant(context.get_value_type(lanes), None)


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """Sum the lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0].type
        start = ir.Constant(vector.element, -0.0)
        return _call(builder, "llvm.vector.reduce.fadd.{}", vector, vector.element, start, args[0], fast=True)

    return lanes.element(lanes), generate


def _lanewise(emit: Any) -> Any:
    """Make a function of two operands, either of which may be a scalar."""

    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        lanes = left if isinstance(left, Lanes) else right

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            operands = zip(args, signature.args, strict=True)
            return emit(builder, *(_as_lanes(context, builder, *operand, lanes) for operand in operands))

        return lanes(left, right), generate

    return apply


def _define_operator(instruction: str, *operators: Any) -> None:
    apply = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",)))

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba wants the lambda's exact signature.
        if isinstance(left, Lanes) or isinstance(right, Lanes):
            return lambda left, right: apply(left, right)

    for function in operators:
        overload(function)(choose)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)

# A NaN on the left passes through, so that a diverged run is noticed.
maximum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), b, a))


@intrinsic
def if_positive(typing: Any, test: Any, then: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        positive = builder.fcmp_ordered(">", args[0], ir.Constant(args[0].type, None))
        choices = (_as_lanes(context, builder, args[k], signature.args[k], test) for k in (1, 2))
        return builder.select(positive, *choices)

    return test(test, then, otherwise), generate


@intrinsic
def floor(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "llvm.floor.{}", args[0].type, args[0].type, args[0])

    return lanes(lanes), generate


@intrinsic
def power_of_two(typing: Any, lanes: Any) -> Any:
    """Raise 2 to whole float32 powers between -126 and 127."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        exponent = builder.add(builder.fptosi(args[0], _vector(_I32)), _each(127))
        return builder.bitcast(builder.shl(exponent, _each(23)), args[0].type)

    return lanes(lanes), generate
