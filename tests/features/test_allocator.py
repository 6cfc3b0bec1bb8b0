"""Extraction's large maps are faulted in once."""

import platform
import subprocess
import sys

import pytest

PROGRAM = """
import resource, sys
from vltint._base.allocator import reuse_freed_memory

if sys.argv[1] == "True":
    reuse_freed_memory()
bytearray(2**26)
before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
for _ in range(10):
    bytearray(2**26)
print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before)
"""


def page_faults(reusing):
    return int(subprocess.check_output([sys.executable, "-c", PROGRAM, str(reusing)]))


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc's allocator is set")
def test_a_large_block_is_not_fetched_from_the_system_again():
    if not (usual := page_faults(reusing=False)):
        pytest.skip("this kernel does not count page faults")
    assert page_faults(reusing=True) < usual / 10
