"""The derivation for two values under squared error.

Every formula is computed from the loss and the two densities, and then judged. Past the likelihood ratio the densities
are left as names, so that one proof serves every model.
"""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp

from derive.calculus.totals import unevaluated
from derive.checking.claims import Claim, Context, Relation
from derive.checking.steps import Derivation, Step
from derive.core.domains import Interval
from derive.minimax.lerch import add_lerch_form
from derive.minimax.model_steps import add_model_steps, inside
from derive.minimax.symbols import Letters, Pair
from derive.statement.losses import ACTION


@dataclass(frozen=True)
class _Names:
    f_a: sp.Expr
    f_b: sp.Expr
    ratio: sp.Expr
    marginal: sp.Expr
    posterior: sp.Expr
    rule: sp.Expr
    least_loss: sp.Expr
    posterior_loss: sp.Function
    risk_a: sp.Function
    risk_b: sp.Function
    bayes_risk: sp.Function
    gap: sp.Symbol
    action: sp.Symbol
    value: sp.Symbol

    @staticmethod
    def of(pair: Pair, letters: Letters) -> _Names:
        x, a, b, p = pair.law.variable, pair.low, pair.high, pair.weight
        (f_a, f_b), (risk_a, risk_b) = letters.function("fg", a, b), letters.function("RS", a, b)
        (marginal,), (posterior,), (least_loss,) = (letters.function(names, p) for names in ("DM", "qQ", "hH"))
        (ratio,), (posterior_loss,), (bayes_risk,) = map(letters.function, (["Lambda", "L"], ["rho", "l"], "BC"))
        gap, action, value = map(letters.symbol, ("dcg", "uzy", "rV"))
        rule = sp.Function(f"delta_{p}", real=True)
        return _Names(
            f_a(x), f_b(x), ratio(x), marginal(x), posterior(x), rule(x), least_loss(x),
            posterior_loss, risk_a, risk_b, bayes_risk, gap, action, value,
        )  # fmt: skip


def two_point_steps(pair: Pair, letters: Letters) -> list[Step]:
    writer = _Writer(pair, _Names.of(pair, letters))
    writer.densities()
    concrete = writer.steps.context
    writer.posterior()
    writer.estimator()
    writer.risks()
    writer.concavity()
    writer.slope()
    writer.end_points()
    writer.minimaxity()
    writer.steps.context = Context(
        (*concrete.facts, pair.weight > 0, pair.weight < 1),
        concrete.integers,
        {**concrete.definitions, **writer.steps.context.definitions},
    )
    add_lerch_form(writer.steps, pair, letters, writer.names.least_loss, writer.names.bayes_risk, writer.names.gap)
    writer.with_values()
    return writer.steps.steps


