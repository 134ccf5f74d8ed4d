import json
import logging

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io as scipy_io
from scipy import sparse

from graphpae.errors import InputError
from graphpae.features.encoder import FeatureEncoder
from graphpae.graph.convert import as_network
from graphpae.graph.edges import symmetrise
from graphpae.io.network import read_network


@pytest.fixture
def case(inputs, caplog):
    caplog.set_level(logging.INFO)

    def read(number, suffix=""):
        folder = next(inputs.glob(f"{number:02}-*"))
        nodes = next(folder.glob(f"nodes{suffix}.csv"), next(folder.glob("nodes.csv"), None))
        return read_network(next(folder.glob(f"edges{suffix}.*")), nodes)

    return read


@pytest.fixture
def read(tmp_path):
    def from_text(edges, nodes=None, **options):
        (tmp_path / "edges.csv").write_text(edges, encoding="utf-8")
        (tmp_path / "nodes.csv").write_text(nodes or "", encoding="utf-8")
        return read_network(tmp_path / "edges.csv", nodes and tmp_path / "nodes.csv", **options)

    return from_text


def links(network):
    entries = network.adjacency.tocoo()
    return dict(zip(zip(*network.ids[np.array(entries.coords)], strict=True), entries.data, strict=True))


@pytest.mark.parametrize(
    ("number", "ids", "edge_count", "said"),
    [
        (1, "007 7 7.0 NA null 1e3 1000 9007199254740993 9007199254740992", 10, []),
        (2, "a b c d e f g z y", 7, ["3 isolated: a, f, g", "2 nodes without features", "z, y"]),
        (3, "a b c d e f", 6, ["Of 11 edge rows, 6 edges remain: 3 repeats", "2 self-loops"]),
        (5, "hub s1 s2 s3 t1 t2 t3 tail", 8, []),
        (7, "k1 k2 k3 k4 k5 k6", 7, ["semicolons", "decimal commas"]),
        (8, "d1 d2 d3 d4 d5", 6, ["edges.csv: header on line 3", "nodes.csv: header on line 3"]),
        (9, "10 2 33 4 500 6", 7, ["no header"]),
        (12, "=1+1 +44 -3 @dock plain", 6, []),
        (13, "left right", 1, []),
    ],
)
def test_awkward_inputs_give_their_nodes_and_edges(case, caplog, number, ids, edge_count, said):
    network = case(number)
    assert network.ids.tolist() == ids.split()
    assert symmetrise(network.adjacency).sum() == 2 * edge_count
    assert all(words in caplog.text for words in said)


def test_components_are_counted(case, caplog):
    assert case(4).ids[9:13].tolist() == ["p10", "a1", "b1", "a2"]
    assert "70 nodes, 39 edges, 31 components" in caplog.text


@pytest.mark.parametrize("number", [3, 7])
def test_awkward_files_equal_their_plain_twins(case, number):
    awkward, plain = case(number), case(number, "_plain")
    assert (symmetrise(awkward.adjacency) != symmetrise(plain.adjacency)).nnz == 0
    pd.testing.assert_frame_equal(awkward.attributes, plain.attributes)


@pytest.mark.parametrize(
    ("number", "message"), [(10, "nodes.csv, lines 3 and 6: the id 'birch'"), (11, "edges.csv, line 5")]
)
def test_refusals_name_the_file_and_line(case, number, message):
    with pytest.raises(InputError, match=message):
        case(number)


def test_data_frames_give_what_their_files_give(case, inputs):
    folder = inputs / "02-isolated-and-edge-only"
    files, frames = (
        case(2),
        as_network((pd.read_csv(folder / "edges.csv"), pd.read_csv(folder / "nodes.csv"))),
    )
    assert files.ids.tolist() == frames.ids.tolist()
    assert links(files) == links(frames)
    pd.testing.assert_frame_equal(files.attributes, frames.attributes)


@pytest.mark.parametrize(
    "edges",
    [
        "ann,bob\nbob,cy\ncy,dee\n",
        "TARGET,Source\nbob,ann\ncy,bob\ndee,cy\n",
        "boss,report\nann,bob\nbob,cy\ncy,dee\n",
        ",boss,report\n0,ann,bob\n1,bob,cy\n2,cy,dee\n",
        "source, target\nann, bob\nbob , cy\ncy, dee\n",
        ":TYPE,:START_ID(Person),:END_ID(Person)\nK,ann,bob\nK,bob,cy\nK,cy,dee\n",
        "Id,Source,Target,Type,Weight\n0,ann,bob,Directed,1\n1,bob,cy,Directed,1\n2,cy,dee,Directed,1\n",
        "ann bob {}\nbob cy {}\ncy dee {}\n",
        "% konect\nann bob 1700000000\nbob cy 1700000001\ncy dee 1700000002\n",
    ],
)
def test_endpoints_are_found(read, edges):
    assert links(read(edges)) == {("ann", "bob"): 1, ("bob", "cy"): 1, ("cy", "dee"): 1}


def test_unnamed_endpoints_are_the_columns_that_share_ids(read, caplog):
    network = read("day,giver,taker\nmon,a,b\ntue,b,c\nmon,c,d\ntue,d,a\n")
    assert network.ids.tolist() == list("abcd")
    assert "took 'giver' and 'taker'" in caplog.text


