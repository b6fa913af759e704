package dev.stoker.device;

import dev.stoker.json.Json;
import dev.stoker.model.Device;
import dev.stoker.model.StokerException;
import dev.stoker.model.Units;
import dev.stoker.os.CFunction;
import dev.stoker.os.ChildJvm;
import dev.stoker.os.Libraries;
import dev.stoker.os.Marks;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * How CUDA numbers the cards by default, which is fastest first. Only CUDA knows which that is, so it is asked, in a
 * child process whose main class this is. That makes no context on any card.
 */
public final class CudaOrder {
    private static final long PATIENCE = 30 * Units.SECOND;
    private static final Map<List<String>, List<String>> KNOWN = new ConcurrentHashMap<>();

    private CudaOrder() {}

    /** The UUIDs in CUDA's order. Where CUDA is not installed, no program has another order than the driver's. */
    static List<String> of(List<Device> cards) {
        List<String> keys = cards.stream().map(Device::key).toList();
        return KNOWN.computeIfAbsent(keys, _ -> ask().orElse(keys));
    }

    public static void main(String[] arguments) throws IOException {
        // A call that never returns must not keep this process once its parent has gone.
        Thread.ofPlatform().daemon().start(() -> {
            try {
                ChildJvm.reply(new Json()
                        .put(
                                "uuids",
                                Libraries.ofDriver("libcuda.so.1")
                                        .map(CudaOrder::list)
                                        .orElse(null)));
            } catch (DriverException e) {
                ChildJvm.reply(new Json().put("error", e.getMessage()));
            }
        });
        System.in.readAllBytes();
        Runtime.getRuntime().halt(0);
    }

    private static Optional<List<String>> ask() {
        try (ChildJvm child = new ChildJvm(List.of(CudaOrder.class.getName()), Map.of(), Marks.NONE)) {
            Json reply = Json.parse(child.nextReply(PATIENCE));
            if (reply.has("error")) {
                throw new StokerException(reply.string("error"));
            }
            return reply.has("uuids") ? Optional.of(reply.strings("uuids")) : Optional.empty();
        } catch (StokerException e) {
            throw new StokerException(
                    "the GPUs are of several models, and CUDA does not tell which ones CUDA_VISIBLE_DEVICES means: "
                            + e.getMessage() + "\nPut UUIDs in that variable, or set CUDA_DEVICE_ORDER=PCI_BUS_ID.",
                    e);
        }
    }

    private static List<String> list(SymbolLookup cuda) {
        try (Arena arena = Arena.ofConfined()) {
            for (String variable : List.of(Visibility.CUDA, Visibility.ORDER, "CUDA_MPS_PIPE_DIRECTORY")) {
                CFunction.libc("unsetenv").call(CFunction.string(arena, variable));
            }
            MemorySegment out = arena.allocate(16, Long.BYTES);
            call(cuda, "cuInit", 0);
            call(cuda, "cuDeviceGetCount", out.address());
            int count = out.get(ValueLayout.JAVA_INT, 0);
            ValueLayout.OfLong half = ValueLayout.JAVA_LONG.withOrder(ByteOrder.BIG_ENDIAN);
            List<String> uuids = new ArrayList<>();
            for (int ordinal = 0; ordinal < count; ordinal++) {
                call(cuda, "cuDeviceGet", out.address(), ordinal);
                String function =
                        cuda.find("cuDeviceGetUuid_v2").isPresent() ? "cuDeviceGetUuid_v2" : "cuDeviceGetUuid";
                call(cuda, function, out.address(), out.get(ValueLayout.JAVA_INT, 0));
                uuids.add("GPU-" + new UUID(out.get(half, 0), out.get(half, Long.BYTES)));
            }
            return uuids;
        }
    }

    private static void call(SymbolLookup cuda, String function, long... arguments) {
        int code = (int) CFunction.find(cuda, function)
                .orElseThrow(() -> new DriverException("it lacks " + function))
                .call(arguments);
        if (code != 0) {
            throw new DriverException(function + " gave error " + code);
        }
    }
}
