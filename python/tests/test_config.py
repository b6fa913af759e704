"""stoker.toml reaches Python's calls, and keywords win over it."""

from pathlib import Path


def test_calls_take_defaults_and_profiles(box):
    config = Path("stoker.toml")
    config.write_text('ids = "A"\nsetup = "export FROM=file"\nparam = "x=1,2"\n[profile.other]\nids = "B"\n')
    config.chmod(0o644)
    done = box.run("""
        import os, stoker

        def seen():
            return os.environ["STOKER_GPUS"], os.environ.get("FROM")

        if __name__ == "__main__":
            with stoker.Executor() as executor:
                print(*executor.submit(seen).result())
                print(*executor.options(profile="other", setup=False).submit(seen).result())
            job = stoker.submit("echo {x}")
            job.wait()
            print(job.log(1).strip())
    """)
    assert done.stdout == "A file\nB None\n2\n"
    assert f"from {config.resolve()}: ids, setup\n" in done.stderr
