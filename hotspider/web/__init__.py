"""The dashboard, the REST API and the YQL endpoint."""
