"""Errors that a user can mend. The command prints them without a traceback."""

import difflib
from collections.abc import Iterable


class GraphPAEError(Exception):
    """Its message says where, what and the way out."""


class InputError(GraphPAEError, ValueError):
    """A file, table, graph, path or model folder cannot be used."""


class SettingError(GraphPAEError, ValueError):
    """A setting is unknown or out of range."""


class TrainingError(GraphPAEError, RuntimeError):
    """A computation did not converge."""


def suggest(name: str, known: Iterable[str]) -> str:
    """Name the nearest known spelling or, failing that, the choices."""
    choices = [str(choice) for choice in known]
    if nearest := difflib.get_close_matches(name, choices, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(choices[:40])}{', ...' if len(choices) > 40 else ''}."
