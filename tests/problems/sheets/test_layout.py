import pytest

from problems.sheets import read_sheet
from tests.problems.sheets.samples import CLEAN, HEADER, ROWS, as_csv

TOLD = {
    "windows-1252": (CLEAN.encode("cp1252"), "Windows-1252"),
    "title": ("Survey, 2024\n\n" + CLEAN, "skipped line 1"),
    "padded title": ("Survey,,,\n,,,\n" + CLEAN, "skipped line 1"),
    "export details": ("By,me\nOn,2024-01-01\nRows,12\n" + CLEAN, "lines 1 to 3"),
    "sep line": ("sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"), "sep="),
    "group names": ("Where,What,Measured,\n" + CLEAN, "skipped line 1"),
    "units": (as_csv([HEADER, ("", "", "kg", "mg"), *ROWS]), "line 2, as units"),
    "dashes for units": (as_csv([HEADER, ("", "", "-", "-"), *ROWS]), "line 2, as units"),
    "total": (CLEAN + "Total,,672,18\n", "line 14, as totals"),
    "full total": (CLEAN + "Total,12,672,18\n", "line 14, as totals"),
    "total by another name": (CLEAN + "Razem,,672,18\n", "line 14, as totals"),
    "total with no name": (CLEAN + ",,672,18\n", "line 14, as totals"),
    "total and mean": (CLEAN + "Sum,,672,18\nMean,,56,1.5\n", "lines 14 to 15, as totals"),
    "mean": (CLEAN + "Average,,56,1.5\n", "line 14, as totals"),
    "questions and their ids": (
        as_csv([HEADER, ("Where?", "Why?", "How heavy?", "Dose"), "ABCD", *ROWS]),
        "lines 2 to 3, as units or descriptions",
    ),
    "footnotes": (CLEAN + "\nAsked in May\nunweighted\n", "lines 15 to 16"),
    "joined files": (as_csv([HEADER, *ROWS[:5], HEADER, *ROWS[5:]]), "repeating the header"),
    "code fence": (f"```csv\n{CLEAN}```\n", "```"),
    "side note": (CLEAN.replace("\n", ",\n").replace("1,\n", "1,check\n", 1), "column 5: left out"),
}


@pytest.mark.parametrize("way", TOLD)
def test_what_surrounds_the_table_is_left_out_and_told(read, way):
    content, told = TOLD[way]
    sheet = read(content)
    assert (sheet.header, sheet.rows) == (HEADER, ROWS)
    assert told in str(sheet.decisions[0])


@pytest.mark.parametrize(
    ("text", "header", "rows"),
    [
        ("BMI,age\n1,2\n", ("BMI", "age"), 1),
        ('answer\nyes\n"no, never"\n', ("answer",), 2),
        ("a;b\n1,5;2,5\n3,5;4,5\n", ("a", "b"), 2),
        ("a\tb\n(2, 3]\t(2, 3]\n(1, 2]\t(2, 3]\n", ("a", "b"), 2),
        ("a,b\nx;y;z,p\nx,p\ny;z,q\n", ("a", "b"), 3),
        (",a,b\n0,x,y\n1,p,q\n2,x,q\n", ("column 1", "a", "b"), 3),
        (",a\n0,x\n1,y\n2,z\n", ("column 1", "a"), 3),
        ("a,,c\nu,v,w\nx,y,z\np,q,r\n", ("a", "column 2", "c"), 3),
        ("Title\ncountry,2019,2020\nx,1,2\ny,3,4\n", ("country", "2019", "2020"), 2),
        ("By,me\nOn,Monday\n\na,b\n" + "x,y\nz,y\n" * 5, ("a", "b"), 10),
        ("Survey, 2024\n\na,b\n" + "x,y\nz,y\n" * 5, ("a", "b"), 10),
        ("a,b\n\nx,odd\n" + "x,y\n" * 9, ("a", "b"), 10),
        ("Title\nsmoker,b,c\nsmoker,p,x\nnot,q,y\n", ("smoker", "b", "c"), 2),
        ("Title\na;b\n1,5;2,5\n3,5;4,5\n5,5;6,5\n", ("a", "b"), 3),
        ("a;b\n" + "(1, 2];(2, 3]\n(2, 3];(1, 2]\n" * 9, ("a", "b"), 18),
        ("a|b\n1|2\n", ("a", "b"), 1),
        ("tea,milk\ntea,milk\ntea,\n,milk\n", ("tea", "milk"), 3),
        ("damage,cars\npart,1\nnone,2\npart,4\ntotal,2\n", ("damage", "cars"), 4),
        ("name,age\nAnn,unsure\nBo,3\nCy,4\nDi,5\n", ("name", "age"), 4),
        ("dish,price\nRice,1\nTea,2\nSoup,4\nDim sum,3\n", ("dish", "price"), 4),
        ("who,score\nAnn,1\nBo,2\nCy,3\nDi,2\n", ("who", "score"), 4),
        (
            "site,2019,2020\n" + "".join(f"s{i},{i * 700},{i * 900}\n" for i in range(9)),
            ("site", "2019", "2020"),
            9,
        ),
        ("0,1,2\n" + "0,1,1\n1,0,0\n" * 5, ("0", "1", "2"), 10),
        ("from,to\nA,H\n" + "".join(f"H,x{i}\n" for i in range(60)), ("from", "to"), 61),
        ("a,b,a \n1,2,3\n", ("a (column 1)", "b", "a (column 3)"), 1),
        ('"a" "b"\n"1" "x" 2\n"2" "y" 2\n', ("column 1", "a", "b"), 2),
        ("a,b\nNA,NA\n1,2\n3,4\n5,6\n", ("a", "b"), 4),
        ("a,b\nx,1\ny,2\nnot asked,\n", ("a", "b"), 3),
    ],
)
def test_data_is_not_mistaken_for_layout(read, text, header, rows):
    sheet = read(text)
    assert (sheet.header, len(sheet.rows)) == (header, rows)


