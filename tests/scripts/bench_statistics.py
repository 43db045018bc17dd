"""The statistics of scripts/bench, on results whose truth is known. PYTHONPATH must have bench/."""

import math
import random
import unittest
from collections import Counter
from collections.abc import Callable

from page.confidence import Estimate, times_the_cost
from page.repeats import Repeater, doubts
from page.results import Json, Row, Run, merge, named, parse
from page.targets import judge, losses, ties
from page.trips import by_round_trip

SEED = 7
FAST_NS, SLOW_NS = 40.0, 360.0
ROUND_S = 0.1


def race(values: dict[str, list[float]], trips: list[float], section: str = "field") -> Json:
    workload = {"name": "stencil", "family": "loop", "summary": "", "unit": "us"}
    results = [
        {"workload": "stencil", "contestant": name, "threads": 2, "outcome": "ok", "values": its}
        | {"elapsed_s": ROUND_S * len(its), "round_trips_ns": trips, "round_trips_after_ns": trips}
        for name, its in values.items()
    ]
    conditions = {"section": section, "compiler": "gcc", "weather": "calm", "contestants": []}
    return conditions | {"workloads": [workload | {"higher_is_better": False}], "results": results}


def run_of(*races: Json, source: str = "") -> Run:
    hardware = {"cpu": "any", "usable_cpus": 2, "memory_bytes": 1, "kernel": "any"}
    facts = {"date": "", "command": [], "quick": False, "hardware": hardware}
    return parse(facts | {"races": races}, source)


def skua_over_tbb(run: Run) -> Estimate:
    skua, tbb = named(run.rows, "skua"), named(run.rows, "tbb")
    assert skua and tbb
    return times_the_cost(skua, tbb)


def duel(skua: list[float], tbb: list[float]) -> Run:
    return run_of(race({"skua": skua, "tbb": tbb}, []))


class Ratios(unittest.TestCase):
    def test_the_interval_holds_the_truth_as_often_as_it_says(self) -> None:
        chance, trials = random.Random(SEED), 600
        for rounds in 3, 7, 15:
            held = 0
            for _ in range(trials):
                noisy = ([m * chance.lognormvariate(0, 0.1) for _ in range(rounds)] for m in (3, 2))
                held += skua_over_tbb(duel(*noisy)).straddles(1.5)
            self.assertAlmostEqual(held / trials, 0.95, delta=0.03)

    def test_pairing_cancels_drift(self) -> None:
        skua, tbb = [11, 22.1, 43.9], [10.0, 20, 40]
        self.assertEqual(len(losses(duel(skua, tbb))), 1)
        apart = [run_of(race({n: v}, []), source=n) for n, v in (("skua", skua), ("tbb", tbb))]
        self.assertEqual((len(losses(merge(apart))), len(ties(merge(apart)))), (0, 1))

    def test_a_gap_inside_the_noise_is_a_tie(self) -> None:
        for skua, verdict in ([13, 11, 12], "tied"), ([13, 13, 13], "missed"), ([9, 10, 9], "met"):
            findings = judge(duel(list(skua), [10, 10, 10]))["Each loop: 1.15 of the best peer"]
            self.assertEqual(findings[0].verdict, verdict)

    def test_one_round_decides_only_a_large_gap(self) -> None:
        self.assertEqual([len(losses(duel([cost], [10]))) for cost in (15, 30)], [0, 1])

    def test_one_disturbed_round_in_seven_hides_nothing(self) -> None:
        self.assertEqual(len(losses(duel([11, 11.1, 11.2, 3, 11, 10.9, 11], [10] * 7))), 1)

    def test_a_figure_of_zero_has_no_interval(self) -> None:
        self.assertEqual(skua_over_tbb(duel([1, 2], [0, 0])).low, math.inf)


