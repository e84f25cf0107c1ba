import csv
import math

import pytest

from casesculpt import InputError
from casesculpt.experiments.sheets import Row, Sheet, SheetColumn, write_sheets

NAME = "=a|b_<i>\n50% & $x^2$ \\input{猫}"
SHEET = Sheet(
    "Table 3: gains",
    "In points.",
    [SheetColumn("data", "Data"), SheetColumn("gain", "Gain", "points"), SheetColumn("p", "p", "p")],
    [
        Row({"data": NAME, "gain": -0.0256, "p": 1e-5}, None),
        Row({"data": "[b]", "gain": -1e-9, "p": math.nan}, None),
    ],
)


def test_markdown_keeps_names_as_text():
    assert SHEET.markdown().splitlines()[-3:] == [
        "| --- | ---: | ---: |",
        r"| =a\|b\_\<i\> 50% \& \$x^2\$ \\input{猫} | −2.6 | \<0.001 |",
        r"| \[b\] | +0.0 | – |",
    ]


def test_latex_keeps_names_as_text():
    lines = SHEET.latex().splitlines()
    assert r"\caption{Gains. In points.}" in lines and r"{[}b{]} & +0.0 & -- \\" in lines
    assert (
        r"=a\textbar{}b\_\textless{}i\textgreater{} 50\% \& \$x\textasciicircum{}2\$ "
        r"\textbackslash{}input\{猫\} & $-$2.6 & \textless{}0.001 \\"
    ) in lines


def test_csv_has_plain_numbers_and_no_formula(tmp_path):
    write_sheets([SHEET], tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8-sig", newline="") as stream:
        header, first, second = csv.reader(stream)
    assert header == ["Data", "Gain (points)", "p"] and first == ["'" + NAME, "-2.56", "1e-05"]
    assert second[2] == ""


@pytest.mark.parametrize(("name", "cause"), [("t.csv", "one table"), ("t.doc", "must end in")])
def test_a_file_that_cannot_hold_the_tables_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_sheets([SHEET, SHEET], tmp_path / name)
    assert not list(tmp_path.iterdir())
