"""The sample study at its real size: the model learns what each of its parts is there for."""

import pandas as pd
from workspaces import Workspace

CHANCE = 25


def test_vltint_learns_every_source_and_loses_the_words_of_those_it_lacks(tmp_path):
    checkout = Workspace(tmp_path)
    checkout.copy_source()
    checkout.write_params({"study": "sample", "variants": ["vltint", "env", "no-memory"]})
    checkout.snakemake()

    right = pd.read_csv(checkout / "results/sample/tables/diagnosis.sample.csv", index_col="model")
    learnt = right[["environment", "agents", "scene words", "memory"]] > 2 * CHANCE
    assert {name: set(row[row].index) for name, row in learnt.iterrows()} == {
        "vltint": {"environment", "agents", "scene words", "memory"},
        "env": {"environment", "memory"},
        "no-memory": {"environment", "agents", "scene words"},
        "swapped-video": set(),
    }
