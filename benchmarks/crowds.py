"""Crowds laid over a simulated operator: python -m benchmarks.crowds [crowds|decoys] [SEED...]

`decoys` runs a year of ordinary months, in which half of the defaulters settle, and counts the days
on which the decoy test fails.
"""

import sys
from collections.abc import Iterator, Sequence
from random import Random
from time import process_time

from callprint.lab import simulation
from callprint.lab.outcomes import judge
from callprint_detector.closing import close_tick
from callprint_detector.graph import Closing
from callprint_detector.memory import MemoryGraph
from callprint_detector.method import Method
from callprint_detector.records.lines import LineEvent
from callprint_detector.ticks import TICK, tick_of

BASE = {"subscribers": 4000, "history_days": 30, "churn_days": 40, "tail_days": 14}
BASE |= {"joiners": 0.002, "leavers": 0.002, "returner_share": 0.15, "serial_share": 0}
BASE |= {"changer_share": 0, "prepaid_share": 0, "identifiers": False}
CROWDS = {
    "None": {},
    "20 families port in": {"porting_families": 20},
    "20 families join, with new numbers": {"joining_families": 20},
    "6,000 new lines resemble nobody": {"flood_lines": 6000},
    "A company of 200 is cut": {"cut_company_lines": 200},
    "It takes new numbers, on its own account": {"moved_company_lines": 200},
    "It returns on another account": {"returned_company_lines": 200},
    "A call centre of 200": {"call_centre_agents": 200},
    "A fleet of 900": {"fleet_lines": 900},
    "Relatives inherit every defaulter's handset": {"inherited_handset_share": 1},
    "None, with identifiers": {"identifiers": True, "household_share": 0, "nonpayment_share": 1},
    "Households share three identifiers": {
        "identifiers": True,
        "household_share": 1,
        "nonpayment_share": 1,
    },
}
YEAR = {"subscribers": 10_000, "history_days": 30, "churn_days": 365, "tail_days": 0}
YEAR |= {"calls_per_day": 1.4, "returner_share": 0.05}


def closings(operator: simulation.Operator, more: Sequence[LineEvent] = ()) -> Iterator[Closing]:
    graph = MemoryGraph(start := tick_of(operator.scenario.start))
    for calls in operator.days():
        graph.add(calls)
    graph.add(events=[*operator.events(), *more])
    for tick in range(start, start + operator.scenario.total_days):
        yield close_tick(graph, Method(), start, tick)


def crowds(seeds: Sequence[int]) -> None:
    print("| crowd | returns found | false alerts | queue: found | false | CPU, against none |")
    print("|---|---|---|---|---|---|")
    usual = 0.0
    for name, crowd in CROWDS.items():
        outcomes, began = [], process_time()
        for seed in seeds:
            operator = simulation.Operator(simulation.FullScenario(**BASE | crowd, seed=seed))
            raised = [one for closing in closings(operator) for one in closing.revisions]
            whole = judge(raised, operator.truth, ("alert", "review", "lead"))
            outcomes.append((*judge(raised, operator.truth), *whole[1:]))
        planted, found, alerts, false, queued, cases, wrong = map(sum, zip(*outcomes, strict=True))
        took = process_time() - began
        usual = usual or took
        cells = f"{found} of {planted} | {false} of {alerts} | {queued} | {wrong} of {cases}"
        print(f"| {name} | {cells} | {took / usual:.1f} |", flush=True)


def decoys(seeds: Sequence[int]) -> None:
    for seed in seeds:
        operator, random = (
            simulation.Operator(simulation.FullScenario(**YEAR, seed=seed)),
            Random(seed),
        )
        cuts = {e.number: e.time for e in reversed(operator.events()) if e.reason == "nonpayment"}
        paid = [
            LineEvent(number, "settled", time + random.randrange(5, 40) * TICK)
            for number, time in cuts.items()
            if random.random() < 0.5
        ]
        health = [one for closing in closings(operator, paid) if (one := closing.report.health)]
        failed = sum(one.decoys_failed for one in health)
        print(f"seed {seed}: fails on {failed} of {len(health)} days", flush=True)


if __name__ == "__main__":
    part, *given = sys.argv[1:] or ["crowds"]
    {"crowds": crowds, "decoys": decoys}[part](list(map(int, given)) or [11, 12, 13])
