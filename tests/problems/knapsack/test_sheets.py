"""Sheets in the shapes that people publish, and the doubts that they raise."""

import json
import pickle
import shlex

import pytest

from problems.cli import main
from problems.knapsack import Knapsack

GOLF = """Position,Name + ID,Name,ID,Roster Position,Salary,Game Info,AvgPointsPerGame
G,Ann (9001),Ann,9001,G,9000,The Open 07/18,70.5
G,Bo (9002),Bo,9002,G,8000,The Open 07/18,61
G,Cy (9003),Cy,9003,G,7000,The Open 07/18,55
G,Di (9004),Di,9004,G,3000,The Open 07/18,31
G,Ed (9005),Ed,9005,G,3000,The Open 07/18,30
G,Flo (9006),Flo,9006,G,2900,The Open 07/18,29
"""
PORTFOLIO = """Ref,Project,Sponsor,Start,Cost,NPV,IRR,Year,Depends on,Conflicts with
PR-1,Depot,Rail,2025-01-06,"$1,200",300,12.5%,2025,,
PR-2,Siding,Yard,2025-02-03,$500,450,18%,2025,PR-1,
PR-3,Lease,Legal,2025-03-03,$400,280,9%,2025,,PR-1
PR-4,Signals,Safety,2025-04-07,$300,100,7%,2025,,
"""
MENU = """Item,Serving Size,Price,Calories,Fat (g),Sodium (mg),Score
Soup,12 oz (340 g),4.50,180,2.5,900,6
Burger,7.1 oz (201 g),7.25,540,28,1040,9
Salad,9 oz (255 g),5.00,140,4.5,310,7
Pie,2.7 oz (77 g),2.25,250,13,170,4
"""
PACKING = """Item Name,desc,qty,weight,unit,url,price,utility
Tent,Two doors,1,1200,gram,https://example.com/must-have,249.99,9
Stove,,1,90,gram,,39.5,5
Socks,Wool,3,60,gram,https://example.com/s,12,2
Chair,,1,500,gram,,80,3
"""
BUDGET = """project_id;cost;votes;name;description;latitude;longitude;status;address
17;60000;412;Playground;The park needs a safe place to play;52.21;21.01;valid;12 Elm St
4;25000;380;Trees;We must shade the square;52.23;21.04;valid;3 Oak Rd
31;30000;150;Benches;Older people cannot rest here;52.25;20.98;valid;80 Ash Ave
8;45000;300;Library books;More for children;52.2;21.1;valid;1 Main St
"""
TEAMS = """Name,Position,"Team, city",Coach's note,Salary,Points
Ann,G,Rome,,90,70
Bo,G,Rome,,80,61
Cy,F,Rome,,70,55
Di,F,Oslo,tired,30,31
Ed,F,Oslo,,30,30
Flo,C,Bern,,29,9
"""


@pytest.fixture
def sheet(tmp_path):
    def sheet(text):
        (path := tmp_path / "Ann's $list (1).csv").write_text(text)
        return path

    return sheet


@pytest.fixture
def solve(capsys):
    def solve(*arguments):
        assert main(["knapsack", *map(str, arguments), "--json"]) == 0, capsys.readouterr().err
        return json.loads(capsys.readouterr().out)["value"]

    return solve


@pytest.mark.parametrize(
    ("text", "budget", "value"),
    [
        (GOLF, "Salary=18000", 160.5),
        (PORTFOLIO, "Cost=2100", 850),
        (MENU, "Price=12", 17),
        (PACKING, "weight=1500", 20),
        (BUDGET, "cost=100000", 830),
    ],
    ids=["golf", "portfolio", "menu", "packing", "budget"],
)
def test_a_sheet_with_no_real_doubt_needs_only_a_budget(sheet, solve, text, budget, value):
    assert solve(sheet(text), "--capacity", budget) == value


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Menge", "2,3,1,5"),
        ("Units on hand", "20,35,50,12"),
        ("Pflicht", "ja,,,"),
        ("Lot", "101,101,205,205"),
        ("Tags", "a;b,b;c,d,e"),
        ("Max per team", "2,2,2,"),
        ("Group", "not with B,,x,x"),
        ("After", ",A,B,"),
        ("Description", "fine,It needs A first,good,nice"),
        ("Description", "fine,Must be done,good,nice"),
    ],
)
def test_a_column_that_could_be_a_rule_is_a_doubt(sheet, heading, cells):
    rows = zip(["A,8,3", "B,7,4", "C,2,5", "D,1,6"], cells.split(","), strict=True)
    path = sheet("\n".join([f"name,value,cost,{heading}", *map(",".join, rows)]))
    with pytest.raises(ValueError, match=heading):
        Knapsack.read(path, capacities={"cost": 9})


