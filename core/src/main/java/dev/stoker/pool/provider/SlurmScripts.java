package dev.stoker.pool.provider;

import dev.stoker.model.Placeholders;
import dev.stoker.model.Shell;
import dev.stoker.os.Disk;
import dev.stoker.os.OsPaths;
import dev.stoker.pool.Launch;
import dev.stoker.source.directory.SharedFiles;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The three scripts of a Slurm allocation. The batch script is Stoker's own. It runs the user's template, whose
 * {@code {cmd}} runs the agent's script.
 *
 * <p>By default Slurm sends TERM only to the batch script, and a shell passes it on to nobody. Nor do wrappers such as
 * {@code conda run}. So the batch script finds the agent's script among the node's processes, and signals it directly.
 *
 * @param folder where the scripts go, which the nodes share
 * @param name what their file names start with
 */
record SlurmScripts(Path folder, String name) {
    private static final Pattern SHELL = Pattern.compile("\\b(ba|da|k|z)?sh\\b");
    private static final Pattern SRUN = Pattern.compile("(?m)^(?![ \\t]*#).*\\bsrun\\b");

    private static final String BATCH = """
            stoker_slurm() { PATH=$PATH:{programs} env -u SLURM_CLUSTERS "$@"; }
            stoker_signal_agents() {
              local process words found=1
              for process in /proc/[0-9]*; do
                [[ -O $process ]] && mapfile -t -d '' words <"$process/cmdline" &&
                  [[ ${#words[@]} == 2 && ${words[0]} == /bin/bash && ${words[1]} == {agent} ]] &&
                  kill "-$1" "${process#/proc/}" && found=0
              done 2>/dev/null
              return $found
            }
            stoker_wind_down() {
              trap : TERM
              stoker_ending=1
              kill "$stoker_template" 2>/dev/null
              if [[ -z ${SLURM_STEP_ID-} ]] && (({uses_srun} || ${SLURM_JOB_NUM_NODES:-1} > 1)); then
                stoker_slurm scancel --signal=TERM "$SLURM_JOB_ID" &>/dev/null &
              fi
              # The agent may not have started yet.
              while stoker_signal_agents TERM || kill -0 "$stoker_template" 2>/dev/null; do sleep 0.5; done
            }
            stoker_ending= stoker_others=
            [[ -n ${SLURM_STEP_ID-} ]] || rm -f {requeue}
            {start_others}
            (trap - INT QUIT; exec {template}) &
            stoker_template=$!
            trap stoker_wind_down TERM
            for stoker_signal in HUP INT USR1 USR2; do trap "kill -$stoker_signal $stoker_template" $stoker_signal; done
            while wait "$stoker_template"; stoker_code=$?; kill -0 "$stoker_template" 2>/dev/null; do :; done
            # The agent outlives a wrapper that a signal has ended.
            while stoker_signal_agents 0; do sleep 0.5; done
            {await_others}
            # Listing the folder makes NFS forget that the note was missing.
            if [[ -z ${SLURM_STEP_ID-} ]] && ls {folder} >/dev/null && [[ -e {requeue} ]]; then
              until [[ $stoker_ending ]] || stoker_said=$(stoker_slurm scontrol requeue "$SLURM_JOB_ID" 2>&1); do
                grep -qiE {outage} <<<"$stoker_said" || { echo "stoker: cannot requeue: $stoker_said" >&2; break; }
                sleep 10
              done
            fi
            exit "$stoker_code"
            """;

