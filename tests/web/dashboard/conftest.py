from tests.web.stocked import empty_server, server  # noqa: F401 (fixtures)
