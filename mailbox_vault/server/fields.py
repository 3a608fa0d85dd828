"""What request models are made of: the types of their fields, and one wording for all faults."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any, Literal, Self, get_type_hints

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    GetPydanticSchema,
    ValidationError,
    WithJsonSchema,
)
from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema

from mailbox_vault.core.errors import InvalidError
from mailbox_vault.core.text import clip, one_line, utf16_length, well_formed

Json = dict[str, Any]

_MUST_BE_NONEMPTY = "is required and must be a non-empty string"
_TYPE_NAMES = {
    "string": "a string",
    "boolean": "true or false",
    "integer": "a number",
    "number": "a number",
    "object": "a JSON object",
}


class RequestModel(BaseModel):
    """A JSON object. `null` counts as an absent number or switch, but is refused for a string."""

    model_config = ConfigDict(strict=True, frozen=True, defer_build=True, alias_generator=to_camel)

    @classmethod
    def read(cls, data: object, what: str = "the request body") -> Self:
        """Validate parsed JSON. The error names the first field at fault."""
        if not isinstance(data, dict):
            raise InvalidError(f"{what} must be a JSON object.")
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            fault = error.errors()[0]
            name, *path_inside = fault["loc"]
            schema = cls.input_schema()["properties"][name]
            if path_inside:
                schema = schema.get("items", schema)
            raise field_error(str(name), _describe_fault(dict(fault), schema)) from None

    @classmethod
    @cache
    def input_schema(cls) -> Json:
        """The `properties` and `required` of the model's JSON schema."""
        schema = cls.model_json_schema(schema_generator=_PlainSchema)
        return {"properties": schema["properties"], "required": schema.get("required", [])}


def model_of(handler: Callable[..., object]) -> type[RequestModel]:
    """The type of a handler's parameter `request`, or the empty model if it has none."""
    model: type[RequestModel] = get_type_hints(handler).get("request", RequestModel)
    return model


class _PlainSchema(GenerateJsonSchema):
    """Leaves out titles, defaults and `null`, so that every host reads it, for few tokens."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Json:
        return self.generate_inner(schema["schema"])


def _describe_fault(fault: Json, schema: Json) -> str:
    """Word one of pydantic's errors as the rest of a sentence that begins with the field."""
    kind = fault["type"]
    context = fault.get("ctx", {})
    choices = schema.get("anyOf", [schema])[0].get("enum")
    if choices:
        return f"must be one of: {', '.join(choices)}"
    if kind == "value_error":
        return str(context["error"])
    if "ge" in context:
        return f"must be at least {context['ge']}"
    if "le" in context:
        return f"must be at most {context['le']}"
    if schema["type"] == "integer" and (kind == "missing" or fault["input"] is None):
        return f"is required and must be an integer of at least {schema['minimum']}"
    if schema["type"] == "string" and kind == "missing":
        return _MUST_BE_NONEMPTY
    if kind == "int_type" and isinstance(fault["input"], float):
        return "must be an integer"
    if schema["type"] == "array":
        return f"must be an array of {schema.get('minItems', 0)} to {schema['maxItems']} items"
    return f"must be {_TYPE_NAMES[schema['type']]}"


def field_error(name: str, problem: str) -> InvalidError:
    return InvalidError(f'field "{name}" {problem}.')


def excerpt(text: str) -> str:
    """The start of a caller's text on one line, for quoting in an error."""
    return clip(one_line(text[:200]), 80)


def refuse_unknown(data: Json, known: Collection[str]) -> None:
    unknown = data.keys() - known
    if unknown:
        raise field_error(excerpt(unknown.pop()), f"is unknown. Use: {', '.join(known)}")


def refuse_nulls(data: Json) -> None:
    for name, value in data.items():
        if value is None:
            raise field_error(excerpt(name), "cannot be null. Leave it out instead")


def without_nulls(data: Json) -> Json:
    return {name: value for name, value in data.items() if value is not None}


def require_text(name: str, text: str | None) -> str:
    """Refuse an absent or blank value, of a field that only some callers may leave out."""
    try:
        return _check_nonblank(_check_nonempty(text or ""))
    except ValueError as error:
        raise field_error(name, str(error)) from None


def parse_iso_time(text: str) -> datetime | None:
    """The time in UTC, which is also assumed where no zone is given. None if it is no time."""
    try:
        time = datetime.fromisoformat(text.strip())
        if time.tzinfo:
            return time.astimezone(UTC)
        return time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def _check_nonempty(text: str) -> str:
    if not text:
        raise ValueError(_MUST_BE_NONEMPTY)
    return text


def _check_nonblank(text: str) -> str:
    if not text.strip():
        raise ValueError("is required and must not be blank")
    return text


def _to_time(text: str) -> datetime:
    time = parse_iso_time(text)
    if not time:
        raise ValueError("must be an ISO 8601 date or time, such as 2026-04-13T09:00:00Z")
    return time


def _to_int_if_whole(number: object) -> object:
    """JSON may spell the integer 2 as `2.0`."""
    if isinstance(number, float) and number.is_integer():
        return int(number)
    return number


def max_length(limit: int) -> AfterValidator:
    """Limit a text's length, in UTF-16 units as JavaScript counts it."""

    def check(text: str) -> str:
        if utf16_length(text) > limit:
            raise ValueError(f"must be at most {limit} characters")
        return text

    return AfterValidator(check)


def validated_as(annotation: object) -> GetPydanticSchema:
    """Validate a field as this type instead of its declared one.

    So a field can have the default `None` and still refuse `null`.
    """
    return GetPydanticSchema(lambda _declared, build_schema: build_schema(annotation))


def one_of(choices: Sequence[str]) -> GetPydanticSchema:
    return validated_as(Literal[tuple(choices)])


def int_between(least: int, most: int | None = None) -> GetPydanticSchema:
    """An integer within these bounds, or `null`."""
    integer = Annotated[int, Field(ge=least, le=most), BeforeValidator(_to_int_if_whole)]
    return validated_as(integer | None)


_String = Annotated[str, AfterValidator(well_formed)]
Nonempty = Annotated[_String, AfterValidator(_check_nonempty)]
Nonblank = Annotated[Nonempty, AfterValidator(_check_nonblank)]
Positive = Annotated[int, Field(ge=1), BeforeValidator(_to_int_if_whole)]
Number = Annotated[float, validated_as(int | FiniteFloat), WithJsonSchema({"type": "number"})]

# For fields that may be left out.
Text = Annotated[str | None, validated_as(_String)]
Name = Annotated[str | None, validated_as(Nonblank)]
Time = Annotated[datetime | None, validated_as(Annotated[_String, AfterValidator(_to_time)])]
Count = Annotated[int | None, int_between(0)]
