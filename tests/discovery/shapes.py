"""Pages in the shapes that sites give their lists. Each holds `TITLES` or `CHINESE`, among decoys."""
# ruff: noqa: E501

from html import escape

from tests.discovery.pieces import (
    ASIDES,
    CHINESE,
    MENU,
    PEOPLE,
    TITLES,
    dump,
    each,
    links,
    old_site,
    records,
    site,
)

STATE = {
    "menu": [{"title": text, "url": f"/x/{text}"} for text in ASIDES],
    "messages": {f"key{number}": {"text": text} for number, text in enumerate(ASIDES)},
    "board": {"items": records()},
}
CARD = """<div class="card"><a href="/story/{id}"><img src="/{id}.jpg"></a><div class="body">
    <a class="kicker" href="/by/{rank}">{person}</a><h3><a href="/story/{id}">{title}</a></h3><p>{summary}</p>
    <span>{rank} hours ago</span><span class="views">{heat:,} views</span><a href="/story/{id}#c">{other} comments</a>
    </div></div>"""
PLAIN = "<li><a href='/story/{id}'>{title}</a></li>"

# Each: the page, its titles, and which of url and heat it has.
SHAPES = {
    "cards": (site(f"<main>{each(CARD)}</main>"), TITLES, "url heat"),
    "cards in rows of two": (
        site("".join(f"<div class=row>{each(CARD, start=n, stop=n + 2)}</div>" for n in range(0, 20, 2))),
        TITLES,
        "url heat",
    ),
    "table without classes": (
        old_site(
            "<table><tr><th>#<th>By<th>Story<th>Year<th>Views"
            + each(
                "<tr><td>{rank}<td><a href=/by/{rank}>{person}</a><td><a href=/story/{id}>{title}</a><td>19{other:02}<td>{heat}"
            )
            + "</table>"
        ),
        TITLES,
        "url heat",
    ),
    "table without links": (
        old_site("<table>" + each("<tr><td>{rank}<td>{title}<td>{heat}", CHINESE) + "</table>"),
        CHINESE,
        "heat",
    ),
    "bare links": (old_site(f"<div><ul>{each(PLAIN)}</ul></div>"), TITLES, "url"),
    "links between breaks": (
        old_site("<div>" + each("{rank}. <a href=/story/{id}>{title}</a><br>") + "</div>"),
        TITLES,
        "url",
    ),
    "ranks in the titles": (
        site("<ul>" + each("<li><a href=/story/{id}><h3>{rank}. {title}</h3></a>") + "</ul>"),
        TITLES,
        "url",
    ),
    "blocks": (
        site(
            "".join(
                f"<h2>Part</h2><ul class=news>{each(PLAIN, start=n, stop=n + 5)}</ul>"
                for n in range(0, 20, 5)
            )
        ),
        TITLES,
        "url",
    ),
    "columns that differ": (
        site(
            f"<div class=hot><ul class=left-col>{each(PLAIN, stop=10)}</ul><ul class=right-col>{each(PLAIN, start=10)}</ul></div>"
        ),
        TITLES,
        "url",
    ),
    "hidden tabs": (
        site(
            f"<div><ul class=tab>{each(PLAIN)}</ul><ul class=tab style='display: none'>{links(ASIDES + PEOPLE)}</ul></div>"
        ),
        TITLES,
        "url",
    ),
    "top three apart": (
        site(
            "<ol>"
            + each(
                "<li class='item top'><i>{rank}</i><a href=/story/{id}>{title}</a><b>{heat}</b>",
                CHINESE,
                stop=3,
            )
            + each(
                "<li class=item><i>{rank}</i><a href=/story/{id}>{title}</a><b>{heat}</b>", CHINESE, start=3
            )
            + "</ol>"
        ),
        CHINESE,
        "url heat",
    ),
    "hashed classes": (
        site(
            "<div class='css-1dbjc4n'>"
            + each(
                "<div class='Row_item__x7Kq2 css-9f8g7h'><div class='index_1Ew5p'>{rank}</div><a href=/story/{id} class='Row_title__3fGh1'>"
                "<div class='sc-bdVaJa'>{title}</div><div class='tag_1z06j'>热</div></a><div class='Row_desc__9aB2c'>{summary}</div>"
                "<div class='Row_hot__Zz91x'>{heat}</div></div>",
                CHINESE,
            )
            + "</div>"
        ),
        CHINESE,
        "url heat",
    ),
    "utility classes": (
        site(
            "<section class='mx-auto flex flex-col'>"
            + each(
                "<a href=/story/{id} class='flex gap-2 p-4 hover:bg-gray-50'><span class='w-8 text-sm'>{rank}</span><div class='flex-1'>"
                "<p class='text-lg font-bold md:text-xl'>{title}</p><p class='text-sm text-gray-500'>{summary}</p></div>"
                "<span class='ml-2 text-xs'>{heat} points</span></a>"
            )
            + "</section>"
        ),
        TITLES,
        "url heat",
    ),
    "forum": (
        old_site(
            "<table id=threads>"
            + each(
                "<tbody id=thread_{id}><tr><td class=icn><a href=/story/{id} title=新窗口打开><img></a></td><th class=common>"
                "<em>[<a href=/type/1>讨论</a>]</em> <a href=/story/{id} class='s xst'>{title}</a></th><td class=by><cite>"
                "<a href=/by/{rank}>{person}</a></cite><em>2026-3-{rank}</em></td><td class=num><a href=/story/{id}>{other}</a>"
                "<em>{heat}</em></td></tr></tbody>",
                CHINESE,
            )
            + "</table>"
        ),
        CHINESE,
        "url heat",
    ),
    "definition list": (
        site(
            "<dl>"
            + each(
                "<dt><a name=n{rank}>[{rank}]</a> <a href=/story/{id}>No. {id}</a></dt><dd><div class=meta><div class=paper-title>"
                "<span class=label>Title:</span> {title}</div><div class=names>"
                + links(PEOPLE[:6], "<a href=/by/{0}/{{id}}>{1} {{person}}</a>, ")
                + "</div><p>{summary} {summary}</p></div></dd>"
            )
            + "</dl>"
        ),
        TITLES,
        "url",
    ),
    "details in the next row": (
        old_site(
            "<table>"
            + each(
                "<tr class=entry><td>{rank}.<td><span class=line><a href=/story/{id}>{title}</a> <span>(<a href=/from/{rank}>site{id}.example</a>)</span></span>"
                "<tr><td><td><span class=pts>{heat} points</span> by <a href=/by/{rank}>{person}</a> <a href=/c/{id}>{other} comments</a><tr class=gap>"
            )
            + "</table>"
        ),
        TITLES,
        "url heat",
    ),
    "titles cut short": (
        site(
            "<ul>"
            + each("<li><a href=/story/{id} title='{title}'>{title:.22}...</a><span>03-{rank:02}</span>")
            + "</ul>"
        ),
        TITLES,
        "url",
    ),
    "rank and heat inside the link": (
        site(
            "<div>"
            + each("<a href=/story/{id}><em>{rank}</em>{title}<span>{heat}万</span></a>", CHINESE)
            + "</div>"
        ),
        CHINESE,
        "url heat",
    ),
    "custom elements": (
        site(
            "<x-feed>"
            + each(
                "<x-post><a slot=by href=/by/{rank}>{person}</a><a slot=title href=/story/{id}>{title}</a></x-post><hr>"
            )
            + "</x-feed>"
        ),
        TITLES,
        "url",
    ),
    "one wrapper named for its sidebar": (
        f"<body class=has-nav><div class='page with-sidebar'><div>{each(CARD)}</div><div class=sidebar><ul>{links(ASIDES)}</ul></div></div>",
        TITLES,
        "url heat",
    ),
    "next.js": (
        site(
            f"<div id=root></div><script id=__NEXT_DATA__ type=application/json>{dump({'props': STATE})}</script>"
        ),
        TITLES,
        "url heat",
    ),
    "state in a variable": (
        site(
            f"<script>window.STATE = null;</script><script>start(); window.STATE = {dump(STATE)[:-1]}, user: undefined}};run()</script>"
        ),
        TITLES,
        "url heat",
    ),
    "state in a string": (
        site(f"<script>var data = JSON.parse({dump(dump(STATE))});</script>"),
        TITLES,
        "url heat",
    ),
    "nuxt": (
        site(
            f"<script>window.__NUXT__=(function(a,b){{return {{layout:a,data:[{dump(STATE)}],error:b}}}}('default',null));</script>"
        ),
        TITLES,
        "url heat",
    ),
    "state in an attribute": (
        site(f'<div id=app data-page="{escape(dump(STATE))}"></div>'),
        TITLES,
        "url heat",
    ),
    "json in a comment": (site(f"<div><!--page-data:{dump(STATE)}--></div>"), TITLES, "url heat"),
    "json-ld": (
        site(
            "",
            "".join(
                f"<script type=application/ld+json>{dump(data)}</script>"
                for data in (
                    {"@type": "WebSite", "name": "The Daily Board", "url": "https://board.example/"},
                    {
                        "@type": "ItemList",
                        "itemListElement": [
                            {"position": row["rank"], "item": {"name": row["title"], "url": row["url"]}}
                            for row in records()
                        ],
                    },
                )
            ),
        ),
        TITLES,
        "url",
    ),
    "json": (dump({"code": 0, "data": STATE}), TITLES, "url heat"),
    "json with chinese keys": (
        dump({"数据": records(CHINESE, title="标题", url="链接", heat="热度")}),
        CHINESE,
        "url heat",
    ),
    "json with odd keys": (
        dump({"hot-list": records(title="dc:title", url="m.link", heat="n")}),
        TITLES,
        "url heat",
    ),
    "json in sections": (
        dump({"groups": [{"name": MENU[n // 5], "rows": records()[n : n + 5]} for n in range(0, 20, 5)]}),
        TITLES,
        "url heat",
    ),
    "json by id": (dump({"stories": {str(900 + row["rank"]): row for row in records()}}), TITLES, "url heat"),
    "json rows with longer arrays": (
        dump(
            [
                {
                    **row,
                    "related": [
                        {"title": f"{text} {row['title']}", "url": f"/r/{row['rank']}/{text}"}
                        for text in MENU * 3
                    ],
                }
                for row in records()
            ]
        ),
        TITLES,
        "url heat",
    ),
    "json of strings": (dump({"words": CHINESE}), CHINESE, ""),
    "json of cells": (dump([[row["rank"], row["title"], row["views"]] for row in records()]), TITLES, "heat"),
    "json with markup in titles": (
        dump([{"title": f"<em>{title[:3]}</em>{title[3:]}"} for title in TITLES]),
        TITLES,
        "",
    ),
    "json with ads": (dump([{"title": "Buy a mattress", "is_ad": 1}, *records()]), TITLES, "url heat"),
    "html in json": (dump({"ok": True, "data": {"html": each(CARD)}}), TITLES, "url heat"),
    "jsonp": (f"/**/ jQuery123_456({dump(STATE)});", TITLES, "url heat"),
    "script variable": (
        f"var hot = {dump(records(CHINESE, title='word', heat='num'))};",
        CHINESE,
        "url heat",
    ),
    "rss whose items share a link": (
        "<rss><channel><title>Trends</title>"
        + each("<item><title>{title}</title><link>https://t.example/</link></item>")
        + "</channel></rss>",
        TITLES,
        "",
    ),
    "json feed": (
        dump(
            {
                "version": "https://jsonfeed.org/version/1.1",
                "items": [{"id": row["url"], **row} for row in records()],
            }
        ),
        TITLES,
        "url",
    ),
    "xml": (
        "<?xml version='1.0'?><chart>"
        + each(
            "<song plays='{heat}'><artist>{person}</artist><name>{title}</name><link>/story/{id}</link></song>"
        )
        + "</chart>",
        TITLES,
        "url heat",
    ),
    "xml without a declaration": (
        "<chart>" + each("<song><name>{title}</name><plays>{heat}</plays></song>") + "</chart>",
        TITLES,
        "heat",
    ),
    "csv": (
        "Rank;Search term;Searches;Link\r\n" + each("{rank};{title};{heat};/story/{id}\r\n"),
        TITLES,
        "url heat",
    ),
}

NO_LISTS = {
    "empty": "",
    "furniture": site("<main><p>Nothing is trending.</p></main>"),
    "shell with a long footer": f"<div id=app></div><div class=footer><ul>{links(ASIDES + TITLES)}</ul></div>",
    "login": old_site(
        "<form><label>Name<input></label><label>Password<input></label><label>Code<input></label></form>"
    ).replace(links(ASIDES[:5]), ""),
    "article": site(
        "<article><h1>One story</h1>"
        + each("<p>{summary} {title}, said <a href=/by/{rank}>{person}</a>. {summary} {summary}</p>")
        + "</article>"
    ),
    "block page": "<h1>Access denied</h1><ul><li>Turn off your VPN</li><li>Enable cookies in your browser</li><li>Try again in a few minutes</li></ul>",
    "shell with an empty list": site(
        f"<script id=state type=text/json>{dump({**STATE, 'board': {'items': []}})}</script>"
    ),
    "json error": dump({"code": -352, "message": "risk control", "data": None}),
    "json of ids": dump(list(range(40_000_000, 40_000_100))),
    "empty feed": "<rss><channel><title>Trends</title></channel></rss>",
    "text": "Too many requests.\nSlow down.\nOr else.\nGoodbye.",
}
