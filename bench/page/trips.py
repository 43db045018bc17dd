"""The two states of a machine whose host moves its cores about, and the rows that feel them.

A cache line's round trip between two cores is then either fast or several times slower, for seconds
or minutes on end. A median over both states would say only which of them came up more often.
"""

import math
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import replace

from .confidence import hardest
from .results import Row, Run, group, ratio

FAST, SLOW = STATES = "fast", "slow"
# Trips that differ less than this are one state with some noise.
STATES_APART = 2.5
# A row depends on the state if it differs by this much, over enough rounds.
DEPENDENCE = 1.2
ENOUGH_ROUNDS = 3
# The others are drawn as curves, or have no peers.
SPLIT_SECTIONS = "field", "openmp", "solvers", "ways", "weather"


def boundary(rows: Iterable[Row]) -> float | None:
    """The trip in ns that parts fast from slow, if the machine showed both."""
    trips = sorted(ns for row in rows for ns in row.round_trips_ns)
    if not trips:
        return None
    low, high = trips[len(trips) // 20], trips[-1 - len(trips) // 20]
    return math.sqrt(low * high) if high > low * STATES_APART else None


def state_of(trips_ns: Iterable[float], parting_ns: float | None) -> str:
    """Empty if there is only one state, or if it changed between these trips."""
    states = {FAST if ns < parting_ns else SLOW for ns in trips_ns} if parting_ns else set()
    return states.pop() if len(states) == 1 else ""


def with_states(row: Row, parting_ns: float | None) -> Row:
    rounds = (one._replace(trip=state_of(one.trips_ns, parting_ns)) for one in row.rounds)
    return replace(row, rounds=tuple(rounds))


def only(state: str, row: Row) -> Row:
    rounds = tuple(one for one in row.rounds if one.trip == state)
    return replace(row, heat=row.heat._replace(trip=state), rounds=rounds)


def can_split(row: Row) -> bool:
    heat = row.heat
    return heat.threads > 1 and heat.weather != "one-cpu" and heat.section in SPLIT_SECTIONS


def _depends(row: Row) -> bool:
    fast, slow = (only(state, row).values for state in STATES)
    if not (fast and slow and len(fast + slow) >= ENOUGH_ROUNDS):
        return False
    times = ratio(statistics.median(slow), statistics.median(fast))
    return not 1 / DEPENDENCE <= times <= DEPENDENCE


def _halves(rivals: list[Row]) -> list[Row]:
    """A row that did not finish is in both. A half without the best peer would flatter Skua, so it
    is left out, as is one without Skua."""
    ours, peers = [r for r in rivals if r.is_skua], [r for r in rivals if r.is_peer]
    needed = [ours[0], hardest(ours[0], peers)] if ours and peers else []
    states = [s for s in STATES if all(only(s, row).rounds or not row.rounds for row in needed)]
    halves = ((row, only(state, row)) for state in states for row in rivals)
    return [half for row, half in halves if half.rounds or not row.rounds] or rivals


def by_round_trip(run: Run) -> Run:
    """Each heat in which some row depends on the state becomes two."""
    parting_ns = boundary(run.rows)
    rows = [with_states(row, parting_ns) for row in run.rows]
    split = {row.heat.conditions for row in rows if can_split(row) and _depends(row)}
    parts = (
        _halves(rivals) if can_split(rivals[0]) and heat.conditions in split else rivals
        for heat, rivals in group(rows, lambda row: row.heat).items()
    )
    return replace(run, rows=[row for part in parts for row in part])


def alike(rows: Iterable[Row], others: list[Row]) -> Iterator[tuple[Row, Row]]:
    """The pairs that do not set a fast trip against a slow one."""
    for row in rows:
        yield from ((row, o) for o in others if {row.heat.trip, o.heat.trip} != set(STATES))
