"""Draw the README's picture: python docs/write_picture.py"""

from pathlib import Path

from matplotlib.figure import Figure
from sklearn.decomposition import TruncatedSVD
from sklearn.manifold import TSNE
from sklearn.preprocessing import normalize

from graphpae import NodeEmbedder
from graphpae.datasets import load_dataset

cora = load_dataset("cora")
topics = cora.labels.iloc[:, 0].factorize()[0]
panels = {
    "Their words": cora.data.attributes,
    "Their graphpae vectors": NodeEmbedder().fit_transform(cora.data),
}
figure = Figure((8, 4), dpi=110, layout="constrained")
figure.suptitle("2,708 papers (Cora), by t-SNE. Colours are topics, which graphpae never sees.", fontsize=11)
for axes, (title, vectors) in zip(figure.subplots(1, 2), panels.items(), strict=True):
    places = TSNE(random_state=0).fit_transform(
        TruncatedSVD(50, random_state=0).fit_transform(normalize(vectors))
    )
    axes.scatter(*places.T, c=topics, cmap="tab10", vmax=9, s=5, linewidths=0)
    axes.set_title(title, fontsize=10)
    axes.set_axis_off()
figure.savefig(Path(__file__).with_name("cora.png"), metadata={"Software": None})
