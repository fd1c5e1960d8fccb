import re
import subprocess
import sys
import zipfile

import pytest

from hotspider.text.translation import translate, translations
from scripts.translations import CATALOGUE, PACKAGE, updated


def test_the_catalogue_has_every_phrase_and_no_more():
    catalogue = updated()
    assert [entry.msgid for entry in catalogue if not entry.translated()] == []
    assert CATALOGUE.read_text("utf-8") == str(catalogue), "Run `python -m scripts.translations`."


def test_a_translation_has_the_values_of_its_english():
    for (_, english), chinese in translations("zh").items():
        assert set(re.findall(r"{(\w+)", english)) == set(re.findall(r"{(\w+)", chinese)), english


@pytest.mark.parametrize(
    ("language", "n", "context", "said"),
    [
        ("en", 1, None, "1 story"),
        ("en", 2, "report", "2 stories"),
        ("zh", 1, None, "1 个相关热点"),
        ("zh", 2, "report", "2 个事件"),
    ],
)
def test_the_form_suits_the_number_and_the_context(language, n, context, said):
    assert translate(language, "{n} story|{n} stories", {"n": n}, context) == said


def test_the_catalogue_is_read_from_an_egg(tmp_path):
    with zipfile.ZipFile(tmp_path / "project.egg", "w") as egg:
        for file in (PACKAGE / "__init__.py", *(PACKAGE / "text").glob("*.py"), CATALOGUE):
            egg.write(file, file.relative_to(PACKAGE.parent))
    program = (
        "import sys; sys.path.insert(0, 'project.egg'); from hotspider.text import translation as t;"
        "assert '.egg' in t.__file__ and t.translate('zh', 'Lists', {}) == '榜单'"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
