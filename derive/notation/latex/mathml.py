"""A formula's tree as MathML, which browsers typeset by themselves. All of its text is escaped."""

from __future__ import annotations

from html import escape

from derive.notation.latex.trees import Node

_ACCENTS = {"\u0302": "^", "\u0304": "‾", "\u0303": "~", "\u20d7": "→", "\u0307": "˙", "\u0308": "¨", "\u030c": "ˇ"}
_SHOWN = {"-": "−", "~": "∼", "'": "′", "·": "⋅"}
_THIN = '<mspace width="0.17em"/>'
_TALL = ("frac", "binom", "big", "cases")


def to_mathml(node: Node) -> str:
    return f'<math displaystyle="true">{_row(node)}</math>'


def _sign(text: str, stretches: bool = False) -> str:
    return f'<mo stretchy="{str(stretches).lower()}">{escape("".join(_SHOWN.get(c, c) for c in text))}</mo>'


def _row(node: Node) -> str:
    return f"<mrow>{_element(node)}</mrow>"


def _element(node: Node) -> str:
    parts = node.children
    match node.kind:
        case "number":
            return f"<mn>{escape(node.text)}</mn>"
        case "name":
            return f"<mi>{escape(node.text)}</mi>"
        case "op" | "big" | "dots" | "at":
            return _sign(node.text, node.kind == "at")
        case "term":
            return "".join(_spaced(parts, position) + _element(part) for position, part in enumerate(parts))
        case "scripted":
            return _scripted(node)
        case "bracket":
            is_tall = any(part.kind in _TALL for part in node.walk())
            return f"<mrow>{_sign(node.text[0], is_tall)}{_row(parts[0])}{_sign(node.text[1], is_tall)}</mrow>"
        case "accent":
            return f'<mover accent="true">{_row(parts[0])}<mo>{_ACCENTS.get(node.text, "_")}</mo></mover>'
        case "postfix":
            return _row(parts[0]) + _sign(node.text)
        case "frac":
            return f"<mfrac>{_row(parts[0])}{_row(parts[1])}</mfrac>"
        case "binom":
            stacked = f'<mfrac linethickness="0">{_row(parts[0])}{_row(parts[1])}</mfrac>'
            return f"<mrow>{_sign('(', True)}{stacked}{_sign(')', True)}</mrow>"
        case "root":
            return (
                f"<mroot>{_row(parts[1])}{_row(parts[0])}</mroot>" if parts[0] else f"<msqrt>{_row(parts[1])}</msqrt>"
            )
        case "cases":
            cells = [f"<mtd>{_row(part) if part else '<mtext>otherwise</mtext>'}</mtd>" for part in parts]
            rows = "".join(f"<mtr>{value}{case}</mtr>" for value, case in zip(cells[::2], cells[1::2], strict=True))
            return f"<mrow>{_sign('{', True)}<mtable>{rows}</mtable></mrow>"
    return "".join(map(_element, parts))


def _spaced(parts: tuple[Node, ...], position: int) -> str:
    """A word such as log, and a differential, stand a little apart from their neighbours."""
    if not position or parts[position].scripts()[0].kind in ("bracket", "op"):
        return ""
    pair = [part.scripts()[0] for part in parts[position - 1 : position + 1]]
    return _THIN * (pair[1].text == "d" or any(part.kind == "name" and len(part.text) > 1 for part in pair))


def _scripted(node: Node) -> str:
    base, below, above, primes = node.scripts()
    upper = f"<mrow>{_sign(primes) * bool(primes)}{_element(above)}</mrow>"
    is_limit = base.text in ("∑", "∏", "lim", "max", "min")
    both, lower, higher = ("munderover", "munder", "mover") if is_limit else ("msubsup", "msub", "msup")
    tag = both if below and (above or primes) else lower if below else higher
    inner = _element(base) if base.kind == "big" else _row(base)
    return f"<{tag}>{inner}{_row(below) * bool(below)}{upper * bool(above or primes)}</{tag}>"
