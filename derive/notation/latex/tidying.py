"""From TeX's tokens to the grammar's: layout dropped, spellings unified, and every argument put in braces."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import replace
from itertools import groupby

from derive.core.limits import DEEPEST_NESTING
from derive.notation.latex import vocabulary as known
from derive.notation.latex.tokens import Stream, Token, Unreadable, joined

_NUMBER = re.compile(r"\d{1,3}(?:(?:\{,\}|\\,)\d{3})+(?:\.\d+)?|[1-9]\d{0,2}(?:,000)+|\d*\.\d+|\d+")
_LONGEST_NUMBER = 400
_WORD = re.compile(r"[A-Z][a-z]{2,}|(?![U-Z]+$|[A-D]+$)[A-Z]{3,}|[a-z]*[aeiou][a-z]{3,}")
_MARKS = {"*": "*", r"\ast": "*", r"\star": "*", r"\dagger": "†", "+": "⁺", "-": "⁻", r"\circ": "°"}
_ANNOTATED = {"def": ":=", "Δ": ":=", "!": "≐", "set": "≐", "?": "≐", "d": "~", "D": "~", "𝓓": "~", "𝓛": "~"}
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
CITED = "≟"  # an equals sign with its reason written over it


def tidy(tokens: list[Token], depth: int = 0) -> list[Token]:
    if depth > DEEPEST_NESTING:
        raise Unreadable(f"the formula is nested more than {DEEPEST_NESTING} deep")
    return _Tidier(tokens, depth).run()


class _Tidier:
    def __init__(self, tokens: list[Token], depth: int) -> None:
        self.stream, self.depth = Stream(tokens), depth
        self.out: list[Token] = []
        self.token = Token("", 0, 0)

    def run(self) -> list[Token]:
        while self.stream:
            self.token = self.stream.next()
            self._take(self.token.text)
        for position, token in enumerate(self.out):
            if token.kind == "INFIX":
                above, below = self.out[:position], self.out[position + 1 :]
                return [replace(token, kind=token.text), *self._braced(above), *self._braced(below)]
        return self.out

    def _emit(self, kind: str, text: str, end: int | None = None) -> None:
        self.out.append(Token(text, self.token.start, end or self.token.end, kind))

    def _inner(self, tokens: list[Token] | None = None) -> list[Token]:
        return tidy(self.stream.argument() if tokens is None else tokens, self.depth + 1)

    def _braced(self, tidied: list[Token]) -> list[Token]:
        start, end = (tidied[0].start, tidied[-1].end) if tidied else (self.token.start, self.token.end)
        return [Token("{", start, start, "BEGIN"), *tidied, Token("}", end, end, "END")]

    def _argument(self) -> None:
        """One argument, which may be a command with arguments of its own, as in x^\\frac12."""
        if self.stream.peek() == "{" or not self.stream.peek().startswith("\\"):
            self.out += self._braced(self._inner())
            return
        if self.depth > DEEPEST_NESTING:
            raise Unreadable(f"the formula is nested more than {DEEPEST_NESTING} deep")
        outer, self.out, self.depth = self.out, [], self.depth + 1
        self.token = self.stream.next()
        self._take(self.token.text)
        self.out, self.depth = outer + self._braced(self.out), self.depth - 1

    def _group(self, tidied: list[Token]) -> None:
        """Braces that only set a font or a colour may hold rows and relations, which must stay in view."""
        is_layout = len(tidied) < 2 or any(token.kind in ("ROW", "AMP", "REL", "TEXT") for token in tidied)
        self.out += tidied if is_layout or tidied[0].kind in ("SIGN", "TIMES") else self._braced(tidied)

    def _take(self, text: str) -> None:
        stream = self.stream
        if text == r"\cdot" and self._follows("OPEN"):
            self._emit("NAME", "•")
        elif text in known.IGNORED or text in known.SIZES:
            if text in known.SIZES:
                stream.skip(".")
        elif text in "0123456789" or (text == "." and stream.ahead().isdigit() and not self._follows("NUMBER")):
            self._number()
        elif text.isascii() and text.isalpha():
            self._letters()
        elif text in ("^", "_", r"\_"):
            self._script(text)
        elif text == "{":
            self._group(self._inner(stream.until("}")))
        elif text == "." and stream.ahead(2) == "..":
            self._emit("DOTS", "…", [stream.next(), stream.next()][-1].end)
        elif (pair := text + stream.ahead()) in (":=", "=:", "<=", ">=", "=="):
            self._emit("REL", {"<=": "≤", ">=": "≥", "==": "="}.get(pair, pair), stream.next().end)
        elif text in known.SIGNS:
            self._emit(*known.SIGNS[text])
            if text == "\\\\" and re.match(r"\[-?[\d.]+ ?(pt|em|ex|mm|cm|in)\]", stream.ahead(12)):
                stream.option()
        elif text in _SUPERSCRIPTS:
            self._emit("SUP", "^")
            self.out += self._braced([replace(self.token, text=str(_SUPERSCRIPTS.index(text)), kind="NUMBER")])
        elif text.isalpha():
            self._emit("NAME", text)
        elif not (self._construct(text) or self._font(text) or self._layout(text)):
            self._emit("UNKNOWN", text)

    def _follows(self, kind: str) -> bool:
        return bool(self.out) and self.out[-1].kind == kind

    def _number(self) -> None:
        match = _NUMBER.match(self.token.text + self.stream.ahead(_LONGEST_NUMBER))
        written, last = self.token.text, self.token
        while match and len(written) < match.end():
            last = self.stream.next()
            written += last.text
        self._emit("NUMBER", re.sub(r"[^\d.]", "", written), last.end)

    def _letters(self) -> None:
        letters = [self.token]
        while (following := self.stream.ahead()).isascii() and following.isalpha():
            letters.append(self.stream.next())
        word = joined(letters)
        if word in known.BARE_WORDS or _WORD.fullmatch(word):
            self._emit("TEXT" if word in known.PROSE_WORDS else "NAME", word, letters[-1].end)
        else:
            self.out += [replace(letter, kind="NAME") for letter in letters]

    def _script(self, text: str) -> None:
        if self.stream.peek() == "{" or self.stream.peek() in (*_MARKS, r"\prime"):
            argument = self.stream.argument()
            parts = [token.text for token in argument if token.text not in known.IGNORED]
            if parts and all(part in (*_MARKS, r"\prime", "'") for part in parts):
                for part in parts:
                    self._emit("PRIME", _MARKS.get(part, "'"), argument[-1].end)
            elif parts:
                inner = self._inner(argument)
                self._emit("SUP" if text == "^" else "SUB", text[-1])
                self.out += self._braced(_as_script(inner, is_below=text != "^"))
            return
        self._emit("SUP" if text == "^" else "SUB", text[-1])
        self._argument()

    def _construct(self, text: str) -> bool:
        stream = self.stream
        if text in known.FRACTIONS or text in known.BINOMIALS:
            self._emit("FRAC" if text in known.FRACTIONS else "BINOM", "")
            self._argument()
            self._argument()
        elif text in (r"\over", r"\choose"):
            self._emit("INFIX", "FRAC" if text == r"\over" else "BINOM")
        elif text in (r"\sqrt", "√"):
            self._emit("ROOT", "")
            self.out += self._braced(self._inner(stream.option() or []))
            self._argument()
        elif text in known.ACCENTS:
            self._emit("ACCENT", known.ACCENTS[text])
            self._argument()
        elif text in (r"\iint", r"\iiint"):
            for _ in range(text.count("i")):
                self._emit("BIG", "∫")
        elif text in (r"\overset", r"\stackrel", r"\underset"):
            self._annotated(self._inner(), self._inner())
        elif text in (r"\xrightarrow", r"\xRightarrow"):
            stream.option(), stream.argument()
            self._emit(*known.SIGNS["→" if text == r"\xrightarrow" else "⇒"])
        elif text == r"\not" and stream.peek() in ("=", r"\in"):
            self._emit("REL", "≠" if stream.next().text == "=" else "∉")
        elif text in (r"\left", r"\right", r"\lvert", r"\rvert"):
            self._delimiter(text)
        elif text in (r"\begin", r"\end"):
            self._environment(text == r"\begin", joined(stream.argument()).strip())
        else:
            return False
        return True

    def _annotated(self, note: list[Token], main: list[Token]) -> None:
        if [token.text for token in main] == ["="]:
            self._emit("REL", _ANNOTATED.get(joined(note), CITED), main[0].end)
        elif main and main[-1].text in known.OPERATOR_NAMES:
            self.out += [*main, Token("_", main[-1].end, main[-1].end, "SUB"), *self._braced(note)]
        else:
            self._group(main)

    def _delimiter(self, text: str) -> None:
        is_bar = text.endswith("vert") or self.stream.peek() in ("|", r"\vert", r"\lvert", r"\rvert")
        if is_bar:
            end = self.token.end if text.endswith("vert") else self.stream.next().end
            self._emit("BAR", "left" if text in (r"\left", r"\lvert") else "right", end)
        else:
            self.stream.skip(".")

    def _environment(self, begins: bool, name: str) -> None:
        kind = name.rstrip("*")
        is_array = kind in ("array", "aligned", "matrix")
        opens_cases = begins and is_array and self._follows("OPEN") and self.out[-1].text == "{"
        if begins and kind in ("array", "alignat", "alignedat", "IEEEeqnarray"):
            self.stream.option(), self.stream.argument()
        if opens_cases or (begins and kind in ("cases", "dcases")):
            if opens_cases:
                self.out.pop()
            self._cases(self._inner(self._body(name)))
        elif begins and (kind not in known.ALIGNMENTS or (kind == "array" and self._follows("OPEN"))):
            self._matrix(name, self._inner(self._body(name)))

    def _matrix(self, name: str, entries: list[Token]) -> None:
        breaks = [position for position, token in enumerate(entries) if token.kind in ("ROW", "AMP")]
        is_pair = len(breaks) == 1 and entries[breaks[0]].kind == "ROW"
        if is_pair and (name == "pmatrix" or (name in ("array", "matrix") and self._follows("OPEN"))):
            self._emit("BINOM", "")
            self.out += self._braced(entries[: breaks[0]]) + self._braced(entries[breaks[0] + 1 :])
        else:
            self._emit("UNKNOWN", "a matrix" if "matrix" in name or name == "array" else f"the environment {name}")

    def _body(self, name: str) -> list[Token]:
        body: list[Token] = []
        while self.stream and self.stream.ahead(len(name) + 3) != rf"\end{{{name}}}":
            body.append(self.stream.next())
        self.stream.next(), self.stream.argument()
        return body

    def _cases(self, tidied: list[Token]) -> None:
        self._emit("CASES", "")
        for is_break, group in groupby(tidied, key=lambda token: token.kind == "ROW"):
            row = _trimmed(list(group), ("AMP", "GAP", "STOP", "SEP"))
            if is_break or not row:
                continue
            cut = next((k for k, token in enumerate(row) if token.kind in ("AMP", "TEXT", "GAP")), len(row))
            condition = [_in_condition(token) for token in row[cut:] if token.kind not in ("AMP", "GAP")]
            for part in (row[:cut], [token for token in condition if token]):
                self.out += self._braced(_trimmed(part, ("STOP", "SEP")))
        self._emit("CASES_END", "", self.out[-1].end)

    def _font(self, text: str) -> bool:
        if text in known.SWITCHES:
            rest = [self.stream.next() for _ in iter(self.stream.__bool__, False)]
            self._styled(known.SWITCHES[text], rest)
        elif text in known.TEXTS:
            self._text(self.stream.argument())
        elif text in known.UPRIGHT or text in known.ALPHABETS:
            self.stream.skip("*")
            self._styled(text, self.stream.argument())
        else:
            return False
        return True

    def _styled(self, font: str, argument: list[Token]) -> None:
        word = "".join(token.text for token in argument if token.text not in known.IGNORED)
        if re.fullmatch(r"[A-Za-z][A-Za-z.-]+", word):
            self._emit("TEXT" if word in known.PROSE_WORDS else "NAME", word, argument[-1].end)
            return
        inner = self._inner(argument)
        if font in known.ALPHABETS:
            alphabet = known.ALPHABETS[font]
            inner = [
                replace(token, text=known.styled(token.text, alphabet), kind="NAME")
                if token.kind in ("NAME", "NUMBER") and len(token.text) == 1
                else token
                for token in inner
            ]
        if len(inner) == 1:
            inner = [replace(inner[0], start=self.token.start)]
        self.out += inner

    def _text(self, argument: list[Token]) -> None:
        is_maths = False
        for is_switch, group in groupby(argument, key=lambda token: token.text in ("$", r"\(", r"\)")):
            tokens = list(group)
            words = " ".join(unicodedata.normalize("NFC", joined(tokens)).replace("~", " ").split())
            if is_switch:
                is_maths = not is_maths
            elif is_maths:
                self.out += self._inner(tokens)
            elif words in known.SIGNS:
                self._emit(*known.SIGNS[words])
            elif words:
                is_name = re.fullmatch(r"[^\W\d][\w.-]*", words) and words.lower() not in known.PROSE_WORDS
                self._emit("NAME" if is_name and joined(tokens) == words else "TEXT", words, tokens[-1].end)

    def _layout(self, text: str) -> bool:
        stream = self.stream
        if text in known.IGNORED_WITH_ARGUMENT:
            stream.skip("*")
            stream.argument()
        elif text in known.TRANSPARENT or text in (r"\textcolor", r"\colorbox", r"\class"):
            if text not in known.TRANSPARENT:
                stream.argument()
            self._group(self._inner())
        elif text in (r"\underbrace", r"\overbrace"):
            self._group(self._inner())
            if stream.skip("_") or stream.skip("^"):
                label = stream.argument()
                if label and label[0].text in known.TEXTS | known.UPRIGHT and len(label) == 1:
                    stream.argument()
        else:
            return False
        return True


def _as_script(script: list[Token], is_below: bool) -> list[Token]:
    """Words in a script are a label. So is a leading relation, and in y_{i.} the dot is an index summed over."""
    if script and (script[0].kind == "REL" or all(token.kind == "TEXT" for token in script)):
        return [replace(script[0], text=joined(script), kind="NAME", end=script[-1].end)]
    if is_below and all(token.kind in ("NAME", "STOP") or token.text == "·" for token in script):
        return [token if token.kind == "NAME" else replace(token, text="•", kind="NAME") for token in script]
    return script


def _in_condition(token: Token) -> Token | None:
    if token.kind != "TEXT":
        return token
    words = token.text.strip(".,: ").lower()
    if words in ("if", "for", "when", "otherwise", "else", "elsewhere", "o.w", ""):
        return None
    return replace(token, text=",", kind="SEP") if words == "and" else token


def _trimmed(tokens: list[Token], kinds: tuple[str, ...]) -> list[Token]:
    kept = [position for position, token in enumerate(tokens) if token.kind not in kinds]
    return tokens[kept[0] : kept[-1] + 1] if kept else []
