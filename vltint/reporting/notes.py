"""The words by which a study's tables say what was measured."""

from vltint.config.base import STREAMS
from vltint.config.study import BLIND, HUMAN, RETRIEVAL, SWAPPED, Study
from vltint.config.sweeps import Values, shown
from vltint.reporting.wording import listed

SYNTHETIC = "The data is synthetic: these figures test the code and say nothing about real videos."
ONE_REFERENCE = "one reference"


def seeds_note(*counts: int) -> str:
    fewest, most = min(counts), max(counts)
    if most == 1:
        return "One seed."
    return f"Mean ± standard deviation over {f'{fewest} to ' if fewest < most else ''}{most} seeds."


def features_note(study: Study, dataset: str) -> str:
    if not study.parts:
        return "No video was read."
    if imported := study.datasets[dataset].features:
        return f"Imported {imported.kind} features."
    if study.datasets[dataset].is_streams_alone:
        return "Imported features."
    name = study.extractors.name
    if ":" in name:
        return f"Features from {name}."
    changed = [
        f"{role} {network.folder.name if network.folder else network.name}"
        for role, network in study.extractors.changed_networks.items()
    ]
    title = "SigLIP" if name == "siglip" else name.title()
    return f"{title} features{', with ' if changed else ''}{', '.join(changed)}."


def title_of(study: Study, row: str) -> str:
    """As it is printed. A trial has its sweep's name, with its values."""
    if (printed := study.names.get(row)) and printed.name:
        return printed.name
    sweep = study.sweep_of(row)
    return row if sweep == row else f"{title_of(study, sweep)}, {values_note(study.sweeps[sweep][row])}"


def values_note(values: Values) -> str:
    return ", ".join(f"{setting_note(setting)} {shown(value)}" for setting, value in values.items())


def setting_note(setting: str) -> str:
    *_, owner, key = ["", *setting.split(".")]
    return (f"{owner} {key}" if setting.startswith("loss.terms.") else key).replace("_", " ")


def decoding_note(study: Study, row: str) -> str:
    settings = study.variants[study.variant_of(row)].decoding
    beam = [f"beam {settings.beam}"] if settings.beam > 1 else []
    return ", ".join(beam + ([f"no repeated {settings.block_ngrams}-grams"] if settings.block_ngrams else []))


def variant_note(study: Study, row: str) -> str:
    """What its name may hide. With imported features, `vltint` may well lack some of VLTinT's streams."""
    variant, clauses = study.variants[row], []
    if variant.model.own_streams or (study.sweep_of(row) == "vltint" and variant.model.streams != STREAMS):
        clauses.append(f"reads {listed(variant.model.streams or ['no stream'])}")
    if variant.start:
        clauses.append("starts from a saved model" if variant.is_trained else "is a saved model, not trained here")
    return ", and ".join(clauses)


def control_note(study: Study, row: str) -> str:
    return {
        SWAPPED: f"is {title_of(study, study.lead)} captioning each video from the features of another",
        BLIND: "is the model with no video stream",
        RETRIEVAL: "gives each event the sentence of the most similar training event",
        HUMAN: "is the first annotation scored against the second alone, so it does not compare with the other rows",
    }[row]
