"""The sentences by which a table's caption says what was measured."""

from vltint.config.study import BLIND, HUMAN, RETRIEVAL, SWAPPED, Study

SYNTHETIC = "The data is synthetic: these figures test the code and say nothing about real videos."
ONE_REFERENCE = "one reference"


def seeds_note(study: Study) -> str:
    return f"Mean ± standard deviation over {len(study.seeds)} seeds." if len(study.seeds) > 1 else "One seed."


def features_note(study: Study, dataset: str) -> str:
    if not study.parts:
        return "No video was read."
    if imported := study.datasets[dataset].features:
        return f"Imported {imported.kind} features."
    name = study.extractors.name
    if ":" in name:
        return f"Features from {name}."
    changed = [
        f"{role} {network.folder.name if network.folder else network.name}"
        for role, network in study.extractors.changed_networks.items()
    ]
    title = "SigLIP" if name == "siglip" else name.title()
    return f"{title} features{', with ' if changed else ''}{', '.join(changed)}."


def control_note(study: Study, row: str) -> str:
    meanings = {
        SWAPPED: f"is {study.lead} captioning each video from the features of another",
        BLIND: "is the model with no video stream",
        RETRIEVAL: "gives each event the sentence of the most similar training event",
        HUMAN: "is the first annotation scored against the second alone, so it does not compare with the other rows",
    }
    return f"{row} {meanings[row]}."
