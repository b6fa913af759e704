package dev.stoker.agent;

import dev.stoker.device.Visibility;
import dev.stoker.metric.MetricReader;
import dev.stoker.model.Attempt;
import dev.stoker.model.Device;
import dev.stoker.model.Inventory;
import dev.stoker.plan.Plan;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** The only changes between the submitter's environment and a task's. */
public final class TaskEnvironment {
    private static final List<String> PYTORCH_PORTS = List.of("MASTER_PORT", "PET_MASTER_PORT");

    /** With these, PyTorch Lightning and others take a task for one rank of the allocation and wait for the rest. */
    private static final Set<String> SLURM_RANKS = Set.of(
            "SLURM_PROCID",
            "SLURM_LOCALID",
            "SLURM_NODEID",
            "SLURM_GTIDS",
            "SLURM_NTASKS",
            "SLURM_NPROCS",
            "SLURM_NTASKS_PER_NODE",
            "SLURM_TASKS_PER_NODE",
            "SLURM_STEP_NUM_TASKS",
            "SLURM_STEP_TASKS_PER_NODE");

    private static final List<String> JAX_MEMORY = List.of(
            "XLA_PYTHON_CLIENT_PREALLOCATE",
            "XLA_PYTHON_CLIENT_MEM_FRACTION",
            "XLA_CLIENT_MEM_FRACTION",
            "XLA_PYTHON_CLIENT_ALLOCATOR");

    private TaskEnvironment() {}

    /** Keeps JAX and TensorFlow from taking most of a GPU at their start, unless the user has chosen otherwise. */
    public static Map<String, String> forSharing(Map<String, String> submitted) {
        Map<String, String> environment = new LinkedHashMap<>(submitted);
        if (JAX_MEMORY.stream().noneMatch(submitted::containsKey)) {
            environment.put("XLA_PYTHON_CLIENT_PREALLOCATE", "false");
        }
        environment.putIfAbsent("TF_FORCE_GPU_ALLOW_GROWTH", "true");
        return environment;
    }

    /** What all of a job's tasks have in common. */
    public static Map<String, String> base(Map<String, String> submitted, List<Device> devices) {
        Map<String, String> environment = new LinkedHashMap<>(submitted);
        environment.keySet().removeAll(Visibility.conflicting(devices));
        if (submitted.containsKey("SLURM_JOB_ID")) {
            environment.keySet().removeAll(SLURM_RANKS);
        }
        environment.putIfAbsent("PYTHONUNBUFFERED", "1");
        return environment;
    }

    /** What follows from a task's place. */
    public static Map<String, String> ofPlace(
            Map<String, String> submitted, Plan.Placement place, int port, Inventory inventory) {
        Map<String, String> variables = new LinkedHashMap<>(Visibility.variables(place.devices(), inventory));
        variables.put("STOKER_GPUS", Inventory.ids(place.devices()));
        variables.put("STOKER_PORT", Integer.toString(port));
        for (String name : PYTORCH_PORTS) {
            // When a task submits, its own port is no choice of the user's.
            if (!submitted.containsKey(name) || Objects.equals(submitted.get(name), submitted.get("STOKER_PORT"))) {
                variables.put(name, Integer.toString(port));
            }
        }
        if (!place.booking().cpus().isEmpty() && !submitted.containsKey("OMP_NUM_THREADS")) {
            variables.put(
                    "OMP_NUM_THREADS", Integer.toString(place.booking().cpus().size()));
        }
        return variables;
    }

    static Map<String, String> ofAttempt(Attempt attempt) {
        return Map.of(
                "STOKER_JOB",
                Long.toString(attempt.task().job()),
                "STOKER_TASK",
                Integer.toString(attempt.task().index()),
                "STOKER_ATTEMPT",
                Integer.toString(attempt.number()),
                "STOKER_METRICS",
                MetricReader.fileBeside(attempt.log()));
    }
}
