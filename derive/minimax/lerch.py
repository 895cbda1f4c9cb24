"""The Bayes risk in closed form, where the statistic has a gamma law whose scale carries the parameter.

That covers Gaussian, exponential, Laplace, Rayleigh and Weibull scales. The integrand is matched against

    Φ(z, s, α) = (1 / Γ(s)) ∫ u^(s-1) e^(-αu) / (1 - z e^(-u)) du      over u > 0,

the integral form of the Lerch transcendent, which holds for s > 0, α > 0 and z < 1.
"""

from __future__ import annotations

import sympy as sp

from derive.checking.claims import Claim, Relation
from derive.checking.steps import Derivation
from derive.core.errors import InputError
from derive.distributions.sufficiency import reduce_sample
from derive.minimax.symbols import Letters, Pair, likelihood_ratio


def _gamma_law(pair: Pair) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """The statistic as a formula in the law's variable, and its shape and rate."""
    reduction, parameter = pair.game.experiment.reduction, pair.game.parameter
    law, statistic = reduction.law, reduction.law.variable
    if reduction.kind is None:
        try:
            general = reduce_sample(reduction.model, sp.Dummy(positive=True), parameter)
        except InputError:
            return None
        law, statistic = general.term_law, general.term
    if law.family != "Gamma" or law.arguments["shape"].has(parameter):
        return None
    return statistic, law.arguments["shape"], law.arguments.get("rate") or 1 / law.arguments["scale"]


def add_lerch_form(
    steps: Derivation, pair: Pair, letters: Letters, least_loss: sp.Expr, bayes_risk: sp.Function, gap: sp.Symbol
) -> None:
    if (found := _gamma_law(pair)) is None:
        return
    statistic, shape, rate = found
    p, parameter = pair.weight, pair.game.parameter
    states = [(1 - p, pair.low), (p, pair.high)]
    falling = pair.facts.decide(rate.xreplace({parameter: pair.low}) > rate.xreplace({parameter: pair.high}))
    if falling is None:
        return
    # The density that falls faster is the numerator; the other one has been divided out.
    (steep_weight, steep), (flat_weight, flat) = states if falling else states[::-1]
    steep_rate, flat_rate = (rate.xreplace({parameter: point}) for point in (steep, flat))
    steps.section("The Bayes risk in closed form")
    above, below = sp.fraction(sp.cancel(steep_rate / (steep_rate - flat_rate)))
    if above.could_extract_minus_sign():
        above, below = -above, -below
    alpha = steps.define(letters.symbol(["alpha", "kappa"]), above / below, "put:")
    ratio = likelihood_ratio(pair.law, parameter, steep, flat, pair.facts)
    at_origin = sp.Mul(*(factor for factor in sp.Mul.make_args(ratio) if not factor.has(pair.law.variable)))
    z = steps.define(letters.symbol("zy"), sp.Mul(-1, steep_weight / flat_weight * at_origin, evaluate=False))
    density = pair.law.density.xreplace({parameter: steep})
    damping = sp.exp(-steep_rate * statistic / alpha)
    steps.equate(least_loss, gap**2 * steep_weight * density / (1 - z * damping), "then the integrand is:")
    steps.cite(
        Claim(bayes_risk(p), Relation.EQUAL, gap**2 * steep_weight * alpha**shape * sp.lerchphi(z, shape, alpha)),
        "since ", steep_rate * statistic, " has a standard gamma law of shape ", shape,
        ", the integral of this is that which defines the Lerch transcendent (DLMF 25.14.5):",
    )  # fmt: skip
