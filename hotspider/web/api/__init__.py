"""The REST API, feeds and metrics."""

from fastapi import APIRouter

router = APIRouter()
