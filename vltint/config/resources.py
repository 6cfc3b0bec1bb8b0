"""What each group of jobs asks of a machine."""

from pydantic import Field

from vltint.config.base import Settings


class JobResources(Settings):
    threads: int = Field(default=1, ge=1)
    mem_mb: int = Field(default=4000, ge=1)
    runtime: int = Field(default=60, ge=1)  # minutes
    gpu: bool = False


class Resources(Settings):
    fetch: JobResources = JobResources(runtime=1440)
    extract: JobResources = JobResources(threads=4, mem_mb=8000, runtime=720, gpu=True)
    train: JobResources = JobResources(threads=4, mem_mb=12_000, runtime=2880, gpu=True)
    predict: JobResources = JobResources(threads=4, mem_mb=8000, runtime=120, gpu=True)
    other: JobResources = JobResources(mem_mb=6000, runtime=240)