class Figures(unittest.TestCase):
    def test_a_configuration_has_one_figure_in_every_section(self) -> None:
        run = run_of(race({"skua": [1, 2]}, []), race({"skua": [3, 4, 5]}, [], "ways"))
        self.assertEqual({r.heat.section: r.median for r in run.rows}, {"field": 3, "ways": 3})
        later = run_of(race({"skua": [9]}, []), source="later")
        self.assertEqual([row.median for row in merge([run, later]).rows], [9, 9])

    def test_only_a_row_that_depends_on_the_round_trip_is_split(self) -> None:
        def figures(values: list[float], trips: list[float]) -> dict[str, float]:
            run = by_round_trip(run_of(race({"skua": values}, trips)))
            return {row.heat.trip: row.median for row in run.rows}

        both = [FAST_NS, SLOW_NS, SLOW_NS, FAST_NS]
        self.assertEqual(figures([1, 3, 3, 1], both), {"fast": 1, "slow": 3})
        self.assertEqual(figures([1, 1.1, 1, 1], both), {"": 1})
        self.assertEqual(figures([1, 3, 3, 1], [40, 60, 60, 40]), {"": 2})

    def test_a_round_in_which_the_trip_changed_is_in_neither_half(self) -> None:
        flipped = race({"skua": [1, 1, 2, 3, 3]}, [FAST_NS] * 3 + [SLOW_NS] * 2)
        flipped["results"][0]["round_trips_after_ns"] = [FAST_NS] * 2 + [SLOW_NS] * 3
        self.assertEqual([r.values for r in by_round_trip(run_of(flipped)).rows], [[1, 1], [3, 3]])

    def test_a_half_without_the_best_peer_is_not_judged(self) -> None:
        fast = race({"skua": [1, 1], "tbb": [1, 1], "mutex": [9, 9]}, [FAST_NS] * 2)
        slow = race({"skua": [2], "mutex": [9]}, [SLOW_NS])
        self.assertEqual(
            {row.heat.trip for row in by_round_trip(run_of(fast, slow)).rows}, {"fast"}
        )


class Repeats(unittest.TestCase):
    def repeat(
        self,
        costs: Callable[[float], dict[str, float]],
        noise: float,
        seconds: float = math.inf,
        flips: bool = False,
    ) -> Counter[str]:
        """The rounds that each contestant gets. `costs` is given the round trip."""
        chance = random.Random(SEED)
        races: list[Json] = []
        rounds: Counter[str] = Counter()

        def trip_ns() -> float:
            return SLOW_NS if flips and races else FAST_NS

        def hold(names: list[str], count: int) -> None:
            true = costs(trip_ns())
            values = {
                n: [true[n] * chance.lognormvariate(0, noise) for _ in range(count)] for n in names
            }
            races.append(race(values, [trip_ns()] * count))
            rounds.update(names * count)

        def again(rows: list[Row], count: int) -> None:
            hold([row.contestant for row in rows], count)

        def clock() -> float:
            return ROUND_S * rounds.total()

        hold(list(costs(FAST_NS)), 1)
        Repeater(lambda: run_of(*races), again, lambda: [trip_ns()], 21, seconds, clock).run()
        self.result = by_round_trip(run_of(*races))
        return rounds

    def test_a_clear_win_stops_early(self) -> None:
        self.assertEqual(self.repeat(lambda _: {"skua": 1, "tbb": 50}, 0.05), {"skua": 3, "tbb": 3})

    def test_a_loss_is_confirmed(self) -> None:
        self.assertEqual(self.repeat(lambda _: {"skua": 9, "tbb": 1}, 0.05), {"skua": 5, "tbb": 5})

    def test_a_precise_tie_is_settled(self) -> None:
        self.assertLessEqual(self.repeat(lambda _: {"skua": 1.01, "tbb": 1}, 0.005)["skua"], 5)

    def test_doubt_is_pursued_up_to_the_cap_but_not_with_distant_peers(self) -> None:
        rounds = self.repeat(lambda _: {"skua": 1, "tbb": 1, "mutex": 50}, 0.3)
        self.assertEqual(rounds, {"skua": 21, "tbb": 21, "mutex": 1})

    def test_nothing_starts_that_would_pass_the_deadline(self) -> None:
        rounds = self.repeat(lambda _: {"skua": 1, "tbb": 1}, 0.3, seconds=1.3)
        self.assertEqual(rounds, {"skua": 5, "tbb": 5})

    def test_a_strong_peer_is_wanted_in_the_state_that_it_has_missed(self) -> None:
        fast = race({"skua": [1] * 3, "tbb": [2] * 3, "mutex": [2.9], "glib": [50]}, [FAST_NS] * 3)
        slow = race({"skua": [5] * 3, "tbb": [9] * 3}, [SLOW_NS] * 3)
        wishes = doubts(by_round_trip(run_of(fast, slow)))
        wanted = {row.contestant for wish in wishes if wish.trip == "slow" for row in wish.rows}
        self.assertEqual(wanted, {"mutex", "skua"})

    def test_a_peer_that_wins_only_on_the_slow_trip_is_found(self) -> None:
        def costs(trip_ns: float) -> dict[str, float]:
            slowing = 5 if trip_ns == SLOW_NS else 1
            return {"skua": slowing, "tbb": 1.5 * slowing, "mutex": 2.5}

        self.repeat(costs, 0.01, seconds=2.05, flips=True)
        lost = [(d.skua.heat.trip, d.peer.contestant) for d in losses(self.result)]
        self.assertEqual(lost, [("slow", "mutex")])


if __name__ == "__main__":
    print(f"seed {SEED}")
    unittest.main()
