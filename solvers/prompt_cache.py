"""Providers' prompt caches: the count of what they read and wrote."""

from typing import Any

from inspect_ai.model import ModelUsage

CACHED = "_cached"
"""The key of a sample's metadata that holds, for each role, the input tokens `read` and `written`."""


def count_cached(metadata: dict[str, Any], role: str, usage: ModelUsage | None) -> None:
    """Add a call's cached tokens to its sample's metadata, since they have prices of their own."""
    if usage and (usage.input_tokens_cache_read or usage.input_tokens_cache_write):
        cached = metadata.setdefault(CACHED, {}).setdefault(role, {"read": 0, "written": 0})
        cached["read"] += usage.input_tokens_cache_read or 0
        cached["written"] += usage.input_tokens_cache_write or 0
