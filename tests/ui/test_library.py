from PySide6.QtWidgets import QApplication

from ckm_desktop.ui.library.adding import ImportReportDialog, import_dropped
from ckm_desktop.ui.library.page import LibraryPage
from tests.support.builders import paper


def test_the_library_pages_filters_and_exports(context, notebook, show, settle, saved_file):
    notebook.papers.add(
        [paper(0, "Compiling C++", ""), *map(paper, range(1, LibraryPage.page_size + 20))]
    )
    page = show(LibraryPage(context))
    assert (len(page.list.rows), page.count.text()) == (LibraryPage.page_size, "120 papers")
    page.list.more_wanted.emit()
    settle()
    assert len(page.list.rows) == 120
    page.filter.enter("reward modelling")
    settle()
    assert page.count.text() == "100+ of 120"
    page.export.trigger()
    settle()
    assert saved_file.read_text(encoding="utf-8").count("@misc") == 119
    page.reveal("2401.00000")
    settle()
    assert page.list.current.title == "Compiling C++"


def test_a_drop_fills_the_page_and_names_what_was_skipped(context, show, settle, tmp_path):
    page = show(LibraryPage(context))
    assert page.list.empty.title.text() == "Your library is empty"
    path = tmp_path / "a.bib"
    path.write_text("@misc{a, title={Kept}, abstract={Yes.}}\n@misc{<b>, year=2020}")
    import_dropped(context, [path])
    settle()
    [report] = [w for w in QApplication.topLevelWidgets() if isinstance(w, ImportReportDialog)]
    assert report.skipped.toPlainText() == "a.bib, line 2 (<b>): it has no title"
    assert [row.title for row in page.list.rows] == ["Kept"]


def test_a_wrong_drop_is_one_sentence(context, settle, toasts, tmp_path):
    (path := tmp_path / "notes.txt").write_text("Buy milk.")
    import_dropped(context, [path])
    settle()
    assert toasts[0].startswith("notes.txt is not a list of papers")
