"""The named settings and their plain-word labels. Light to import, so front ends list them at once."""

DISTANCES = {"euclidean": "Euclidean", "manhattan": "Manhattan", "cosine": "Cosine", "gower": "Gower"}
SCALINGS = {"standard": "Standardise", "range": "Range 0 to 1", "robust": "Quartiles", "none": "None"}
STOP_RULES = {
    "one_se": "Near the best",
    "best": "Best accuracy",
    "loss": "Lowest loss",
    "size": "Target size",
}
VIEWS = {"pca": "PCA", "lda": "LDA", "features": "Two features", "tsne": "t-SNE"}
