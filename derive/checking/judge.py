"""The one judge, for generated steps, shipped proofs and users' documents alike."""

from derive.checking.claims import Claim, Context, Outcome, Relation, Verdict
from derive.checking.proving import prove
from derive.core.errors import DeriveError, OutOfTime
from derive.core.limits import SECONDS_PER_STEP
from derive.core.timelimit import within


def check(claim: Claim, context: Context, seconds: float = SECONDS_PER_STEP) -> Verdict:
    """Judge a claim within `seconds` of processor time.

    `proved` means that it holds wherever the facts do and both sides are finite real numbers. `refuted` comes with a
    point that meets the facts. A fact about f(x) or X[i] is taken to hold for every x or i that the other facts allow.
    """
    try:
        return within(seconds, lambda: decide(claim, context))
    except OutOfTime as error:
        return Verdict(Outcome.UNDECIDED, str(error))


def decide(claim: Claim, context: Context) -> Verdict:
    """The same judgement, for a caller that keeps a time limit of its own."""
    try:
        return prove(claim, context) or _test(claim, context)
    except DeriveError as error:
        return Verdict(Outcome.UNDECIDED, str(error))


def _test(claim: Claim, context: Context) -> Verdict:
    from derive.checking.sampling import sample  # loads the numerics, which a proof does without

    verdict = sample(claim, context)
    if verdict.witness and claim.relation is Relation.APPROXIMATE and claim.tolerance is None:
        return Verdict(Outcome.UNDECIDED, "an approximation with no stated accuracy")
    return verdict
