"""The plot of a signal's frequencies under each corruption."""

import pandas as pd
from matplotlib.figure import Figure


def bands_figure(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    sizes, changes = figure.subplots(1, 2)
    middles = (table["from"] + table["to"]) / 2
    for name, values in table.loc[:, "clean":].items():
        style = {"color": "black"} if name == "clean" else {}
        sizes.plot(middles, values, marker=".", label=str(name).replace("_", " "), **style)
        changes.plot(middles, (values - table["clean"]).abs(), marker=".", **style)
    sizes.set(xlabel="Laplacian eigenvalue", ylabel="magnitude of $U^T X$")
    changes.set(xlabel="Laplacian eigenvalue", ylabel="change from the clean signal")
    sizes.legend(frameon=False)
    return figure
