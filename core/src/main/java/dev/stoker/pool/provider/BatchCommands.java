package dev.stoker.pool.provider;

import dev.stoker.model.StorageException;
import dev.stoker.model.Units;
import dev.stoker.os.Captured;
import dev.stoker.os.OsPaths;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Runs the user's own commands of a batch system. */
record BatchCommands(Map<String, String> environment) {
    private static final long DEADLINE = Units.MINUTE;

    static String user() {
        return System.getProperty("user.name");
    }

    boolean has(String program) {
        return OsPaths.program(program, environment, Path.of("/")).isPresent();
    }

    BatchCommands with(Map<String, String> variables) {
        Map<String, String> all = new LinkedHashMap<>(environment);
        all.putAll(variables);
        return new BatchCommands(all);
    }

    /** @throws StorageException if the program is missing, as it may be on a node */
    Captured run(String program, List<String> arguments) {
        if (!has(program)) {
            throw new StorageException(program + " is not on the PATH");
        }
        return new Tool(program, List.of(), environment).run(arguments, DEADLINE);
    }

    /** @throws StorageException unless the program succeeds */
    String output(String program, String... arguments) {
        Captured result = run(program, List.of(arguments));
        if (!result.succeeded()) {
            throw new StorageException(result.complaint());
        }
        return result.text();
    }
}
