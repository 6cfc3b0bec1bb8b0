"""One module per rule, each with `run(task, **wildcards)`.

A job's result is stale when its module, or anything that it imports, changes. So import only what is needed.
"""
