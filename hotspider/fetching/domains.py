"""Which hosts belong to one site, by the public suffix list."""

from functools import cache

from tldextract import TLDExtract


@cache
def suffixes() -> TLDExtract:
    """The copy of the list that comes with the library."""
    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


def is_same_site(url: str, other: str) -> bool:
    """As news.example.org and www.example.org are."""
    return url.startswith(("http:", "https:")) and _site(url) == _site(other)


def _site(url: str) -> tuple[str, ...]:
    parts = suffixes()(url)
    return (
        (parts.domain, parts.suffix) if parts.suffix else (parts.subdomain.rpartition(".")[2], parts.domain)
    )
