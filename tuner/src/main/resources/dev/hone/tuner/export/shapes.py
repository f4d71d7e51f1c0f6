"""Finds the tuned shape that a call's buffers have. An exported module has what follows these imports.

torch.compile traces this with symbolic sizes, and compiles again wherever a test of one comes out differently. So tests
are joined by & and |, which leave no trace of a size once another test has decided the outcome.
"""

from __future__ import annotations

import math
import operator
import typing

# Shapes

_Shape: typing.TypeAlias = "tuple[int, ...]"

_Row: typing.TypeAlias = "tuple[typing.Any, ...]"
"""For each argument: a size's value, a buffer's shape, or None for a scalar and for what is not known."""


class ShapeError(ValueError):
    """The arguments are not of exactly one tuned shape. The message lists the tuned shapes and ranges."""


class _Rows:
    """Compares what is known of a call with a row, in which a string stands for any number."""

    @staticmethod
    def agree(known: _Row, row: _Row, as_views: bool = False) -> bool:
        same: typing.Any = True
        for index, value in enumerate(known):
            if not isinstance(value, tuple):
                same = same & (value is None or isinstance(row[index], str) or value == row[index])
            elif not as_views:
                same = same & _Rows.are_equal(value, row[index])
            elif not [length for length in row[index] if isinstance(length, str)]:
                same = same & _Rows.are_views(value, row[index])
            if same is False:
                return False
        return bool(same)

    @staticmethod
    def are_equal(one: _Row, other: _Row) -> typing.Any:
        if len(one) != len(other):
            return False
        same: typing.Any = True
        for axis, length in enumerate(other):
            same = same & (isinstance(length, str) or one[axis] == length)
        return same

    @staticmethod
    def are_views(one: _Shape, other: _Shape) -> typing.Any:
        """Whether one shape only splits the other's axes. 64 may be 8 by 8, but 8 by 8 is no 4 by 16."""
        return (math.prod(one) == math.prod(other)) & (_Rows.splits(one, other) | _Rows.splits(other, one))

    @staticmethod
    def splits(fine: _Shape, coarse: _Shape) -> typing.Any:
        has_all: typing.Any = True
        for axis, _ in enumerate(coarse):
            block = math.prod(coarse[axis:])
            has_it: typing.Any = block == 1
            for own, _ in enumerate(fine):
                has_it = has_it | (math.prod(fine[own:]) == block)
            has_all = has_all & has_it
        return has_all


class _Bounds(typing.NamedTuple):
    min: int
    max: int
    multiple_of: int

    def hold(self, size: int) -> bool:
        return self.min <= size and size <= self.max and (self.multiple_of == 1 or size % self.multiple_of == 0)


class _Clue(typing.NamedTuple):
    """A dimension of a buffer that tells of a ranged size, once the others that it needs are known.

    The formula takes the dimension's length and the ranged sizes. If it is solved it gives the size, and otherwise the
    length that goes with the sizes, which never falls as this one grows. The axis -1 is all the axes together.
    """

    size: int
    argument: int
    axis: int
    needs: tuple[int, ...]
    is_solved: bool
    formula: typing.Callable[..., int]

    def length(self, known: _Row, pattern: _Row, as_views: bool) -> typing.Any:
        """None if the call does not show it. A view in another rank shows only how many elements it has."""
        shape = known[self.argument]
        if shape is None:
            return None
        if self.axis < 0:
            return math.prod(shape) if as_views else None
        return shape[self.axis] if len(shape) == len(pattern[self.argument]) else None

    def narrow(self, bounds: _Bounds, length: int, sizes: dict[int, typing.Any]) -> _Bounds:
        """To the values that give the length, which may be none."""
        after = self.first_reaching(bounds, length + 1, sizes)
        return _Bounds(self.first_reaching(bounds, length, sizes), after - bounds.multiple_of, bounds.multiple_of)

    def first_reaching(self, bounds: _Bounds, length: int, sizes: dict[int, typing.Any]) -> int:
        step = bounds.multiple_of
        low, high = bounds.min // step, bounds.max // step + 1
        while low < high:
            middle = (low + high) // 2
            if self.formula(None, *{**sizes, self.size: middle * step}.values()) < length:
                low = middle + 1
            else:
                high = middle
        return low * step


