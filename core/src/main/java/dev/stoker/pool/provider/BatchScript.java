package dev.stoker.pool.provider;

import dev.stoker.model.Placeholders;
import dev.stoker.model.Shell;
import dev.stoker.os.Disk;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.source.directory.SharedFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The script of an allocation on Grid Engine, PBS or LSF, and the file from which it takes the submitter's variables.
 * {@code qsub -V} would not do: Grid Engine shows those variables to every user, and cuts long ones short.
 */
record BatchScript(AllocationOutput output) {
    /** For the agent: when the script began, in seconds since 1970 by the node's clock. */
    static final String BEGAN = "STOKER_ALLOCATION_BEGAN";

    /** For the agent: the folder of the pool's files. */
    static final String FOLDER = "STOKER_ALLOCATION_FOLDER";

    private static final Pattern FUNCTION = Pattern.compile("BASH_FUNC_([\\w.:-]+)(%%|\\(\\))");

    /** These describe the login node or its shell, or are secret. */
    private static final String NOT_PASSED =
            "\\w+_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|HOST(NAME)?|TMP(DIR)?|(OLD)?PWD|SHLVL|_|(SHELL|BASH)OPTS|E?UID|PPID|PGPASSWORD";

    /**
     * The batch systems announce the end with INT, TERM, USR1 or USR2, and the last of these would crash a JVM. So the
     * agent runs in a process group of its own, and gets TERM for any of them, and also if this script is killed. The
     * exit code is 0 or 1, because others ask Grid Engine to run the job again or to keep it in an error state.
     */
    private static final String SCRIPT = """
            #!/bin/bash
            exec >>{log} 2>&1 </dev/null || exit 1
            printf -v stoker_began '%(%s)T' -1
            source {variables} || exit 1
            export {began}=$stoker_began {folder_variable}={folder} CUDA_DEVICE_ORDER=PCI_BUS_ID
            cd {directory}
            rm -f {requeue_note}
            if [[ -z ${CUDA_VISIBLE_DEVICES+set}${ROCR_VISIBLE_DEVICES+set}${HIP_VISIBLE_DEVICES+set} ]]; then
              stoker_granted=
              {find_gpus}
              IFS=, read -ra stoker_ids <<<"$stoker_granted"
              stoker_count=$((${#stoker_ids[@]} > 0 ? ${#stoker_ids[@]} : {gpus}))
              # A job that is confined to its GPUs sees them under other numbers, and needs no mask.
              if [[ $stoker_count == 0 || $stoker_granted == *MIG* ||
                $(timeout 60 nvidia-smi -L 2>/dev/null | grep -c ^GPU) != "$stoker_count" ]]; then
                export CUDA_VISIBLE_DEVICES=$stoker_granted
              fi
            fi
            stoker_ending= stoker_agent=
            trap 'stoker_ending=1; kill $stoker_agent 2>/dev/null' HUP INT TERM USR1 USR2
            set -m
            (trap : HUP INT USR1 USR2; {agent}) &
            stoker_agent=$!
            (while kill -0 $$; do sleep 1; done; kill $stoker_agent) &>/dev/null &
            stoker_guard=$!
            disown $stoker_guard
            set +m
            [[ -z $stoker_ending ]] || kill $stoker_agent
            while wait $stoker_agent; stoker_code=$?; kill -0 $stoker_agent 2>/dev/null; do :; done
            kill -- -$stoker_guard 2>/dev/null
            # Listing the folder makes NFS forget that the note was missing.
            if [[ -z $stoker_ending ]] && ls {folder} >/dev/null && [[ -e {requeue_note} ]]; then
              {requeue}
            fi
            rm -f {variables}
            exit $((stoker_code != 0))
            """;

    Path file() {
        return beside(".sh");
    }

    /** {@code submit} is the command that submits this script. */
    void write(BatchOptions options, Map<String, String> environment, String agent, List<String> submit) {
        SharedFiles.folder(output.folder());
        writeVariables(environment, options.dialect().facts().ownVariables());
        Map<String, String> values = new HashMap<>(Map.of(
                "began", BEGAN,
                "folder_variable", FOLDER,
                "directory", Shell.quoteAscii(Self.directory()),
                "find_gpus", options.dialect().findGpus(),
                "gpus", Integer.toString(options.gpus().orElse(0)),
                "agent", agent,
                "requeue",
                        options.dialect()
                                .requeue(submit.stream().map(Shell::quoteAscii).collect(Collectors.joining(" ")))));
        Map.of(
                        "log",
                        output.file(),
                        "variables",
                        variables(),
                        "folder",
                        output.folder(),
                        "requeue_note",
                        beside(".requeue"))
                .forEach((name, path) -> values.put(name, Shell.quoteAscii(OsPaths.text(path))));
        SharedFiles.create(file(), Placeholders.fill(SCRIPT, values));
    }

    void discard() {
        Disk.discard(file());
        discardVariables();
    }

    void discardVariables() {
        Disk.discard(variables());
    }

    private void writeVariables(Map<String, String> environment, String ownVariables) {
        StringBuilder lines = new StringBuilder();
        environment.forEach((name, value) -> {
            Matcher function = FUNCTION.matcher(name);
            if (function.matches() && value.startsWith("() {")) {
                lines.append("eval " + Shell.quoteAscii(function.group(1) + " " + value) + " && export -f "
                        + function.group(1) + "\n");
            } else if (name.matches("[A-Za-z_]\\w*") && !name.matches(NOT_PASSED + "|" + ownVariables)) {
                lines.append("export " + name + "=" + Shell.quoteAscii(value) + "\n");
            }
        });
        try {
            Files.createFile(
                    variables(), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            Files.writeString(variables(), lines + "true\n");
        } catch (IOException e) {
            throw Errno.failure("write", variables(), e);
        }
    }

    private Path variables() {
        return beside(".env");
    }

    private Path beside(String suffix) {
        return output.folder().resolve(output.name() + suffix);
    }
}
