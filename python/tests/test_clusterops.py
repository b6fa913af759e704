import os

import pytest
from stoker import clusterops


def test_the_functions_for_gpus(box, stand_in_gpus):
    (stand_in_gpus / "0/used").write_text("500")

    run = box.run("""
        import os
        from stoker.clusterops import *
        from stoker.clusterops.execute_callables_parallel import execute_parallel_optimized

        def square(n):
            return n * n, os.environ["CUDA_VISIBLE_DEVICES"]

        async def later(n):
            return n + 1

        print(list_available_gpus(), select_best_gpu())
        print(execute_on_gpu(1, square, 10))
        print(execute_on_multiple_gpus([1, 0], square, 10))
        print(execute_on_multiple_gpus([], square, n=2, all_gpus=True))
        print(distributed_execute_on_gpus([0, 1], square, 3))
        print(gpu_scheduler(later, priority=1, n=10))
        print(execute_parallel_optimized([(pow, (2, 10)), (max, (5, 4))]))
        watched = monitor_resources(cpu_threshold=100, gpu_threshold=0, interval=0.05)
        print(watched["gpu_stats"][0]["memory_used"], watched["alerts"])
        print(profile_execution(abs, -1)["metrics"]["gpu_usage"]["final"][0]["used"])
        try:
            execute_on_gpu(2, square, 1)
        except ValueError as error:
            print(error)
    """)

    assert run.stdout.splitlines() == [
        "['Stand-in GPU', 'Stand-in GPU'] 1",
        "(100, '1')",
        "[(100, '1'), (100, '0')]",
        "[(4, '0'), (4, '1')]",
        "[(9, '0'), (9, '1')]",
        "11",
        "[1024, 5]",
        "500.0 ['GPU 0 memory usage is 0.6%, above 0%']",
        "500.0",
        "there is no GPU 2; this machine has [0, 1]",
    ]


def test_the_functions_for_cores_pin_only_during_the_call():
    cores = clusterops.list_available_cpus()

    assert clusterops.execute_on_cpu(cores[-1], os.sched_getaffinity, 0) == {cores[-1]}
    assert clusterops.execute_with_cpu_cores(1, os.sched_getaffinity, 0) == {cores[0]}
    assert clusterops.execute_with_all_cpu_cores(os.sched_getaffinity, 0) == set(cores)
    assert clusterops.run_on_cpu(os.sched_getaffinity)(0) == set(cores)
    with pytest.raises(ValueError, match="cannot use"):
        clusterops.execute_with_cpu_cores(len(cores) + 1, abs, 1)


def test_retries_count_the_first_try():
    tries = []

    def flaky(n):
        tries.append(n)
        return n // (len(tries) >= 3)

    with pytest.raises(ZeroDivisionError):
        clusterops.retry_with_backoff(flaky, retries=2, delay=0, n=10)
    assert clusterops.retry_with_backoff(flaky, retries=5, delay=0, n=10) == 10
    assert len(tries) == 3