def test_a_first_row_whose_nodes_recur_only_far_below_is_an_edge(read):
    rows = "".join(f"n{n},n{n + 1}\n" for n in range(300))
    assert links(read(f"ann,bob\n{rows}n0,bob\n"))["ann", "bob"] == 1
    assert links(read(f"ann,bob\n{rows}", "id\nann\nbob\n"))["ann", "bob"] == 1


def test_weights_add_up_and_can_be_named_or_left_out(read, caplog):
    caplog.set_level(logging.INFO)
    edges = "from;to;Weight;calls\na;b;1,5;4\na;b;1;3\nb;c;0;2\n"
    assert links(read(edges)) == {("a", "b"): 2.5}
    assert "unused: calls" in caplog.text
    assert links(read(edges, weight="CALLS")) == {("a", "b"): 7, ("b", "c"): 2}
    assert links(read(edges, weight="none")) == {("a", "b"): 1, ("b", "c"): 1}
    assert links(read(edges, source="to")) == {("b", "a"): 2.5}
    assert links(read("a b {'weight': 3}\nb c {'weight': 0.5}\n")) == {("a", "b"): 3, ("b", "c"): 0.5}
    assert links(read("1 2 0.5\n2 3 4\n")) == {("1", "2"): 0.5, ("2", "3"): 4}


@pytest.mark.parametrize(
    ("edges", "nodes", "message"),
    [
        ("source,target,weight\na,b,1\nb,c,-2\n", None, "line 3: the weight '-2'"),
        ("source,target\n", None, "has no edges"),
        ("source\na\nb\n", None, "needs a source and a target"),
        (",a,b,c\na,0,1,0\nb,1,0,1\nc,0,1,0\n", None, "adjacency matrix"),
        ("target,weight\na,1\nb,2\n", None, "needs a source and a target"),
        ("source,target\na,b\n", "id,n\na,1\n,2\n", "line 3: 'id' is empty"),
        ("source,target\na,b\n", "size,n\n1.5,1\n1.5,2\n", "No column"),
    ],
)
def test_unusable_tables_are_refused(read, edges, nodes, message):
    with pytest.raises(InputError, match=message):
        read(edges, nodes)


@pytest.mark.parametrize(
    "nodes",
    [
        "id,size,new_id\n1,5,2\n2,6,01\n3,7,0\n",
        "size,person\n5,2\n6,01\n7,0\n",
        "personId:ID(Person),size:int,:LABEL\n2,5,P\n01,6,P\n0,7,P\n",
        "id,size\n2,5\n01,6\n0,7\nTotal,18\n",
    ],
)
def test_the_id_column_is_the_one_that_matches_the_endpoints(read, nodes):
    network = read("source,target\n0,01\n01,2\n", nodes)
    assert network.ids.tolist() == ["2", "01", "0"]
    assert network.attributes["size"].tolist() == [5, 6, 7]


def test_a_node_that_is_only_called_total_stays(read):
    assert read("source,target\nbp,eni\n", "id,size\nbp,5\neni,6\nTotal,7\n").ids[-1] == "Total"


@pytest.mark.parametrize(
    "nodes",
    ["city\nLas Vegas\nEl Paso\nSan Jose\n", "city,2019,2020\nLas Vegas,1,2\nEl Paso,3,4\nSan Jose,5,6\n"],
)
def test_headers_without_a_known_name_are_found(read, nodes):
    assert read("from,to\nEl Paso,San Jose\n", nodes).ids.tolist() == ["Las Vegas", "El Paso", "San Jose"]


def test_a_table_without_ids_is_matched_by_row_number(read):
    network = read("source,target\n2,1\n1,0\n", "size,rate\n1,0.5\n1,0.25\n2,0.1\n")
    assert network.ids.tolist() == ["0", "1", "2"]
    assert list(network.attributes) == ["size", "rate"]


def test_ids_match_across_accent_spellings_and_formula_guards(read):
    network = read("source,target\nZo\u00eb,=a\n", "id,n\nZoe\u0308,1\n'=a,2\n")
    assert links(network) == {("Zoe\u0308", "=a"): 1}


def test_no_matching_id_is_said_loudly(read, caplog):
    assert read("source,target\n1,2\n", "id,n\n001,1\n002,2\n").ids.tolist() == ["001", "002", "1", "2"]
    assert "NO id" in caplog.text


@pytest.mark.parametrize(("name", "write"), [("g.graphml", nx.write_graphml), ("g.gexf.gz", nx.write_gexf)])
def test_graph_files_bring_attributes_weights_and_direction(tmp_path, name, write):
    graph = nx.DiGraph([("007", "b", {"weight": 2.5}), ("b", "c", {"weight": 1.0})])
    nx.set_node_attributes(graph, {"007": 1.5, "b": 2.5, "c": 4.0}, "size")
    write(graph, tmp_path / name)
    network = read_network(tmp_path / name)
    assert network.directed
    assert links(network) == {("007", "b"): 2.5, ("b", "c"): 1}
    assert network.attributes["size"].tolist() == [1.5, 2.5, 4]


