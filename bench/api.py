"""What the Java API adds to a thread and to a JVM."""

from harness import PACKAGE, PROJECT, Scratch, target


def measure(scratch: Scratch, kind: str, variables: str = "") -> dict[str, float]:
    jdk = scratch.compile("ApiCost")
    java = f"'{jdk}/bin/java' --enable-native-access=ALL-UNNAMED -cp '.:{PACKAGE}/lib/*'"
    lines = scratch.output(f"{variables} {java} ApiCost {kind}").splitlines()
    return {name: float(microseconds) for name, microseconds in map(str.split, lines)}


def on_cpu(scratch: Scratch) -> bool:
    """onCpu, beside starting and joining a bare thread"""
    cost = measure(scratch, "cpu")
    print(f"  onCpu: {cost['onCpu']:.0f} µs; thread: {cost['thread']:.0f} µs")
    ratio = cost["onCpu"] / cost["thread"]
    return target(f"{ratio:.2f}x the thread (under 3)", ratio < 3)


def on_gpu(scratch: Scratch) -> bool:
    """onGpu with a stand-in GPU, beside a bare JVM that runs the same function"""
    scratch.output(f"mkdir -p gpus/0 && gcc -shared -fPIC -o gpus/libnvidia-ml.so.1 '{PROJECT}/testing/nvml.c'")
    cost = measure(scratch, "gpu", "STANDIN_GPUS=$PWD/gpus LD_LIBRARY_PATH=$PWD/gpus")
    print(f"  onGpu: {cost['onGpu'] / 1000:.0f} ms; JVM: {cost['jvm'] / 1000:.0f} ms")
    print(f"  with a captured object, which needs Java's serialization: {cost['object'] / 1000:.0f} ms")
    print(f"  the first call, which opens the queue and the driver: {cost['first'] / 1000:.0f} ms")
    ratio = cost["onGpu"] / cost["jvm"]
    return target(f"{ratio:.2f}x the JVM (under 2)", ratio < 2)


BENCHMARKS = {"on-cpu": on_cpu, "on-gpu": on_gpu}
