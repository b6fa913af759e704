package dev.stoker.call;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The main class of a task that runs a function. Each class that it loads delays every call, so it uses few. */
public final class CallMain {
    private CallMain() {}

    /** The arguments are the call's directory and the item's index. */
    @SuppressWarnings("CatchAndPrintStackTrace") // Stderr is the task's log.
    public static void main(String[] arguments) {
        boolean succeeded = false;
        try {
            succeeded = run(new File(arguments[0]), Integer.parseInt(arguments[1]));
        } catch (IOException | RuntimeException | Error e) {
            e.printStackTrace();
        }
        // Threads that the function has left must not keep its GPU. Without any, returning is quicker than exit.
        if (!succeeded || Thread.activeCount() > 1) {
            System.exit(succeeded ? 0 : 1);
        }
    }

    /** All of this package, which must not be split between a copy and a jar that may be sealed. */
    public static List<Class<?>> classes() {
        List<Class<?>> classes = new ArrayList<>(
                List.of(CallMain.class, CallFile.class, Reply.class, Wire.class, StaticCall.class, Body.class));
        classes.addAll(List.of(Serial.class.getNestMembers()));
        return classes;
    }

    private static boolean run(File directory, int index) throws IOException {
        int attempt = Integer.parseInt(Objects.requireNonNullElse(System.getenv("STOKER_ATTEMPT"), "1"));
        Reply reply;
        byte[] body;
        byte[] item;
        try (CallFile call = new CallFile(directory)) {
            reply = new Reply(directory, call.secret(), index, attempt);
            body = call.body();
            item = call.item(index);
        }
        Object result;
        try {
            result = apply(body, item);
        } catch (Throwable thrown) {
            thrown.printStackTrace();
            try {
                reply.write(Wire.write(thrown, new HashSet<>()));
            } catch (IOException | RuntimeException unserializable) {
                // The caller reports the end of the log instead.
            }
            return false;
        }
        reply.write(Wire.write(result, new HashSet<>()));
        return true;
    }

    private static @Nullable Object apply(byte[] body, byte[] item) throws Throwable {
        List<ClassLoader> loaders = List.of(ClassLoader.getSystemClassLoader());
        Object argument = Wire.read(item, loaders);
        return StaticCall.isOne(body)
                ? StaticCall.run(body, argument)
                : ((Body) Objects.requireNonNull(Wire.read(body, loaders))).apply(argument);
    }
}