@pytest.mark.parametrize(
    "top", ["Exported,Monday\nsmokes,coughs\n", "Q1,Q2\nDo you smoke?,Do you cough?\n"]
)
def test_a_row_that_may_be_data_or_a_heading_is_asked_about(read, top):
    text = top + "yes,no\nno,yes\n" * 15
    with pytest.raises(ValueError, match=r"line 2: .* set first_line to 2 .* or to 3"):
        read(text)
    assert [len(read(text, first_line=line).rows) for line in (2, 3)] == [31, 30]
    assert len(read(text, header_line=2).rows) == 30


def test_each_finding_can_be_overridden(read):
    assert len(read(TOLD["units"][0], first_line=2).rows) == 13
    assert len(read(TOLD["total"][0], last_line=14).rows) == 13
    assert read(CLEAN, first_line=3, last_line=5).rows == ROWS[1:4]
    assert read("g,g,h,h\n" + CLEAN, header_line=2).rows == ROWS
    assert read("a b\n1 2\n", delimiter=" ").rows == [("1", "2")]
    assert read("a,b\nдни,нет\n".encode("cp1251"), encoding="cp1251").rows == [("дни", "нет")]
    headless = read(as_csv(ROWS), header_line=0)
    assert (headless.header[0], headless.rows) == ("column 1", ROWS)


@pytest.mark.parametrize("wrapped", ["weight\n(kg)", "weight\n"])
def test_a_wrapped_heading_is_no_gap_under_a_title(tmp_path, wrapped):
    (path := tmp_path / "t.csv").write_text(as_csv([("id", wrapped), ("a", "b"), ("1", "2")]))
    assert read_sheet(path).rows == [("a", "b"), ("1", "2")]


@pytest.mark.parametrize(
    "row", ["{a},{b},{i}.{i}", "site{i},{a},{b}", "{a},{a},{b}", "{i}.5,{j}.25", "s{i},{j}.25"]
)
def test_a_file_with_no_header_is_asked_about(read, row):
    cells = [
        {"i": i + 1, "j": i * 7 % 11, "a": ("yes", "no")[i % 2], "b": ("wet", "dry", "dry")[i % 3]}
        for i in range(30)
    ]
    text = "".join(row.format(**each) + "\n" for each in cells)
    with pytest.raises(ValueError, match=r"line 1: .* look like data.* header_line to 0"):
        read(text)
    assert [len(read(text, header_line=line).rows) for line in (0, 1)] == [30, 29]


