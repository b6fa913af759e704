package dev.stoker.e2e.support;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.stoker.model.Shell;

/** The installed wheel, for the suites that have a cluster. The package's other tests are in python/tests. */
public final class PythonPackage {
    public static final String EXPECTED = "[0, 1, 4, 9] {True} ZeroDivisionError";

    private PythonPackage() {}

    /** A bash line whose program prints {@link #EXPECTED} if each call had a device and this variable. */
    public static String mapOnGpus(Sandbox box, String options, String variable) {
        String base = System.getenv("STOKER_TEST_PYTHON");
        assumeTrue(base != null, "STOKER_TEST_PYTHON is not set");
        String python = box.shell("STOKER_TEST_PYTHON=" + Shell.quote(base) + " "
                        + Shell.quote(Sandbox.PROJECT + "/testing/python-env"))
                .succeeds()
                .out()
                .strip();
        box.write("program.py", """
        import os, stoker

        def square(number):
            return 1 / 0 if number == 4 else (number**2, bool(os.environ["STOKER_GPUS"] and os.environ["%s"]))

        with stoker.Executor(%s) as pool:
            results = pool.map(square, range(5))
            squares, placed = zip(*(next(results) for _ in range(4)))
            try:
                next(results)
            except ZeroDivisionError as error:
                print(list(squares), set(placed), type(error).__name__)
        """.formatted(variable, options));
        return Shell.quote(python) + " program.py";
    }
}
