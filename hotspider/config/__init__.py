"""YAML files and settings, as typed and validated models."""
