"""The one judge, for generated steps, shipped proofs and users' documents alike."""

from derive.checking.claims import Claim, Context, Outcome, Verdict
from derive.checking.proving import prove
from derive.core.errors import OutOfTime
from derive.core.timelimit import within

DEFAULT_SECONDS = 5.0


def check(claim: Claim, context: Context, seconds: float = DEFAULT_SECONDS) -> Verdict:
    """Judge a claim within `seconds` of processor time."""
    try:
        return within(seconds, lambda: prove(claim, context)) or Verdict(Outcome.UNDECIDED, "no proof was found")
    except OutOfTime as error:
        return Verdict(Outcome.UNDECIDED, str(error))
