"""What LaTeX's commands and Unicode's signs stand for: a terminal of the grammar, and one spelling."""

import unicodedata

OUTCOMES = {"+": "⊕", "-": "⊖"}  # the names of a test's results


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _commands(text: str) -> frozenset[str]:
    return frozenset("\\" + word for word in text.split())


_SPELLINGS = {
    "REL": {
        "=": r"= \equiv ≡",
        ":=": r"\coloneqq \coloneq \triangleq \doteq \defeq ≔ ≜",
        "=:": r"\eqqcolon",
        "<": r"< \lt",
        ">": r"> \gt",
        "≤": r"\le \leq \leqslant \leqq ⩽",
        "≥": r"\ge \geq \geqslant \geqq ⩾",
        "≠": r"\ne \neq",
        "≈": r"\approx \simeq \cong \approxeq",
        "∝": r"\propto \varpropto",
        "~": r"\sim ∼ \thicksim",
        "∈": r"\in",
        "∉": r"\notin",
        "→": r"\to \rightarrow \longrightarrow \mapsto \uparrow \downarrow \nearrow \searrow",
        "←": r"\leftarrow \gets",
        "⊂": r"\subset \subseteq",
        "⊃": r"\supset \supseteq",
        "≪": r"\ll \lesssim",
        "≫": r"\gg \gtrsim",
        "⊥": r"\perp",
    },
    "ARROW": {
        "⇒": r"\Rightarrow \Longrightarrow \implies \therefore ⟹",
        "⇔": r"\Leftrightarrow \Longleftrightarrow \iff \leftrightarrow ⟺",
    },
    "SIGN": {"+": "", "-": "− –", "±": r"\pm", "∓": r"\mp"},
    "TIMES": {"·": r"\cdot \times \ast * × ⋅ ∗ \cdotp", "/": r"\div ÷ \slash"},
    "SEP": {",": "", ";": "", ":": r"\colon", "|": r"\mid ∣", "∩": r"\cap \wedge \land", "∪": r"\cup"},
    "OPEN": {"(": r"\lparen", "[": r"\lbrack", "{": r"\{ \lbrace", "⟨": r"\langle", "⌊": r"\lfloor", "⌈": r"\lceil"},
    "CLOSE": {")": r"\rparen", "]": r"\rbrack", "}": r"\} \rbrace", "⟩": r"\rangle", "⌋": r"\rfloor", "⌉": r"\rceil"},
    "BAR": {"¦": r"| \vert"},
    "BIG": {"∑": r"\sum", "∏": r"\prod", "∫": r"\int \intop"},
    "DOTS": {"…": r"\ldots \dots \cdots \dotsc \dotsb \dotsm \hdots ⋯"},
    "GAP": {"gap": r"\quad \qquad \hfill"},
    "ROW": {"row": r"\\ \cr \newline"},
    "AMP": {"&": ""},
    "PRIME": {"'": r"\prime \' ′ ’"},
    "BANG": {"!": ""},
    "PERCENT": {"%": r"\%"},
    "STOP": {".": ""},
    "TEXT": {"for all": r"\forall ∀", "there is": r"\exists", "since": r"\because"},
    "NAME": {
        "∞": r"\infty",
        "∂": r"\partial",
        "ℓ": r"\ell",
        "•": r"\bullet",
        "⊤": r"\top \intercal",
        "ε": r"\varepsilon ϵ",
        "θ": r"\vartheta",
        "φ": r"\varphi ϕ",
        "ρ": r"\varrho",
        "μ": "µ",
        "ℝ": r"\R \Reals",
    },
}
_GREEK = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi chi
    psi omega"""
FUNCTIONS = _words("exp log ln lg sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan")
OPERATOR_NAMES = FUNCTIONS | _words("lim min max sup inf Pr det arg limsup liminf dim")

SIGNS: dict[str, tuple[str, str]] = {
    **{
        spelling: (kind, text)
        for kind, table in _SPELLINGS.items()
        for text, others in table.items()
        for spelling in (text, *others.split())
        if spelling not in "{}" and (spelling, kind) != ("|", "SEP")
    },
    **{
        "\\" + spelling: ("NAME", unicodedata.lookup(f"GREEK {case} LETTER {name.replace('lambda', 'lamda')}"))
        for name in _GREEK.split()
        for spelling, case in ((name, "SMALL"), (name.title(), "CAPITAL"))
    },
    **{"\\" + name: ("NAME", name) for name in OPERATOR_NAMES},
}

ACCENTS = {
    **dict.fromkeys(_commands("hat widehat"), "\u0302"),
    **dict.fromkeys(_commands("bar overline widebar"), "\u0304"),
    **dict.fromkeys(_commands("tilde widetilde"), "\u0303"),
    **dict.fromkeys(_commands("vec overrightarrow"), "\u20d7"),
    r"\dot": "\u0307",
    r"\ddot": "\u0308",
    r"\check": "\u030c",
    r"\underline": "\u0332",
}
FRACTIONS = _commands("frac dfrac tfrac cfrac nicefrac sfrac")
BINOMIALS = _commands("binom dbinom tbinom")
SIZES = _commands("big Big bigg Bigg bigl Bigl biggl Biggl bigr Bigr biggr Biggr bigm Bigm middle")
IGNORED = _commands(
    """, ; : ! > / displaystyle textstyle scriptstyle limits nolimits nonumber notag thinspace medspace thickspace
    enspace negthinspace allowbreak strut mathstrut qed qedhere square blacksquare Box hline small footnotesize large
    Large normalsize scriptsize relax xspace protect displaybreak centering checkmark"""
) | {" ", "~", "\\ ", "\\\n", "\\\t", "\u200b", "$", "´", "`", r"\$", r"\pounds", "£", "€"}
IGNORED_WITH_ARGUMENT = _commands("label tag phantom hphantom vphantom hspace vspace color mspace eqref ref cssId")
TRANSPARENT = _commands(
    "boxed ensuremath cancel bcancel xcancel mathop mathrel mathbin mathord smash mathclap mathllap mathrlap shoveleft "
    "shoveright lefteqn substack"
)
TEXTS = _commands("text textrm textit textbf textsf texttt textnormal textup textsc mbox hbox emph intertext")
UPRIGHT = _commands("mathrm operatorname mathit mathsf mathtt mathnormal")
ALPHABETS = {
    **dict.fromkeys(_commands("mathbf boldsymbol bm pmb"), "BOLD"),
    **dict.fromkeys(_commands("mathcal mathscr mathfrak"), "BOLD SCRIPT"),
    **dict.fromkeys(_commands("mathbb mathds mathbbm Bbb"), "DOUBLE-STRUCK"),
}
SWITCHES = {r"\rm": r"\mathrm", r"\it": r"\mathit", r"\sf": r"\mathsf", r"\bf": r"\mathbf", r"\cal": r"\mathcal"}
ALIGNMENTS = _words(
    "equation align aligned alignat alignedat flalign split gather gathered multline multlined eqnarray array "
    "displaymath math subequations dmath IEEEeqnarray"
)
PROSE_WORDS = _words(
    "if iff for and or where with when otherwise else since so then as by thus hence i.e. s.t. subject to is because "
    "from but implies gives elsewhere o.w. let"
)
BARE_WORDS = FUNCTIONS | _words("Var var Cov cov Pr erf logit max min lim Bin Exp Poi sgn")


def styled(letter: str, alphabet: str) -> str:
    """The Unicode letter for \\mathbb{R} and its kind; the letter itself if there is none."""
    name = unicodedata.name(letter[0], "").replace("LATIN ", "").replace("GREEK ", "").replace("LETTER ", "")
    for candidate in (f"MATHEMATICAL {alphabet} {name}", f"{alphabet} {name}"):
        try:
            return unicodedata.lookup(candidate) + letter[1:]
        except KeyError:
            continue
    return letter


def is_bold(name: str) -> bool:
    described = unicodedata.name(name[0], "")
    return "\u20d7" in name or (described.startswith("MATHEMATICAL BOLD") and "SCRIPT" not in described)
