package dev.stoker.service;

import dev.stoker.model.Shell;
import dev.stoker.model.UsageException;
import dev.stoker.pool.SbatchOptions;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where a pool gets its machines. It is stored with each allocation, so it holds nothing secret. */
public sealed interface PoolSite {
    /** The word for it on the command line. */
    String kind();

    /** What one of its allocations is called, before the id. */
    String noun();

    record Slurm(List<String> sbatch, String template) implements PoolSite {
        @Override
        public String kind() {
            return "slurm";
        }

        @Override
        public String noun() {
            return "Slurm job";
        }

        SbatchOptions options() {
            return new SbatchOptions(sbatch, template);
        }
    }

    record Ray(String address) implements PoolSite {
        /** With null, the address that Ray's variables name, or else this machine's. */
        public static Ray at(@Nullable String address, Map<String, String> environment) {
            return new Ray(dev.stoker.pool.Ray.address(address, environment));
        }

        @Override
        public String kind() {
            return "ray";
        }

        @Override
        public String noun() {
            return "Ray job";
        }
    }

    /** {@code options} are for {@code ssh}. */
    record Ssh(List<String> hosts, List<String> options) implements PoolSite {
        public Ssh {
            hosts = hosts.stream()
                    .map(String::strip)
                    .filter(host -> !host.isEmpty())
                    .distinct()
                    .toList();
            if (hosts.isEmpty()) {
                throw new UsageException("a pool of the kind ssh needs --hosts, like gpu1,gpu2");
            }
            for (String host : hosts) {
                if (!host.matches("[\\w\\[][\\w.@:%/\\[\\]-]*")) {
                    throw new UsageException("--hosts: " + Shell.quote(host) + " is not the name of a host");
                }
            }
        }

        @Override
        public String kind() {
            return "ssh";
        }

        @Override
        public String noun() {
            return "The agent on";
        }
    }

    /** {@code user} runs the agent, and is empty for the default. {@code options} are for {@code aws}. */
    record Ec2(String template, boolean spot, String user, List<String> options) implements PoolSite {
        @Override
        public String kind() {
            return "ec2";
        }

        @Override
        public String noun() {
            return "Instance";
        }
    }

    /** Bash lines, which run in {@code directory}. */
    record Script(String start, String list, String stop, String directory) implements PoolSite {
        @Override
        public String kind() {
            return "script";
        }

        @Override
        public String noun() {
            return "Allocation";
        }
    }
}
