"""The command that makes a table of MLflow's runs."""

import os
import sys
from argparse import Namespace
from typing import Any

from vltint._base.errors import InputError, suggest
from vltint._base.layout import PARAMS


def table(options: Namespace) -> None:
    from vltint.config.base import validated
    from vltint.config.merging import merged
    from vltint.config.shipped import built_in_tables
    from vltint.config.tables import Declarations, TableSettings
    from vltint.config.yaml_file import read_yaml
    from vltint.reporting.collation import collate_runs
    from vltint.reporting.formats import FORMATS
    from vltint.reporting.run_search import find_runs

    file = options.declared or options.dir / PARAMS
    given = read_yaml(file) if options.declared or file.exists() else {}
    users: dict[str, Any] = {section: given.get(section) for section in Declarations.model_fields}
    declared = validated(Declarations, merged(built_in_tables(), users), str(file))
    if options.table and options.table not in declared.tables:
        raise InputError(f"--table: {file} declares no '{options.table}'. {suggest(options.table, declared.tables)}")
    main = built_in_tables()["tables"]["main"] | {"title": "Results"}
    chosen = declared.tables[options.table].model_dump(exclude_defaults=True) if options.table else main
    changes = {"splits": options.split, "protocol": options.protocol, "against": options.against}
    settings = validated(TableSettings, chosen | {k: v for k, v in changes.items() if v} | {"per": []}, "options")

    os.chdir(options.dir)
    runs = find_runs(options.filter, options.superseded, options.all_workspaces or not PARAMS.exists())
    # A run brings the name that its workspace prints, unless this file gives it another.
    names = {row: printed for row, printed in declared.names.items() if row in (users["names"] or {})}
    sys.stdout.write(FORMATS[options.format](collate_runs(runs, options.table, settings, declared, names)))
