from hotspider.config.catalogue import load_catalogue


def test_outlines_have_the_names_titles_and_tags_of_the_bundled_sources():
    def outline(catalogue):
        return [
            (one.name, one.title, one.tags) for one in (*catalogue.lists.values(), *catalogue.sites.values())
        ]

    assert outline(load_catalogue(None, outlines=True)) == outline(load_catalogue(None)) != []
