"""A test in words: its derivation, its critical region, and what it makes of the data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import sympy as sp

from derive.calculus.facts import Facts
from derive.calculus.tidy import is_closed, tidy
from derive.checking.steps import Prose
from derive.classical.brevity import is_short
from derive.classical.contests import RATIO, Contest
from derive.classical.critical_regions import Test
from derive.classical.regions import merged
from derive.core.domains import Interval
from derive.distributions.measure import indicator
from derive.notation.labels import Label
from derive.posterior.workings import Workings
from derive.statement.describing import listed
from derive.statement.spaces import hull

THRESHOLD, CHANCE, SIZE, POWER = Label("k"), sp.Symbol("gamma", real=True), Label("size"), Label("power")
_MOST_TOLD = 8
Named = dict[sp.Expr, sp.Expr]


def region_words(contest: Contest, test: Test, facts: Facts) -> tuple[Prose, Named]:
    """When the test rejects, and the critical values that go by a name in those words."""
    names: Named = {}
    if contest.laws:
        surely, maybe = (_events(contest, spans, names, facts) for spans in (test.spans, test.edge))
    else:
        surely, maybe = ((Label(f"{{}} {sign} {{}}", RATIO, THRESHOLD),) for sign in ">=")
    words: Prose = ("if ", *surely) if surely else ()
    if test.chance != 0:
        words += (", and " * bool(words) + "with probability ", CHANCE, " if ", *maybe)
    return words or ("never",), {name: value for value, name in names.items()}


def _events(contest: Contest, spans: Sequence[Interval], names: Named, facts: Facts) -> Prose:
    whole = hull(law.support for law in contest.laws)
    lowest, highest = (whole.lower, whole.upper) if isinstance(whole, Interval) else (None, None)
    if not isinstance(whole, Interval):
        spans = [replace(span, integers=False) for span in spans]

    def shown(end: sp.Expr) -> sp.Expr:
        return end if end.is_Atom else names.setdefault(end, Label("c_{}", sp.Integer(len(names) + 1)))

    events = []
    for span in merged(sorted(spans, key=lambda own: facts.order(own.lower)), facts):
        below, above = ("<=", ">=") if span.integers else ("<", ">")
        if span.lower == span.upper:
            events.append(Label("{} = {}", contest.statistic, span.lower))
        elif span.upper == highest:
            events.append(Label(f"{{}} {above} {{}}", contest.statistic, shown(span.lower)))
        elif span.lower == lowest:
            events.append(Label(f"{{}} {below} {{}}", contest.statistic, shown(span.upper)))
        else:
            events.append(
                Label(f"{{}} {below} {{}} {below} {{}}", shown(span.lower), contest.statistic, shown(span.upper))
            )
    return listed(((event,) for event in events), " or ")


def note_decision(contest: Contest, test: Test, facts: Facts, workings: Workings) -> None:
    value = contest.observed
    if value is None or not facts.is_number(value):
        return

    def is_in(spans: Sequence[Interval]) -> bool | None:
        ends = (((span.lower, value), (value, span.upper)) for span in spans)
        return facts.decide(sp.Or(*(sp.And(*(sp.Le(*pair, evaluate=False) for pair in own)) for own in ends)))

    surely, maybe = is_in(test.spans), is_in(test.edge)
    if surely is not None:
        outcome = ("rejects",) if surely else ("rejects with probability ", CHANCE) if maybe else ("does not reject",)
        workings.note("On these data the test ", *outcome, ".")


def show_ratio(contest: Contest, facts: Facts, workings: Workings) -> None:
    derivation = workings.derivation
    derivation.section("The likelihood ratio")
    workings.under(facts)
    if not contest.laws:
        words = "The sample's ratio is the product of those of its draws, so its law follows from theirs"
        workings.cite(RATIO, Label("L_1 / L_0"), words)
        return
    null, alternative = contest.laws
    t = null.variable
    opening: Prose = ()
    if null.family and alternative.family:
        opening = ("The law of ", t, " is ", null.describe(), " against ", alternative.describe(), ". ")
    if t != contest.statistic:
        workings.cite(t, contest.statistic, "The ratio depends on the data only through")
    for slope in (run.slope for run in contest.runs):
        ratio, inside = alternative.density / null.density, facts.inside(t, slope.span)
        if is_short(ratio, slope.formula) and is_closed(sp.Tuple(slope.span.lower, slope.span.upper)):
            workings.under(inside)
            where = (" for ", sp.And(*slope.span.bounds(t))) if len(contest.runs) > 1 else ()
            reason = (f"The log of the ratio {'rises' if slope.direction > 0 else 'falls'} with ", t, *where, ":")
            derivation.equate(sp.log(ratio, evaluate=False), tidy(slope.formula, inside), *opening, *reason)
            opening = ()
    for tie in contest.ties if len(contest.ties) <= _MOST_TOLD else ():
        names: Named = {}
        place = _events(replace(contest, statistic=t), tie.spans, names, facts)
        workings.cite(RATIO, tie.ratio, *opening, *(("On a further set",) if names else ("Where ", *place)))
        opening = ()
    workings.under(facts)


def show_chances(contest: Contest, test: Test, facts: Facts, workings: Workings) -> None:
    """The judge works the size and the power out again, from the region and the two laws."""
    for law, value, label in zip(contest.laws, test.chances, (SIZE, POWER), strict=False):
        t, total = law.variable, sp.Sum if law.discrete else sp.Integral
        if not isinstance(law.support, Interval):
            continue
        density = law.density
        if any(own.support != law.support for own in contest.laws):
            density *= indicator(sp.And(*law.support.bounds(t)))
        surely, maybe = (
            sp.Add(
                *(
                    density.xreplace({t: own.lower})
                    if own.lower == own.upper
                    else total(density, (t, own.lower, own.upper))
                    for own in spans
                )
            )
            for spans in (test.spans, test.edge)
        )
        if is_short(definition := surely + test.chance * maybe, value):
            hypothesis = "null hypothesis" if label == SIZE else "alternative"
            workings.work_out(label, definition, value, f"The chance of rejecting under the {hypothesis}")