@pytest.mark.parametrize(
    ("heading", "cells", "rule", "value"),
    [
        ("alternatives", ["Build", "Buy", "", ""], "at-most-one", 11),
        ("alternatives", ["Build", "", "", ""], None, 11),
        ("group", ["P2", "P1", "", ""], None, 11),
        ("group", ["", "Buy", "Buy", ""], None, 9),
        ("group", ["Buy", "Buy", "Buy", ""], None, 9),
        ("clash", ["Build; Sign", "Buy", "Buy", ""], "at-most-one", 10),
        ("Conflicts with", ["P2 P3", "", "", "none"], None, 10),
        ("either", ["Build", "Buy", "Awning", "Sign"], "exactly-one", 10),
        ("requires", ["P4", "p3", "", ""], None, 11),
    ],
)
def test_cells_that_name_items_mean_them(sheet, solve, heading, cells, rule, value):
    rows = zip(["P1,Buy,8,3", "P2,Build,7,3", "P3,Sign,2,3", "P4,Awning,1,3"], cells, strict=True)
    path = sheet("\n".join([f"proj_id,project,value,cost,{heading}", *map(",".join, rows)]))
    flags = ["--rule", f"{heading}={rule}"] if rule else []
    assert solve(path, "--capacity", "cost=9", *flags) == value


def test_numbers_are_groups_or_items_as_the_heading_says(sheet):
    text = "id,value,cost,{}\n1,8,3,\n2,7,3,\n3,2,3,1\n4,1,3,1\n"

    def groups(heading, **options):
        found = Knapsack.read(sheet(text.format(heading)), capacities={"cost": 9}, **options)
        return list(found.at_most_one.values())

    assert groups("group") == [(2, 3)]
    assert groups("conflicts") == [(0, 2), (0, 3)]
    with pytest.raises(ValueError, match="may be items or groups"):
        groups("x", rules={"x": "at-most-one"})


MESSY = TEAMS + "Gus,C,Bern,,TBD,40\nHal,C,Bern,,20,\n\nNote: Ann must play\n"


@pytest.mark.parametrize(
    ("text", "flags", "named", "value"),
    [
        (
            MESSY,
            "--capacity Salary=150 --exact --at-most 2",
            ["Position", "Team, city", "Coach's note", "TBD", "Hal", "must play"],
            116,
        ),
        (TEAMS, "--capacity Salary=150 --ignore Position", ["Team, city", "Coach's note"], 131),
        (MENU.replace("Score", "Joy"), "", ["the profit", "no capacity", "Joy"], 19),
        (
            'name,value,cost,-x,"[1]","a ""b""",After\nA,1,3,u,u,u,\nB,7,3,u,v,v,A\nC,2,3,v,v,v,\n',
            "--capacity cost=6",
            ["-x", "[1]", 'a "b"', "names other items"],
            8,
        ),
        ("You must pick wisely\n\n" + GOLF, "--capacity Salary=3000", ["must pick"], 31),
    ],
    ids=["messy", "partly settled", "no flags", "odd headings", "title"],
)
def test_one_message_has_every_doubt_and_a_command(sheet, capsys, solve, text, flags, named, value):
    assert main(["knapsack", str(sheet(text)), *flags.split()]) == 1
    *doubts, advice = capsys.readouterr().err.splitlines()
    assert len(doubts) == len(named)
    assert all(any(name in doubt for doubt in doubts) for name in named)
    command = shlex.split(advice.partition(" run: ")[2])
    assert command[:2] == ["edakit", "knapsack"]
    assert solve(*command[2:]) == value


def test_in_python_the_message_ends_with_a_call_that_works(sheet):
    with pytest.raises(ValueError, match=r"(?s)Position.*Team, city") as refusal:
        Knapsack.read(sheet(MESSY), capacities={"Salary": 150}, at_most=2, ignore="Coach's note")
    message = str(pickle.loads(pickle.dumps(refusal.value)))
    assert eval(message[message.index("Knapsack.read(") :]).optimum().value == 116


@pytest.mark.parametrize("how", [[], ["--exact"]])
@pytest.mark.parametrize(
    ("flags", "value"),
    [
        (["--exactly", "2"], 131),
        (["--at-least", "5"], 186),
        (["--at-most", "position=1"], 134),
        (["--exactly", "Position=G:2,F:0"], 140),
        (["--at-least", "Position=1", "--at-most", "Team, city=1", "--exactly", "3"], 110),
    ],
)
def test_a_number_of_items_in_all_or_in_each_group(sheet, solve, flags, value, how):
    ignored = """Position,"Team, city",Coach's note"""
    assert (
        solve(sheet(TEAMS), "--capacity", "Salary=239", "--ignore", ignored, *flags, *how) == value
    )


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("2.5", "takes N, COLUMN=N"),
        ("G:2", "takes N, COLUMN=N"),
        ("Position=1,2", "takes N, COLUMN=N"),
        ("Postion=1", "did you mean 'Position'"),
        ("Position=K:1", "no group 'K'"),
        ("7", "exactly 7 items in all"),
    ],
)
def test_a_wrong_number_of_items_names_the_cause(sheet, capsys, flag, message):
    assert main(["knapsack", str(sheet(GOLF)), "--capacity", "Salary=1e6", "--exactly", flag]) == 1
    assert message in capsys.readouterr().err
