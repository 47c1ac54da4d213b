"""Each exchange format both ways: against itself, pgmpy and pyAgrum."""

import re
import shutil
import subprocess
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from problems.bayesnet import Network, example_network
from problems.bayesnet.files import EXCHANGED

AWKWARD = [
    *["Age group", "Age_group", "age_group", "1", "01", "-1", "1.5", "1e5", "2nd", "e", "?"],
    *["Sepal.Length", "a-b", "a.b", "table.1"],
    *["table", "defaulted", "stable1", "variable", "lymph node", "node status", "data", "net"],
    *["potential (a)", "states = (x);", "(1.5, 3]", "<5", ">5", "café", "e\u0301", "年齢", "性別"],
    *['a"b', "//", "/*", "a\nb", "% smokers", "a--b-->", "&amp;", " padded ", "bell\a", "a\\"],
]
PGMPY = {".bif": "BIF", ".net": "NET", ".xdsl": "XDSL", ".xmlbif": "XMLBIF"}
every_format = pytest.mark.parametrize("kind", EXCHANGED)


def chain(names, states):
    """Children come first, which XDSL does not allow."""
    rng = np.random.default_rng(1)
    parents = [range(child + 1, min(len(names), child + 3)) for child in range(len(names))]
    rows = [int(np.prod([len(states[p]) for p in family])) for family in parents]
    tables = [rng.dirichlet([0.3] * len(s), count) for s, count in zip(states, rows, strict=True)]
    return Network(names, states, parents, tables)


labels = st.lists(
    st.text(max_size=4) | st.sampled_from(AWKWARD), min_size=1, max_size=4, unique=True
)


@every_format
@settings(max_examples=50)
@given(labels, st.data())
def test_our_own_reader_restores_any_names(tmp_path_factory, kind, names, data):
    network = chain(names, [data.draw(labels) for _ in names])
    network.save(path := tmp_path_factory.getbasetemp() / f"any{kind}")
    assert Network.read(path) == network


@pytest.fixture(params=["example", "awkward"])
def written(request, tmp_path, kind):
    """A file of ours, and the network as it stands there, with no name restored."""
    states = [AWKWARD, ["only"], *[["no", "yes"]] * (len(AWKWARD) - 2)]
    network = example_network() if request.param == "example" else chain(AWKWARD, states)
    network.save(path := tmp_path / f"net{kind}".replace("xmlbif", "bifxml"))
    assert Network.read(path) == network
    read, _ = EXCHANGED[kind]
    return str(path), read(re.sub("renamed: ", "", path.read_text("utf-8")))


def assert_same(network, probability):
    """`probability` takes a variable's name, and a state for it and for each parent."""
    for child, (family, table) in enumerate(zip(network.parents, network.tables, strict=True)):
        names = [network.names[member] for member in (*family, child)]
        cells = product(*(network.states[member] for member in (*family, child)))
        theirs = [probability(names[-1], dict(zip(names, cell, strict=True))) for cell in cells]
        np.testing.assert_allclose(theirs, table.ravel(), atol=2e-6, err_msg=names[-1])


def in_pgmpy(model):
    def probability(name, states):
        table = model.get_cpds(name)
        return table.values[tuple(table.name_to_no[v][states[v]] for v in table.variables)]

    return probability


@every_format
def test_pgmpy_loads_what_we_write(written, kind):
    path, network = written
    model = getattr(pytest.importorskip("pgmpy.readwrite"), f"{PGMPY[kind]}Reader")(
        path
    ).get_model()
    assert set(model.edges) == set(network.edges)
    assert_same(network, in_pgmpy(model))


@every_format
def test_we_load_what_pgmpy_writes(tmp_path, kind):
    writer = getattr(pytest.importorskip("pgmpy.readwrite"), f"{PGMPY[kind]}Writer")
    states = [["(0.5, 1.5]", "(1.5, 3.0]"], ["Young(ish)", "very old", "<5%"], ["0", "1"]]
    if kind == ".xmlbif":  # in which pgmpy changes such states
        states[:2] = [["low", "high"], ["x", "y", "z"]]
    model = chain(["c", "b.1", "Age group", "a"], [*states, states[0]]).to_pgmpy()
    writer(model).write(path := tmp_path / f"net{kind}")
    network = Network.read(path)
    assert set(network.edges) == set(model.edges)
    assert_same(network, in_pgmpy(model))


@pytest.mark.parametrize("kind", [".bif", ".net", ".xmlbif"])
def test_pyagrum_loads_what_we_write(written, kind):
    path, network = written
    model = pytest.importorskip("pyagrum").loadBN(path)
    assert model.sizeArcs() == len(network.arcs)
    assert_same(network, lambda name, states: model.cpt(name)[states])


@pytest.mark.parametrize("kind", [".bif", ".net"])
def test_names_are_words_as_bnlearn_needs(written, kind):
    assert all(re.fullmatch(r"\w+", name, re.ASCII) for name in written[1].names)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
@pytest.mark.parametrize("kind", [".bif", ".net"])
def test_bnlearn_loads_what_we_write(written, kind):
    path, network = written
    script = f"""if (!requireNamespace("bnlearn")) quit(status = 77)
        for (node in bnlearn::read{kind}(commandArgs(TRUE))) {{
            reversed <- c(1, rev(seq_along(dim(node$prob))[-1]))
            cat(node$node, aperm(node$prob, reversed), fill = 1e6)
        }}"""
    run = subprocess.run(["Rscript", "-e", script, path], capture_output=True, text=True)
    if run.returncode == 77:
        pytest.skip("needs R's bnlearn")
    theirs = {name: numbers for name, *numbers in map(str.split, run.stdout.splitlines())}
    assert list(theirs) == list(network.names), run.stderr
    for name, table in zip(network.names, network.tables, strict=True):
        np.testing.assert_allclose(np.array(theirs[name], float), table.ravel(), atol=2e-6)


def test_pyagrum_misreads_xdsl_as_the_notice_says(tmp_path):
    network = chain("abc", [["x", "y"]] * 3)
    [notice] = network.save(path := tmp_path / "net.xdsl")
    assert notice.startswith("pyAgrum misreads")
    model = pytest.importorskip("pyagrum").loadBN(str(path))
    swapped = network.probabilities("a", {"b": "y", "c": "x"})["x"]
    assert model.cpt("a")[{"a": "x", "b": "x", "c": "y"}] == pytest.approx(swapped, abs=1e-6)


@pytest.mark.parametrize("kind", [".bif", ".net", ".xdsl", ".bifxml"])
def test_we_load_what_pyagrum_writes(tmp_path, kind):
    pyagrum = pytest.importorskip("pyagrum")
    pyagrum.initRandom(1)
    intervals = "[3]" if kind == ".bif" else "[0.5,1.5,3]"
    model = pyagrum.fastBN(f"a{{no|yes}}->c<-b[4];d{intervals}->c;b->d")
    if kind != ".bif":  # the states become (0.5;1.5[ and [1.5;3)
        model.variable("d").asDiscretizedVar().setEmpirical(True)
    pyagrum.saveBN(model, path := str(tmp_path / f"net{kind}"))
    network = Network.read(path)
    assert len(network.arcs) == 4
    assert_same(network, lambda name, states: model.cpt(name)[states])
