import gzip
import re
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from problems.bayesnet import Network, example_network
from problems.bayesnet.formats.bif_reader import from_bif
from problems.bayesnet.formats.bif_writer import to_bif

HEAD = """network n { }
variable a { type discrete [ 2 ] { x, y }; }
variable b { type discrete [ 3 ] { <5, 5-12, p/q }; }
variable c { type discrete [ 2 ] { table, property }; }
probability ( a ) { table 0.25, 0.75; }
probability ( b ) { default 0.2 0.3 0.5; }
"""
ROWS = """probability ( c | a, b ) {
  (x, <5) 0.1, 0.9;
  (x, 5-12) 0.2, 0.8;
  (x, p/q) 0.3, 0.7;
  (y, <5) 0.5, 0.5;
  (y, 5-12) 0.5, 0.5;
  (y, p/q) 1, 0;
}
"""
DIALECTS = {
    "rows": ROWS,
    "any order and a default": """probability(c|a,b){(y,p/q)1 0; default .5 .5; (x,p/q).3 .7;
        (x,<5)1e-1 9.0E-1; (x 5-12) 0.2 0.8;}""",
    "flat": 'probability ( "c" "a" "b" ) { table .1 .2 .3 .5 .5 1  .9 .8 .7 .5 .5 0 ; }',
    "comments and properties": ROWS.replace(
        "(x, p/q)",
        '/* (x) {\n */ property "at = (1; 2) // }" ; property size = (3, 4); // }\n(x, p/q)',
    ),
}
AWKWARD = [
    *[
        "Age group",
        "Age_group",
        "age_group",
        "1",
        "01",
        "-1",
        "1.5",
        "1e5",
        "2nd",
        "table",
        "defaulted",
    ],
    *[
        "stable1",
        "variable",
        "(1.5, 3]",
        "<5",
        ">5",
        "café",
        "年齢",
        "性別",
        "?",
        'a"b',
        "//",
        "e",
        "a\nb",
    ],
]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_give_the_same_table(dialect):
    network = from_bif(HEAD + DIALECTS[dialect])
    assert network.edges == [("a", "c"), ("b", "c")]
    assert network.states[1:] == (("<5", "5-12", "p/q"), ("table", "property"))
    assert network.tables[2][:, 0].tolist() == [0.1, 0.2, 0.3, 0.5, 0.5, 1]
    assert network.tables[1].tolist() == [[0.2, 0.3, 0.5]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_line_ends_and_names_with_spaces(tmp_path, encoding, newline):
    text = """// a comment
    variable café size { type discrete [2] { très grand, petit }; }
    variable price { type discrete [2] { low, high }; }
    probability ( café size ) { table 0.5, 0.5; }
    probability ( price | café size ) { ( très grand ) 0, 1; ( petit ) 1, 0; }
    """
    path = tmp_path / "NET.BIF.gz"
    path.write_bytes(gzip.compress(text.replace("\n", newline).encode(encoding)))
    assert Network.read(path).probabilities("price", {"café size": "très grand"})["high"] == 1


def test_accents_match_however_they_are_composed():
    text = (HEAD + ROWS).replace("{ x,", "{ \u00e9,").replace("(x,", "(e\u0301,")
    assert from_bif(text).states[0] == ("\u00e9", "y")


def test_rounded_rows_are_normalised():
    network = from_bif(HEAD.replace("0.2 0.3 0.5", "0.33 0.33 0.33") + ROWS)
    assert network.tables[1][0] == pytest.approx([1 / 3] * 3)


def test_noisy_max_fills_the_rows_with_several_causes():
    block = """probability ( c | a, b ) { property function max;
        (x, <5) 0.9, 0.1; (y, <5) 0.45, 0.55; (x, 5-12) 0.18, 0.82; (x, p/q) 0, 1; }"""
    assert from_bif(HEAD + block).tables[2][:, 0] == pytest.approx([0.9, 0.18, 0, 0.45, 0.09, 0])


def test_an_even_placeholder_gives_way_to_the_real_table():
    assert from_bif(HEAD + "probability (c) { default .5 .5; }" + ROWS) == from_bif(HEAD + ROWS)


def test_a_stray_variable_without_a_table_is_even_and_warned_of():
    text = to_bif(Network.random(30, seed=1), []) + "variable z { type discrete [2] { x, y }; }"
    with pytest.warns(UserWarning, match="no probabilities for 'z'"):
        assert from_bif(text).probabilities("z") == {"x": 0.5, "y": 0.5}


def test_one_mislabelled_row_of_many_is_even_and_warned_of():
    text = to_bif(chain("ab", [[f"s{n}" for n in range(30)], ["x", "y"]]), [])
    with pytest.warns(UserWarning, match=r"no probabilities for 'b' given \(s7\)"):
        assert from_bif(text.replace("(s7)", "(s6)")).tables[1][7].tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.2, 0.8", "0.2, 0.7", "line 9: probabilities of 'c' sum to 0.9"),
        ("0.2, 0.8", "0,2, 0,8", "line 9: 'c' needs 2 numbers here, not 4"),
        ("0.2, 0.8", "-0.2, 1.2", "line 9: a probability of 'c'"),
        ("0.2, 0.8", "nan, 1", "line 9: a probability of 'c'"),
        ("0.2, 0.8", "0.2, O.8", "line 9: 'O.8' is not a number"),
        ("0.2, 0.8;", "0.2, 0.8", "line 10: expected ';', found '('"),
        ("(x, 5-12)", "(z, 5-12)", "line 9: 'a' has no state 'z'"),
        ("(x, 5-12)", "(x)", "line 9: the row names 1 states for 2 parents"),
        ("(x, 5-12)", "(x, <5)", "line 9: this row of 'c' was given before"),
        ("(x, 5-12) 0.2, 0.8;", "", "line 7: 'c' has no probabilities for (x, 5-12)"),
        ("c | a, b", "c | a, d", "line 7: 'd' is not a declared variable"),
        ("[ 3 ]", "[ 4 ]", "line 3: 'b' declares 4 states and lists 3"),
        ("variable b", "variable a", "line 3: 'a' is declared twice"),
        ("1, 0;\n}", "1,", "line 13: the file ends"),
        (ROWS, "", "line 4: 'c' has no probability block"),
        (ROWS, ROWS * 2, "line 15: 'c' has a second probability block"),
        ("( a ) { table", "( a | c ) { default", "cycle: a -> c -> a"),
        ("network n", "<?xml version", "line 1: this is XML"),
    ],
)
def test_a_fault_names_the_file_the_line_and_the_cause(tmp_path, old, new, message):
    (tmp_path / "net.bif").write_text((HEAD + ROWS).replace(old, new))
    with pytest.raises(ValueError, match=rf"net\.bif.*{re.escape(message)}"):
        Network.read(tmp_path / "net.bif")


