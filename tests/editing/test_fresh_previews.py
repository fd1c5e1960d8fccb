from tests.lists.crawls import configure, hot_list


def test_a_preview_reuses_a_response_until_a_crawl_has_seen_a_newer_one(project, start, serve):
    site = serve({"/": hot_list("First")})
    text = configure(project, "news", site.url).read_text()
    server = start(allow_private=True)

    def titles():
        return [entry["title"] for entry in server.preview(text).json()["entries"]]

    assert titles() == ["First"]
    site.routes["/"] = hot_list("Second")
    assert titles() == ["First"]
    project.crawl_here("news")
    assert titles() == ["Second"]
