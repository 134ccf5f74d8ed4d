"""Merging a preset, a file and single settings, in that order."""

import tomllib
from collections import ChainMap
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from graphpae.config.settings import Config, Kind
from graphpae.errors import SettingError, suggest


@cache
def _tables() -> dict[str, dict[str, Any]]:
    files = resources.files("graphpae.config").joinpath("presets").iterdir()
    return {
        f"{file.name.removesuffix('.toml')}/{name}": table
        for file in sorted(files, key=str)
        for name, table in tomllib.loads(file.read_text(encoding="utf-8")).items()
    }


def preset_names() -> list[str]:
    return [name for name in _tables() if not name.startswith("methods/plain/")]  # those are only extended


def _preset(name: str) -> dict[str, Any]:
    if name not in _tables():
        raise SettingError(f"Unknown preset {name!r}. {suggest(name, preset_names())}")
    own = flatten(_tables()[name])
    if name.startswith("methods/"):
        own["method.name"] = name.split("/")[1]
    return (_preset(own.pop("extends")) if "extends" in own else {}) | own


def flatten(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn nested groups into dotted keys, such as 'train.lr'."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        name = prefix + str(key).strip().lower()
        flat |= flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def resolve(kind: Kind, preset: str | None, *overrides: Mapping[str, Any]) -> Config:
    """Apply overrides, nested or dotted, to a preset or else to their method's own recipe for `kind`."""
    changes = [flatten(override) for override in overrides]
    for change in changes:
        if "method.name" in change:
            change["method.name"] = str(change["method.name"]).strip().lower()
    merged = _preset(preset) if preset else _recipe(kind, changes)
    made_for = merged.pop("for")
    if (made_for == "nodes") != (kind == "nodes"):
        raise SettingError(
            f"The preset {preset!r} is for {made_for}, not {kind}. Leave it out, or choose another."
        )
    for override in changes:
        if override.get("method.name", own := merged.get("method.name", "graphpae")) != own:
            merged = {key: value for key, value in merged.items() if not key.startswith("method.")}
        merged |= override
    sections: dict[str, dict[str, Any]] = {}
    for key, value in merged.items():
        section, dot, name = key.partition(".")
        if not dot:
            known = flatten(resolve(kind, preset).as_dict())
            raise SettingError(f"Unknown setting {key!r}: it needs its group. {suggest(key, known)}")
        sections.setdefault(section, {})[name] = value
    return Config.of(sections)


def _recipe(kind: Kind, changes: list[dict[str, Any]]) -> dict[str, Any]:
    """The preset of the method that is named last or, if it has none, the default one."""
    name = ChainMap(*reversed(changes)).get("method.name")
    if (own := f"methods/{name}/{kind}") in _tables():
        return _preset(own)
    return _preset(f"default/{kind}")


def read_settings(path: Path) -> dict[str, Any]:
    try:
        return flatten(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise SettingError(f"{path}: {error.strerror}.") from error
    except ValueError as error:
        raise SettingError(f"{path} is not UTF-8 TOML: {error}.") from error


def parse_settings(pairs: Iterable[str]) -> dict[str, Any]:
    """Read `key=value` pairs. A value is TOML where it can be, and else text."""
    settings = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise SettingError(f"--set takes key=value, such as train.lr=0.01, not {pair!r}.")
        try:
            settings[key] = tomllib.loads(f"value = {text.lower().strip()}")["value"]
        except tomllib.TOMLDecodeError:
            settings[key] = float(text) if text.removeprefix(".").isdecimal() else text.strip()
    return flatten(settings)
