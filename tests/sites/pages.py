def page(*links, title="A page", text="", head=""):
    anchors = "".join(f'<a href="{link}">link</a> ' for link in links)
    return f"<html><head><title>{title}</title>{head}</head><body><p>{text}</p>{anchors}</body></html>"


def sitemap(*entries, kind="url"):
    """Each entry is a location, or a mapping of a sitemap's tags."""
    rows = [entry if isinstance(entry, dict) else {"loc": entry} for entry in entries]
    body = "".join(f"<{kind}>{''.join(f'<{k}>{v}</{k}>' for k, v in row.items())}</{kind}>" for row in rows)
    root = "urlset" if kind == "url" else "sitemapindex"
    return f"<{root}>{body}</{root}>"


def configure(project, *sites, delay=0, **keys):
    lines = {"kind": "site", "start_urls": [f"{site.url}/" for site in sites], "delay": delay, **keys}
    project.write("site", "".join(f"{name}: {value}\n" for name, value in lines.items()))


def stored(project, field="depth"):
    """A field of each stored page, by the page's path."""
    pages = list(project.db.pages.find({"source": "site"}))
    by_path = {"/" + one["url"].split("/", 3)[3]: one.get(field) for one in pages}
    assert len(by_path) == len(pages)
    return by_path
