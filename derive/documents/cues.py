"""What the words around a formula say about it."""

from __future__ import annotations

import re

from derive.documents.statements import Side, Statement


def _any_of(*groups: str) -> re.Pattern[str]:
    return re.compile(rf"\b({'|'.join(groups)})\b")


_TO_BE_SOLVED = _any_of(
    r"solv\w*|solutions? (?:of|to)|satisf\w+|equations?(?! ?(?:eq|\(|\d|\$))|conditions?|constraints?|roots?|system",
    r"sets?|setting|equat(?:e|es|ing)|zero|find|choose|chosen|want|needs?|must|subject|match\w*|impos\w+|requir\w+",
    r"if|iff|when|whenever|unless|until|whether|suppose|assum\w+|given that|provided|characteri[sz]ed|defined by|model",
)
_DISOWNED = _any_of(
    r"false(?! (?:pos|neg|disc|alarm))|wrong|incorrect\w*|mistak\w+|erroneous\w*|fallac\w+|tempting",
    r"not (?:true|the case|hold)|(?:cannot|can't|do not|don't) (?:write|say|conclude)",
)
_IN_A_CASE = _any_of(
    r"if|when|whenever|cases?|under|suppose|assum\w+|let|setting|example|instead|otherwise|for|now|defined|definition"
)
_LOOSELY = _any_of(r"constants?|up to|ignor\w+|dropp?\w*|omit\w*|neglect\w*|approximat\w+|asymptot\w+|irrelevant")
_SETTING_UP = _any_of(
    r"take|taking|let|set|setting|suppose|assum\w+|put|fix|choose|consider|observe\w*|use|using",
    r"with|given|have|where|are|is|so|then|here|now|^for",
)
_IDENTITY = _any_of(r"identit\w+|expand\w*|simplif\w+|rewrit\w+|factor\w*|recall|not(?:e|ing)|since|using|for all")
_IN_GENERAL = _any_of(r"of an? [\w-]+ (?:distribution|variable|random)|in general|any|arbitrary")
_AT_A_POINT = re.compile(r"\b(at|when|if)( \$,?( and| or)?)*$")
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


def is_one_point(statement: Statement) -> bool:
    """As in “the maximum is at x = μ”."""
    return not statement.formula.is_display and bool(_AT_A_POINT.search(statement.formula.before))


def is_said_to_be_an_identity(statement: Statement) -> bool:
    return bool(_IDENTITY.search(_around(statement)))


def is_in_general(statement: Statement) -> bool:
    """As in “the density of a normal distribution is”, which is not about the variable at hand."""
    return bool(_IN_GENERAL.search(_around(statement)))


def absorbs_constants(side: Side) -> bool:
    """It ends in + C, which may differ from one line to the next."""
    return side.node.kind == "sum" and str(side.node.children[-1]) in ("C", "K")


def is_loose(statement: Statement) -> bool:
    """Terms may have been dropped on purpose."""
    return bool(_LOOSELY.search(f"{_around(statement)} {statement.formula.after[: _NEAR // 2].partition('¶')[0]}"))


INDEPENDENT = re.compile(r"independen|uncorrelated|\bi\.? ?i\.? ?d\b|random sample|\\perp", re.IGNORECASE)
ALIKE = re.compile(r"identically|\bi\.? ?i\.? ?d\b|random sample|same distribution", re.IGNORECASE)