class _Writer:
    def __init__(self, pair: Pair, names: _Names) -> None:
        self.pair, self.names, self.steps = pair, names, Derivation(pair.facts.context)
        self.a, self.b, self.p, self.x = pair.low, pair.high, pair.weight, pair.law.variable
        # Bayes' rule, in the densities' names; each later formula is computed from these.
        self.joint = (1 - self.p) * names.f_a, self.p * names.f_b
        self.marginal = sp.Add(*self.joint, evaluate=False)
        self.q = self.joint[1] / names.marginal
        self.whole = "sum" if pair.law.discrete else "integral"
        self.same_support = pair.supports[0] == pair.supports[1]

    def loss(self, state: sp.Expr, action: sp.Expr) -> sp.Expr:
        return self.pair.game.loss_formula.xreplace({self.pair.game.parameter: state, ACTION: action})

    def total(self, term: sp.Expr) -> sp.Expr:
        return unevaluated(term, self.x, self.pair.overlap)

    def named(self, expression: sp.Expr) -> sp.Expr:
        """Factored, with the gap and the marginal density under their names."""
        n = self.names
        written_out = expression.xreplace({n.posterior: self.q}).xreplace(
            {n.marginal: self.marginal.doit(), self.b: self.a + n.gap}
        )
        product = sp.S.One
        for base, power in (factor.as_base_exp() for factor in sp.Mul.make_args(sp.factor(written_out))):
            for name, meaning in ((n.marginal, self.marginal), (1 - self.p, 1 - self.p)):
                sign = next((s for s in (1, -1) if base.is_Add and sp.expand(base - s * meaning.doit()) == 0), None)
                if sign:
                    product, base = product * sign**power, name
            product = sp.Mul(product, base**power)
        return product

    def densities(self) -> None:
        pair, n, steps = self.pair, self.names, self.steps
        add_model_steps(steps, pair.game)
        steps.suppose(*inside(pair.overlap, self.x))
        noun = "masses" if pair.law.discrete else "densities"
        reason: tuple = ("call the two values ", self.a, " and ", self.b, f". Under them, the {noun} are:")
        for name, point in ((n.f_a, self.a), (n.f_b, self.b)):
            steps.define(name, pair.law.density.xreplace({pair.game.parameter: point}), *reason)
            reason = ()
        where = () if self.same_support else (", where both are positive",)
        steps.define(n.ratio, n.f_b / n.f_a, "the likelihood ratio", *where, ":")
        steps.equate(n.ratio, pair.ratio)

    def posterior(self) -> None:
        n, steps, p = self.names, self.steps, self.p
        facts = (*self.pair.facts.conditions, n.f_a > 0, n.f_b > 0, p > 0, p < 1)
        steps.context = Context(facts, self.pair.facts.integers).defining(
            n.ratio.func, sp.Lambda(self.x, n.f_b / n.f_a)
        )
        steps.section("The posterior")
        steps.define(
            n.marginal,
            self.marginal,
            "give ",
            self.b,
            " the prior weight ",
            p,
            ", with ",
            p > 0,
            " and ",
            p < 1,
            ". The marginal law is:",
        )
        steps.define(n.posterior, self.q, "by Bayes' rule, the posterior probability of ", self.b, " is:")
        joint = [own.xreplace({n.f_b: n.ratio * n.f_a}) / n.f_a for own in self.joint]
        steps.equate(n.posterior, joint[1] / sp.Add(*joint))

    def estimator(self) -> None:
        n, steps, q, u = self.names, self.steps, self.names.posterior, self.names.action
        steps.section("The Bayes estimator")
        expected = (1 - q) * self.loss(self.a, u) + q * self.loss(self.b, u)
        steps.define(n.posterior_loss(u), expected, "the posterior expected loss of an action ", u, " is:")
        slope = expected.diff(u)
        self.mean = sp.collect(sp.expand(u - slope / sp.expand(slope.diff(u))), q)
        steps.define(n.rule, self.mean, "its derivative vanishes at the posterior mean:")
        excess = sp.factor(expected.xreplace({u: self.mean + u}) - expected.xreplace({u: self.mean}))
        steps.equate(
            n.posterior_loss(u) - n.posterior_loss(n.rule),
            excess.xreplace({u: u - n.rule}),
            "completing the square shows that no action does better:",
        )
        steps.show(Claim(steps.steps[-1].claim.left, Relation.AT_LEAST, sp.S.Zero))
        self.least = n.marginal * expected.xreplace({u: self.mean})

    def risks(self) -> None:
        n, steps, p = self.names, self.steps, self.p
        steps.section("The risks")
        steps.define(n.gap, self.b - self.a, "write the distance between the two values as:")
        only_overlap = () if self.same_support else (" (an observation that only one value allows costs nothing)",)
        self.integrands = []
        for risk, density, point in ((n.risk_a, n.f_a, self.a), (n.risk_b, n.f_b, self.b)):
            steps.define(
                risk(p), self.total(density * self.loss(point, n.rule)), "the risk at ", point, *only_overlap, ":"
            )
            scale, shape = sp.factor(self.loss(point, self.mean).xreplace({self.b: self.a + n.gap})).as_independent(
                n.posterior
            )
            shape = shape.xreplace({n.posterior - 1: 1 - n.posterior}) if shape.as_base_exp()[1] == 2 else shape
            steps.equate(risk(p), scale * self.total(density * shape))
            self.integrands.append(scale * density * shape)
        steps.define(
            n.least_loss,
            n.marginal * n.posterior_loss(n.rule),
            "the least expected loss, weighted by the marginal law:",
        )
        self.h = self.named(self.least)
        steps.equate(n.least_loss, self.h)
        steps.define(
            n.bayes_risk(p),
            self.total(n.least_loss),
            f"the Bayes risk is its {self.whole}, and the prior mean of the two risks:",
        )
        steps.equate(n.bayes_risk(p), sp.Add((1 - p) * n.risk_a(p), p * n.risk_b(p), evaluate=False))

    def concavity(self) -> None:
        n, steps, p = self.names, self.steps, self.p
        steps.section("The Bayes risk is strictly concave")
        fixed, moving = self.h.as_independent(p, n.marginal)
        curvature = self.named(moving.xreplace({n.marginal: self.marginal.doit()}).diff(p).diff(p))
        second = sp.Derivative(moving, p, 2)
        steps.equate(second, curvature, "the part of ", n.least_loss, " that depends on ", p, " bends downwards:")
        steps.show(Claim(second, Relation.LESS, sp.S.Zero))
        scale, shape = (fixed * curvature).as_independent(self.x)
        steps.equate(sp.Derivative(n.bayes_risk(p), p, 2), scale * self.total(shape), f"so does the {self.whole}:")

    def slope(self) -> None:
        n, steps, p = self.names, self.steps, self.p
        steps.section("Its slope is the difference of the risks")
        slope = sp.Derivative(n.least_loss, p)
        # The envelope theorem: differentiate the weights, and hold the action where it is.
        pairs = zip(self.joint, self.integrands, (n.f_a, n.f_b), strict=True)
        steps.equate(
            slope,
            sp.Add(*(joint.diff(p) / f * own for joint, own, f in pairs)),
            "the change in the action costs nothing to first order:",
        )
        worst = self.loss(self.a, self.b).xreplace({self.b: self.a + n.gap})
        steps.show(
            Claim(sp.Abs(slope, evaluate=False), Relation.AT_MOST, worst * (n.f_a + n.f_b)),
            f"this has a bound with a finite {self.whole}, free of ",
            p,
            ":",
        )
        signs = [sp.sign(joint.diff(p) / f) for joint, f in zip(self.joint, (n.f_a, n.f_b), strict=True)]
        difference = signs[0] * n.risk_a(p) + signs[1] * n.risk_b(p)
        steps.equate(
            sp.Derivative(n.bayes_risk(p), p),
            difference,
            "so dominated convergence allows differentiating under the sign:",
        )

    def end_points(self) -> None:
        n, steps = self.names, self.steps
        steps.section("The end points")
        outer = steps.context
        steps.suppose(*(sp.Eq(self.total(f), 1, evaluate=False) for f in (n.f_a, n.f_b) if self.same_support))
        reason: tuple = (
            "when ",
            self.p,
            " is 0 or 1 the rule is constant",
            *(() if self.same_support else (" on the overlap",)),
            ":",
        )
        for end in (sp.S.Zero, sp.S.One):
            q = self.q.xreplace({n.marginal: self.marginal}).xreplace({self.p: end})
            for risk, integrand in zip((n.risk_a, n.risk_b), self.integrands, strict=True):
                scale, density = integrand.xreplace({n.posterior: q}).as_independent(self.x, as_Add=False)
                steps.equate(
                    risk(end), scale * (1 if self.same_support or scale == 0 else self.total(density)), *reason
                )
                reason = ()
        steps.context = outer

    def minimaxity(self) -> None:
        n, steps, best = self.names, self.steps, self.pair.best_weight
        steps.section("The least-favorable prior")
        steps.cite(
            Claim(n.risk_a(best), Relation.EQUAL, n.risk_b(best)),
            "the slope of the Bayes risk falls strictly, from a positive value to a negative one. By the intermediate "
            "value theorem it vanishes at exactly one weight ", best, ", which maximises the Bayes risk and solves:",
        )  # fmt: skip
        steps.cite(
            Claim(n.value, Relation.EQUAL, n.bayes_risk(best)),
            "a Bayes rule with constant risk is minimax (the Hodges–Lehmann theorem): any rule's largest risk is at "
            "least its prior mean, hence at least the Bayes risk, which this rule attains. The minimax risk is:",
        )  # fmt: skip

    def with_values(self) -> None:
        pair, n, steps, p = self.pair.for_display(), self.names, self.steps, self.p
        if not pair.values or pair.numeric_ratio is None:
            return
        steps.section("This problem")
        for index, (name, value) in enumerate(pair.values.items()):
            steps.define(name, value, *["here:"] * (index == 0))
        steps.equate(n.ratio, pair.numeric_ratio, "the likelihood ratio and the posterior probability become:")
        steps.equate(n.posterior, pair.posterior(p))
        if isinstance(pair.overlap, Interval):
            written = {
                n.f_a: pair.with_values(pair.law.density, self.a),
                n.f_b: pair.with_values(pair.law.density, self.b),
            }
            written[n.gap] = (self.b - self.a).xreplace(pair.values)
            reason: tuple = ("the equal-risk equation sets these two equal:",)
            for risk, integrand in zip((n.risk_a, n.risk_b), self.integrands, strict=True):
                span = pair.overlap.substitute(pair.values)
                steps.equate(risk(p), unevaluated(integrand.xreplace(written), self.x, span), *reason)
                reason = ()
