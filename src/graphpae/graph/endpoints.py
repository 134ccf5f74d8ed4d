"""Which two columns of a table are the ends of its edges, and what their names say."""

import logging
import re
from itertools import combinations

from graphpae.errors import InputError
from graphpae.graph.ids import as_text
from graphpae.graph.table import Table, find_name, is_row_counter, name_key

logger = logging.getLogger(__name__)

_ONE_WAY = [("sender", "receiver"), ("sender", "recipient"), ("citing", "cited"), ("parent", "child")]
_ONE_WAY += [("follower", "followee"), ("follower", "followed"), ("caller", "callee"), ("payer", "payee")]
_ENDS = [("source", "target"), ("from", "to"), ("src", "dst"), ("src", "dest"), ("src", "tgt")]
_ENDS += [("source", "destination"), ("origin", "destination"), *_ONE_WAY]
_ENDPOINT_PAIRS = (
    *((left + tail, right + tail) for tail in ("", "id", "node", "nodeid") for left, right in _ENDS),
    *((stem + a, stem + b) for stem in ("node", "id", "nodeid") for a, b in ("12", "ab")),
    *(("startid", "endid"), ("startnode", "endnode"), ("u", "v"), ("head", "tail")),
)
WEIGHT_NAMES = ("weight", "weights", "edge_weight")
EDGE_HEADER_NAMES = (*(name for pair in _ENDPOINT_PAIRS for name in pair if len(name) > 1), *WEIGHT_NAMES)
_PEOPLE = ("user", "customer", "client", "author", "student", "actor")
_THINGS = ("item", "product", "movie", "film", "book", "song", "track", "article", "paper", "course", "game")


def named_endpoints(names: list[str]) -> tuple[str, str] | None:
    """Find the source and target columns by their usual names."""
    plain = {re.sub(r"^\w*(:(START|END)_ID).*", r"\1", name): name for name in names[:1000]}
    for pair in _ENDPOINT_PAIRS:
        source, target = (find_name([name], plain) for name in pair)
        if source and target:
            return plain[source], plain[target]
    return (plain["_start"], plain["_end"]) if {"_start", "_end"} <= plain.keys() else None


def names_a_direction(source: str, target: str) -> bool:
    """Tell names such as `citing` and `cited`. Nothing else sets a hierarchy apart from a sorted list."""
    return (_stem(source), _stem(target)) in {*_ONE_WAY, *(pair[::-1] for pair in _ONE_WAY)}


def name_two_kinds(source: str, target: str) -> bool:
    """Tell names of things that are numbered apart: `user_id` and `item_id`, or two of Neo4j's id spaces."""
    spaces = {space for name in (source, target) for space in re.findall(r"_ID\((.+)\)", name)}
    stems = {_stem(source), _stem(target)}
    return len(spaces) == 2 or not (stems.isdisjoint(_PEOPLE) or stems.isdisjoint(_THINGS))


def _stem(name: str) -> str:
    return re.sub("(node)?(id)?$", "", name_key(name), count=1)


def find_endpoints(table: Table, source: str | None, target: str | None) -> tuple[str, str]:
    names = list(table.frame.columns)
    if len(names) < 2:
        raise InputError(
            f"{table.place(0)}: found one column, but an edge needs a source and a target. "
            "Separate them by a comma, a semicolon, a tab or a space."
        )
    given = [table.column(name) for name in (source, target) if name is not None]
    if len(given) == 2:
        if given[0] == given[1]:
            raise InputError(f"The source and the target are both {given[0]!r}. Name two columns.")
        return given[0], given[1]
    pair = named_endpoints(names)
    if pair is None or not set(given) <= set(pair):
        pair = _likely_endpoints(table, given)
    if given and given[0] != pair[source is None]:
        return pair[1], pair[0]
    return pair


def _likely_endpoints(table: Table, given: list[str]) -> tuple[str, str]:
    frame = table.frame
    names = list(frame.columns)
    is_square = len(names) > 3 and len(frame) in (len(names), len(names) - 1)
    if is_square and (not table.has_header or as_text(frame[names[0]]).tolist() == names[1:]):
        raise InputError(f"{table.name} looks like an adjacency matrix. List its edges, or save it as .npy.")
    if len(names) == 2 and (weight := table.find(*WEIGHT_NAMES)):
        raise InputError(f"{table.name} has one column beside {weight!r}. It needs a source and a target.")
    if table.has_header:
        extra = {table.find("edge_id", "id"), table.find(*WEIGHT_NAMES)}
        likely = [name for name in names if name not in extra and not is_row_counter(name)]
        names = likely if len(likely) >= 2 else names
    names = [*given, *(name for name in names[:12] if name not in given)]
    if len(names) == 2 or not table.has_header:
        return names[0], names[1]
    # The two ends draw on the same ids. Where none do, as with buyers and goods, take the first two.
    values = {name: set(as_text(frame[name].iloc[:50_000]).dropna()) for name in names}
    pairs = [pair for pair in combinations(names, 2) if set(given) <= set(pair)]
    shared = {(a, b): len(values[a] & values[b]) for a, b in pairs}
    shared = {(a, b): n for (a, b), n in shared.items() if n > 2 and n > 0.3 * len(values[a] | values[b])}
    pair = pairs[0] if pairs[0] in shared else max(shared, key=shared.__getitem__, default=pairs[0])
    logger.warning("%s: took %r and %r as the ends; if wrong, pass --source and --target.", table.name, *pair)
    return pair
