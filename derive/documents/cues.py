"""What the words around a formula say about it."""

from __future__ import annotations

import re

from derive.documents.statements import Statement

_TO_BE_SOLVED = re.compile(
    r"\b(solv\w*|solutions? (?:of|to)|satisf\w+|equations?(?! ?(?:eq|\(|\d|\$))|conditions?|constraints?|roots?|set|sets|setting"
    r"|if|iff|when|whenever|unless|until|suppose|assum\w+|requir\w+|equat(?:e|es|ing)|zero|find|choose|chosen|want|need"
    r"|needs|must|subject|characteri[sz]ed|defined by|match\w*|impos\w+|whether|system|given that|provided|model)\b"
)
_DISOWNED = re.compile(
    r"\b(false|wrong|incorrect\w*|mistak\w+|erroneous\w*|fallac\w+|tempting|not (?:true|the case|hold)|(?:cannot|can't|do not|don't) (?:write|say|conclude))\b"
)
_IN_A_CASE = re.compile(
    r"\b(if|when|whenever|case|cases|under|suppose|assum\w+|let|setting|example|instead|otherwise|for|now|defined|definition)\b"
)
_LOOSELY = re.compile(
    r"\b(constants?|up to|ignor\w+|dropp?\w*|omit\w*|neglect\w*|approximat\w+|asymptot\w+|irrelevant)\b"
)
_SETTING_UP = re.compile(
    r"\b(take|taking|let|set|setting|suppose|assum\w+|with|put|fix|choose|consider|given|have|observe\w*|where|are|is|so|then|here|now|use|using)\b|^for\b"
)
_NEAR = 160


def _around(statement: Statement) -> str:
    return f"{statement.formula.before[-_NEAR:].rpartition('¶')[2]} {statement.joiner}"


def is_to_be_solved(statement: Statement) -> bool:
    inline = "" if statement.formula.is_display else statement.formula.after[: _NEAR // 4]
    return is_hypothesis(statement) or bool(_TO_BE_SOLVED.search(f"{_around(statement)} {inline}"))


def is_hypothesis(statement: Statement) -> bool:
    """It follows a label, as in H_0: μ = 0."""
    return statement.joiner == ":"


def is_disowned(statement: Statement) -> bool:
    """The author shows it as an error."""
    return bool(_DISOWNED.search(f"{_around(statement)} {statement.formula.after[: _NEAR // 2].partition('¶')[0]}"))


def is_in_a_case(statement: Statement) -> bool:
    return bool(_IN_A_CASE.search(f"{_around(statement)} {statement.formula.after[:12]}"))


def is_in_passing(statement: Statement) -> bool:
    """A value that is given for one sentence only, as in “at p = 0 the risk is zero”."""
    return not statement.formula.is_display and not _SETTING_UP.search(statement.formula.before)


def is_loose(statement: Statement) -> bool:
    """Terms may have been dropped on purpose."""
    return bool(_LOOSELY.search(f"{_around(statement)} {statement.formula.after[: _NEAR // 2].partition('¶')[0]}"))


INDEPENDENT = re.compile(r"independen|uncorrelated|\bi\.? ?i\.? ?d\b|random sample|\\perp", re.IGNORECASE)
ALIKE = re.compile(r"identically|\bi\.? ?i\.? ?d\b|random sample|same distribution", re.IGNORECASE)
