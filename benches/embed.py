"""Write each argument's sentence embedding to a Parquet file. `make embedding` runs it."""

import sys

import pandas as pd
from sentence_transformers import SentenceTransformer

from benches import DATA

if __name__ == "__main__":
    arguments = pd.read_csv(DATA / "items/arguments.csv", index_col=0)
    vectors = SentenceTransformer("all-MiniLM-L6-v2").encode(arguments["text"].tolist())
    arguments.assign(meaning=list(vectors)).to_parquet(sys.argv[1])
