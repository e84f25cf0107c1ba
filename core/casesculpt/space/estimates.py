"""The search's innermost loop: 32-bit estimates from one query to a whole tile of cases.

numba vectorises inner loops only, which sends the running sums through memory for every column.
Stating the tile as one vector keeps them in registers, on any processor. With plain numba, a whole
k-NN run takes 1.25 times as long on 20,000 × 16, and 1.5 times on 20,000 × 64 or 100,000 × 16.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

TILE = 64

_TILE_OF_FLOATS = ir.VectorType(ir.FloatType(), TILE)


@intrinsic
def estimate(
    _: Any, queries: Any, t: Any, columns: Any, tile: Any, caps: Any, is_plain: Any, squared: Any, limit: Any,
    totals: Any,
) -> Any:  # fmt: skip
    """totals[j] = Σ_c min(|queries[t, c] − columns[tile, c, j]|, caps[c]), each term squared if asked.

    Returns a bit for each total that is within `limit`. `is_plain` promises squares and no finite cap.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        queries, t, columns, tile, caps, is_plain, squared, limit, totals = (
            context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, values, strict=True)
        )
        width, zeros = builder.extract_value(queries.shape, 1), _TILE_OF_FLOATS([0.0] * TILE)
        sums = cgutils.alloca_once_value(builder, zeros)

        def spread(number: Any) -> Any:
            alone = builder.insert_element(zeros, number, ir.IntType(32)(0))
            return builder.shuffle_vector(alone, alone, ir.VectorType(ir.IntType(32), TILE)([0] * TILE))

        def as_tiles(array: Any) -> Any:
            return builder.bitcast(array.data, _TILE_OF_FLOATS.as_pointer())

        def difference(c: Any) -> Any:
            value = builder.load(builder.gep(queries.data, [builder.add(builder.mul(t, width), c)]))
            others = builder.gep(as_tiles(columns), [builder.add(builder.mul(tile, width), c)])
            return builder.fsub(builder.load(others, align=4), spread(value))

        def add_product(a: Any, b: Any) -> None:
            product = builder.fmul(a, b, flags=["contract"])
            builder.store(builder.fadd(builder.load(sums), product, flags=["contract"]), sums)

        def pick(comparison: str, a: Any, b: Any) -> Any:
            return builder.select(builder.fcmp_ordered(comparison, a, b), a, b)

        with builder.if_else(is_plain) as (plain, capped):
            with plain, cgutils.for_range(builder, width) as loop:
                term = difference(loop.index)
                add_product(term, term)
            with capped, cgutils.for_range(builder, width) as loop:
                term, cap = difference(loop.index), builder.load(builder.gep(caps.data, [loop.index]))
                term = pick("<", pick(">", term, builder.fsub(zeros, term)), spread(cap))
                add_product(term, builder.select(squared, term, _TILE_OF_FLOATS([1.0] * TILE)))
        builder.store(builder.load(sums), as_tiles(totals), align=4)
        return builder.bitcast(
            builder.fcmp_ordered("<=", builder.load(sums), spread(limit)), ir.IntType(TILE)
        )

    flag = types.boolean
    return types.uint64(
        queries, types.intp, columns, types.intp, caps, flag, flag, types.float32, totals
    ), generate
