"""Which rows to measure again, after one round of all: first those whose verdict is in doubt."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .confidence import Estimate, times_the_cost
from .results import SERIAL, Heat, Row, Run, best, group, heats, ratio
from .targets import LOSS, duels, judge
from .trips import STATES, boundary, by_round_trip, can_split, state_of

# Forwards and then backwards, so that nobody always follows the same rival.
ROUNDS_IN_A_VISIT = 2
# For each of Skua's figures and its nearest peer's, unless a round takes this long.
USUAL_ROUNDS, LONG_ROUND_S = 3, 1
# Among hundreds of rows, some would otherwise lose by chance.
ROUNDS_TO_LOSE = 5
# A tie is settled once it is known to within this factor.
PRECISION = 1.03
# A peer this near to the best may turn out to be the best; one this far may, on the other trip.
NEAR, FAR = 1.2, 3
MOST_RUNNERS_UP = 2
MOST_SECONDS_ON_A_HEAT = 20


class Wish(NamedTuple):
    """Rows to race against each other, while the round trip is in a state, if one is named."""

    rows: tuple[Row, ...]
    trip: str = ""

    @property
    def heat(self) -> Heat:
        return self.rows[0].heat._replace(trip="")


def _wishes(estimate: Estimate) -> Iterator[Wish]:
    for rows in estimate.evidence:
        yield Wish(rows, max(row.heat.trip for row in rows))


def is_in_doubt(estimate: Estimate, limit: float) -> bool:
    if estimate.straddles(limit):
        return estimate.rounds < USUAL_ROUNDS or estimate.high > estimate.value * PRECISION
    return estimate.low > limit and estimate.rounds < ROUNDS_TO_LOSE


def _is_thin(row: Row) -> bool:
    return len(row.rounds) < USUAL_ROUNDS and row.seconds < LONG_ROUND_S


def _runners_up(peer: Row, rivals: list[Row]) -> list[Row]:
    others = (row for row in rivals if row.is_peer and row is not peer)
    behind = sorted(((times_the_cost(r, peer).value, r) for r in others), key=lambda two: two[0])
    return [row for times, row in behind[:MOST_RUNNERS_UP] if times < NEAR]


def _absentees(run: Run) -> Iterator[Wish]:
    """Strong rows that are missing from one half of a heat that has been split."""
    halves = heats(row for row in run.rows if row.heat.trip)
    for heat, rivals in halves.items():
        (state,) = set(STATES) - {heat.trip}
        present = {row.contestant for row in halves.get(heat._replace(trip=state), [])}
        least = min(row.cost for row in rivals)
        absent = [r for r in rivals if r.contestant not in present and r.cost < least * FAR]
        if absent:
            yield Wish((*absent, *(row for row in rivals if row.is_skua)), state)


def doubts(run: Run) -> Iterator[Wish]:
    for findings in judge(run).values():
        for finding in findings:
            if is_in_doubt(finding.strain, 1):
                yield from _wishes(finding.strain)
    rivals = heats(run.rows)
    for duel in duels(run.rows):
        skua, peer = duel.skua, duel.peer
        if is_in_doubt(duel.behind, LOSS) or _is_thin(peer):
            yield Wish((skua, peer, *_runners_up(peer, rivals[skua.heat])), skua.heat.trip)
    yield from (Wish((row,), row.heat.trip) for row in run.rows if row.is_skua and _is_thin(row))
    yield from _absentees(run)


def luxuries(run: Run) -> Iterator[Wish]:
    """For time that is left over: the other figures, and the state that a heat has not seen."""
    yield from (Wish((row,)) for row in run.rows if row.contestant == SERIAL and _is_thin(row))
    for heat, rivals in heats(run.rows).items():
        if any(map(_is_thin, rivals)):
            yield Wish(tuple(row for row in rivals if row.is_skua or _is_thin(row)), heat.trip)
        leader, seen = best(rivals), {one.trip for row in rivals for one in row.rounds} - {""}
        if leader and len(seen) == 1 and not heat.trip and can_split(leader):
            strong = (r for r in rivals if r.is_skua or ratio(r.cost, leader.cost) < FAR)
            yield Wish(tuple(strong), *(set(STATES) - seen))


@dataclass
class Repeater:
    """Visits heats until nothing is left to wish for, or the rounds or the time have run out."""

    results: Callable[[], Run]  # so far
    race: Callable[[list[Row], int], None]  # those rows, for so many rounds
    last_trips_ns: Callable[[], list[float]]
    most_rounds: int
    deadline: float
    clock: Callable[[], float] = time.monotonic
    repeats: Counter[Heat] = field(default_factory=Counter)
    spent_s: dict[Heat, float] = field(default_factory=dict)

    def run(self) -> None:
        while self.most_rounds > 1:
            whole = self.results()
            run, parting_ns = by_round_trip(whole), boundary(whole.rows)
            if not any(self._grant(wish(run), parting_ns) for wish in (doubts, luxuries)):
                return

    def _grant(self, wishes: Iterator[Wish], parting_ns: float | None) -> bool:
        """One visit to each heat, cheapest first. False if none was possible."""
        by_heat = group((w for w in wishes if all(r.rounds for r in w.rows)), lambda w: w.heat)
        visited = False
        for heat in sorted(by_heat, key=lambda heat: _seconds(_rows_of(by_heat[heat]))):
            now = state_of(self.last_trips_ns(), parting_ns)
            timely = [wish for wish in by_heat[heat] if wish.trip in ("", now)]
            visited |= self._visit(heat, _rows_of(timely))
        return visited

    def _visit(self, heat: Heat, rows: list[Row]) -> bool:
        rounds = min(ROUNDS_IN_A_VISIT, self.most_rounds - 1 - self.repeats[heat])
        seconds = rounds * _seconds(rows)
        spent_s = self.spent_s.get(heat, 0) + seconds
        is_too_long = spent_s > MOST_SECONDS_ON_A_HEAT or self.clock() + seconds > self.deadline
        if not rows or rounds == 0 or is_too_long:
            return False
        self.race(rows, rounds)
        self.repeats[heat] += rounds
        self.spent_s[heat] = spent_s
        return True


def _rows_of(wishes: list[Wish]) -> list[Row]:
    return list({row.configuration: row for wish in wishes for row in wish.rows}.values())


def _seconds(rows: list[Row]) -> float:
    return sum(row.seconds for row in rows)
