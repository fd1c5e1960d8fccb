"""Item pipelines: the one way by which entries and pages reach storage."""
