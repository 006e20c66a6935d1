import pytest

from ckm_desktop.notebook.files import saving


@pytest.mark.parametrize("name", ["library.bib", "x" * 250])
def test_two_saves_to_one_place_do_not_mix(tmp_path, name):
    folder = tmp_path / "exports"
    folder.mkdir()
    with saving(folder / name) as slow, slow.open("w") as file:
        file.write("the slow one")
        with saving(folder / name) as quick:
            quick.write_text("the quick one, which is longer")
        assert (folder / name).read_text() == "the quick one, which is longer"
    assert {path.name: path.read_text() for path in folder.iterdir()} == {name: "the slow one"}
