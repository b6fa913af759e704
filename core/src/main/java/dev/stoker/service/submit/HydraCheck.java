package dev.stoker.service.submit;

import dev.stoker.input.ShellLine;
import dev.stoker.model.Text;
import dev.stoker.os.OsPaths;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Hydra names a run's output folder after the second in which it starts, so tasks that start together share one. */
final class HydraCheck {
    private static final int MOST_SCRIPTS = 200;
    private static final int LARGEST_SCRIPT = 1 << 20;
    private static final Pattern APPLICATION =
            Pattern.compile("(?m)^[^#\\n]*\\bhydra\\.main\\(|^from hydra import main");

    private final WorkRequest work;
    private final Consumer<String> notes;
    private final Map<String, Boolean> scripts = new HashMap<>();
    private boolean othersStartToo;
    private boolean warned;

    HydraCheck(WorkRequest work, Consumer<String> notes) {
        this.work = work;
        this.notes = notes;
        othersStartToo = work.sweep().table() != null
                || (!work.sweep().laws().isEmpty() && work.sweep().samples() > 1)
                || work.sweep().axes().stream().anyMatch(axis -> axis.size() > 1);
    }

    /** Takes the commands of one line. */
    void see(List<ShellLine.Step> steps) {
        String folder = "";
        for (ShellLine.Step step : warned ? List.<ShellLine.Step>of() : steps) {
            List<String> words = step.words();
            if (words.size() == 2 && words.getFirst().equals("cd")) {
                folder = within(folder, unquoted(words.getLast())) + "/";
            }
            int program = findApplication(folder, words);
            if (program >= 0 && review(words.get(program), words.subList(program + 1, words.size()))) {
                return;
            }
        }
    }

    /** Says whether the application leaves the choice of its folder to Hydra. */
    private boolean review(String program, List<String> arguments) {
        boolean multirun = arguments.contains("-m") || arguments.contains("--multirun");
        String key = multirun ? "hydra.sweep.dir=" : "hydra.run.dir=";
        if (arguments.stream().anyMatch(argument -> argument.contains(key))) {
            return false;
        }
        if (othersStartToo) {
            warned = true;
            notes.accept("warning: " + program + " uses Hydra, which by default gives tasks that start in the same"
                    + " second one output folder\nTo keep their results apart, add '" + key
                    + (multirun ? "multirun" : "outputs") + "/${now:%F_%H-%M-%S}_"
                    + (work.verbatim() ? "'$STOKER_JOB.$STOKER_TASK" : "{job}.{task}'"));
        }
        othersStartToo = true;
        return true;
    }

    /** The position of the script or module, or -1. */
    private int findApplication(String folder, List<String> words) {
        for (int i = 0; i < words.size(); i++) {
            String word = unquoted(words.get(i));
            boolean isModule = i > 1 && words.get(i - 1).equals("-m");
            if ((word.endsWith(".py") && usesHydra(within(folder, word)))
                    || (isModule && usesHydra(within(folder, word.replace('.', '/') + ".py")))) {
                return i;
            }
        }
        return -1;
    }

    private boolean usesHydra(String script) {
        return scripts.size() < MOST_SCRIPTS
                ? scripts.computeIfAbsent(script, HydraCheck::read)
                : scripts.getOrDefault(script, false);
    }

    private static boolean read(String script) {
        Path file = OsPaths.of(script);
        if (!Files.isRegularFile(file)) {
            return false;
        }
        try (InputStream in = Files.newInputStream(file)) {
            return APPLICATION
                    .matcher(Text.decode(in.readNBytes(LARGEST_SCRIPT)))
                    .find();
        } catch (IOException e) {
            return false;
        }
    }

    private static String within(String folder, String name) {
        return name.startsWith("/") ? name : folder + name;
    }

    private static String unquoted(String word) {
        boolean quoted = word.length() > 1 && (word.startsWith("'") || word.startsWith("\""));
        return quoted ? word.substring(1, word.length() - 1) : word;
    }
}
