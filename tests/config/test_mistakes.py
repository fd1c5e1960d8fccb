"""A mistake gives the file, the line and what was expected."""

import pkgutil
import re

import pytest

from hotspider.config.catalogue import parse_source
from hotspider.config.files import MODELS
from hotspider.config.problems import BadFile
from tests.config.samples import GOOD, SITE

JSON = "url: http://example.test/\nformat: json\nfields:\n  title: name\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))

MISTAKES = {
    "unknown key": (GOOD + "min_row: 3", 5, "Did you mean `min_rows`"),
    "misspelt required key": (GOOD.replace("url", "ulr"), 1, "Did you mean `url`"),
    "nested unknown key": (GOOD + "  heat:\n    css: b\n    regexp: x", 7, "Did you mean `regex`"),
    "misspelt extends": (GOOD + "extend: github", 5, "Did you mean `extends`"),
    "missing key": ("rows: li\nfields: {title: a}", 1, "`url` is missing"),
    "no rows": ("url: http://example.test/\nfields: {title: a}", 1, "`rows` is missing"),
    "no title": (GOOD.replace("title", "name"), 3, "a `title` field is missing"),
    "format": (GOOD + "format: rss", 5, "'feed'"),
    "number": (GOOD + "min_rows: many", 5, "expected a whole number, not `many`"),
    "empty value": (GOOD + "delay:", 5, "expected a duration"),
    "duration": (GOOD + "revisit: often", 5, "expected a duration"),
    "revisit order": (GOOD + "revisit: {min: 1h, max: 1m}", 5, "min <= initial <= max"),
    "css": (GOOD + "  url:\n    - a::attr(href)\n    - a@href", 7, "`a::attr(href)`"),
    "xpath": (GOOD + "  url: ./a[", 5, "not valid XPath"),
    "xpath function": (GOOD + "  url: {xpath: 'nope(.)'}", 5, "not valid XPath"),
    "jmespath": (JSON + "rows: data..list", 5, "not valid JMESPath"),
    "regex": (GOOD + "  heat: {css: b, regex: '(x'}", 5, "not a valid regex"),
    "template syntax": (GOOD + "  url: {template: '{{ title }'}", 5, "not a valid template"),
    "template name": (GOOD + "  url: {template: '{{ titel }}'}", 5, "Did you mean `title`"),
    "template filter": (GOOD + "query: {q: '{{ now | nope }}'}", 5, "nope"),
    "template cycle": (GOOD + "  a: {template: '{{ b }}'}\n  b: {template: '{{ a }}'}", 3, "need each other"),
    "header template": (GOOD + "headers: {Cookie: '{{ token }}'}", 5, "`token`"),
    "header name": (GOOD + "headers: {'User Agent': x}", 5, "a header's name"),
    "scheme": (GOOD.replace("http://", "file://"), 1, "http://"),
    "no scheme": (GOOD.replace("http://", ""), 1, "http://"),
    "encoding": (GOOD + "encoding: chinese-ish", 5, "gbk"),
    "zone": (GOOD + "timezone: Beijing", 5, "Asia/Shanghai"),
    "render": (GOOD + "render: maybe", 5, "auto"),
    "render selector": (GOOD + "render:\n  wait_for: 'li['", 6, "not a valid CSS"),
    "key": (GOOD + "key: titel", 5, "Did you mean `title`"),
    "sort": (GOOD + "sort: -heat", 5, "no field `heat`"),
    "limit": (GOOD + "min_rows: 9\nlimit: 3", 6, "every visit would fail"),
    "two bodies": (GOOD + "json: {a: 1}\nform: {a: 1}", 6, "one body"),
    "paging": (GOOD + "paging: {max_pages: 2}", 5, "`param`"),
    "embedded": (GOOD + "embedded: script", 5, "format: json"),
    "function": (GOOD + "python: {rows: 'nowhere:f'}", 5, "cannot import"),
    "kind": ("kind: sites", 1, "Did you mean `site`"),
    "forgotten kind": ("title: x\nstart_urls: http://example.test/", 2, "kind: site"),
    "start url": ("kind: site\nstart_urls:\n- http://example.test/\n- ftp://x/", 4, "http://"),
    "site selector": (SITE + "changes: {within: 'main['}", 3, "not a valid CSS"),
    "site field": (SITE + "fields:\n  price: 'b['", 4, "not a valid CSS"),
    "site regex": (SITE + "allow: ['(']", 3, "valid regex"),
    "sitemaps": (SITE + "sitemaps: sitemap.xml", 3, "http://"),
    "sitemap list": (SITE + "sitemaps: [/index]", 3, "sitemaps: expected a URL"),
    "json body": (GOOD + "json: text", 5, "json: expected a mapping"),
    "param named bool": (GOOD + "params: {bool: [a]}", 5, "a single value"),
    "extends": ("extends: gihtub", 1, "Did you mean `github`"),
    "board param": (GOOD + "params: {tab: a}\nboards:\n  b: {tba: b}", 7, "Did you mean `tab`"),
    "reserved name": (GOOD + "name: Trending", 5, "hotspider's own"),
    "odd name": (GOOD + "name: a/b", 5, "only letters"),
    # Files as people type them
    "duplicate key": (GOOD + "rows: p", 5, "given twice: also on line 2"),
    "tab": (GOOD.replace("  title", "\ttitle"), 4, "tab"),
    "full-width indent": (GOOD.replace("  title", "\u3000title"), 4, "full-width or no-break"),
    "no-break indent": (GOOD.replace("  title", "\xa0\xa0title"), 4, "full-width or no-break"),
    "full-width colon": (GOOD.replace("rows: ", "rows："), 2, "full-width `：`"),
    "full-width colon first": ("title：热榜\n" + GOOD, 1, "full-width `：`"),
    "full-width colon last": (GOOD + "title：热榜\n", 5, "full-width `：`"),
    "full-width colon nested": (GOOD.replace("title: ", "title："), 4, "full-width `：`"),
    "full-width comma": (GOOD + "tags: [新闻，科技]", 5, "full-width comma"),
    "curly quotes": (GOOD.replace("rows: li", "rows: “li”"), 2, "curly"),
    "no-break space": (GOOD.replace("rows: ", "rows:\xa0"), 2, "no-break space"),
    "pasted fence": (f"```yaml\n{GOOD}```", 1, "Markdown fence"),
    "no space": (GOOD.replace("rows: ", "rows:"), 2, "space is missing"),
    "id selector": (GOOD.replace("rows: li", "rows: #hot li"), 2, "takes `#hot li` for a comment"),
    "id inside selector": (GOOD.replace("rows: li", "rows: div #hot li"), 2, "for a comment"),
    "bare template": (GOOD + "note: {{ a }}", 5, "single quotes"),
    "attribute selector": (GOOD + "  id: @id", 5, "single quotes"),
    "colon in value": (GOOD + "title: News: today", 5, "single quotes"),
    "backslash": (GOOD + '  heat: {regex: "\\d+"}', 5, "backslash"),
    "tag": (GOOD + "drop: !!python/name:os.system", 5, "special to YAML"),
    "two documents": (GOOD + "---\n" + GOOD, 6, "one source"),
    "empty": ("# later\n", 1, "empty"),
    "not a mapping": ("- a\n- b", 1, "`key: value`"),
    "control character": (GOOD + "note: a\x00b", 5, "control character"),
    # Limits
    "alias bomb": (BOMB, 6, "more than 50,000 values"),
    "alias loop": ("a: &a [*a]", 1, "anchor"),
    "nesting": ("a: " + "[" * 40 + "]" * 40, 1, "more than 30 levels"),
    "endless nesting": ("a: " + "[" * 100_000, 1, "nest"),
}