class _Range:
    """A box of sizes. `bounds` has each ranged size by its argument's position, and `row` takes their values.

    The pattern is the row as a reader would write it, with a string wherever that varies.
    """

    def __init__(
        self, pattern: _Row, bounds: dict[int, _Bounds], row: typing.Callable[..., _Row], clues: list[_Clue]
    ) -> None:
        self.pattern = pattern
        self.bounds = bounds
        self.row = row
        self.clues = clues

    @staticmethod
    def least(one: int, other: int) -> int:
        return one if one <= other else other

    def join(self, other: _Range) -> _Range | None:
        """The two as one, if they differ only in where one size starts and ends, and leave no gap."""
        own, its = ([each.bounds.get(index, part) for index, part in enumerate(each.pattern)] for each in (self, other))
        apart = [index for index, part in enumerate(own) if part != its[index]]
        if len(apart) != 1 or apart[0] not in self.bounds or apart[0] not in other.bounds:
            return None
        first, second = self.bounds[apart[0]], other.bounds[apart[0]]
        if second.min < first.min:
            first, second = second, first
        if first.multiple_of != second.multiple_of or first.max + first.multiple_of < second.min:
            return None
        both = first._replace(max=second.max) if first.max < second.max else first
        return _Range(self.pattern, {**self.bounds, apart[0]: both}, self.row, self.clues)

    def fit(self, known: _Row, as_views: bool) -> _Row | None:
        """The call's row if it is in this range. Where the call leaves a size open, a row of sizes that lacks it."""
        sizes = self.solve(known, as_views) if _Rows.agree(known, self.pattern, as_views) else None
        if sizes is None:
            return None
        if [size for size in sizes.values() if size is None]:
            return tuple([sizes.get(index, each) for index, each in enumerate(self.pattern)])
        row = self.row(*sizes.values())
        return row if _Rows.agree(known, row, as_views) else None

    def solve(self, known: _Row, as_views: bool) -> dict[int, typing.Any] | None:
        """None if a size is out of its bounds."""
        sizes = {index: known[index] for index in self.bounds}
        if [index for index, size in sizes.items() if size is not None and not self.bounds[index].hold(size)]:
            return None
        left = dict(self.bounds)
        # Each pass finds a size, or no later one would.
        for clue in self.clues * len(sizes):
            length = clue.length(known, self.pattern, as_views)
            if sizes[clue.size] is not None or length is None or [each for each in clue.needs if sizes[each] is None]:
                continue
            if clue.is_solved:
                size = clue.formula(length, *sizes.values())
            else:
                left[clue.size] = clue.narrow(left[clue.size], operator.index(length), sizes)
                if left[clue.size].min < left[clue.size].max:
                    continue
                size = left[clue.size].min
            if not left[clue.size].hold(size):
                return None
            sizes[clue.size] = size
        return sizes


class _Shapes:
    """All that one kernel is tuned for. `sizes` has the positions of the sizes among the names of its arguments."""

    def __init__(
        self, kernel: str, is_ave: bool, names: list[str], sizes: list[int], exact: list[_Row], ranges: list[_Range]
    ) -> None:
        self.kernel = kernel
        self.is_ave = is_ave
        self.names = names
        self.sizes = sizes
        self.exact = exact
        self.ranges = ranges
        # The library tells a range from its neighbours and from the exact shapes in it, so a traced graph need not.
        self.joined: list[_Range] = []
        for whole in ranges:
            for earlier in list(self.joined):
                if both := whole.join(earlier):
                    self.joined.remove(earlier)
                    whole = both
            self.joined.append(whole)
        self.outside = [row for row in exact if not [each for each in ranges if each.fit(row, False)]]

    def list_exact(self) -> list[dict[str, int]]:
        return [{self.names[index]: row[index] for index in self.sizes} for row in self.exact]

    def list_ranges(self) -> list[dict[str, int | dict[str, int]]]:
        return [
            {
                self.names[index]: each.bounds[index]._asdict() if index in each.bounds else each.pattern[index]
                for index in self.sizes
            }
            for each in self.ranges
        ]

    def find(self, known: _Row, is_symbolic: bool = False) -> _Row:
        """An error leaves out sizes that are symbolic, since to print one is to fix it."""
        rows = self.matches(known, False)
        if not rows and self.is_ave:
            rows = self.matches(known, True)
        unread = [self.names[index] + "=" for index in self.sizes if self.is_open(rows, index)]
        if rows and not unread:
            return rows[0]
        given = "these arguments" if is_symbolic else self.describe(known)
        if rows:
            raise self.error(f"has several shapes for {given}; choose with {' or '.join(unread)}")
        raise self.error(f"is not tuned for {given}")

    def serve(self, known: _Row) -> _Row:
        """The row of the winner that the library will call. Where shapes overlap, it may need other buffers."""
        found = self.find(known)
        sizes = tuple([value if index in self.sizes else None for index, value in enumerate(found)])
        exact = [row for row in self.exact if _Rows.agree(sizes, row)]
        first = (exact + [row for each in self.ranges if (row := each.fit(sizes, False)) is not None])[0]
        if _Rows.agree(known, first) or (self.is_ave and _Rows.agree(known, first, True)):
            return first
        raise self.error(f"is not tuned for {self.describe(known)}, since these sizes need {self.describe(first)}")

    def error(self, problem: str) -> ShapeError:
        tuned = [self.describe(row) for row in self.exact + [each.pattern for each in self.ranges]]
        return ShapeError("\n  ".join([f"{self.kernel} {problem}. The tuned shapes are:", *tuned]))

    def matches(self, known: _Row, as_views: bool) -> list[_Row]:
        ranged = [each.fit(known, as_views) for each in self.joined]
        exact = [row for row in self.outside if _Rows.agree(known, row, as_views)]
        return exact + [row for row in ranged if row is not None]

    @staticmethod
    def is_open(rows: list[_Row], size: int) -> bool:
        if [row for row in rows if row[size] is None]:
            return True
        return bool([row for row in rows[1:] if row[size] != rows[0][size]])

    def describe(self, row: _Row) -> str:
        parts = [
            self.names[index] + (f": {value}".replace("'", "") if isinstance(value, tuple) else f"={value}")
            for index, value in enumerate(row)
            if value is not None
        ]
        return ", ".join(parts) or "no arguments"