def test_a_file_cut_anywhere_is_refused():
    text = (HEAD + ROWS).strip()
    for end in range(len(text)):
        with pytest.raises(ValueError, match=r"^line \d|no variables"):
            from_bif(text[:end])


def test_a_small_file_cannot_ask_for_a_huge_table():
    names = [f"v{n}" for n in range(70)]
    text = "".join(f"variable {name} {{ type discrete [2] {{ x, y }}; }}" for name in names)
    with pytest.raises(ValueError, match="table of 'v0' would have over"):
        from_bif(f"{text} probability ({' '.join(names)}) {{ default 1 0; }}")


def chain(names, states):
    rng = np.random.default_rng(1)
    parents = [range(max(0, child - 2), child) for child in range(len(names))]
    rows = [int(np.prod([len(states[p]) for p in family])) for family in parents]
    tables = [rng.dirichlet([0.3] * len(s), count) for s, count in zip(states, rows, strict=True)]
    return Network(names, states, parents, tables)


labels = st.lists(
    st.text(max_size=4) | st.sampled_from(AWKWARD), min_size=1, max_size=4, unique=True
)


@given(labels, st.data())
def test_our_own_reader_restores_any_names(names, data):
    network = chain(names, [data.draw(labels) for _ in names])
    assert from_bif(to_bif(network, [])) == network


def test_renamings_are_reported_and_yield_to_later_edits():
    notices = []
    text = to_bif(
        chain(["Age group", "fine", "site"], [["<5", "5+"], ["a", "1"], ["one"]]), notices
    )
    assert notices == [
        "in BIF, 'Age group' is renamed Age_group; has states renamed: '<5' as lt_5, "
        "'5+' as 5_plus",
        "in BIF, 'site' gets a second state, unused, of probability 0",
    ]
    assert from_bif(text.replace("lt_5", "infant")).states[0] == ("infant", "5_plus")


@pytest.fixture(params=["example", "awkward"])
def written(request, tmp_path):
    """A file of ours, and the network as it stands there, with no name restored."""
    states = [AWKWARD, ["only"], *[["no", "yes"]] * (len(AWKWARD) - 2)]
    network = example_network() if request.param == "example" else chain(AWKWARD, states)
    network.save(path := tmp_path / "net.bif")
    assert Network.read(path) == network
    return str(path), from_bif(re.sub("//.*", "", path.read_text()))


def test_pgmpy_loads_what_we_write(written):
    path, network = written
    model = pytest.importorskip("pgmpy.readwrite").BIFReader(path).get_model()
    assert model.check_model()
    assert set(model.edges) == set(network.edges)
    for name, states, table in zip(network.names, network.states, network.tables, strict=True):
        assert model.get_cpds(name).state_names[name] == list(states)
        assert pytest.approx(table) == model.get_cpds(name).get_values().T


def agrum_table(model, network, child):
    order = [network.names[v] for v in (child, *network.parents[child][::-1])]
    return model.cpt(order[0]).reorganize(order).toarray().reshape(-1, network.sizes[child])


def test_pyagrum_loads_what_we_write(written):
    path, network = written
    model = pytest.importorskip("pyagrum").loadBN(path)
    assert model.sizeArcs() == len(network.arcs)
    for child, name in enumerate(network.names):
        assert model.variable(name).labels() == network.states[child]
        assert agrum_table(model, network, child) == pytest.approx(network.tables[child], abs=1e-6)


def test_published_files_load_with_all_their_arcs(shared):
    paths = [*(shared / "networks").iterdir(), *(shared / "bif-dialects").iterdir()]
    assert len(paths) > 20
    for path in paths:
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        headings = re.findall(r"^probability\s*\((.*?)\)", content.decode(), re.MULTILINE)
        families = [re.findall(r'[^\s",|]+', heading) for heading in headings]
        with warnings.catch_warnings(action="ignore"):
            edges = Network.read(path).edges
        assert set(edges) == {(p, child) for child, *rest in families for p in rest}, path.name


def test_published_probabilities(shared):
    dog = Network.read(shared / "bif-dialects/javabayes_dog-problem.bif")
    assert (
        dog.probabilities("dog_out", {"bowel_problem": "true", "family_out": "false"})["true"]
        == 0.97
    )
    sprinkler = Network.read(shared / "bif-dialects/agrum_WaterSprinkler.bif")
    assert sprinkler.tables[3][:, 1].tolist() == [0, 0.9, 0.9, 0.99]
    asia = Network.read(shared / "networks/asia.bif.gz")
    assert asia.probabilities("dysp", {"bronc": "no", "either": "yes"})["yes"] == 0.7
