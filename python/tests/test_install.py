"""The wheel that ./package makes, installed as users install it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import PROJECT

ORDINARY_USER = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


@pytest.fixture
def wheel():
    (wheel,) = PROJECT.glob("dist/stoker-*.whl")
    return wheel


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_it_installs_on_the_oldest_python_and_needs_neither_java_nor_root(wheel, installer, tmp_path_factory, box):
    oldest = os.environ.get("STOKER_TEST_OLDEST_PYTHON") or pytest.skip("STOKER_TEST_OLDEST_PYTHON is not set")
    uv = shutil.which("uv") or pytest.skip("uv is not installed")
    # pytest's own folders are closed to other users.
    own = Path(subprocess.check_output(["mktemp", "-d", "-t", "stoker test.XXXXXX"], text=True).strip())
    try:
        shutil.copy(wheel, own)
        if ORDINARY_USER:
            os.chown(own, ORDINARY_USER["user"], ORDINARY_USER["group"])
        install = {"pip": "python -m pip install", "uv": f"{uv} pip install --offline --no-deps"}[installer]
        script = f"""
            {oldest} -m venv --without-pip --system-site-packages venv && . venv/bin/activate
            {install} --quiet --no-index ./*.whl
            python -c 'import stoker; print(list(stoker.Executor(ids="a").map(lambda x: 2 * x, "ab")))'
            python -c 'import stoker.clusterops, stoker._jobs, stoker._devices'
            env -u LANG stoker run --ids a -c 'echo $EUID ${{LC_CTYPE-unset}}; yes | true; echo ${{PIPESTATUS[0]}}'
            engine=$(echo venv/lib/python*/site-packages/stoker/_engine)
            stat -c %Y "$engine"/lib/*.jar | sort -u
            echo -XX:AOTMode=on -Xlog:class+load >>"$engine/lib/jvm.options"
            stoker --version | grep -o 'dev.stoker.cli.Main source: .*'
        """
        variables = {"PATH": "/usr/bin:/bin", "JAVA_HOME": "/nowhere", "HOME": str(own), "STOKER_BOARD": f"{own}/board"}
        variables["STOKER_TEST_SANDBOX"] = str(box.root)
        run = subprocess.run(
            ["bash", "-ec", script], cwd=own, env=variables, capture_output=True, text=True, **ORDINARY_USER
        )
    finally:
        shutil.rmtree(own)

    assert run.stdout.splitlines() == [
        "['aa', 'bb']",
        f"{ORDINARY_USER.get('user', os.geteuid())} unset",
        "141",
        "1000000000",
        "dev.stoker.cli.Main source: shared objects file",
    ], run.stderr
    assert wheel.stat().st_size < 50_000_000


def test_importing_it_loads_no_other_library_and_starts_nothing(box):
    run = box.run("""
        import sys, threading
        from stoker import Executor, Job, clusterops, lease, log
        print({"hydra", "joblib", "numpy", "optuna", "submitit"} & set(sys.modules), threading.active_count())
    """)

    assert run.stdout == "set() 1\n"
    assert (Path(sys.modules["stoker"].__file__).parent / "py.typed").exists()
