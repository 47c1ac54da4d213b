"""NET, XDSL and XMLBIF as their own tools write them."""

import re

import pytest

from problems.bayesnet import Network

NET = r"""% saved by hand
net
{
    node_size = (80 40);
    HR_Desc = "100% {sure}; a \"quote\"
and a second line";
}
discrete node a
{
    label = "Rain; or not";
    states = ("no" "12% é");  % two
}
node b { subtype = interval; states = ("" "" ""); state_values = (0 1 2.5 inf); }
node c { position = (1 -2); states = ("dry" "wet"); }
potential (a) { data = ( 0.75 0.25 ); experience = ( 10 ); }
potential (b |) { data = ( 1 1 2 ); }
potential (c | a b)
{
    data = ((( 0.1 0.9 )	%  a=no  b=(0
             ( 0.2 0.8 )( 0.3 0.7 ))
            (( 0.4 0.6 )( 5E-1 .5 )( 1 0 )));
}
"""
XDSL = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!-- a comment -->
<smile version="1.0" id="n" numsamples="1000">
<nodes>
  <cpt id="a" diagtype="target"><state id="no" /><state id="sí" fault="true" />
    <probabilities>0.75 0.25</probabilities><property id="x">y</property></cpt>
  <cpt id="b"><state id="x" /><state id="y" /><state id="z" />
    <probabilities>0.25 0.25 0.5</probabilities></cpt>
  <cpt id="c"><state id="dry" /><state id="wet" /><parents>a b</parents>
    <probabilities>0.1 0.9 0.2 0.8 0.3 0.7 0.4 0.6 0.5 0.5 1 0</probabilities></cpt>
</nodes>
<extensions><genie version="1.0" app="GeNIe 2.0" name="n">
  <submodel id="s"><node id="a"><name>Rain &amp; snow</name></node></submodel>
</genie></extensions>
</smile>
"""
XMLBIF = """<?xml version="1.0"?>
<!DOCTYPE BIF [
  <!ELEMENT BIF ( NETWORK )*>
  <!ATTLIST VARIABLE TYPE (nature|decision|utility) "nature">
]>
<BIF VERSION="0.3"><NETWORK><NAME>n</NAME>
<VARIABLE><NAME> a </NAME><OUTCOME>no</OUTCOME><OUTCOME>&lt;&#233;</OUTCOME></VARIABLE>
<VARIABLE TYPE="nature"><NAME>b</NAME><OUTCOME>x</OUTCOME><OUTCOME>y</OUTCOME>
  <OUTCOME><![CDATA[z]]></OUTCOME><PROPERTY>position = (1, 2)</PROPERTY></VARIABLE>
<VARIABLE TYPE="nature"><NAME>c</NAME><OUTCOME>dry</OUTCOME><OUTCOME>wet</OUTCOME></VARIABLE>
<DEFINITION><FOR>c</FOR><GIVEN>a</GIVEN><GIVEN>b</GIVEN>
  <TABLE>0.1 0.9 0.2 0.8 0.3 0.7 <!-- rain --> 0.4 0.6 0.5 0.5 1 0</TABLE></DEFINITION>
