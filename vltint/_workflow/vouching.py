"""`vltint accept`: the user's word that today's code gives the results that earlier code gave."""

from pathlib import Path

from vltint._base.errors import InputError
from vltint._base.files import read_record, write_record
from vltint._base.records import BY_ACCEPT, records_in
from vltint._workflow import kept
from vltint._workflow.accepted import AcceptedCode
from vltint._workflow.code.param import code_param, named_in
from vltint._workflow.stale_reports import delete_reports
from vltint._workflow.steps import REPORTS, step_of


def accept_all(study: str) -> int:
    """Returns how many jobs had run with other code than today's. Their records, and so the tables, will say so."""
    accepted, outdated = AcceptedCode(study), {}
    for path in records_in(Path("raw"), Path("data", study), Path("results", study)):
        record = read_record(path, "provenance")
        today = {param: _today(param) for param in record["params"]}
        if list(today) != list(today.values()) and step_of(record["rule"]) not in REPORTS:
            outdated[path] = record | {"params": sorted(today.values()), "vouched": BY_ACCEPT}
            for earlier, param in today.items():
                accepted.add(param, earlier)
    if outdated:
        delete_reports(study)
        accepted.save()
    for path, record in outdated.items():
        write_record(path, "provenance", record)
        kept.keep(path, *map(Path, record["outputs"]))
    return len({record["log"][0] for record in outdated.values()})


def _today(param: str) -> str:
    """Any other param than code stays as it is, and so does code whose data files have changed."""
    try:
        today = code_param(*named) if (named := named_in(param)) else param
    except InputError:  # a class of a row that has left the study, whose results stay as they are
        return param
    return today if today.partition("+")[2] == param.partition("+")[2] else param