@pytest.mark.parametrize(
    ("first", "row"),
    [
        ("rare,yes", "{b},{a}"),
        ("rare,3.5", "{b},{i}.5"),
        ("rare,yes,dry", "{b},{a},{b}"),
        ("rare,NA", "{b},{gap}"),
        ("rare,same", "{b},same"),
        ("2024-01-01,rare", "2024-02-{i:02},{b}"),
        ("Ann,Oslo,7", "{word},{word}ton,{i}"),
    ],
)
def test_a_first_row_with_labels_that_never_recur_is_not_lost(read, first, row):
    rows = [
        row.format(
            i=i,
            a=("yes", "no")[i % 2],
            b=("wet", "dry", "dry")[i % 3],
            gap=("x", "y", "NA", "x")[i % 4],
            word="abcdefghijklmnopqrstuvwxyz"[i] * 3,
        )
        for i in range(1, 26)
    ]
    text = "\n".join([first, *rows])
    with pytest.raises(ValueError, match=r"line 1: .* look like data.* header_line to 0"):
        read(text)
    assert len(read(text, header_line=0).rows) == 26


@pytest.mark.parametrize(
    "text", ["age,smoker\n" + "30,smoker\n41,not\n" * 9, "x,yes\ny,yes\ny,no\n"]
)
def test_a_header_that_is_a_little_like_its_data_is_told(read, text):
    assert [decision.option for decision in read(text).decisions] == ["header_line"]


def test_a_total_that_fails_in_one_column_is_asked_about(read):
    text = CLEAN + "Total,,672,99\n"
    with pytest.raises(ValueError, match=r"line 14: this row adds up, except for '99' in 'dose'"):
        read(text)
    assert read(text, last_line=13).rows == ROWS
    with pytest.raises(ValueError, match="line 14: this row has '60', which is not the sum"):
        read(CLEAN + "Average,,60,\n")


@pytest.mark.parametrize("ending", ["", "Grand Total,,672,18\n"])
def test_subtotals_are_skipped(read, ending):
    parts = [HEADER, *ROWS[:4], ("Subtotal", "", 208, 6), *ROWS[4:], ("Subtotal", "", 464, 12)]
    assert read(as_csv(parts) + ending).rows == ROWS


@pytest.mark.parametrize("ending", ["SD,,3.6,1.2\n", "\nMax,,61.5,3\n"])
def test_another_statistic_at_the_foot_is_asked_about(read, ending):
    with pytest.raises(ValueError, match="set last_line to 13"):
        read(CLEAN + ending)


@pytest.mark.parametrize("ticks", [("Coat", "Hat", "Map"), ("1", "2", "3")])
@pytest.mark.parametrize("single", [1, 9])
def test_a_survey_with_two_header_rows_and_boxes(read, ticks, single):
    questions = [f"Q{number}" for number in range(single)]
    rows = [
        [
            f"{900 + i}",
            *[("no", "yes")[i % 2]] * single,
            ticks[0] * (i % 2),
            ticks[1] * (i % 3 > 0),
            ticks[2],
        ]
        for i in range(12)
    ]
    top = [
        ["Id", *questions, "Carried?", "", ""],
        ["", *["Response"] * single, "Coat", "Hat", "Map"],
    ]
    sheet = read(as_csv([*top, *rows]))
    assert sheet.header == ("Id", *questions, "Carried?: Coat", "Carried?: Hat", "Carried?: Map")
    assert [row[-3:] for row in sheet.rows[:2]] == [("no", "no", "yes"), ("yes", "yes", "yes")]
    assert len(sheet.rows) == 12


@pytest.mark.parametrize(
    ("top", "row"),
    [
        (["Q1,Q2", "Rain?,Path?", '"{""Id"":""QID1""}","{""Id"":""QID2""}"'], "{a},{b}"),
        (["V1,V2,Q1,Q2", "ResponseID,StartDate,Rain?,Path?"], "R_{i}x,2024-01-{i:02},{a},{b}"),
        (["Id,Rain?,Years?,", ",Response,2019,2020"], "90{i},{a},{c},2020"),
    ],
)
def test_the_rows_under_a_survey_header_are_no_data(read, top, row):
    cells = [
        {
            "i": i,
            "a": ("yes", "no")[i % 2],
            "b": ["wet", "dry", "dry"][i % 3],
            "c": "2019" * (i % 2),
        }
        for i in range(1, 29)
    ]
    rows = [row.format(**each) for each in cells]
    rows[0] = rows[0].removesuffix("2020")
    assert len(read("\n".join([*top, *rows])).rows) == 28


LOG = "time,temp,level\n" + "".join(
    f"2026-03-01 {i:02}:00,1{i % 7}.5,10{i:02}\n" for i in range(24)
)


