"""The large-sample intervals: Wald's, about the estimate, and Rao's, which inverts the score test."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations_with_replacement

import sympy as sp

from derive.calculus.cases import by_cases, joined
from derive.calculus.facts import Facts, relation
from derive.calculus.failures import DoesNotExist, NoClosedForm, Undecided
from derive.calculus.pieces import inner_point
from derive.calculus.tidy import is_closed, tidy
from derive.checking.claims import Claim, Relation
from derive.classical.brevity import is_short
from derive.classical.estimation import Fit, likelihood_on_space, logarithm
from derive.classical.information import expected_information, information_integral, observed_laws
from derive.classical.maxima import Maximum, Objective, maximum
from derive.classical.stationary import as_exponential_family
from derive.classical.subjects import Subject
from derive.core.domains import Interval
from derive.core.errors import InputError
from derive.notation.labels import Label
from derive.numerics import Root
from derive.posterior.likelihood import in_parameter_space
from derive.posterior.workings import Workings
from derive.statement.statement import Statement


def require_regular(statement: Statement, method: str) -> None:
    for name, space in statement.over.items():
        if space.discrete:
            raise InputError(f"the {method} method does not apply, since {name} is discrete; use method=exact")
        if any(name in variable.distribution.support.free_symbols for variable in statement.model):
            raise InputError(
                f"the {method} method does not apply, since the support depends on {name}; use method=exact"
            )


def _information(statement: Statement, facts: Facts, workings: Workings) -> sp.Matrix | None:
    """The expected information; None where the data's design is not known."""
    if (draws := observed_laws(statement, facts)) is None:
        return None
    parameters = statement.parameters
    inside = in_parameter_space(statement, facts)
    matrix = expected_information(draws, parameters, inside)
    workings.under(inside)
    for (i, first), (j, second) in combinations_with_replacement(enumerate(parameters), 2):
        if matrix[i, j] != 0:
            label = Label("I({})", first) if i == j else Label("I({}, {})", first, second)
            definition = information_integral(draws, first, second)
            reason = "The expected information is the mean " + (
                "square of the score" if i == j else "product of two scores"
            )
            if is_short(definition, matrix[i, j]):
                workings.work_out(label, definition, matrix[i, j], reason)
            elif is_short(matrix[i, j]):
                workings.cite(label, matrix[i, j], reason)
    return matrix


def _direction(information: sp.Matrix, quantity: sp.Expr, statement: Statement) -> tuple[sp.Matrix, sp.Expr]:
    """The inverse information times the quantity's gradient, and the variance that the delta method gives it."""
    gradient = sp.Matrix([quantity.diff(name) for name in statement.parameters])
    if information.is_diagonal() and 0 not in information.diagonal():
        direction = sp.Matrix([own / information[i, i] for i, own in enumerate(gradient)])
    else:
        entries = {entry: sp.Dummy() for entry in information if entry != 0}
        generic, meanings = information.xreplace(entries), {name: entry for entry, name in entries.items()}
        determinant = generic.det().xreplace(meanings)
        if sp.cancel(determinant) == 0:
            raise DoesNotExist("The information is singular: the data cannot tell the parameters apart.")
        direction = generic.adjugate().xreplace(meanings) * gradient / determinant
    return direction, gradient.dot(direction)


def wald_variance(quantity: sp.Expr, found: Fit, statement: Statement, workings: Workings) -> sp.Expr:
    """Of the quantity's estimate."""
    information = _information(statement, found.facts, workings)
    if information is None:
        workings.note("The observed information is used, since these data do not say what else could have been seen.")
        information = -sp.hessian(logarithm(found.likelihood, found.facts), statement.parameters)
    inside = in_parameter_space(statement, found.facts)
    formula = sp.Add(
        *(tidy(term, inside) for term in sp.Add.make_args(_direction(information, quantity, statement)[1]))
    )
    variance = found.of(formula)
    if variance.has(sp.nan, sp.zoo, sp.oo, sp.DiracDelta) or found.facts.decide(relation(variance, "<")):
        raise DoesNotExist("At the estimate the information gives no finite variance, so there is no Wald interval.")
    if is_short(formula := found.facts.spelled_out(formula)):
        reason = "The variance of the estimate comes from the inverse of the information, to be taken at the estimate"
        workings.cite(Label("V"), formula, reason)
    return variance


def score_gaps(subject: Subject, z: sp.Symbol, statement: Statement, facts: Facts, workings: Workings) -> list[sp.Expr]:
    """Formulas in the subject's variable, of which none is negative just where the score is within z deviations."""
    information = _information(statement, facts, workings)
    if information is None:
        raise InputError(
            "the score method needs the expected information, which takes a model and observed values; use method=wald"
        )
    likelihood, facts = likelihood_on_space(statement, facts)
    log_likelihood, inside = logarithm(likelihood, facts), in_parameter_space(statement, facts)
    direction, variance = _direction(information, subject.meaning, statement)
    scores = [log_likelihood.diff(name) for name in statement.parameters]
    # The score as a distance in the subject: written so, it stays finite on the boundary of the space.
    step = sp.Add(*(tidy(own * score, inside) for own, score in zip(direction, scores, strict=True) if own != 0))
    variance = sp.Add(*(tidy(term, inside) for term in sp.Add.make_args(variance)))
    if is_short(step, variance):
        claim = Claim(facts.spelled_out(step) ** 2, Relation.AT_MOST, z**2 * facts.spelled_out(variance))
        workings.derivation.cite(
            claim, "Divided by the information, the score must be within ", z, " standard deviations"
        )
    both = sp.Tuple(step, variance).xreplace(subject.change)
    if not both.free_symbols.isdisjoint(set(statement.parameters) - {subject.variable}):
        both = both.xreplace(_restricted(likelihood, subject, statement, facts, workings))
    (step, variance), g = both, subject.variable
    if not (is_closed(both) and is_short(both) and all(own.is_rational_function(g) for own in both)):
        return [z**2 * variance - step**2]
    known = facts.inside(g, subject.space)
    deviation = tidy(sp.sqrt(variance), known)
    is_square = deviation.is_rational_function(g)  # then each side of the score gives an equation of half the degree
    gaps = [z * deviation - step, z * deviation + step] if is_square else [z**2 * variance - step**2]
    return [sp.Mul(*(own for own in sp.Mul.make_args(sp.factor(gap)) if not known.is_positive(own))) for gap in gaps]