    /**
     * Runs a script once on each of the other nodes. Each step names the GPUs that the job has on its nodes, since one that
     * inherits a request such as {@code --gpus} or {@code --gpus-per-task} gets too few or is refused. srun answers TERM
     * by killing its tasks at once, so it is kept out of the batch script's process tree.
     */
    private static final String START_OTHERS = """
            stoker_start_others() {
              trap '' TERM
              PATH=$PATH:{programs}
              unset "${!SLURM_GPU@}" "${!SLURM_NTASKS@}" "${!SLURM_TRES@}" "${!SLURM_CPU_BIND@}" "${!SLURM_MEM_PER@}" \\
                SLURM_NPROCS SLURM_CPUS_PER_GPU SLURM_DISTRIBUTION SLURM_CLUSTERS {CUDA,ROCR,HIP}_VISIBLE_DEVICES
              for _ in 1 2 3; do stoker_job=$(scontrol --details show job "$SLURM_JOB_ID") && break; sleep 5; done
              # Such as "Nodes=gpu[3-4] CPU_IDs=0-7 Mem=64000 GRES=gpu:a100:2(IDX:0-1)".
              grep -E '^ +Nodes=.* CPU_IDs=' <<<"$stoker_job" | while read -r stoker_group stoker_share; do
                mapfile -t stoker_nodes < <(scontrol show hostnames "${stoker_group#*=}" | grep -vxF "$SLURMD_NODENAME")
                stoker_gpus=$(($(grep -oE '[=,]gpu:[^(,]*' <<<"$stoker_share" | sed 's/.*://; s/$/+/') 0))
                ((stoker_gpus > 0)) || stoker_gpus=
                ((${#stoker_nodes[@]} == 0)) || setsid --fork srun --nodelist="$(IFS=,; echo "${stoker_nodes[*]}")" \\
                  --nodes=${#stoker_nodes[@]} --ntasks=${#stoker_nodes[@]} --ntasks-per-node=1 \\
                  ${stoker_gpus:+--gres=gpu:$stoker_gpus} --whole --overlap --cpu-bind=none --mpi=none --export=ALL \\
                  --wait=0 --kill-on-bad-exit=0 /bin/bash {script} </dev/null 2>&1
              done | cat
            }
            if [[ -z ${SLURM_STEP_ID-} ]] && ((${SLURM_JOB_NUM_NODES:-1} > 1)); then
              stoker_start_others &
              stoker_others=$!
            fi""";

    private static final String AWAIT_OTHERS =
            "while [[ $stoker_others ]] && kill -0 \"$stoker_others\" 2>/dev/null; do wait \"$stoker_others\"; done";

    /** What is given to sbatch. */
    Path batch() {
        return folder.resolve(name + ".sh");
    }

    /**
     * On several nodes, the whole template runs on each, so that what it prepares and wraps applies there too. If it calls
     * srun itself it runs once, and only an agent that it did not start through srun is repeated on the other nodes.
     *
     * @param programs the folder of Slurm's commands here, for nodes that lack it on their PATH
     * @param outage matches the errors of Slurm's commands that are worth another try
     */
    void write(SbatchOptions options, Launch launch, int number, String programs, String outage) {
        String time = LocalDateTime.now(ZoneId.systemDefault())
                .format(DateTimeFormatter.ofPattern("uuuuMMdd-HHmmss", Locale.ROOT));
        Map<String, String> values =
                Map.of("cmd", "/bin/bash " + word(agent()), "time", time, "job_index", Integer.toString(number));
        String header = Placeholders.fill(options.header(), values);
        // Templates written for Python's format double the braces of the shell's variables.
        String body = Placeholders.fill(
                options.template().substring(options.header().length()).replaceAll("\\$\\{(\\{[^{}]*})}", "\\$$1"),
                values);
        String shebang = header.substring(0, header.indexOf('\n'));
        boolean usesSrun = SRUN.matcher(body).find();

        // With the trap, the lines after {cmd} still run when Slurm ends the allocation.
        SharedFiles.create(template(), header + (SHELL.matcher(shebang).find() ? "trap : TERM\n" : "") + body);
        SharedFiles.create(
                agent(),
                String.join(
                        "\n",
                        "stoker_others=",
                        usesSrun ? startOthers(agent(), programs) : "",
                        launch.line(number),
                        "stoker_code=$?",
                        AWAIT_OTHERS,
                        "exit \"$stoker_code\"\n"));
        List<String> interpreter = List.of(shebang.substring(2).strip().split("[ \\t]+", 2));
        String batch = Placeholders.fill(
                BATCH,
                Map.of(
                        "programs", Shell.quoteAscii(programs),
                        "agent", word(agent()),
                        "uses_srun", usesSrun ? "1" : "0",
                        "requeue", word(folder.resolve(name + ".requeue")),
                        "start_others", usesSrun ? "" : startOthers(batch(), programs),
                        "template", Shell.join(interpreter) + " " + word(template()),
                        "await_others", AWAIT_OTHERS,
                        "folder", word(folder),
                        "outage", Shell.quoteAscii(outage)));
        SharedFiles.create(batch(), "#!/bin/bash" + header.substring(shebang.length()) + batch);
    }

    void discard() {
        Stream.of(batch(), template(), agent()).forEach(Disk::discard);
    }

    private Path template() {
        return folder.resolve(name + ".template.sh");
    }

    private Path agent() {
        return folder.resolve(name + ".agent.sh");
    }

    private static String startOthers(Path script, String programs) {
        return Placeholders.fill(START_OTHERS, Map.of("script", word(script), "programs", Shell.quoteAscii(programs)));
    }

    /** In plain quotes where possible, since a template's shell may not be bash. */
    private static String word(Path path) {
        return Shell.quote(OsPaths.text(path));
    }
}
