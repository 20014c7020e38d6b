"""The inner loops of the trigger classifier. Pair (one, other < one) is at one (one − 1) / 2 + other."""

from typing import Any

import numpy as np

from rubrika.text.kernels import kernel

# What rounding leaves of the AMI of independent terms.
_NOISE = 1e-12


@kernel
def inform(indptr: Any, indices: Any, rows: Any, places: Any, present: Any, entropy: Any, table: Any) -> None:
    """Fill the table with the AMI, in the given rows, of every two columns that have a place in it.

    entropy[k] is k log k.
    """
    for row in rows:
        count = np.uint64(0)
        for at in range(indptr[row], indptr[row + 1]):
            present[count] = places[indices[at]]
            count += np.uint64(places[indices[at]] >= 0)
        for at in range(count):
            one = present[at]
            for before in range(at + np.uint64(1)):
                table[one, present[before]] += np.float32(1)
    total = len(rows)
    for one in range(len(table)):
        a = int(table[one, one])
        for other in range(one):
            b, both = int(table[other, other]), int(table[one, other] + table[other, one])
            cells = entropy[both] + entropy[a - both] + entropy[b - both] + entropy[total - a - b + both]
            margins = entropy[a] + entropy[total - a] + entropy[b] + entropy[total - b]
            information = (cells - margins + entropy[total]) / total
            table[one, other] = table[other, one] = information if information > _NOISE else 0.0
    for one in range(len(table)):
        table[one, one] = 0


@kernel
def keep_best(table: Any, least: Any, triggers: int) -> None:
    """Zero all but each row's best triggers. Of those tied at its `least`, the commoner stay."""
    for one in range(len(table)):
        ties, bar = triggers, least[one]
        for other in range(len(table)):
            ties -= table[one, other] > bar
            table[one, other] *= table[one, other] >= bar
        for other in range(len(table)):
            if table[one, other] == bar:
                table[one, other] *= ties > 0
                ties -= 1


@kernel
def add_pairs(
    indptr: Any, rows: Any, data: Any, starts: Any, terms: Any, pairs: Any,
    counts: Any, places: Any, amounts: Any, distances: Any,
) -> None:  # fmt: skip
    """Q of articles given column by column. One topic at a time, so that its pairs stay in the cache."""
    first = 0
    for topic in range(len(starts) - 1):
        size = starts[topic + 1] - starts[topic]
        for place in range(size):
            term = terms[starts[topic] + place]
            for at in range(indptr[term], indptr[term + 1]):
                row = rows[at]
                places[row, counts[row]], amounts[row, counts[row]] = place, data[at]
                counts[row] += 1
        for row in range(len(distances)):
            for one in range(1, counts[row]):
                high = np.int64(places[row, one])
                line, total = np.uint64(first + high * (high - 1) // 2), np.float32(0)
                for other in range(np.uint64(one)):
                    total += pairs[line + places[row, other]] * amounts[row, other]
                distances[row, topic] += total * amounts[row, one]
            counts[row] = 0
        first += size * (size - 1) // 2