def is_one_interval(subject: Subject, statement: Statement) -> bool:
    """Whether the score statistic is known to rise on both sides of the estimate.

    It does for a weighted sum, or a product of powers, of the means of independent counts. The log-likelihood is
    concave in those means and in their logarithms, so as the subject leaves its estimate each mean moves steadily away
    from its own; and the statistic is the sum of their Pearson terms, each of which then grows.
    """
    means = {}
    for law in (variable.distribution for variable in statement.model):
        if law.family not in ("Bernoulli", "Binomial", "Poisson"):
            return False
        means[law.requirements[-1].subject] = law.requirements[-1].domain
    slopes = [(name, subject.meaning.diff(name)) for name in statement.parameters]
    is_sum = all(slope.is_number for _, slope in slopes)
    is_product = all(sp.cancel(name * slope / subject.meaning).is_number for name, slope in slopes)
    return means == statement.over and (is_sum or is_product)


def _restricted(
    likelihood: Objective, subject: Subject, statement: Statement, facts: Facts, workings: Workings
) -> Mapping[sp.Symbol, sp.Expr]:
    """The other parameters' maximum likelihood estimates, as formulas in the subject's variable."""
    g, change = subject.variable, subject.change
    bounds = [b for name in change if isinstance(span := likelihood.spaces[name], Interval) for b in span.bounds(name)]
    conditions = (condition.xreplace(change) for condition in (*likelihood.conditions, *bounds))
    spaces = {name: space for name, space in likelihood.spaces.items() if name != g and name not in change}
    line = Objective(likelihood.formula.xreplace(change), spaces, tuple(c for c in conditions if c.has(*spaces)))
    known = facts.inside(g, subject.space)
    log_likelihood = logarithm(likelihood, facts).xreplace(change)
    point = None if _is_hard(log_likelihood, line) else _in_closed_form(line, g, known)
    point = point or _by_root(log_likelihood, line, subject, statement, known)
    for name, value in point.items():
        shown = facts.spelled_out(value) if is_closed(value) and is_short(value) else Label("the root of its score")
        reason = ("For each value of ", subject.meaning, ", the other parameters are at their best given that value")
        workings.cite(name, shown, *reason * (name == next(iter(point))))
    return point


def _is_hard(log_likelihood: sp.Expr, line: Objective) -> bool:
    """Whether the best value is a root of a polynomial between moving bounds, which takes many cases to place."""
    x, *more = line.spaces
    slope = log_likelihood.diff(x)
    is_bounded = any(condition.free_symbols - {x} for condition in line.conditions)
    return not more and is_bounded and slope.is_rational_function(x) and sp.degree(sp.numer(sp.cancel(slope)), x) > 1


def _in_closed_form(line: Objective, g: sp.Symbol, facts: Facts) -> dict[sp.Symbol, sp.Expr] | None:
    try:
        cases = by_cases(lambda known: maximum(line, known, closed=True), facts, about=[g])
    except (NoClosedForm, Undecided):
        return None
    found = [(case.outcome, case.conditions) for case in cases if isinstance(case.outcome, Maximum)]
    if len(found) < len(cases):
        return None
    return {name: joined([(own.point[name], where) for own, where in found], facts) for name in line.spaces}


def _by_root(
    log_likelihood: sp.Expr, line: Objective, subject: Subject, statement: Statement, facts: Facts
) -> dict[sp.Symbol, sp.Expr]:
    """For one parameter, along which the likelihood has a single peak."""
    (x, span), *more = line.spaces.items()
    assert isinstance(span, Interval)
    slope, inside = log_likelihood.diff(x), facts.inside(x, span).assuming(*(c.strict for c in line.conditions))
    laws = [law.substitute(subject.change) for _, law in observed_laws(statement, facts) or ()]
    is_concave = all(inside.decide(relation(term.diff(x), "<=")) for term in sp.Add.make_args(slope))
    if more or not (is_concave or as_exponential_family(laws, {x: inner_point(span)}, facts)):
        raise NoClosedForm(f"cannot establish the best {x} for each value of {subject.meaning}; use method=wald")
    # Outside its range the slope points back in, so that a maximum on the boundary is a change of sign too.
    walls = [
        (sp.Integer(inside.sign(sp.factor((wall.gts - wall.lts).diff(x)))), sp.Le(wall.gts, wall.lts))
        for wall in dict.fromkeys((*span.bounds(x), *line.conditions))
    ]
    return {x: Root(sp.Piecewise(*walls, (slope, True)), x, span.lower - 1, span.upper + 1)}
