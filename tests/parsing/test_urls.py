import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotspider.parsing.html_tree import LinkResolver
from hotspider.parsing.urls import MAX_URL_LENGTH, host_of, origin_of, parent_urls, resolve, url_key

BASE = "http://example.org/a/b.html?x=1"
PIECES = [
    *"/./?#&=;:@ab1 \t\\%[|'é话",
    "..",
    "//",
    "%2e",
    "%2F",
    "%26",
    "%7e",
    "%41",
    "http:",
    "utm_source=x",
]
hrefs = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


def key(href, **options):
    return url_key(resolve(href, BASE), **options)


@pytest.mark.parametrize("href", ["/a%26b", "/a%2Bb", "/?123", "/?q=%C8%C8%B5%E3", "/?b=1&a=2&utm_source=x"])
def test_a_url_is_requested_as_linked(href):
    assert resolve(href, BASE) == f"http://example.org{href}"


def test_a_query_is_written_in_the_encoding_of_its_page():
    assert resolve("/?q=%23话题%23", BASE).endswith("/?q=%23%E8%AF%9D%E9%A2%98%23")
    assert resolve("/热?q=热😀", BASE, "gbk").endswith("/%E7%83%AD?q=%C8%C8%26%23128512%3B")


@pytest.mark.parametrize(
    "href", ["file:///etc/passwd", " JavaScript:go()", "data:,a", "ftp://a/", "http://["]
)
def test_only_web_urls_come_through(href):
    assert resolve(href, BASE) is None


def test_the_length_limit():
    longest = "http://example.org/".ljust(MAX_URL_LENGTH, "a")
    assert (resolve(longest, BASE), resolve(longest + "a", BASE)) == (longest, None)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("HTTP://Example.ORG.:80/a/../%7eb/./%e8", "/~b/%E8"),
        ("http://bücher.de", "http://xn--bcher-kva.de/"),
        ("/p?b=2&a=1#top", "/p?a=1&b=2"),
        ("/p?utm_source=x&fbclid=1&PHPSESSID=2&", "/p"),
        ("/p;jsessionid=AB12?sid=0123456789abcdef0123456789abcdef", "/p"),
        ("/p?x[]=1", "/p?x%5B%5D=1"),
        ("/#/a", "/#/b"),
    ],
)
def test_spellings_of_one_page_share_a_key(one, other):
    assert key(one) == key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("/dir", "/dir/"), ("/A", "/a"), ("/a%2Fb", "/a/b"), ("?q=a%26b", "?q=a&b"), ("?q=a%2Bb", "?q=a+b"),
     ("?sid=1", "?sid=2"), ("?a=1&a=2", "?a=2&a=1"), ("?q=%C8%C8", "?q=%B5%E3"), ("?123", "?124")],
)  # fmt: skip
def test_different_pages_keep_different_keys(one, other):
    assert key(one) != key(other)


def test_routes_and_ignored_parameters():
    assert len({key(href, keep_route=True) for href in ("/#/a", "/#/b", "/#!/c", "/#/", "/#top", "/")}) == 4
    assert key("/p?来源=1&ref=2&id=3", ignore_params=["ref", "来源"]) == "http://example.org/p?id=3"


def test_hosts_and_origins():
    assert host_of("https://user:pass@example.org:8443/a@b") == "example.org:8443"
    assert origin_of("http://[::1]:81/a?b=/c") == "http://[::1]:81"


@pytest.mark.parametrize(
    ("path", "parents"),
    [
        ("/hamster/monkey/page.html", ["/hamster/monkey/", "/hamster/", "/"]),
        ("/a/", ["/"]),
        ("/?p=/1", ["/"]),
        ("/", []),
    ],
)
def test_parent_urls(path, parents):
    assert parent_urls(f"http://example.org{path}") == [f"http://example.org{parent}" for parent in parents]


@given(hrefs)
def test_resolving_and_normalising_twice_change_nothing(href):
    url = resolve(f"/x/{href}", BASE)
    assert resolve(url, "https://other.example/") == url
    assert url_key(url_key(url)) == url_key(url) == url_key(url.partition("#")[0] + "#top")


@given(st.permutations(["a=1", "b=%26", "c", "utm_medium=x", "d="]))
def test_the_order_of_parameters_does_not_matter(pairs):
    assert key("/?" + "&".join(pairs)) == "http://example.org/?a=1&b=%26&c&d="


@given(hrefs, st.sampled_from([BASE, "http://example.org/a/c?y=/2#z", "https://u:p@example.org:81/"]))
def test_the_shortcuts_for_links_agree_with_plain_resolving(href, base):
    url = resolve(href, base)
    assert LinkResolver(base, "utf-8", keep_routes=False).resolve(href) == (url and url.partition("#")[0])
