"""Validated, immutable settings, with errors that name the file, the key and the remedy."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, ClassVar, Self

import jax
import pydantic
from pydantic import BeforeValidator, Field

from lowgate.errors import InputError, unknown_name

# Squares and products of settings must stay finite in float32.
LARGEST = 1e9


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"expected a number, not {str(value).lower()}")
    return value


Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST), BeforeValidator(_refuse_boolean)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Whole = Annotated[int, Field(ge=0), BeforeValidator(_refuse_boolean)]
Count = Annotated[Whole, Field(ge=1)]


def one_of(kind: str, names: Callable[[], Iterable[str]]) -> BeforeValidator:
    """Accept one of some names, in any letter case."""

    def check(value: Any) -> str:
        if not isinstance(value, str) or value.lower() not in names():
            raise ValueError(unknown_name(kind, value, names()))
        return value.lower()

    return BeforeValidator(check)


def about(meaning: str) -> Any:
    """What an editor shows for a key, through the JSON Schema."""
    return Field(description=meaning)


AS_TRUE, AS_TEXT = {"const": True}, {"type": "string"}
AS_TRIPLE = {"type": "array", "items": {"type": "number"}, "minItems": 3, "maxItems": 3}


class Settings(pydantic.BaseModel):
    """A section of a settings file."""

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True, defer_build=True
    )

    short_forms: ClassVar[tuple[dict[str, Any], ...]] = ()  # as the JSON Schema has them

    @pydantic.model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        data = cls.expand_shorthand(data)
        if isinstance(data, dict):
            keys = [name for name, field in cls.model_fields.items() if not field.exclude]
            for key in data:
                if key not in keys:
                    raise ValueError(unknown_name("key", key, keys))
        return data

    @classmethod
    def expand_shorthand(cls, data: Any) -> Any:
        """Turn a section's short form, if it has one, into its keys."""
        return data

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> Any:
        found = handler(schema)
        return {"anyOf": [found, *cls.short_forms]} if cls.short_forms else found

    @classmethod
    def from_data(cls, data: Any, source: str) -> Self:
        """Validate plain data; `source` names its origin in errors."""
        try:
            return cls.model_validate(data)
        except pydantic.ValidationError as error:
            raise InputError(f"{source}: {_describe(error.errors()[0])}") from None

    def to_data(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class TracedSettings(Settings):
    """Settings that are also a JAX pytree.

    Real numbers are leaves, so a compiled function takes new values without compiling again.
    Whole numbers, flags, names and absent sections are part of the static structure.
    """

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        def flatten(settings: TracedSettings) -> tuple[Any, Any]:
            values = {name: getattr(settings, name) for name in cls.model_fields}
            static = {key: value for key, value in values.items() if isinstance(value, int | str)}
            traced = {key: value for key, value in values.items() if key not in static}
            return tuple(traced.values()), (tuple(traced), tuple(static.items()))

        def unflatten(structure: Any, leaves: Any) -> TracedSettings:
            names, static = structure
            return cls.model_construct(**dict(zip(names, leaves, strict=True)), **dict(static))

        jax.tree_util.register_pytree_node(cls, flatten, unflatten)


@jax.tree_util.register_pytree_node_class
class FrozenDict(dict[str, Any]):
    """Named values in a settings object, which must stay hashable. It is a pytree, in order."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.items()))

    def tree_flatten(self) -> tuple[tuple[Any, ...], tuple[str, ...]]:
        return tuple(self.values()), tuple(self)

    @classmethod
    def tree_unflatten(cls, names: tuple[str, ...], values: Iterable[Any]) -> Self:
        return cls(zip(names, values, strict=True))


def _describe(error: Any) -> str:
    key = ".".join(str(part) for part in error["loc"])
    if error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    elif error["type"] == "missing":
        problem = "this key is required; add it"
    elif error["type"] == "model_type":
        problem = f"expected a section of `key: value` lines, not {error['input']!r:.60}"
    else:
        problem = f"{error['msg'].replace('Input should', 'must')}, not {error['input']!r:.60}"
    return f"{key}: {problem}" if key else problem
