"""Ratios between rows, and how sure they are."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from .results import Row, ratio

CONFIDENCE = "95%"
# Student's t for that, by degrees of freedom. The next lower entry errs on the wide side.
STUDENT = {1: 12.71, 2: 4.31, 3: 3.19, 4: 2.78, 5: 2.58, 6: 2.45, 8: 2.31, 10: 2.23, 20: 2.09}
# One round says nothing of the noise, so it is trusted only to within this factor.
ONE_ROUND = 2
# Rounds left out at each end, so that one that was disturbed does not widen the interval for good.
TRIMMED_ONE_IN = 7


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    rounds: int = 0
    evidence: tuple[tuple[Row, ...], ...] = ()  # to narrow it, race each of these sets again

    def __mul__(self, factor: float) -> "Estimate":
        return replace(
            self, value=self.value * factor, low=self.low * factor, high=self.high * factor
        )

    def __truediv__(self, divisor: float) -> "Estimate":
        return self * (1 / divisor)

    @property
    def inverse(self) -> "Estimate":
        value, low, high = (ratio(1, end) for end in (self.value, self.high, self.low))
        return replace(self, value=value, low=low, high=high)

    def straddles(self, limit: float) -> bool:
        return self.low <= limit < self.high


def exact(value: float, *rows: Row) -> Estimate:
    """A figure that is taken at its word."""
    rounds = min((len(row.rounds) for row in rows), default=0)
    return Estimate(value, value, value, rounds, (rows,) if rows else ())


def _around(log: float, margin: float, basis: Estimate) -> Estimate:
    value, low, high = (math.exp(end) for end in (log, log - margin, log + margin))
    return replace(basis, value=value, low=low, high=high)


class _Mean(NamedTuple):
    value: float
    error: float
    freedom: int


def _trimmed_mean(sample: list[float]) -> _Mean:
    """With Tukey and McLaughlin's standard error, from the winsorised sample."""
    count, cut = len(sample), len(sample) // TRIMMED_ONE_IN
    kept = sorted(sample)[cut : count - cut]
    spread = statistics.stdev(kept[:1] * cut + kept + kept[-1:] * cut) if count > 1 else 0
    return _Mean(statistics.fmean(kept), spread * math.sqrt(count) / len(kept), len(kept) - 1)


def _margin(*means: _Mean) -> float:
    """Of a mean, or of the difference of two. A lone value is as noisy as one of the other's."""
    several = [mean for mean in means if mean.freedom > 0]
    if not several:
        return math.log(ONE_ROUND)
    lone_error = several[0].error * math.sqrt(several[0].freedom + 1)
    error = math.hypot(*(mean.error if mean.freedom else lone_error for mean in means))
    freedom = min(mean.freedom for mean in several)
    margin = STUDENT[max(entry for entry in STUDENT if entry <= freedom)] * error
    # Two rounds should not be trusted less than either alone.
    return min(margin, error + math.log(ONE_ROUND)) if freedom == 1 else margin


def times_the_cost(row: Row, other: Row) -> Estimate:
    """The geometric mean of the ratios within the rounds that both ran in, which cancels drift.
    Rows that never met are compared as independent samples."""
    basis = exact(ratio(row.cost, other.cost), row, other)
    if not all(0 < cost < math.inf for cost in row.costs + other.costs):
        return basis
    ours, theirs = (
        {one.key: math.log(cost) for one, cost in zip(r.rounds, r.costs, strict=True)}
        for r in (row, other)
    )
    if paired := [ours[key] - theirs[key] for key in ours if key in theirs]:
        mean = _trimmed_mean(paired)
        return _around(mean.value, _margin(mean), replace(basis, rounds=len(paired)))
    top, bottom = (_trimmed_mean(list(logs.values())) for logs in (ours, theirs))
    return _around(top.value - bottom.value, _margin(top, bottom), basis)


def hardest(row: Row, others: list[Row]) -> Row:
    """The one against which `row` does worst. Their medians may be of different rounds."""
    return max(others, key=lambda other: (times_the_cost(row, other).value, -other.cost))


def _joint(parts: list[Estimate]) -> Estimate:
    evidence = tuple(rows for part in parts for rows in part.evidence)
    return replace(parts[0], rounds=min(part.rounds for part in parts), evidence=evidence)


def either(choose: Callable[[list[float]], float], *parts: Estimate) -> Estimate:
    """`choose` is min or max."""
    return replace(
        _joint(list(parts)),
        value=choose([part.value for part in parts]),
        low=choose([part.low for part in parts]),
        high=choose([part.high for part in parts]),
    )


def geometric_mean(parts: list[Estimate]) -> Estimate:
    """Of independent estimates, whose errors partly cancel."""
    margin = math.hypot(*(math.log(part.high / part.value) for part in parts)) / len(parts)
    basis = replace(_joint(parts), rounds=max(part.rounds for part in parts))
    return _around(statistics.fmean(math.log(part.value) for part in parts), margin, basis)
