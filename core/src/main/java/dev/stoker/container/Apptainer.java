package dev.stoker.container;

import dev.stoker.model.Device;
import dev.stoker.os.OsPaths;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Apptainer, or Singularity. Its container descends from it, and so inherits all that a task without one would. */
record Apptainer(Path program) implements ContainerRuntime {
    @Override
    public List<String> arguments(Run run) {
        List<String> arguments = new ArrayList<>(List.of("/usr/bin/env"));
        run.environment().keySet().stream()
                .filter(OF_THE_HOST.asMatchPredicate())
                .forEach(name -> arguments.add("--unset=" + name));
        // Apptainer drops a variable that is empty outside too, and no mask at all would show every GPU.
        run.place().variables().forEach((name, value) -> {
            if (value.isEmpty()) {
                arguments.add("--unset=" + name);
            }
        });
        // Only with the prefix does a variable win over one that the image sets.
        String prefix = isSingularity() ? "SINGULARITYENV_" : "APPTAINERENV_";
        run.place().variables().forEach((name, value) -> arguments.add(prefix + name + "=" + value));
        arguments.addAll(List.of(OsPaths.text(program), "--silent", "exec", "--no-eval", "--pwd=" + run.directory()));
        if (run.hasNvidia()) {
            arguments.add("--nv");
        } else if (run.has(Device.Kind.AMD)) {
            arguments.add("--rocm");
        }
        run.mounts().forEach(mount -> arguments.add(mount.option()));
        arguments.addAll(run.image().options());
        arguments.add(run.image().name());
        arguments.addAll(run.command());
        return arguments;
    }

    /** Apptainer installs a link of that name too, and understands its prefix. */
    private boolean isSingularity() {
        return program.endsWith("singularity");
    }
}
