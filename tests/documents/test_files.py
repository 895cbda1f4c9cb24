"""Finding the maths in each kind of file, and what the command makes of it."""

import json
from html.parser import HTMLParser

import pytest

import derive
from derive.cli.main import main

WRONG = r"2 + 3 \cdot 4 = 20"
RIGHT = r"2 + 3 \cdot 4 = 14"


def verdicts(findings):
    return [(finding.line, finding.verdict) for finding in findings]


@pytest.mark.parametrize(
    "template",
    ["$@$", "$$@$$", r"\(@\)", r"\[@\]", r"\\[@\\]", r"\begin{equation*}@\end{equation*}", "$`@`$", "> $$ @ $$"],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_each_delimiter_is_found_at_its_line(template, ending, findings_of):
    text = ending.join(["\ufeff# Title", "", template.replace("@", WRONG), ""])
    assert verdicts(findings_of(text)) == [(3, "refuted")]


def test_code_comments_front_matter_and_prices_are_not_maths(findings_of):
    hidden = [
        f"---\ntitle: ${WRONG}$\n---",
        f"```{{r}}\nx <- '${WRONG}$'\n```",
        f"Type `${WRONG}$` here.",
        f"<!-- ${WRONG}$ -->",
        "It cost $5 + tax = $6 in all.",
        "```math\n" + RIGHT + "\n```",
    ]
    assert [finding.verdict for finding in findings_of("\n\n".join(hidden), "notes.Rmd")] == ["proved"]


def test_latex_follows_inputs_and_leaves_out_comments(tmp_path):
    (tmp_path / "macros.tex").write_text(r"\def\twice#1{2 \cdot #1}")
    (tmp_path / "part.tex").write_text("% $1 + 1 = 3/1$\n\\[ \\twice{3} = 7/1 \\]\n")
    (tmp_path / "main.tex").write_text(
        "\\input{macros}\n\\input{part}\n\\input{lost}\n\\verb|$1/2 = 3$| $\\twice 4 = 16/2$"
    )
    found = [(claim.file.rpartition("/")[2], claim.line, claim.verdict) for claim in derive.check(tmp_path).claims]
    assert found == [("part.tex", 2, "refuted"), ("main.tex", 3, "unreadable"), ("main.tex", 4, "proved")]


def test_a_notebook_is_reported_by_cell_and_line(findings_of):
    cells = [
        {"cell_type": "code", "source": [f"${WRONG}$"]},
        {"cell_type": "markdown", "source": ["Text\n", f"${WRONG}$"]},
    ]
    (finding,) = findings_of(json.dumps({"cells": cells}), "notes.ipynb")
    assert (finding.cell, finding.line, finding.verdict) == (2, 2, "refuted")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (r"\def\loop{\loop\loop} $x = \loop$", "without end"),
        ("$x = " + "{" * 3000 + "1" + "}" * 3000 + "$", "nested"),
        ("$x = " + "(" * 500 + "1" + ")" * 500 + "$", "nested"),
        ("$x = 9^{9^{9^9}}$", "too large"),
        (r"$x = \frac{1}$", "lacks an argument"),
        (r"$x = a \otimes b$", r"\otimes"),
        (r"\[ x = 1", "never closed"),
        ("<!-- derive: presume x > 0 -->", "presume"),
    ],
    ids=range(8),
)
def test_what_cannot_be_read_is_named_and_the_rest_is_checked(text, cause, findings_of):
    first, last = findings_of(f"{text}\n\n${WRONG}$")
    assert (first.verdict, last.verdict) == ("unreadable", "refuted")
    assert cause in first.reason


def test_a_hard_step_costs_only_its_time_limit(findings_of):
    hard = r"$$ \int_0^1 \int_0^1 \int_0^1 \int_0^1 \sin(wxyz)^{1/3} dw\,dx\,dy\,dz = \pi/7 $$"
    first, last = findings_of(f"{hard}\n\n${RIGHT}$", seconds=0.3)
    assert (first.verdict, last.verdict) == ("undecided", "proved")


@pytest.fixture
def run(tmp_path, capfd):
    def command(text, *options):
        (tmp_path / "a.md").write_text(text)
        status = main(["check", str(tmp_path / "a.md"), *options])
        return status, "".join(capfd.readouterr())

    return command


def test_exit_statuses(run):
    assert run(f"${RIGHT}$")[0] == 0
    assert run(f"${WRONG}$")[0] == 1
    assert run(r"$x = a \otimes b$")[0] == 0
    assert run(r"$x = a \otimes b$", "--strict")[0] == 1
    assert run(f"${RIGHT}$", "--assume", "x >")[0] == 2


def test_an_assumption_sets_the_domain(run):
    claim = r"$$ y = |\theta| = -\theta $$"
    assert run(claim, "--assume", "theta < 0", "--strict")[0] == 0
    assert run(claim, "--assume", "theta > 0")[0] == 1


def test_an_unreadable_file_stops_no_other(tmp_path):
    (tmp_path / "a.md").write_bytes(b"caf\xe9")
    (tmp_path / "b.md").write_text(f"${RIGHT}$")
    assert [claim.verdict for claim in derive.check(tmp_path).claims] == ["unreadable", "proved"]
    with pytest.raises(derive.InputError, match="not UTF-8"):
        derive.check(tmp_path / "a.md")


def test_json_and_annotations(run):
    document = json.loads(run(f"\n${WRONG}$", "--format", "json")[1])
    (claim,) = document["claims"]
    assert (claim["line"], claim["text"], claim["witness"]["left"], document["summary"]["refuted"]) == (
        2,
        WRONG,
        "14",
        1,
    )
    annotation = run(f"\n${WRONG}$", "--format", "github")[1].splitlines()[0]
    assert annotation.startswith("::error file=")
    assert "line=2,endLine=2::" in annotation


def test_the_page_is_typeset_and_text_stays_text(run):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append(tag)
    parser.feed(
        run(
            r"$\frac{a}{b} = x_{\text{<script>alert(1)</script>}}$ $y = \text{<img src=x>} \otimes$", "--format", "html"
        )[1]
    )
    assert "mfrac" in tags
    assert not {"script", "img", "link"} & set(tags)