<DEFINITION><FOR>a</FOR><TABLE>0.75 0.25</TABLE></DEFINITION>
<DEFINITION><FOR>b</FOR><TABLE>0.25 0.25 0.5</TABLE></DEFINITION>
</NETWORK></BIF>
"""
FILES = {"net": NET, "xdsl": XDSL, "xml": XMLBIF, "bif": XMLBIF}


@pytest.fixture
def read(tmp_path):
    def read(kind, text, encoding="utf-8"):
        (path := tmp_path / f"file.{kind}").write_bytes(text.encode(encoding))
        return Network.read(path)

    return read


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_each_format_gives_the_same_network(read, kind, encoding):
    network = read(kind, FILES[kind].replace("\n", "\r\n"), encoding)
    assert network.edges == [("a", "c"), ("b", "c")]
    assert network.states[0] == ("no", {"net": "12% é", "xdsl": "sí"}.get(kind, "<é"))
    assert network.tables[1].tolist() == [[0.25, 0.25, 0.5]]
    assert network.tables[2][:, 0].tolist() == [0.1, 0.2, 0.3, 0.4, 0.5, 1]


@pytest.mark.parametrize(("encoding", "state"), [("windows-1251", "да"), ("Shift_JIS", "はい")])
def test_xml_is_read_in_the_encoding_that_it_declares(read, encoding, state):
    text = XDSL.replace("ISO-8859-1", encoding).replace("sí", state)
    assert read("xdsl", text, encoding).states[0] == ("no", state)


def test_a_hugin_class_and_its_intervals(read):
    network = read("net", "class n { inputs = (); " + NET[NET.index("discrete") :] + "} % class n")
    assert network == read("net", NET)
    assert network.states[1] == ("0 - 1", "1 - 2.5", "2.5 - inf")


DIAGRAMS = {
    "net": """node rain { states = ("yes" "no"); }
        decision go { states = ("out" "stay"); }
        utility fun { label = "Fun"; }
        node wet { states = ("yes" "no"); }
        potential (rain) { data = (0.3 0.7); }
        potential (go | rain) { }
        potential (fun | wet go) { data = ((-5 1) (10 2)); }
        potential (wet | rain go) { data = (((0.9 0.1) (0 1)) ((0.2 0.8) (0 1))); }""",
    "xdsl": """<smile><nodes>
        <cpt id="rain"><state id="yes"/><state id="no"/><probabilities>.3 .7</probabilities></cpt>
        <decision id="go"><state id="out"/><state id="stay"/><parents>rain</parents></decision>
        <cpt id="wet"><state id="yes"/><state id="no"/><parents>rain go</parents>
            <probabilities>.9 .1 0 1 .2 .8 0 1</probabilities></cpt>
        <utility id="fun"><parents>wet go</parents><utilities>-5 1 10 2</utilities></utility>
        <mau id="all"><parents>fun</parents><weights>1</weights></mau>
        </nodes></smile>""",
    "xml": """<BIF><NETWORK>
        <VARIABLE><NAME>rain</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
        <VARIABLE TYPE="decision"><NAME>go</NAME><OUTCOME>out</OUTCOME><OUTCOME>stay</OUTCOME>
        </VARIABLE><VARIABLE TYPE="utility"><NAME>fun</NAME></VARIABLE>
        <VARIABLE><NAME>wet</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
        <DEFINITION><FOR>rain</FOR><TABLE>.3 .7</TABLE></DEFINITION>
        <DEFINITION><FOR>fun</FOR><GIVEN>wet</GIVEN><TABLE>-5 1</TABLE></DEFINITION>
        <DEFINITION><FOR>wet</FOR><GIVEN>rain</GIVEN><GIVEN>go</GIVEN>
            <TABLE>.9 .1 0 1 .2 .8 0 1</TABLE></DEFINITION></NETWORK></BIF>""",
}


@pytest.mark.parametrize("kind", DIAGRAMS)
def test_decisions_are_inputs_and_utilities_are_left_out(read, kind):
    with (
        pytest.warns(UserWarning, match="decisions as inputs.*'go'"),
        pytest.warns(UserWarning, match="left out the utilities: 'fun'"),
    ):
        network = read(kind, DIAGRAMS[kind])
    assert network.edges == [("rain", "wet"), ("go", "wet")]
    assert network.query("wet", {"go": "out"})["yes"] == pytest.approx(0.41)
    assert network.query("rain", {"go": "stay"})["yes"] == pytest.approx(0.3)


def test_only_the_versions_of_agrum_that_reverse_parents_are_read_so(read):
    old = read("xdsl", XDSL.replace("GeNIe 2.0", "aGrUM 1.17.2"))
    assert old.probabilities("c", {"a": "no", "b": "y"})["dry"] == pytest.approx(0.3)
    with pytest.warns(UserWarning, match="in GeNIe's order"):
        assert read("xdsl", XDSL.replace("GeNIe 2.0", "aGrUM 10.0.0")) == read("xdsl", XDSL)


def with_node(tag, body):
    node = f'<{tag} id="d"><state id="high"/><state id="low"/><state id="none"/>'
    return XDSL.replace("</nodes>", f"{node}<parents>a b</parents>{body}</{tag}></nodes>")


def test_a_deterministic_node_becomes_its_table(read):
    results = "<resultingstates>none low high low low none</resultingstates>"
    table = read("xdsl", with_node("deterministic", results)).tables[3]
    assert (table @ [0, 1, 2]).tolist() == [2, 1, 0, 1, 1, 2]


def test_a_noisy_max_node_becomes_its_table(read):
    body = """<strengths>1 0  2 0 1</strengths>
        <parameters>.5 .3 .2  0 0 1   .4 .1 .5  .1 .1 .8  0 0 1   0 .1 .9</parameters>"""
    network = read("xdsl", with_node("noisymax", body))
    for a, b, high, none in [
        ("no", "y", 0, 0.9),
        ("no", "x", 0.1, 0.8 * 0.9),
        ("sí", "z", 1 - 0.5 * 0.6, 0.2 * 0.5 * 0.9),
    ]:
        shares = network.probabilities("d", {"a": a, "b": b})
        assert (shares["high"], shares["none"]) == pytest.approx((high, none))


@pytest.mark.parametrize(
    ("kind", "text", "reason"),
    [
        ("xdsl", with_node("noisyadder", ""), "'d' is a noisy adder"),
        ("net", NET.replace("data = ( 1 1 2 )", "model_data = (Uniform(0, 1))"), "'b' has an expr"),
        ("xml", XMLBIF.replace("<TABLE>0.75 0.25</TABLE>", ""), "'a' has no numbers"),
    ],
    ids=["xdsl", "net", "xml"],
)
def test_a_table_that_is_not_given_leaves_the_graph(read, kind, text, reason):
    network = read(kind, text)
    assert network.edges[:2] == [("a", "c"), ("b", "c")]
    with pytest.raises(ValueError, match=f"are unknown.*{reason}"):
        network.sample(1)


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("net", "discrete node a", "continuous node a", "line 8: 'a' is a node of kind 'continu"),
        ("net", "node c", "function c", "line 14: 'c' is a node of kind 'function'"),
        ("net", "node c", "instance c : other ()", "'c' is a node of kind 'instance'"),
        ("net", "0.75 0.25", "0.75 0.15", "line 15: probabilities of 'a' sum to 0.9"),
        ("net", "0.75 0.25", "0,75 0,25", "line 15: '0,75' is not a number"),
        ("net", "( 1 0 )", "", "line 19: 'c' needs 12 numbers here, not 10"),
        ("net", "| a b", "| a d", "line 17: 'd' is not a declared variable"),
        ("net", "% saved by hand", "*Vertices 3", "line 1: expected 'net', 'node' or"),
        ("xdsl", "</nodes>", '<equation id="e"/></nodes>', "'e' is a node of kind 'equation'"),
        ("xdsl", 'id="b"', 'id="b" dynamic="plate"', "'b' is a node of kind 'temporal'"),
        ("xdsl", "0.5 1 0", "0.5", "line 10: 'c' needs 12 numbers here, not 10"),
        ("xdsl", "</nodes>", "", "line 15: not valid XML: mismatched tag"),
        ("xdsl", "smile", "html", "line 3: expected <smile>, found <html>"),
        ("xdsl", "ISO-8859-1", "martian", "cannot be read as martian"),
        ("xml", "<VARIABLE>", '<VARIABLE TYPE="other">', "line 7: 'a' is a node of kind 'other"),
        ("xml", "<GIVEN>b", "<GIVEN>c", "line 11: the table of 'c' names a variable twice"),
        ("xml", "]>\n<BIF", '<!ENTITY e "x">]><BIF', "line 5: it has the entity 'e'"),
        ("xml", "]>\n<BIF", '<!ENTITY e SYSTEM "file.txt">]><BIF', "it has the entity 'e'"),
    ],
)
def test_a_fault_names_the_file_the_line_and_the_cause(read, kind, old, new, message):
    with pytest.raises(ValueError, match=rf"file\.{kind}.*{re.escape(message)}"):
        read(kind, FILES[kind].replace(old, new))


def test_an_outside_dtd_is_not_opened(read, tmp_path):
    (dtd := tmp_path / "outside.dtd").write_text('<!ENTITY e "x"> not a DTD')
    text = re.sub(r"\[\n.*\n\]", f'SYSTEM "{dtd.as_uri()}"', XMLBIF, flags=re.DOTALL)
    assert read("xml", text) == read("xml", XMLBIF)
    with pytest.raises(ValueError, match="the entity 'e'"):
        read("xml", text.replace("dry", "&e;"))


@pytest.mark.filterwarnings("ignore:the network's file has no table")
@pytest.mark.parametrize("kind", ["net", "xdsl"])
def test_a_file_cut_anywhere_gives_no_sample(read, kind):
    text = FILES[kind].strip()
    for end in range(1, len(text), 3):
        with pytest.raises(ValueError, match=r"line \d|no variables|cut short|are unknown"):
            read(kind, text[:end]).sample(1)
