"""The names of the data sets, with their size, source and credit. Imports nothing heavy."""

from typing import NamedTuple

from graphpae.errors import InputError, suggest


class Entry(NamedTuple):
    """`size` counts nodes, molecules or graphs; `download_size` does so where the download differs."""

    name: str
    kind: str
    size: int
    metric: str
    source: str
    credit: str
    download_size: int | None = None


_WIKIPEDIA = "Rozemberczki, Allen and Sarkar 2021; Pei et al. 2020"
_WEBKB = "Craven et al. 1998; Pei et al. 2020"
_PLATONOV = "Platonov et al. 2023"
_FACEBOOK100 = "Traud, Mucha and Porter 2012; Lim et al. 2021"
_MUSAE = "Rozemberczki, Allen and Sarkar 2021"

_ENTRIES = (
    Entry("chameleon", "nodes", 2277, "accuracy", "Geom-GCN", _WIKIPEDIA),
    Entry("squirrel", "nodes", 5201, "accuracy", "Geom-GCN", _WIKIPEDIA),
    Entry("actor", "nodes", 7600, "accuracy", "Geom-GCN", "Tang et al. 2009; Pei et al. 2020"),
    Entry("texas", "nodes", 183, "accuracy", "Geom-GCN", _WEBKB),
    Entry("wisconsin", "nodes", 251, "accuracy", "Geom-GCN", _WEBKB),
    Entry("chameleon_filtered", "nodes", 890, "accuracy", "Yandex Research", _PLATONOV),
    Entry("squirrel_filtered", "nodes", 2223, "accuracy", "Yandex Research", _PLATONOV),
    Entry("minesweeper", "nodes", 10000, "roc_auc", "Yandex Research", _PLATONOV),
    Entry("cora", "nodes", 2708, "accuracy", "Planetoid", "McCallum et al. 2000; Yang et al. 2016"),
    Entry("citeseer", "nodes", 3327, "accuracy", "Planetoid", "Giles et al. 1998; Yang et al. 2016"),
    Entry("blogcatalog", "nodes", 5196, "accuracy", "AANE", "Huang, Li and Hu 2017"),
    Entry("reed98", "nodes", 962, "roc_auc", "LINKX", _FACEBOOK100),
    Entry("amherst41", "nodes", 2235, "roc_auc", "LINKX", _FACEBOOK100),
    Entry("cornell5", "nodes", 18660, "roc_auc", "LINKX", _FACEBOOK100),
    Entry("penn94", "nodes", 41554, "accuracy", "LINKX", _FACEBOOK100),
    Entry("arxiv-year", "nodes", 169343, "accuracy", "OGB, LINKX", "Hu et al. 2020; Lim et al. 2021"),
    Entry("twitch_engb", "nodes", 7126, "roc_auc", "MUSAE", _MUSAE),
    Entry("facebook_pages", "nodes", 22470, "accuracy", "MUSAE", _MUSAE),
    Entry("lastfm_asia", "nodes", 7624, "accuracy", "FEATHER", "Rozemberczki and Sarkar 2020"),
    Entry("esol", "molecules", 1128, "rmse", "OGB", "Delaney 2004; Hu et al. 2020"),
    Entry("freesolv", "molecules", 642, "rmse", "OGB", "Mobley and Guthrie 2014; Hu et al. 2020"),
    Entry("lipo", "molecules", 4200, "rmse", "MoleculeNet", "AstraZeneca, through ChEMBL; Wu et al. 2018"),
    Entry("bace", "molecules", 1513, "roc_auc", "OGB", "Subramanian et al. 2016; Hu et al. 2020"),
    Entry("bbbp", "molecules", 2039, "roc_auc", "OGB", "Martins et al. 2012; Hu et al. 2020"),
    Entry("clintox", "molecules", 1484, "roc_auc", "MoleculeNet", "SWEETLEAD and AACT; Wu et al. 2018"),
    Entry("tox21", "molecules", 7831, "roc_auc", "MoleculeNet", "NIH NCATS 2014; Wu et al. 2018"),
    Entry(
        "hiv", "molecules", 41127, "roc_auc", "MoleculeNet", "NCI DTP AIDS Antiviral Screen; Wu et al. 2018"
    ),
    Entry("qm9", "molecules", 130831, "mae", "MoleculeNet", "Ramakrishnan et al. 2014", 133885),
    Entry(
        "zinc250k",
        "molecules",
        249456,
        "mae",
        "ZINC",
        "Irwin et al. 2012; Gómez-Bombarelli et al. 2018",
        249455,
    ),
    Entry("mutag", "graphs", 188, "accuracy", "TUDataset", "Debnath et al. 1991; Morris et al. 2020"),
    Entry("proteins", "graphs", 1113, "accuracy", "TUDataset", "Dobson and Doig 2003; Borgwardt et al. 2005"),
)
CATALOGUE = {entry.name: entry for entry in _ENTRIES}


def find_entry(name: str) -> Entry:
    """Look a name up; letter case does not matter, and `-` equals `_`."""
    wanted = name.strip().lower().replace("-", "_")
    for entry in _ENTRIES:
        if entry.name.replace("-", "_") == wanted:
            return entry
    raise InputError(f"Unknown data set {name!r}. {suggest(wanted, CATALOGUE)}")
