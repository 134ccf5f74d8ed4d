"""A group of settings that checks its own types and ranges."""

import math
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self

from graphpae.errors import SettingError, suggest

Rule = tuple[str, Callable[[Any], bool]]

POSITIVE: Rule = ("above 0", lambda value: value > 0)
NOT_NEGATIVE: Rule = ("0 or more", lambda value: value >= 0)
SHARE: Rule = ("from 0 to 1", lambda value: 0 <= value <= 1)
RATE: Rule = ("at least 0 and below 1", lambda value: 0 <= value < 1)
SWITCH: Rule = ("true or false", lambda value: True)

_KINDS: dict[type, tuple[str, type]] = {
    int: ("a whole number ", numbers.Integral),
    float: ("a number ", numbers.Real),
    bool: ("", bool),
    str: ("", str),
}


def between(low: float, high: float) -> Rule:
    return f"from {low:,} to {high:,}", lambda value: low <= value <= high


def one_of(*choices: str) -> Rule:
    return "one of " + ", ".join(map(repr, choices)), lambda value: value in choices


def setting(default: Any, rule: Rule, meaning: str) -> Any:
    """Declare a setting, which has the type of its default."""
    return field(default=default, metadata={"rule": rule, "meaning": meaning})


@dataclass(frozen=True)
class Section:
    section: ClassVar[str]

    def __post_init__(self) -> None:
        for spec in fields(self):
            kind: type = type(spec.default)
            value = getattr(self, spec.name)
            value = value.strip().lower() if isinstance(value, str) else value
            (noun, accepted), (limits, holds) = _KINDS[kind], spec.metadata["rule"]
            typed = isinstance(value, accepted) and isinstance(value, bool) == (kind is bool)
            if not typed or not holds(value) or value == math.inf:
                raise SettingError(f"'{self.section}.{spec.name}' must be {noun}{limits}, not {value!r}.")
            object.__setattr__(self, spec.name, kind(value))  # NumPy scalars come from grid searches

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        known = [f"{cls.section}.{spec.name}" for spec in fields(cls)]
        for name in (f"{cls.section}.{key}" for key in values):
            if name not in known:
                raise SettingError(f"Unknown setting {name!r}. {suggest(name, known)}")
        return cls(**values)
