"""Why a number could not be produced. Each tells the caller what is worth trying next."""

from derive.core.errors import Unfinished


class Imprecise(Unfinished):
    """The working precision was too low; more may help."""


class Unbounded(Unfinished):
    """No rigorous error bound was found; an estimate may still be possible."""


class Unsupported(Unbounded):
    """This arithmetic cannot evaluate a part of the formula."""


class Divergent(Unfinished):
    """An integral or sum was shown not to converge absolutely."""
