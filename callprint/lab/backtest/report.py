"""What a backtest says, section by section. The page and the terminal both show this."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from callprint.lab.backtest import drawings, tables
from callprint.lab.backtest.against import Against
from callprint.lab.backtest.results import Level, Result, SelfCheck
from callprint.lab.backtest.wording import TIERS, of_queue, with_interval
from callprint.reports.outline import Chart, Notes, Section, Table, Text
from callprint.reports.pages import percent, render

_MOST_ROWS = 50


def html(result: Result) -> str:
    """Render the report as one page, which loads nothing and has no phone number."""
    return render("backtest.html", result=result, sections=list(sections(result)))


def sections(result: Result) -> Iterator[Section]:
    """Yield the sections that this result has something for."""
    headline = [Text(result.summary, "summary"), Text(of_queue(result.queue))]
    warnings = [Text(warning, "warning") for warning in result.warnings]
    yield Section("", [part for part in (*headline, *warnings) if part.words])
    if not result.planted:
        yield _known_cases(result)
    if len(result.by_keep) > 1:
        yield _by_keep(result)
    yield _queue(result)
    yield _groups(result)
    yield _money(result)
    if result.against:
        yield _against(result, result.against)
    if result.signals:
        about = (
            'Young lines\' calls were replayed in time order. "Before the queue" is the share that '
            "had had a right signal, of the returners whom the queue raised by day 3. Signals "
            "carry no guarantee."
        )
        yield Section("Signals", [Text(about), tables.signalled(result.signals)])
    yield _false_alerts(result)
    if len(result.nulls) > 1:
        yield _nulls(result)
    if result.baselines:
        yield _baselines(result)
    if result.self_check and not result.own_labels:
        yield _self_check(result, result.self_check)
    yield _what_was_tested(result)


def _known_cases(result: Result) -> Section:
    causes = Counter(one.cause for one in result.missed).most_common()
    tiers = Counter(one.tier for one in result.not_in_truth)
    about = (
        f"{len(result.missed):,} of your returns never alerted. Of the pairs that callprint "
        f"raised, you did not list {tiers.total():,}, including {tiers['alert']:,} of its alerts: "
        "each is fraud that nobody had found, or a mistake. The command's output names them."
    )
    missed = [(one.new_number, one.old_number, one.reason) for one in result.missed]
    found = [
        (one.new_number, one.old_number, one.tier, percent(one.chance) if one.chance else "–")
        for one in result.not_in_truth
    ]
    parts = [
        Table("Why returns were missed", ("Cause", "Returns"), [(c, f"{n:,}") for c, n in causes]),
        _private("Missed", ("New line", "Old line", "<Why"), missed),
        _private("Not in your list", ("New line", "Old line", "Tier", "Chance"), found),
    ]
    return Section("Your own cases", [Text(about), *parts])


def _by_keep(result: Result) -> Section:
    about = (
        "Your calls cannot show how much of their circle a real returner keeps, and recall depends "
        "on little else as much. The other figures are for the middle row."
    )
    rows = [
        (percent(one.keep), *map(with_interval, (one.alerts, one.queue, one.false_share)))
        for one in result.by_keep
    ]
    headers = "A returner keeps", "Alerts find", "The queue finds", "False alerts"
    table = Table("Recall by the share of the circle that is kept", headers, rows, rows[1][0])
    return Section("What if returners hide better?", [Text(about), table])


def _queue(result: Result) -> Section:
    queue, has_recall = result.queue, bool(result.queue.depths[0].recall.total)
    about = "Alerts carry the guarantee, and reviews and leads do not. All share one queue."
    rows = [
        (
            TIERS[one.down_to],
            *(f"{count:,}" for count in (one.cases, one.unjudged)),
            *map(with_interval, (one.false_share, one.recall)),
        )
        for one in queue.depths
    ]
    parts = [Table("Cases, by tier", ("Tiers", "Cases", "Unknown", "False", "Recall"), rows)]
    charts = []
    if has_recall:
        days = [f"Day {day}" for day in queue.depths[0].recall_by_days]
        rows = [
            (TIERS[one.down_to], *(percent(x.value or 0) for x in one.recall_by_days.values()))
            for one in queue.depths
        ]
        parts.append(Table("Recall by days since connection", ("Tiers", *days), rows))
        rows = [
            (f"{one.cases_a_day:,g}", with_interval(one.recall), with_interval(one.false_share))
            for one in queue.efforts
        ]
        title = f"By cases opened a day, of {queue.new_lines_a_day:,.0f} new lines a day"
        parts.append(Table(title, ("Cases a day", "Recall", "False"), rows))
        charts = [
            Chart(
                "Recall by days since connection",
                partial(drawings.by_days, result),
                "Most cases come on a day when the line is examined. Others wait for the old "
                "line's cut, or for the threshold to loosen.",
            ),
            Chart(
                "Recall by cases opened a day",
                partial(drawings.by_effort, result),
                "A team opens the likeliest waiting cases first. Scale the pace to your new lines.",
            ),
        ]
    if queue.all_chances:
        rows = [
            (
                "All" if one is queue.all_chances else f"{percent(one.low)} to {percent(one.high)}",
                f"{one.right.total:,}",
                percent(one.mean_chance),
                with_interval(one.right),
            )
            for one in (*queue.chances, queue.all_chances)
        ]
        headers = "Chance", "Cases", "Mean chance", "Right"
        parts.append(Table("Chance as first raised, against the truth", headers, rows))
        caption = "Under the dashed line, chance promises too much."
        charts.append(Chart("Chance against the truth", partial(drawings.chances, result), caption))
    return Section("The queue", [Text(about), *parts], charts)


def _groups(result: Result) -> Section:
    about = (
        "Cases are per hundred new lines, and false ones per hundred honest new lines. A line's "
        "circle is its contacts on the last day that it was examined."
    )
    quiet = result.quiet_lines
    if quiet.value is not None:
        about += f" {percent(quiet.value)} of new lines were too quiet to match at any age."
    headers = "New lines", "Cases", "False cases", "False alerts", "Recall of alerts"
    parts = [
        Table(
            f"By {'size of circle' if by == 'circle' else by}",
            (by.capitalize(), *headers),
            [
                (
                    one.name or "not given",
                    f"{one.cases.total:,}",
                    *(x.per_hundred() for x in (one.cases, one.false_cases, one.false_alerts)),
                    with_interval(one.recall),
                )
                for one in groups
            ],
        )
        for by, groups in result.groups.items()
    ]
    return Section("Results by group", [Text(about), *parts])


def _money(result: Result) -> Section:
    assumptions = Notes([f"{name}: {words}" for name, words in tables.assumptions(result.money)])
    caption = "Each dot is a level of chance. Where the line falls, more cases cost than they save."
    chart = Chart("Net by cases worked", partial(drawings.net, result), caption)
    parts = Text(tables.of_money(result.money)), tables.stops(result.money), assumptions
    return Section("The business case", parts, [chart])


def _against(result: Result, against: Against) -> Section:
    lists = {"gained": against.gained, "lost": against.lost, "in another tier": against.moved}
    truth = {True: "right", False: "wrong", None: "unknown"}
    changed = [
        _private(
            f"Cases {title}",
            ("New line", "Old line", "Present", "Other", "Truth", "Debt", "Run"),
            [
                (
                    one.new_number,
                    one.old_number,
                    one.before or "–",
                    one.after or "–",
                    truth[one.right],
                    tables.amount(one.debt),
                    str(one.run),
                )
                for one in cases
            ],
        )
        for title, cases in lists.items()
    ]
    about = f"{tables.of_against(result, against)} The command's own output lists the cases."
    table = tables.side_by_side(result, against)
    return Section("Against the other settings", [Text(about), table, *changed])


def _false_alerts(result: Result) -> Section:
    q = percent(result.q)
    about = (
        "The setting q is a promise about the expected false share among the alerts that stand on "
        'any one day. "On the busiest day" is the one with the most returners being examined. '
        '"Ever" counts every alert that was raised, and has no such promise.'
    )
    aside = (
        f"The detector ran at q = {q}, and the other rows apply another threshold to that run. A "
        "real run would differ a little: confirm your choice with --q."
    )
    levels = [(percent(one.q), one) for one in result.nulls[result.null].levels]
    parts: list[Text | Table] = [Text(about), _levels("By q", "q", levels, q), Text(aside, "aside")]
    if len(result.by_seed) > 1:
        seeds = [(str(at), one) for at, one in enumerate(result.by_seed, 1)]
        parts.append(_levels("Seed by seed", "Planting", seeds))
    charts = [
        Chart(
            "False share against q",
            partial(drawings.false_share, result),
            "The promise is kept where the blue line is at or under the dashed one.",
        ),
        Chart(
            f"False share day by day, at q = {q}",
            partial(drawings.false_by_day, result),
            "The first days have few alerts, so one mistake moves the share a long way.",
        ),
    ]
    if not result.own_labels:
        caption = "An alert must name the new line and an earlier line of the same person."
        charts.append(Chart("Recall against q", partial(drawings.recall, result), caption))
    return Section("False alerts and recall", parts, charts)


def _nulls(result: Result) -> Section:
    about = (
        "How alike may an honest newcomer and a cut line be by chance? callprint learns that from "
        "comparable lines, which are your long-standing customers'. The textbook methods take it "
        "from a random graph, in which nobody has relatives or colleagues."
    )
    rows = [(drawings.title_of(name), null.at_q) for name, null in result.nulls.items()]
    table = _levels(f"At q = {percent(result.q)}", "Method", rows, drawings.title_of(result.null))
    charts = [
        Chart(
            "False share",
            partial(drawings.nulls_false, result),
            "A method above the grey line breaks its promise.",
        ),
        Chart(
            "Recall",
            partial(drawings.nulls_recall, result),
            "Higher recall counts only beside a false share that you can live with.",
        ),
        Chart(
            "Calibration",
            partial(drawings.calibration, result),
            "Above the grey line, honest newcomers get small p-values too often. A test is a new "
            "line for callprint's own method, and a pair of lines for the others.",
        ),
        Chart(
            "Expected and observed overlaps",
            partial(drawings.overlaps, result),
            f"Contacts that an honest newcomer's first {result.overlap_look} days share with a "
            "watched line. Where the dots lie above a curve, that method takes ordinary overlaps "
            "for fraud.",
        ),
    ]
    return Section("Against the textbook methods", [Text(about), table], charts)


def _baselines(result: Result) -> Section:
    about = (
        "Each score ranks the new lines by their best watched match, and may raise as many alerts "
        "as callprint did. That flatters it: it is told where to stop, and gets the age of line "
        "that suits it best in hindsight."
    )
    ours = result.at_q
    rows = [("callprint", "all", with_interval(ours.false_share), with_interval(ours.recall))]
    rows += [
        (one.measure, str(one.look), with_interval(one.false_share), with_interval(one.recall))
        for one in result.baselines
    ]
    headers = "Score", "Age in days", "False", "Recall"
    table = Table("Given as many alerts", headers, rows, "callprint")
    return Section("Against simpler scores", [Text(about), table])


def _self_check(result: Result, check: SelfCheck) -> Section:
    about = (
        "In service there are no labels, so `callprint status` estimates recall by scoring "
        "established lines against their own past. On the busiest day it said "
        f"{percent(check.estimated_recall)}, and the truth was {with_interval(check.true_recall)}. "
        f"Each line had {check.controls:,} or more to be compared with."
    )
    caption = "Both count young lines too, so they can lie under the final recall."
    chart = Chart("Estimated and true recall", partial(drawings.self_check, result), caption)
    return Section("The self-check", [Text(about)], [chart])


def _what_was_tested(result: Result) -> Section:
    notes, quiet = list(result.notes), result.too_quiet
    if quiet.count:
        notes.append(
            f"{quiet.count:,} of {quiet.total:,} returners made too few calls to be tested. They "
            "count as missed."
        )
    notes.append("Ranges are 95% intervals that treat every alert and returner as independent.")
    if len(result.by_seed) > 1:
        notes.append("The seeds draw on the same people, so the ranges are somewhat too narrow.")
    return Section("What was tested", [Notes(notes)])


def _levels(
    title: str, first: str, levels: Sequence[tuple[str, Level]], chosen: str | None = None
) -> Table:
    headers = first, "Alerts", "False, on the busiest day", "False, ever", "Recall", "Median days"
    rows = [
        (
            name,
            f"{one.alerts:,}",
            *map(with_interval, (one.window_false_share, one.false_share, one.recall)),
            "–" if one.median_days is None else f"{one.median_days:g}",
        )
        for name, one in levels
    ]
    return Table(title, headers, rows, chosen)


def _private(title: str, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    """Make a table that names lines, which only the terminal shows."""
    if len(rows) > _MOST_ROWS:
        title += f" ({_MOST_ROWS} of {len(rows):,}; --format json has all)"
    return Table(title, headers, rows[:_MOST_ROWS], is_private=True)