def test_matrix_files_are_matched_by_row(tmp_path):
    scipy_io.mmwrite(tmp_path / "g.mtx", sparse.coo_array(([2.0], ([0], [1])), shape=(3, 3)))
    sparse.save_npz(tmp_path / "x.npz", sparse.csr_array(np.eye(3)))
    network = read_network(tmp_path / "g.mtx", tmp_path / "x.npz")
    assert links(network) == {("1", "2"): 2}
    assert network.attributes.toarray().tolist() == np.eye(3).tolist()
    (tmp_path / "n.csv").write_text("id,size\n2,7\n0,5\n1,6\n")
    assert links(read_network(tmp_path / "g.mtx", tmp_path / "n.csv")) == {("0", "1"): 2}
    np.save(tmp_path / "x.npy", np.eye(4))
    with pytest.raises(InputError, match="4 rows"):
        read_network(tmp_path / "g.mtx", tmp_path / "x.npy")


@pytest.mark.parametrize("name", ["x.json", "x.npy", "x.npz", "ids.npz"])
def test_a_feature_file_joins_a_node_table(tmp_path, read, name):
    matrix = np.array([[1.0, 1.0], [0.0, 1.0]])
    (tmp_path / "x.json").write_text(json.dumps({"a": [9], "b": [4, 9, 9]}))
    np.save(tmp_path / "x.npy", matrix)
    sparse.save_npz(tmp_path / "x.npz", sparse.csr_array(matrix))
    np.savez(tmp_path / "ids.npz", ids=["a", "b"], embeddings=matrix[::-1])
    network = read("source,target\na,b\nb,c\n", "id,label\nb,x\na,y\n", features=tmp_path / name)
    features = FeatureEncoder.fit(network.attributes).transform(network.attributes, 3)
    assert features[:2, 0].tolist() == [1, 0]
    assert np.isfinite(features).all()


def test_twitch_is_joined_on_new_id(data):
    folder = data / "twitch_engb"
    network = read_network(
        folder / "ENGB_edges.csv", folder / "ENGB_target.csv", features=folder / "ENGB_features.json"
    )
    assert (len(network.ids), network.ids[0], network.adjacency.nnz) == (7126, "2299", 35_324)
    encoder = FeatureEncoder.fit(network.attributes, ["mature"])
    assert encoder.transform(network.attributes, 7126).shape == (7126, 2545 + 3)


@pytest.mark.parametrize(
    ("edges", "nodes", "ids"),
    [
        ("source,target\n1,2.0\n2,3.0\n", None, "1 2 3"),
        ("source,target\n1.0,2.0\n2.0,3.0\n", "id,n\n1,5\n2,6\n3,8\n", "1 2 3"),
        ("source,target\n1,2\n2,3\n", "id,n\n1.0,5\n2.0,6\n3.0,8\n", "1.0 2.0 3.0"),
    ],
)
def test_ids_that_pandas_saved_as_floats_still_match(read, edges, nodes, ids):
    network = read(edges, nodes)
    assert network.ids.tolist() == ids.split()
    assert network.adjacency.toarray().tolist() == [[0, 1, 0], [0, 0, 1], [0, 0, 0]]


def test_long_ids_in_a_parquet_column_of_floats_keep_their_digits(tmp_path):
    pd.DataFrame({"source": [12345678901], "target": [12345678902.0]}).to_parquet(tmp_path / "e.parquet")
    assert read_network(tmp_path / "e.parquet").ids.tolist() == ["12345678901", "12345678902"]


def test_ids_that_a_spreadsheet_rounded_are_reported(read, caplog):
    read("source,target\n1.23457E+15,a\n")
    assert "rounded long ids (1.23457E+15)" in caplog.text


@pytest.mark.parametrize("header", ["userId,movieId", ":START_ID(Person),:END_ID(City)"])
def test_two_kinds_of_node_are_not_merged_by_their_ids(read, header, caplog):
    assert read(f"{header}\n1,8\n2,8\n").ids.tolist() == ["1", "8", "2"]
    with pytest.raises(InputError, match=r"two kinds of thing, but share ids \(2\)"):
        read(f"{header}\n1,2\n2,3\n")
    source, target = header.split(",")
    assert len(read(f"{header}\n1,2\n2,3\n", source=source, target=target).ids) == 3
    assert "two kinds" in caplog.text


@pytest.mark.parametrize(
    ("header", "directed"),
    [("citing,cited", True), ("Parent ID,Child ID", True), ("user_id,friend_id", None)],
)
def test_column_names_can_declare_a_direction(read, header, directed):
    assert read(f"{header}\n1,2\n2,3\n").directed is directed


def test_json_that_pandas_saved_by_column_is_a_node_table(read, tmp_path):
    read("source,target\na,b\n")
    pd.DataFrame({"id": ["b", "a"], "size": [4, 9]}).to_json(tmp_path / "nodes.json")
    network = read_network(tmp_path / "edges.csv", tmp_path / "nodes.json")
    assert dict(zip(network.ids, network.attributes["size"], strict=True)) == {"b": 4, "a": 9}
