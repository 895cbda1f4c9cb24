from decimal import Decimal

import pytest

import derive
from derive.tables.audit import right_digits


@pytest.fixture
def verify(coin, tmp_path):
    def audit(text, **options):
        path = tmp_path / "theirs.csv"
        path.write_bytes(text.encode())
        return derive.verify_table(derive.Problem.load(coin), path, workers=1, **options)

    return audit


@pytest.mark.parametrize(
    ("stated", "true", "count"),
    [
        ("0.6667", "0.66666666667", 4),
        ("0.6666", "0.66666666667", 4),
        ("0.6668", "0.66666666667", 3),
        ("0.6566", "0.66666666667", 1),
        ("0.2000", "0.19999999871", 4),
        ("0.19998", "0.20001000000", 4),
        ("1.25e-30", "1.2512345678e-30", 3),
        ("0.0667", "0.66666666667", 0),
        ("-0.667", "0.66666666667", 0),
        ("0.000", "0.00012345678", 1),
        ("0", "0.66666666667", 0),
    ],
)
def test_right_digits(stated, true, count):
    assert right_digits(Decimal(stated), Decimal(true)) == count


def test_each_entry_gets_a_verdict(verify):
    audit = verify("n,k,mean(p)\n5,1,0.285714\n5,2,0.428971\n5,3,4/7\n5,4,NA\n5,6,0.5\n2,1,0.4999\n")
    assert [(own.line, own.right_digits, own.verdict) for own in audit.comparisons] == [
        (2, 6, "right"),
        (3, 3, "wrong"),
        (4, 30, "right"),
        (5, None, "missing"),
        (6, None, "undecided"),
        (7, 3, "undecided"),
    ]
    assert not audit.passed


def test_our_own_table_passes_until_a_digit_is_changed(run, scales, tmp_path):
    path = tmp_path / "ours.csv"
    run(scales, "--vary", "b = 2, 7/3", "--vary", "n = 3", "--digits", "40", "-o", path)
    status, output, _ = run(scales, "--verify", path)
    assert status == 0 and output.count("40 of 40") == 10
    risk = path.read_text().splitlines()[1].split(",")[2]
    path.write_text(path.read_text().replace(risk, risk[:36] + str((int(risk[36]) + 5) % 10) + risk[37:]))
    status, output, _ = run(scales, "--verify", path)
    assert status == 1 and "34 of 40" in output and "9 right, 1 wrong" in output


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('\ufeff"n","k","mean(p)"\r\n"5","1","0.2857"\r\n\r\n"6","2","0.3750"\r\n,,\r\n', {}),
        ("sep=;\nPosterior means;;\nn;k;mean(p)\n5;1;0,2857\n6;2;0,3750\nSource: a book;;\n", {}),
        ("k\tremark\tvalue\tN\n1\tfine, really\t2.857E-1\t5.0\n2\t\t.3750\t6\n", {}),
        ("# made by hand\n# n k mean(p)\n  5  1  0.2857\n# 5  2  0.1\n  6  2  0.3750\n", {}),
        ("| n | k | mean(p) |\n|---|---|---:|\n| 5 | 1 | 0.2857 |\n| 6 | 2 | 0.3750 |\n", {}),
        (",n,k,mean(p)\n0,5,1,0.2857\n1,6,2,0.3750\n", {}),
        ("1, 5, 0.2857\n2, 6, 0.3750", {"vary": ["k", "n"]}),
        ("trials,heads,x,estimate\n5,1,9,0.2857\n6,2,9,0.3750\n", {"columns": ["n", "k", "-", "mean(p)"]}),
    ],
)
def test_files_as_people_save_them(verify, text, options):
    found = [(own.at, own.right_digits, own.verdict) for own in verify(text, **options).comparisons]
    assert found == [({"n": "5", "k": "1"}, 4, "right"), ({"n": "6", "k": "2"}, 4, "right")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows of numbers"),
        ("5,1,0.2857\n", "order of its columns"),
        ("n,k,estimate\n5,1,0.2857\n", "name no result"),
        ("n,k,mean(p)\n5,1,0,2857\n", "line 2: it has more fields"),
        ("n;k;mean(p)\n1,000;1;0.002\n", "line 2: the comma in 1,000"),
        ("n k mean(p)\n5 1 0.2857\n6 0.375\n", "line 3: it has fewer fields"),
        ("n,k,mean(p)\n#DIV/0!,1,0.2857\n", "line 2: the value of n"),
        ("n,k,mean(p)\n5,1,28.57%\n", "line 2: the value of mean"),
        ("n,k,mean(p)\n5,1,1e99999999999999999999\n", "line 2: the exponent"),
        ("n,k,k,mean(p)\n5,1,2,0.2857\n", "two columns"),
    ],
)
def test_a_layout_in_doubt_is_refused(verify, text, cause):
    with pytest.raises(derive.InputError, match=cause):
        verify(text)


def test_with_no_header_the_last_column_is_the_minimax_risk(run, tmp_path):
    # By symmetry the weights are equal, and the risk is the posterior variance a(1 - a)(1 - 2a)^2.
    (tmp_path / "theirs.csv").write_text("0.2,0.057600\n0.1,0.057650\n")
    problem = ("--model", "X ~ Bernoulli(theta)", "--over", "theta in {a, 1 - a}")
    status, output, _ = run(*problem, "--verify", tmp_path / "theirs.csv", "--format", "csv")
    assert status == 1
    assert [line.split(",")[-2:] for line in output.splitlines()[1:]] == [["5", "right"], ["3", "wrong"]]


def test_the_report_does_not_overwrite_the_table(run, scales, tmp_path):
    path = tmp_path / "theirs.csv"
    path.write_text("2,1,0.21\n")
    assert run(scales, "--verify", path, "-o", path)[0] == 2 and path.read_text() == "2,1,0.21\n"
