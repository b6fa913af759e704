package dev.stoker.pool.provider;

import dev.stoker.model.UsageException;
import dev.stoker.os.Captured;
import dev.stoker.os.OsPaths;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One of the user's own programs, with the user's options and environment, so that their logins and settings apply. */
record Tool(String name, List<String> options, Map<String, String> environment) {
    Captured run(List<String> arguments, long deadline) {
        return Captured.run(command(arguments), environment, deadline);
    }

    List<String> command(List<String> arguments) {
        String program = OsPaths.program(name, environment, Path.of("/"))
                .map(OsPaths::text)
                .orElseThrow(() -> new UsageException(name + " is not on the PATH, and this kind of pool needs it"));
        return Stream.of(List.of(program), options, arguments)
                .flatMap(List::stream)
                .toList();
    }
}