@pytest.mark.parametrize(
    "top",
    [
        "sep=,\nSonde\n\nCreated:,2026-03-02\n\nMean:,12.1,1012\nSD:,3.0,6.1\n\n",
        "Sonde\nMean:,12.1,1012\nMin:,10.5,1000\n",
        "Mean:,12.1,1012\nSD:,3.0,6.1\n\n",
        "Sonde,,\nSerial:,4411,\nMax:,16.5,1023\n,,\n",
    ],
)
def test_a_summary_above_the_header_is_skipped(read, top):
    sheet = read(top + LOG)
    assert (sheet.header, sheet.rows) == (("time", "temp", "level"), read(LOG).rows)


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_second_table_is_asked_about(read, gap):
    text = f"figure,t,l\nMean,12.1,1012\nSD,3.0,6.1\n{gap}{LOG}"
    line = 4 + len(gap)
    with pytest.raises(ValueError, match=f"another table: set header_line to {line} "):
        read(text)
    assert read(text, header_line=line).rows == read(LOG).rows
    assert len(read(text, last_line=3).rows) == 2


def test_a_summary_under_the_header_is_asked_about(read):
    text = LOG.replace("\n", "\nMin,10.5,1000\nMean,12.1,1012\n", 1)
    with pytest.raises(ValueError, match=r"'Min', 'Mean' may sum up .* first_line to 4"):
        read(text)
    assert read(text, first_line=4).rows == read(LOG).rows


@pytest.mark.parametrize("end", ["END OF DATA", "End of file,,", "EOF", "*** end ***", "[END]"])
def test_a_line_that_marks_the_end_is_skipped(read, end):
    assert read(f"{LOG}{end}\n").rows == read(LOG).rows


def test_another_short_last_line_is_asked_about(read):
    with pytest.raises(ValueError, match=r"line 26: 1 cell .* set last_line to 25"):
        read(LOG + "Battery low\n")


PLAN = "job,value,cost,must,needs\nRoof,50,4,yes,\nPaint,30,2,no,Roof\n"


@pytest.mark.parametrize("ending", ["Sign,20,3,no\n", "Sign,20,3,no", "Sign,20,3,no\nX,9,1,no,\n"])
def test_a_row_may_lack_its_last_empty_cells(read, ending):
    sheet = read(PLAN + ending)
    assert sheet.rows[2] == ("Sign", "20", "3", "no", "")
    assert "1 short row as empty, first on line 4" in str(sheet.decisions[0])


@pytest.mark.parametrize("row", ["Sign,20,3,", "Sign,20,3,Paint"])
def test_a_short_row_must_end_as_others_do(read, row):
    others = "".join(f"Job {i},30,2,no,\n" for i in range(6))
    with pytest.raises(ValueError, match="line 10: 4 cells where the header"):
        read(f"{PLAN}{others}{row}\n")


def test_many_rows_may_be_short(read):
    rows = [(f"{i}", f"{i % 7}.5", "" if i % 50 else "checked") for i in range(300)]
    text = "n,x,remark\n" + "".join(",".join(row).rstrip(",") + "\n" for row in rows)
    assert read(text).rows == rows


@pytest.mark.parametrize(
    "ending",
    ["Sign,20,3\n", "Sign,20,3,n", "Sign,20,3,Roof\n", "Sign,3,no,Door\n", "20,3,no,Roof\n"],
)
def test_a_row_that_was_cut_or_lost_a_cell_is_refused(read, ending):
    with pytest.raises(ValueError, match=r"line 4: \d cells where the header"):
        read(PLAN + ending)


@pytest.mark.parametrize(
    "text",
    [
        "age,height,weight\n30,170,\n35,182,81\n41,165,62\n176,70\n",
        "age,height,weight\n30,170,\n35,182,81\n41,165,62\n38,165",
        "age height weight\n30 170 70\n35 182 81\n41 165 62\n38 175\n39 171\n33 177 72\n",
    ],
)
def test_short_rows_of_numbers_that_may_be_damaged_are_refused(read, text):
    with pytest.raises(ValueError, match="line 5: 2 cells where the header"):
        read(text)


def test_years_may_name_the_columns_from_last_to_first(read):
    rows = "".join(f"s{i},{i * 700},{i * 900},{i * 800}\n" for i in range(9))
    assert len(read("site,2022,2021,2020\n" + rows).rows) == 9
