import shutil

import numpy as np
import pytest

from graphpae.errors import InputError
from graphpae.io.collections import is_tu, read_grouped_edges, read_tu

TU = {
    "A": "1, 2\n2, 1\n4, 3\n",
    "graph_indicator": "1\n1\n2\n2\n2\n",
    "graph_labels": "-1\n1\n",
    "node_labels": "0\n1\n1\n2\n0\n",
    "node_attributes": "0.5, 1\n1.5, 2\n2.5, 3\n3.5, 4\n4.5, 5\n",
    "edge_labels": "7\n7\n9\n",
}


def tu_folder(tmp_path, **changes):
    folder = tmp_path / "toy"
    folder.mkdir()
    for part, text in (TU | changes).items():
        if text is not None:
            (folder / f"TOY_{part}.txt").write_text(text)
    return folder


@pytest.mark.parametrize("zipped", [False, True])
def test_tu_files_give_graphs_with_types_and_labels_apart(tmp_path, zipped):
    path = tu_folder(tmp_path)
    path = shutil.make_archive(path, "zip", tmp_path, "toy") if zipped else path
    collection, labels = read_tu(path)
    nodes = collection.network.attributes
    assert is_tu(path) and labels.to_dict("list") == {"label": [-1, 1]}
    assert (collection.ids.tolist(), collection.offsets.tolist()) == (["1", "2"], [0, 2, 5])
    assert list(nodes.columns) == ["node_type", "node_value_1", "node_value_2"]
    assert nodes["node_type"].dtype == "category" and nodes.iloc[3].tolist() == [2, 3.5, 4]
    assert collection.network.adjacency.indices.tolist() == [1, 0, 3, 2]
    assert collection.edge_attributes["edge_type"].tolist() == [7, 7, 9, 9]


def test_tu_needs_only_edges_and_the_indicator(tmp_path):
    collection, labels = read_tu(tu_folder(tmp_path, **dict.fromkeys(list(TU)[2:])))
    assert labels is collection.network.attributes is collection.edge_attributes is None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"A": "1, 2\n2, 6\n4, 3\n"}, "A.txt, line 2: node ids"),
        ({"A": "1, 2\n2, 1\n2, 3\n"}, "A.txt, line 3: the edge joins two graphs"),
        ({"A": "1, 2\n2\n4, 3\n"}, "A.txt, line 2: a number is missing"),
        ({"A": "1, 2\n2, 1, 1\n4, 3\n"}, "A.txt: .*line 2"),
        ({"A": None}, "A.txt is missing"),
        ({"graph_indicator": "0\n0\n1\n1\n1\n"}, "indicator.txt, line 1"),
        ({"graph_indicator": "1\n1\n3\n3\n3\n"}, "graph 2 has no nodes"),
        ({"graph_indicator": None}, "has none"),
        ({"node_labels": "0\nx\n1\n2\n0\n"}, "node_labels.txt, line 2"),
        ({"graph_labels": "1\n"}, "1 lines for 2 graphs"),
    ],
)
def test_broken_tu_files_are_named_with_their_line(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        read_tu(tu_folder(tmp_path, **changes))


def test_other_paths_are_not_tu(tmp_path):
    (tmp_path / "a.zip").write_text("no zip")
    assert not any(map(is_tu, (tmp_path, tmp_path / "a.zip", tmp_path / "absent.zip")))


@pytest.mark.parametrize(
    ("name", "counts"), [("MUTAG", (188, 3371, 3721, 7)), ("PROTEINS", (1113, 43471, 81044, 3))]
)
def test_public_collections_have_their_published_counts(data, name, counts):
    collection, _ = read_tu(data / f"tu/{name}.zip")
    network = collection.network
    types = network.attributes["node_type"].nunique()
    assert (len(collection.ids), len(network.ids), network.adjacency.nnz // 2, types) == counts


EDGES = "Graph,source,target,kind\n07,a,b,x\n7,a,b,y\n07,b,c,z\n"


def grouped(tmp_path, edges, nodes=None, **options):
    (tmp_path / "edges.csv").write_text(edges)
    (tmp_path / "nodes.csv").write_text(nodes or "")
    return read_grouped_edges(tmp_path / "edges.csv", nodes and tmp_path / "nodes.csv", "graph", **options)


def test_node_ids_may_repeat_between_graphs_whose_rows_interleave(tmp_path):
    collection = grouped(tmp_path, EDGES)
    assert (collection.ids.tolist(), collection.offsets.tolist()) == (["07", "7"], [0, 3, 5])
    assert collection.network.adjacency.indices.tolist() == [1, 0, 2, 1, 4, 3]
    assert "".join(collection.edge_attributes["kind"]) == "xxzzyy"


def test_a_node_table_gives_features_lone_nodes_and_the_order(tmp_path, caplog):
    collection = grouped(tmp_path, EDGES, "id,graph,size\nb,7,1\nq,lone,2\na,07,3\na,7,4\nb,07,5\n")
    assert (collection.ids.tolist(), collection.offsets.tolist()) == (["7", "lone", "07"], [0, 2, 3, 6])
    np.testing.assert_array_equal(collection.network.attributes["size"], [1, 4, 2, 3, 5, np.nan])
    assert "c in 07" in caplog.text


def test_oddly_named_ends_are_the_only_other_columns_or_are_given(tmp_path):
    assert grouped(tmp_path, "graph,p,q\ng,1,01\n").offsets.tolist() == [0, 2]
    collection = grouped(tmp_path, "graph,w,p,q\ng,0.5,1,2\n", source="P", target="q")
    assert collection.edge_attributes.to_dict("list") == {"w": [0.5, 0.5]}


@pytest.mark.parametrize(
    ("edges", "nodes", "message"),
    [
        (EDGES + ",a,c,x\n", None, "edges.csv, line 5: 'Graph' is empty"),
        (EDGES + "7,a,,x\n", None, "edges.csv, line 5: 'target' is empty"),
        (EDGES, "graph,id\n7,a\n07,a\n7,a\n", "nodes.csv, lines 2 and 4"),
        (EDGES, "id,size\na,1\n", "nodes.csv has no column 'graph'"),
        ("graph,w,p,q\ng,0.5,1,2\n", None, "--source and --target"),
        ("graph,source,target\n", None, "no edges"),
    ],
)
def test_broken_grouped_tables_are_named_with_their_line(tmp_path, edges, nodes, message):
    with pytest.raises(InputError, match=message):
        grouped(tmp_path, edges, nodes)


def test_ids_that_pandas_saved_as_floats_name_the_same_nodes(tmp_path):
    (tmp_path / "edges.csv").write_text("graph,source,target\n1,1,2.0\n2,2,1.0\n")
    (tmp_path / "nodes.csv").write_text("graph,id\n1.0,1\n1.0,2\n2.0,1\n2.0,2\n")
    collection = read_grouped_edges(tmp_path / "edges.csv", tmp_path / "nodes.csv", "graph")
    assert collection.offsets.tolist() == [0, 2, 4]
    assert collection.network.adjacency.indices.tolist() == [1, 0, 3, 2]
