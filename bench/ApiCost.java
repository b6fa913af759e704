import dev.stoker.api.Stoker;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/** Prints a line of a name and a median in microseconds for each way to call a function. */
public final class ApiCost {
    private record Way(String name, Callable<Integer> call) {}

    /** The same function in a JVM of its own. */
    public static final class Bare {
        public static void main(String[] arguments) throws Exception {
            Callable<Integer> function = () -> square(10);
            System.out.print(function.call());
        }
    }

    public static void main(String[] arguments) throws Exception {
        try (Stoker stoker = Stoker.open()) {
            int core = stoker.cpus().getFirst();
            List<Integer> object = new ArrayList<>(List.of(10));
            if (arguments[0].equals("cpu")) {
                compare(5000, 5000, new Way("thread", ApiCost::inThread), new Way("onCpu", () -> stoker.onCpu(core, () -> square(10))));
            } else {
                Way onGpu = new Way("onGpu", () -> stoker.onGpu(0, () -> square(10)));
                compare(0, 1, new Way("first", onGpu.call));
                compare(3, 31, new Way("jvm", ApiCost::inJvm), onGpu, new Way("object", () -> stoker.onGpu(0, () -> square(object.getFirst()))));
            }
        }
    }

    private static int square(int number) {
        return number * number;
    }

    private static int inThread() throws Exception {
        FutureTask<Integer> task = new FutureTask<>(() -> square(10));
        Thread thread = new Thread(task);
        thread.start();
        thread.join();
        return task.get();
    }

    private static int inJvm() throws Exception {
        String java = System.getProperty("java.home") + "/bin/java";
        Process process = new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), Bare.class.getName()).start();
        String output = new String(process.getInputStream().readAllBytes());
        process.waitFor();
        return Integer.parseInt(output);
    }

    /** Takes the ways in turn, so that a change in the machine's load touches them all. */
    private static void compare(int warmUps, int rounds, Way... ways) throws Exception {
        long[][] nanos = new long[ways.length][rounds];
        for (int round = -warmUps; round < rounds; round++) {
            for (int way = 0; way < ways.length; way++) {
                long start = System.nanoTime();
                int result = ways[way].call.call();
                nanos[way][Math.max(0, round)] = System.nanoTime() - start;
                if (result != 100) {
                    throw new AssertionError(ways[way].name + " gave " + result);
                }
            }
        }
        for (int way = 0; way < ways.length; way++) {
            Arrays.sort(nanos[way]);
            System.out.println(ways[way].name + " " + nanos[way][rounds / 2] / 1000);
        }
    }
}
