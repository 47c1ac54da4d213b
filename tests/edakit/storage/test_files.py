import pytest

from edakit.storage.files import atomic_write, check_writable


def test_a_failed_write_leaves_the_old_file_alone(tmp_path):
    path = tmp_path / "kept"
    path.write_text("old")

    def fail():
        with atomic_write(path) as file:
            file.write(b"new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail()
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "private"
    path.touch(0o600)
    with atomic_write(path) as file:
        file.write(b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(("name", "cause"), [("absent/file", "no folder"), ("", "not a regular")])
def test_an_unwritable_path_is_refused(tmp_path, name, cause):
    with pytest.raises(ValueError, match=cause):
        check_writable(tmp_path / name)
    with pytest.raises(ValueError, match=cause), atomic_write(tmp_path / name):
        pass
