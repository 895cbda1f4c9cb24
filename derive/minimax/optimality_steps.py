"""The derivation for any other game: the Bayes rule of a discrete prior, and the conditions that make it minimax."""

from __future__ import annotations

from dataclasses import dataclass, replace

import sympy as sp

from derive.calculus.totals import unevaluated
from derive.checking.claims import Claim, Outcome, Relation, Verdict
from derive.checking.steps import Derivation, Step
from derive.core.domains import Interval
from derive.core.values import Status
from derive.minimax.game import Game, Optimum
from derive.minimax.mean_loss import MEAN, MeanLoss
from derive.minimax.model_steps import add_model_steps
from derive.minimax.symbols import Letters
from derive.statement.losses import ACTION


@dataclass(frozen=True)
class Notation:
    """A prior with weight w[j] at theta[j], for j from 1 to k."""

    game: Game
    density: sp.Function
    weight: sp.Indexed
    atom: sp.Indexed
    count: sp.Symbol
    letters: Letters

    @staticmethod
    def of(game: Game) -> Notation:
        letters = Letters(game)
        index = sp.Symbol(letters.symbol("jil").name, integer=True)
        weight, atom = (
            sp.IndexedBase(name, real=True)[index] for name in (letters.symbol("wpv").name, game.parameter.name)
        )
        return Notation(game, letters.function("fg")[0], weight, atom, letters.symbol("kKm"), letters)

    @property
    def variable(self) -> sp.Symbol:
        return self.game.experiment.reduction.law.variable

    @property
    def rule(self) -> sp.Expr:
        return sp.Function("delta", real=True)(self.variable)

    def over_prior(self, term: sp.Expr) -> sp.Expr:
        return sp.Sum(
            self.weight * term.xreplace({self.game.parameter: self.atom}), (*self.atom.indices, 1, self.count)
        )

    def moment(self, factor: sp.Expr) -> sp.Expr:
        return self.over_prior(factor * self.density(self.variable, self.game.parameter))

    def estimator(self, loss: MeanLoss) -> sp.Expr:
        return loss.action.xreplace({MEAN: self.moment(loss.weight * loss.target) / self.moment(loss.weight)})


def optimality_steps(game: Game, optimum: Optimum | None) -> list[Step]:
    notation, steps, theta = Notation.of(game), Derivation(game.context), game.parameter
    law, letters = game.experiment.reduction.law, notation.letters
    add_model_steps(steps, game)
    density = steps.define(notation.density(law.variable, theta), law.density, "write the law as:")
    (loss,) = letters.function("LW")
    steps.define(loss(theta, ACTION), game.loss_formula, "and the loss as:")
    _add_rule(steps, notation, loss, optimum)

    steps.section("The bracket")
    risk, value = letters.function("RS")[0], letters.symbol("rV")
    steps.define(
        risk(theta), unevaluated(density * loss(theta, notation.rule), law.variable, law.support), "the rule's risk is:"
    )
    if optimum and optimum.rule is not None and optimum.risk:
        steps.suppose(theta > 0, theta < 1)
        for name, number in game.experiment.letters.items():
            steps.define(name, number, "here:")
        steps.equate(risk(theta), optimum.risk.exact, "it is constant:")
    steps.cite(
        Claim(notation.over_prior(risk(theta)), Relation.AT_MOST, value),
        "for a prior with weight ", notation.weight, " at ", notation.atom,
        ", no rule has a smaller mean risk than the Bayes rule, and a mean is at most a maximum. So the minimax risk ",
        value,
        " lies between the Bayes risk and the supremum of this risk:",
    )  # fmt: skip
    if optimum is None or optimum.risk is not None:
        _add_conditions(steps, notation, risk, value, optimum)
    return steps.steps


def _add_rule(steps: Derivation, notation: Notation, loss: sp.Function, optimum: Optimum | None) -> None:
    game, x = notation.game, notation.variable
    steps.section("The Bayes rule")
    if (mean_loss := game.mean_loss) is None:
        cost = notation.moment(loss(game.parameter, ACTION))
        chosen = cost.xreplace({ACTION: notation.rule})
        steps.cite(
            Claim(chosen, Relation.AT_MOST, cost),
            "a Bayes rule takes an action with the least posterior loss, and may choose at random among ties. "
            "For every action ", ACTION, ":",
        )  # fmt: skip
        return
    theta, plain, first = (
        game.parameter,
        *(function(x) for function in notation.letters.function("MN", *sp.symbols("0 1"))),
    )
    positive = (
        [ACTION > 0, theta > 0]
        if game.loss_formula.has(sp.log)
        or (not game.loss_formula.is_polynomial(ACTION) and not game.loss_formula.has(sp.exp))
        else []
    )
    outer, slope = steps.context, sp.Derivative(loss(theta, ACTION), ACTION)
    steps.suppose(*positive)
    steps.equate(
        slope,
        mean_loss.slope(mean_loss.weight, mean_loss.weight * mean_loss.target),
        "the slope of the loss separates:",
    )
    steps.context = outer
    steps.define(plain, notation.moment(mean_loss.weight), "so the slope of the posterior loss involves only two sums:")
    steps.define(first, notation.moment(mean_loss.weight * mean_loss.target))
    if optimum and optimum.rule is not None:
        steps.define(
            notation.rule,
            optimum.rule,
            "it changes sign once. For a prior with the moments that the note names, it does so at:",
        )
    else:
        steps.define(
            notation.rule,
            mean_loss.action.xreplace({MEAN: first / plain}),
            "it changes sign once, at the Bayes action:",
        )


def _add_conditions(
    steps: Derivation, notation: Notation, risk: sp.Function, value: sp.Symbol, optimum: Optimum | None
) -> None:
    """Their verdicts are those of the certificate, which the judge has no way to repeat."""
    theta, atom = notation.game.parameter, notation.atom
    steps.section("The optimality conditions")
    conditions: list[tuple[Claim, tuple]] = [
        (
            Claim(risk(atom), Relation.EQUAL, value),
            ("the bracket closes when the risk is the same at each atom that has weight:",),
        )
    ]
    if isinstance(notation.game.space, Interval):
        stationary = sp.Subs(sp.Derivative(risk(theta), theta), theta, atom)
        conditions.append(
            (
                Claim(stationary, Relation.EQUAL, sp.S.Zero),
                ("the risk is also stationary at each atom inside the interval:",),
            )
        )
    conditions.append(
        (Claim(risk(theta), Relation.AT_MOST, value), ("it is no larger at any ", theta, " in the space:"))
    )
    for claim, reason in conditions:
        steps.cite(claim, *reason)
        if optimum:
            proved = optimum.status in (Status.EXACT, Status.CERTIFIED)
            verdict = (
                Verdict(Outcome.PROVED, "by the certificate")
                if proved
                else Verdict(Outcome.TESTED, "at two precisions")
            )
            steps.steps[-1] = replace(steps.steps[-1], taken=verdict)
