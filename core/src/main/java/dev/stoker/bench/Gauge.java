package dev.stoker.bench;

import dev.stoker.json.Json;
import dev.stoker.model.Figure;
import dev.stoker.model.Figure.Measure;
import dev.stoker.model.StokerException;
import dev.stoker.model.Units;
import dev.stoker.os.ChildJvm;
import dev.stoker.os.Cores;
import dev.stoker.os.cuda.Cuda;
import java.io.IOException;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * The child process that calls CUDA. Its arguments are the milliseconds for each figure, the cores to run on and the UUIDs of devices. For
 * one device it writes that device's figures; for several, a figure for each ordered pair, row by row.
 */
public final class Gauge {
    private static final String UPLOAD = "cuMemcpyHtoDAsync";
    private static final String PEER_COPY = "cuMemcpyPeerAsync";

    /** The driver compiles PTX on the caller's stack. */
    private static final long COMPILER_STACK = 32 * Units.MIB;

    private Gauge() {}

    public static void main(String[] arguments) throws IOException {
        // A call that never returns must not keep this process once its parent has gone.
        Thread.ofPlatform().daemon().stackSize(COMPILER_STACK).start(() -> answer(List.of(arguments)));
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }

    private static void answer(List<String> arguments) {
        try {
            Trials trials = new Trials(Long.parseLong(arguments.getFirst()));
            // Host memory then comes from the device's own socket; from another, a sound card would look slow.
            Cores.pin(0, Cores.inList(arguments.get(1)));
            Cuda cuda = new Cuda();
            List<Context> gpus = arguments.stream()
                    .skip(2)
                    .map(uuid -> new Context(cuda, uuid))
                    .toList();
            if (gpus.size() == 1) {
                measureAlone(trials, gpus.getFirst());
            } else {
                measurePairs(trials, gpus);
            }
        } catch (RuntimeException | Error e) {
            ChildJvm.reply(new Json().put("error", e instanceof StokerException ? e.getMessage() : e.toString()));
        }
    }

    private static void measureAlone(Trials trials, Context gpu) {
        Arithmetic tensor = Arithmetic.tensor(gpu.capability()).orElse(null);
        report(Measure.FP32, Arithmetic.FMA.instruction(), () -> trials.arithmetic(gpu, Arithmetic.FMA));
        if (tensor == null) {
            send(new Figure(Measure.TENSOR, "", null, "it needs compute capability 7.5 or later"));
        } else {
            report(Measure.TENSOR, tensor.instruction(), () -> trials.arithmetic(gpu, tensor));
        }
        report(Measure.MEMORY, Kernels.COPY_INSTRUCTION, () -> trials.memory(gpu));
        report(Measure.HOST_TO_DEVICE, UPLOAD, () -> trials.hostToDevice(gpu));
    }

    private static void measurePairs(Trials trials, List<Context> gpus) {
        for (Context from : gpus) {
            for (Context to : gpus) {
                if (!from.equals(to)) {
                    boolean direct = from.canReach(to) && to.canReach(from);
                    report(
                            direct ? Measure.PEER : Measure.PEER_THROUGH_HOST,
                            PEER_COPY,
                            () -> trials.peer(from, to, direct));
                }
            }
        }
    }

    private static void report(Measure measure, String instruction, LongSupplier trial) {
        try {
            send(new Figure(measure, instruction, trial.getAsLong(), null));
        } catch (StokerException e) {
            send(new Figure(measure, instruction, null, e.getMessage()));
        }
    }

    private static void send(Figure figure) {
        ChildJvm.reply(new Json()
                .put("measure", figure.measure())
                .put("instruction", figure.instruction())
                .put("rate", figure.rate())
                .put("problem", figure.problem()));
    }
}
