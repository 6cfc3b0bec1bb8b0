"""One module per rule, each with `run(task, **wildcards)`.

A job's result is stale when `run`, or any function, class or constant that it uses, changes.
"""
