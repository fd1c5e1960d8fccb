"""The pages of the manual, and their YAML examples."""

import re

from tests.project import ROOT

PAGES = {path: path.read_text("utf-8") for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
EXAMPLES = {
    f"{page.stem}_{number}": code
    for page, text in PAGES.items()
    for number, (kind, code) in enumerate(FENCED.findall(text))
    if kind == "yaml"
}
