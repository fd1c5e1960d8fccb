"""Joins Chinese and English stories by their meaning."""
