"""A sweep's trials, as a table. It shows the validation split alone, which is the one to choose on."""

from dataclasses import replace

from vltint._study.study import Study
from vltint.config.sweeps import values_note
from vltint.config.tables import TableSettings
from vltint.reporting.assembly import Assembly
from vltint.reporting.blocks import best_trial, block_of, choosing_metric
from vltint.reporting.layout import Line
from vltint.reporting.table import Table


def sweep_table(study: Study, sweep: str, dataset: str) -> Table:
    trials, best = study.sweeps[sweep], best_trial(study, dataset, sweep)
    protocol = study.datasets[dataset].protocol
    block = block_of(study, dataset, study.datasets[dataset].validation, protocol, trials)
    settings = TableSettings(title=f"Settings tried for {study.title_of(sweep)}", others=True, against=best)
    lines = [Line(trial, values_note(values)) for trial, values in trials.items()]
    table = Assembly(settings, [block], protocol, lines, best, study).table(f"sweep.{sweep}.{dataset}")
    metric = choosing_metric(study, dataset, trials)[1].title
    choice = f"The other tables show {values_note(trials[best])}, which has the best {metric}."
    return replace(table, notes=[choice, *table.notes])
