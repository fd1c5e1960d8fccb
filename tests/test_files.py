import pytest

from hotspider.files import atomic_write


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(ZeroDivisionError), atomic_write(path) as stream:
        stream.write(b"new")
        raise ZeroDivisionError
    assert [one.read_text() for one in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("private", "mode"), [(False, 0o640), (True, 0o600)])
def test_a_link_stays_a_link_and_permissions_are_never_widened(tmp_path, private, mode):
    (path := tmp_path / "file").touch(0o640)
    (link := tmp_path / "link").symlink_to(path)
    with atomic_write(link, private=private) as stream:
        stream.write(b"new")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", mode)
