from datetime import UTC, datetime

import pytest

from hotspider.config.catalogue import parse_source
from hotspider.config.templates import TemplateContext
from hotspider.errors import SourceError
from tests.config.samples import GOOD

NOW = datetime(2026, 1, 1, 20, tzinfo=UTC)


def test_urls_are_percent_encoded_unless_raw():
    scope = TemplateContext({"q": "#话 a/b&"})
    assert scope.render_url("/?q={{ q }}&p={{ params.q | urlencode }}#{{ 'a/b' | raw }}") == (
        "/?q=%23%E8%AF%9D%20a%2Fb%26&p=%23%E8%AF%9D%20a%2Fb%26#a/b"
    )


def test_now_is_in_the_sources_zone():
    scope = parse_source(GOOD + "timezone: Asia/Shanghai", "hot").template_context(NOW)
    text = "{{ now | date }} {{ now | shift('-1d') | date('%Y%m%d') }} {{ now | seconds }}"
    assert scope.render(text) == "2026-01-02 20260101 1767297600"
    assert scope.render_json({"t": ["{{ now | milliseconds }}", "{{ 1 }} {{ 2 }}"]}) == {
        "t": [1767297600000, "1 2"]
    }


def test_values_are_never_evaluated(monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    scope = TemplateContext({"q": "{{ env.TOKEN }}"})
    assert (scope.render("{{ q }}"), scope.secrets) == ("{{ env.TOKEN }}", ())


@pytest.mark.parametrize("text", ["{{ now.__class__.__mro__ }}", "{{ env._seen.pop() }}", "{{ 1 / 0 }}"])
def test_the_sandbox_fails_only_that_source(text):
    with pytest.raises(SourceError):
        TemplateContext().render(text)


def test_headers_name_their_secrets_and_a_missing_variable(monkeypatch):
    source = parse_source(GOOD + "headers: {Authorization: 'Bearer {{ env.HOT_TOKEN }}'}", "hot")
    with pytest.raises(SourceError, match="environment variable HOT_TOKEN is not set"):
        source.template_context().render_headers(source.headers)
    monkeypatch.setenv("HOT_TOKEN", "a/b+c")
    context = source.template_context()
    headers, secrets = context.render_headers(source.headers), context.secrets
    assert (headers, set(secrets)) == ({"Authorization": "Bearer a/b+c"}, {"a/b+c", "a%2Fb%2Bc"})


def test_an_environment_variable_may_have_a_default():
    assert TemplateContext().render("{{ env.HOT_UNSET | default('none') }}") == "none"


def test_a_param_cannot_add_a_header():
    with pytest.raises(SourceError, match="line break"):
        TemplateContext({"q": "a\r\nHost: b"}).render_headers({"X-Query": "{{ q }}"})
