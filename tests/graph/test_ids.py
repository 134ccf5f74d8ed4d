import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from graphpae.graph.ids import number_endpoints

SMALL = st.integers(0, 5).map(str)
IDS = [
    SMALL,
    SMALL | st.integers(-9, 10**20).map(str),
    SMALL | st.sampled_from(["00", "03", " 3", "0x3", "a"]),
]


@given(st.one_of(st.lists(st.tuples(ids, ids), max_size=12) for ids in IDS))
def test_nodes_are_numbered_as_they_appear_and_spellings_stay_apart(edges):
    frame = pd.DataFrame(edges, columns=["source", "target"], dtype="str")
    ends, ids = number_endpoints(frame["source"], frame["target"])
    cells = [cell.strip() for edge in edges for cell in edge]
    assert ids.tolist() == list(dict.fromkeys(cells))
    assert ids[ends.ravel()].tolist() == cells
