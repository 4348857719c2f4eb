"""JSON schemas for replies, in the strict form that providers accept."""

from inspect_ai.model import ResponseSchema
from inspect_ai.util import JSONSchema


def object_of(**properties: JSONSchema) -> JSONSchema:
    """An object with all of these properties, in this order, and no other."""
    return JSONSchema(
        type="object", properties=properties, required=[*properties], additionalProperties=False
    )


def reply_schema(name: str, /, **properties: JSONSchema) -> ResponseSchema:
    """A reply that is one such object."""
    return ResponseSchema(name=name, strict=True, json_schema=object_of(**properties))


def one_of(*values: str) -> JSONSchema:
    """A string from this list."""
    return JSONSchema(type="string", enum=list(values))


def short_text(characters: int) -> JSONSchema:
    """A string of at most this length."""
    return JSONSchema(type="string", maxLength=characters)
