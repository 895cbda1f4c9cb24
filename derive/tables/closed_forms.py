"""An ask derived once, with the varied symbols free, and then evaluated in each cell where that is sound."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import sympy as sp

from derive.asks.answering import Question, Result, read_question
from derive.asks.decisions import parameter_values
from derive.asks.inquiry import Finding, Inquiry
from derive.asks.outcomes import outcomes_of
from derive.asks.registry import ASKS
from derive.calculus.cases import by_cases
from derive.calculus.facts import Facts
from derive.calculus.failures import DoesNotExist
from derive.checking.steps import Prose
from derive.core.domains import Interval
from derive.core.errors import DeriveError
from derive.core.timelimit import within
from derive.notation.guarded import substitute
from derive.notation.plain import membership
from derive.posterior.likelihood import known_facts, likelihood_of
from derive.statement.statement import Statement

Values = Mapping[sp.Symbol, sp.Expr]
_DERIVING_SECONDS = 8
# The asks whose derivations record all that they assume of a symbol, so that a cell can be tested against it.
_ACCOUNTABLE = (
    *("mean", "variance", "sd", "median", "mode", "quantile", "P", "interval", "density"),
    *("evidence", "bayes_factor", "estimate", "risk", "bayes_risk"),
)


@dataclass(frozen=True)
class ClosedForm:
    """The answer in one case. `facts` is all that its derivation took for granted."""

    ask: str
    finding: Finding
    facts: Facts
    notes: tuple[Prose, ...]

    def applies(self, values: Values) -> bool:
        """Only strictly inside its case: on a border there may be a tie, or a law may degenerate."""
        facts, plain = self.facts, Facts()
        strict = (
            fact.replace(lambda part: isinstance(part, sp.Le | sp.Ge), lambda part: part.strict)
            for fact in facts.conditions
        )
        known = {**facts.values, **values}
        whole = all(name in known and known[name].is_integer for name in facts.integers)
        return whole and all(plain.decide(substitute(fact, known)) for fact in strict)

    def result(self, values: Values, digits: int, engine: str) -> Result | None:
        """None where the formula gives no finite number, as at a removable singularity."""
        value, facts = self.finding.value, Facts().naming({**self.facts.values, **values})
        formulas = value if isinstance(value, tuple) else (value,)
        if not all(map(facts.is_number, formulas)):
            return None
        parts = tuple(outcomes_of(formulas, facts, digits, engine, proved=True))
        if any(part.value is None or part.formula.has(sp.nan, sp.zoo, sp.oo, -sp.oo) for part in parts):
            return None
        notes = tuple(
            tuple(word if isinstance(word, str) else substitute(word, values) for word in note) for note in self.notes
        )
        return Result(self.ask, self.finding.label, parts, isinstance(value, tuple), notes=notes)


def closed_forms(statement: Statement, ask: str) -> list[ClosedForm]:
    """Those cases whose answer is a proved formula. Raises as `solve` would, or OutOfTime."""
    question = read_question(ask)

    if statement.afterwards or question.ask not in map(ASKS.get, _ACCOUNTABLE):
        return []

    def work(known: Facts) -> tuple[Finding, Inquiry]:
        inquiry = Inquiry(statement, known, question.arguments, question.options, {})
        finding = question.ask.handler(inquiry)
        if question.ask is ASKS["risk"]:
            inside = (membership(value, statement.over[name]) for name, value in parameter_values(inquiry).items())
            inquiry.facts = inquiry.facts.assuming(*inside)
        return finding, inquiry

    cases = within(_DERIVING_SECONDS, lambda: by_cases(work, known_facts(statement)))
    counts = _counts(statement, question)
    found = (case.outcome for case in cases if not isinstance(case.outcome, DoesNotExist))
    return [
        ClosedForm(ask, finding, inquiry.facts.assuming(integers=counts), tuple(inquiry.workings.notes))
        for finding, inquiry in found
        if inquiry.workings.proved and not finding.quantities and not finding.extras and _is_formula(finding)
    ]


def _counts(statement: Statement, question: Question) -> set[sp.Symbol]:
    """The symbols that a derivation may take for whole numbers without saying so."""
    domains = [(variable.symbol, variable.distribution.support) for variable in statement.model]
    domains += [(prior.parameter, law.support) for prior in statement.priors for _, law in prior.parts]
    domains += statement.stated_over.items()
    whole = [(name, domain) for name, domain in domains if isinstance(domain, Interval) and domain.integers]
    is_mass = whole and question.ask is ASKS["density"] and "at" in question.options
    point = statement.reader.formula(question.options["at"]).free_symbols if is_mass else set()
    return point.union(*(domain.free_symbols for _, domain in whole)) - {name for name, _ in domains}


def _is_formula(finding: Finding) -> bool:
    """An integral or a sum that is left in symbols may diverge for some values, or have a closed form there."""
    values = finding.value if isinstance(finding.value, tuple) else (finding.value,)
    return not any(value.has(sp.Integral, sp.Sum) for value in values)


def evaluated(forms: Sequence[ClosedForm], cell: Statement, values: Values, digits: int, engine: str) -> Result | None:
    """None where the cell has to be derived on its own."""
    if not all(value.is_finite for value in values.values()):
        return None
    try:
        form = next((form for form in forms if form.applies(values)), None)
        if form is None:
            return None
        likelihood_of(cell, known_facts(cell))  # refuses data that the model cannot give, such as half a count
        return form.result(values, digits, engine)
    except (DeriveError, DoesNotExist, TypeError):  # SymPy's TypeError: a condition compares what is not a real number
        return None
