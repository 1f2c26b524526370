import os
import subprocess
import sys

SAMPLE = "import sys, scfgkit; print(scfgkit.load('rohde-plaut/e').sample(3), 'scipy.sparse' in sys.modules)"


def test_a_cached_run_is_lean_and_a_damaged_cache_is_made_again(tmp_path):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", SAMPLE], env=environment, cwd=tmp_path, text=True)

    sentences = run().rpartition(" ")[0]
    assert run() == f"{sentences} False\n"
    index = next(tmp_path.rglob("*index_choices*.nbi"))
    index.write_bytes(index.read_bytes()[:40])
    assert run().startswith(sentences)
