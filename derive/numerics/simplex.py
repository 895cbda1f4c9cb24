"""A linear programme in exact fractions. SymPy's `linprog` can return a point that breaks the constraints."""

from __future__ import annotations

from collections.abc import Sequence

from gmpy2 import mpq

from derive.numerics.arithmetic import Exact


def maximise(
    gains: Sequence[Exact], rows: Sequence[Sequence[Exact]], limits: Sequence[Exact]
) -> tuple[list[Exact], list[Exact]]:
    """The y >= 0 with rows y <= limits that maximises gains . y, and each row's price.

    The limits must be nonnegative and the maximum finite. Bland's rule keeps degenerate pivots from cycling.
    """
    table = [[mpq(entry) for entry in (*row, limit)] for row, limit in zip(rows, limits, strict=True)]
    table.append([-mpq(gain) for gain in gains] + [mpq(0)])
    resting, basic = list(range(len(gains))), list(range(len(gains), len(gains) + len(rows)))
    while improving := [(name, column) for column, name in enumerate(resting) if table[-1][column] < 0]:
        _, column = min(improving)
        _, _, row = min((own[-1] / own[column], basic[i], i) for i, own in enumerate(table[:-1]) if own[column] > 0)
        pivot = table[row][column]
        table[row] = [entry / pivot for entry in table[row]]
        table[row][column] = 1 / pivot
        for index, own in enumerate(table):
            if index != row and (factor := own[column]):
                table[index] = [entry - factor * other for entry, other in zip(own, table[row], strict=True)]
                table[index][column] = -factor / pivot
        resting[column], basic[row] = basic[row], resting[column]
    values = {name: own[-1] for name, own in zip(basic, table, strict=False)}
    prices = dict(zip(resting, table[-1], strict=False))
    return [values.get(i, mpq(0)) for i in range(len(gains))], [
        prices.get(len(gains) + i, mpq(0)) for i in range(len(rows))
    ]
