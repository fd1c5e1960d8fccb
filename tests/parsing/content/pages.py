"""Pages of the usual kinds, inside the usual menus."""

SENTENCES = (
    "The harbour reopened on Monday, after divers had cleared the last of the wreck from its mouth.",
    "Fishermen said that the closure had cost them a third of the season, and asked the council for help.",
    "A report on the accident is due in spring, and the pilots' union has already disputed its first draft.",
    "Until then, ships over ninety metres long may enter only by day, and only with a tug beside them.",
)
PARAGRAPHS = [" ".join(SENTENCES[at:] + SENTENCES[:at]) for at in range(4)]
STORY = "".join(f"<p>{paragraph}</p>" for paragraph in PARAGRAPHS)


def links(word, count=12):
    return (
        "<ul>"
        + "".join(f"<li><a href=/{word}/{n}>{word} number {n}</a></li>" for n in range(count))
        + "</ul>"
    )


def framed(main, title="Harbour reopens"):
    return f"""<title>{title} | The Selwin Post</title>
    <header class=site-header><a href=/>The Selwin Post</a><nav>{links("Section")}</nav></header>
    <div class=page><div class=content><h1>{title}</h1>{main}</div>
    <div class=sidebar><h3>Recent posts</h3>{links("Recent")}</div></div>
    <footer>{links("Legal")}<p>© 2026 The Selwin Post. All rights reserved.</p></footer>"""
