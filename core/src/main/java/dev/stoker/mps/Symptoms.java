package dev.stoker.mps;

import dev.stoker.process.LogTail;
import java.util.regex.Pattern;

/** What the end of a failed task's log says of its GPU. A false match costs one rerun, and a miss a wrong failure. */
public final class Symptoms {
    /** PyTorch may follow the error with two stacks of C++ frames. */
    private static final int LINES_SEARCHED = 200;

    /** What a GPU that admits one process tells the second. */
    private static final Pattern REFUSAL = Pattern.compile("busy or unavailable|DEVICE_UNAVAILABLE|DevicesUnavailable");

    /** A fault reaches every client as the same error, so these name the victims and the culprit alike. */
    private static final Pattern FAULT = Pattern.compile("(?i)\\bMPS (client|server|control)|Error 8(0[5-9]|10)\\b"
            + "|illegal (memory access|instruction was)|misaligned address|unspecified launch failure|device-side assert"
            + "|CUDA (runtime |driver |unknown )?(error|failure)\\b(?!.*out of memory)|CUDA_ERROR_(?!OUT_OF_MEMORY)"
            + "|cudaError(?!MemoryAllocation)[a-z]|CU[a-z]+_STATUS_(EXECUTION_FAILED|INTERNAL_ERROR|NOT_INITIALIZED|MAPPING_ERROR)"
            + "|No CUDA GPUs are available|no CUDA.capable device|driver initialization failed|" + REFUSAL.pattern());

    private Symptoms() {}

    public static boolean showsFault(String log) {
        return LogTail.lines(log, LINES_SEARCHED).stream().anyMatch(FAULT.asPredicate());
    }

    static boolean showsRefusal(String log) {
        return LogTail.lines(log, LINES_SEARCHED).stream().anyMatch(REFUSAL.asPredicate());
    }
}
