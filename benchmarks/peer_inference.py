"""From a list of SMILES to a Parquet file of vectors, through PyG: peer_inference.py IN.smi OUT.parquet."""

import sys
from pathlib import Path

import pandas as pd
import peers
import torch
from torch_geometric.loader import DataLoader
from torch_geometric.nn import global_mean_pool

smiles, preset = Path(sys.argv[1]).read_text().split(), peers.PRESETS["bace"]
model, parts = peers.MoleculeModel(preset).eval(), []
graphs = [peers.molecule_graph(one, preset.eigenvectors) for one in smiles]
with torch.no_grad():
    for batch in DataLoader(graphs, batch_size=128):
        lengths = peers.distances(batch.pos, batch.edge_index)
        atoms, _ = model.encode(
            batch.x, model.embed_bonds(batch.edge_attr), lengths, batch.edge_index, batch.scale
        )
        parts.append(global_mean_pool(atoms, batch.batch))
pd.DataFrame(torch.cat(parts).numpy(), pd.Index(smiles, name="smiles")).add_prefix("dim_").to_parquet(
    sys.argv[2]
)
