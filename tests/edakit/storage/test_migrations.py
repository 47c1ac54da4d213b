"""State and settings of earlier versions."""

from typing import NamedTuple

import pytest

from edakit.storage import Migration, stored
from edakit.storage.identity import Identity, flatten
from edakit.storage.state import Unpacker


@stored(
    "test.walk",
    version_1=Migration("walks:Walk", renamed={"n": "steps"}),
    version_2=Migration(added=lambda old: {"metres": 2 * old["steps"]}),
)
class Walk(NamedTuple):
    steps: int
    metres: int


@stored("test.climb", version_2=Migration(restarts=True))
class Climb(NamedTuple):
    height: int


@pytest.mark.parametrize(
    ("version", "record"),
    [
        (1, ["walks:Walk", {"n": 3}]),
        (2, ["test.walk", {"steps": 3}]),
        (3, ["test.walk", {"steps": 3, "metres": 6}]),
    ],
)
def test_state_goes_through_every_later_migration(version, record):
    assert Unpacker({}, {}, version).unpack({"record": record}) == Walk(3, 6)


@pytest.mark.parametrize("version", [2, 3])
def test_only_earlier_state_restarts_a_search(version):
    unpacker = Unpacker({}, {}, version)
    unpacker.unpack({"record": ["test.climb", {"height": 1}]})
    assert unpacker.met_retired == (version == 2)


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        ({"rate": 1, "lost": 2}, {"rate": 1, "gained": {"type": "Rule"}}, []),
        ({"members": [{"rate": 1}]}, {"members": [{"rate": 1, "gained": 2}]}, []),
        ({"members": [{"rate": 1}]}, {"members": [{"rate": 2, "gained": 2}]}, ["members"]),
        ({"rule": None}, {"rule": {"type": "Rule"}}, ["rule.type"]),
        ({"f": {}}, {"f": {"global k": 1}}, ["f.global k"]),
    ],
)
def test_only_settings_that_both_releases_have_are_compared(old, new, changes):
    today = Identity(flatten(new))
    assert sorted(Identity(flatten(old)).with_settings_of(today).changes(today)) == changes