@pytest.mark.parametrize(("text", "line", "words"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_is_placed_and_explained(text, line, words):
    with pytest.raises(BadFile) as raised:
        parse_source(text, "hot")
    [problem] = raised.value.problems
    assert words in problem.message
    assert str(problem).startswith(f"hot.yaml:{line}: ")


def test_several_mistakes_are_reported_together():
    with pytest.raises(BadFile) as raised:
        parse_source(GOOD + "delay: soon\nenabled: perhaps", "hot")
    assert [problem.line for problem in raised.value.problems] == [5, 6]


@pytest.mark.parametrize("text", [GOOD + "headers: Bearer hunter2", "kind: watch\nnotify: hunter2"])
def test_a_value_that_may_be_secret_is_not_quoted(text):
    with pytest.raises(BadFile) as raised:
        parse_source(text, "hot")
    assert "hunter2" not in str(raised.value)


ODD_VALUES = [
    "",
    "null",
    "x",
    "-1",
    "[]",
    "[[x]]",
    "[null]",
    "{}",
    "{a: b}",
    "{a: {b: c}}",
    "{a: null}",
    "Asia",
    "''",
]
ODD_VALUES += [f"'{{{{ {'(' * 2000} }}}}'", f"'{':not(' * 2000}'", "'\\ud800'"]


@pytest.mark.parametrize("kind", MODELS)
def test_no_value_of_any_key_gives_anything_but_a_source_or_a_problem(kind):
    base = {
        "list": GOOD,
        "site": SITE,
        "watch": "kind: watch\n",
        "page": "kind: page\nurl: http://127.0.0.1/\n",
    }[kind]
    model = pkgutil.resolve_name(MODELS[kind])
    for key in ["extends", "boards", *(field.alias or name for name, field in model.model_fields.items())]:
        others = re.sub(rf"(?m)^{key}:.*\n( .*\n)*", "", base)
        for value in ODD_VALUES:
            for text in (value, f"{{title: {value} }}", f"{{a: {{regex: {value} }}}}"):
                try:
                    assert parse_source(f"{others}{key}: {text}", "hot").name
                except BadFile as error:
                    assert error.problems
