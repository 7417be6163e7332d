import os
import subprocess
import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_under_a_cap_on_address_space_arrow_reserves_no_gigabyte():
    code = (
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (1 << 36, 1 << 36));"
        "import fewer, pyarrow; print(pyarrow.default_memory_pool().backend_name)"
    )
    unset = {name: value for name, value in os.environ.items() if not name.startswith("ARROW")}
    assert subprocess.check_output([sys.executable, "-c", code], env=unset).strip() == b"system"
