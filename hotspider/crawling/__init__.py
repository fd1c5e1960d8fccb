"""The steps of a visit to a list or to a site's page. The spiders run them."""
