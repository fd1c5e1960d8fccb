"""Generated clients are named after the OpenAPI document's operation ids and schemas, so these are public."""

OPERATIONS = """
    list_alerts_api_v1_alerts_get list_boards_api_v1_boards_get get_board_api_v1_boards__source__get
    list_events_api_v1_events_get get_event_api_v1_events__id__get search_history_api_v1_history_get
    get_history_api_v1_history__id__get list_keywords_api_v1_keywords_get list_pages_api_v1_pages_get
    get_page_api_v1_pages__id__get list_sources_api_v1_sources_get list_status_api_v1_status_get
    board_feed_feeds_boards__source__atom_get events_feed_feeds_events_atom_get
    watch_feed_feeds_watches__name__atom_get metrics_metrics_get yql_v1_public_yql_get
"""
SCHEMAS = """
    Alert Arrival Board BoardEntry Change EntryHistory EntrySummary Event HTTPValidationError Health Keyword
    Movement PageSummary Point Slice_Alert_ Slice_Board_ Slice_EntrySummary_ Slice_Event_ Slice_Health_
    Slice_Keyword_ Slice_PageSummary_ Slice_SourceSummary_ SourceSummary Story ValidationError WholePage
"""


def test_released_operation_ids_and_schema_names_remain(server):
    document = server.get("/openapi.json").json()
    operations = {one["operationId"] for route in document["paths"].values() for one in route.values()}
    assert set(OPERATIONS.split()) <= operations
    assert set(SCHEMAS.split()) <= set(document["components"]["schemas"])
