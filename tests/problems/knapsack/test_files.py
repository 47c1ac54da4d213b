import math

import openpyxl
import pytest

from problems.knapsack import Knapsack

SINGLE = "3 2 0\n10 20.5\n30 1 2 3\n4 0 6 5 7\n"
COUNTED = "2\n1 1 9\n9 1 1\n" + SINGLE
HEADED = """Prose about a problem or two.
1 1 // an example
 +++++
 problem A.DAT
 +++++
 1 1 9 1 1 9
 +++++
 problem B.DAT
 +++++
 2 3
 10 20.5 30
 5 7
 1 2 3 4 0 6
 30.5
"""
TABLE = "name,profit,weight,volume\ntent,10,1,4\nstove,20.5,2,0\nrope,30,3,6\n"
CAPACITIES = "capacity,,5,7\n"
NUMBERS = [10, 20.5, 30], [[1, 2, 3], [4, 0, 6]], [5, 7]


def numbers(knapsack):
    return knapsack.profits.tolist(), knapsack.weights.tolist(), knapsack.capacities.tolist()


@pytest.fixture
def read(tmp_path):
    def read(text, index=0, file="items.csv", encoding="utf-8", **options):
        (tmp_path / file).write_bytes(text.encode(encoding))
        return Knapsack.read(tmp_path / file, index, **options)

    return read


@pytest.mark.parametrize(
    ("text", "index"),
    [
        (SINGLE, 0),
        (SINGLE.replace("\n", " "), 0),
        (SINGLE.replace(" ", "\n"), 0),
        (COUNTED, 1),
        (COUNTED.replace("\n", " "), 1),
        (COUNTED.replace(" ", "\n"), 1),
        ("1 " + SINGLE, 0),
        (HEADED, 1),
        (HEADED.replace("\n", "\r\n"), 1),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_three_layouts_however_they_wrap(read, text, index, encoding):
    assert numbers(read(text, index, "a.txt", encoding)) == NUMBERS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: the data ends"),
        (SINGLE.replace("20.5", "2O"), "line 2: profits must be numbers, not '2O'"),
        (SINGLE.replace("4 0", "4 -1"), "line 4: weights must be numbers of at least 0"),
        (SINGLE.replace("7", "nan"), "line 4: capacities must be"),
        (SINGLE.replace(" 7", ""), "line 4: the data ends after 1 of 2 capacities"),
        (SINGLE + "8\n", "line 5: '8' is more than"),
        ("3.5" + SINGLE[1:], "line 1: sizes must be whole"),
        ("1e15 1e15 0\n1\n", "line 2: the data ends after 1 of"),
        ("3" + COUNTED[1:], "line 7: the data ends"),
        (HEADED.replace(" 5 7", " 5 x"), "line 12: capacities must be"),
    ],
)
def test_a_malformed_file_names_the_line(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text, file="a.txt")


def test_an_index_past_the_end_is_refused(read):
    with pytest.raises(ValueError, match="no index 2: its last is 1"):
        read(COUNTED, 2, "a.txt")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (TABLE + CAPACITIES, {}),
        (TABLE + CAPACITIES, {"file": "items.txt", "encoding": "utf-16"}),
        (TABLE + "\nLimit:,-,5,7\n", {}),
        (TABLE + "Capacity,0,5,7\n", {}),
        (TABLE.replace("tent", CAPACITIES + "tent"), {}),
        (TABLE + "Total,60.5,6,10\n" + CAPACITIES, {}),
        (TABLE + CAPACITIES + "Total,60.5,11,17\n", {}),
        ("Camping list\n\n" + (TABLE + CAPACITIES).replace(",", ";").replace(".", ","), {}),
        (TABLE, {"capacities": {"Weight": 5, "volume": 7}}),
        (TABLE + "capacity,,99,7\n", {"capacities": {"weight": 5}}),
        ((TABLE + CAPACITIES).replace("name,profit", "Ding,Nutzen"), {}),
        (TABLE.replace("profit", "joy"), {"capacities": {"weight": 5, "volume": 7}}),
        (
            ",weight,note,Item,volume,Value ($),age\n0,1,big,tent,4,$10,1\n1,2,,stove,0,$20.50,1\n"
            "2,3,long,rope,6,$30,2\n3,5,,Capacity,7,,\n",
            {"capacities": {"age": math.inf}},
        ),
    ],
)
def test_a_table_of_items_as_people_lay_it_out(read, text, options):
    knapsack = read(text, **options)
    assert numbers(knapsack) == NUMBERS
    assert (knapsack.names, knapsack.resources) == (("tent", "stove", "rope"), ("weight", "volume"))


def test_a_workbook_of_items(tmp_path):
    book = openpyxl.Workbook()
    for line in (TABLE + CAPACITIES).splitlines():
        book.active.append([float(c) if c[:1].isdigit() else c or None for c in line.split(",")])
    book.save(tmp_path / "items.xlsx")
    assert numbers(Knapsack.read(tmp_path / "items.xlsx")) == NUMBERS


def test_names_stay_text_and_an_item_may_be_called_budget(read):
    knapsack = read(
        "name,profit,cost\n007,1,1\nBudget,2,2\nNA,3,3\nTotal SA,9,1\n1,1,1\nlimit,,4\n"
    )
    assert knapsack.names == ("007", "Budget", "NA", "Total SA", "1")


@pytest.mark.parametrize(
    "rows",
    [
        "A,10,5\nB,20,4\nSubtotal,30,9\nC,5,3\nSub-total:,5,3\nTotal,35,12",
        "A,10,5\nB,20,4\nZwischensumme,30,9\nC,5,3\nSous-total,5,3\n合計,35,12",
        "Food total,30,9\nA,10,5\nB,20,4\nTotal tools,5,3\nC,5,3",
    ],
)
def test_subtotals_are_no_items(read, rows):
    assert read(f"name,profit,weight\n{rows}\ncapacity,,18\n").names == ("A", "B", "C")


def test_a_total_that_does_not_add_up_is_refused(read):
    with pytest.raises(ValueError, match="line 4: 'Total' is not the sum"):
        read("name,profit,weight\nA,10,5\nB,20,4\nTotal,40,12\ncapacity,,12\n")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TABLE, {}, "column 'weight' has no capacity"),
        (TABLE + "capacity,,5,\n", {}, "column 'volume' has no capacity"),
        (TABLE, {"capacities": {"wieght": 5}}, "did you mean 'weight'"),
        (TABLE + CAPACITIES + "limit,,6,8\n", {}, "line 6: a second row of capacities"),
        (TABLE + "capacity,,5,lots\n", {}, "line 5: 'lots' in column 'volume' is not a number"),
        (TABLE.replace(",2,", ",,") + CAPACITIES, {}, "line 3: the cell in column 'weight' is emp"),
        (TABLE.replace(",2,", ",-2,") + CAPACITIES, {}, "line 3: .* is negative"),
        (TABLE.replace("30", "n/a") + CAPACITIES, {}, "line 4: 'n/a' in column 'profit'"),
        (TABLE.replace("profit", "joy"), {}, "cannot tell which column is the profit"),
        ("name,profit,a,b\nx,1,1,2 or 3\ny,1,1,1 or 2\nlimit,,1,4 or so\n", {}, "column 'b'"),
        ("profit,weight\n1,2\n3,4\n", {}, "no column of item names"),
        ("name,profit,weight\ncapacity,,4\n", {}, "has no items"),
    ],
)
def test_a_faulty_table_names_the_cause(read, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)
