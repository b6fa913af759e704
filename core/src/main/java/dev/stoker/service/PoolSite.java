package dev.stoker.service;

import dev.stoker.input.SavedText;
import dev.stoker.model.Limits;
import dev.stoker.model.Placeholders;
import dev.stoker.model.Shell;
import dev.stoker.model.Units;
import dev.stoker.model.UsageException;
import dev.stoker.os.Errno;
import dev.stoker.os.OsPaths;
import dev.stoker.os.Self;
import dev.stoker.pool.SbatchOptions;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where a pool gets its machines. It is stored with each allocation, so it holds nothing secret. */
public sealed interface PoolSite {
    /** The word for it on the command line. */
    String kind();

    /** What one of its allocations is called, before the id. */
    String noun();

    /** How many agents a pool keeps unless the user says. */
    default int usualAgents() {
        return 4;
    }

    /** The milliseconds that an agent stays without its source unless the user says, or 0 for no limit. */
    default long usualCutOff() {
        // Nothing else would end a machine that costs money.
        return this instanceof Ec2 || this instanceof Script ? 30 * Units.MINUTE : 0;
    }

    record Slurm(List<String> sbatch, String template) implements PoolSite {
        /** From a string of options for {@code sbatch}, and the file of a template. */
        public static Slurm of(String options, @Nullable String templateFile) {
            return new Slurm(SbatchOptions.split("sbatch", options), readTemplate(templateFile));
        }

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

        /** Reads an sbatch script with {@code {cmd}} in it; null stands for the plainest. */
        private static String readTemplate(@Nullable String file) {
            if (file == null) {
                return dev.stoker.pool.Slurm.DEFAULT_TEMPLATE;
            }
            byte[] bytes;
            try (InputStream in = Files.newInputStream(OsPaths.of(file))) {
                bytes = in.readNBytes(Limits.JSON_BYTES + 1);
            } catch (IOException e) {
                throw new UsageException("cannot read the template " + file + ": " + Errno.words(e), e);
            }
            String text = SavedText.decode(bytes).stripLeading();
            if (bytes.length > Limits.JSON_BYTES || !Placeholders.namesIn(text).contains("cmd")) {
                throw new UsageException("the template " + file
                        + " must be an sbatch script of at most 1 MiB with {cmd} where the work goes");
            }
            return (text.startsWith("#!") ? "" : "#!/bin/bash\n") + text + "\n";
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

        public static Ssh of(List<String> hosts, String options) {
            return new Ssh(hosts, SbatchOptions.split("ssh", options));
        }

        @Override
        public int usualAgents() {
            return hosts.size();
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
        public static Ec2 of(String template, boolean spot, String user, String options) {
            if (template.isBlank()) {
                throw new UsageException("a pool of the kind ec2 needs --launch-template");
            }
            return new Ec2(template, spot, user, SbatchOptions.split("aws", options));
        }

        @Override
        public int usualAgents() {
            throw new UsageException("instances cost money, so a pool of the kind ec2 needs --max-agents");
        }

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
        /** In this process's directory. A line that is blank calls {@code program} with its verb. */
        public static Script of(String start, String list, String stop, @Nullable String program) {
            return new Script(
                    line(start, "start", program),
                    line(list, "list", program),
                    line(stop, "stop", program),
                    Self.directory());
        }

        @Override
        public String kind() {
            return "script";
        }

        @Override
        public String noun() {
            return "Allocation";
        }

        private static String line(String given, String verb, @Nullable String program) {
            if (!given.isBlank()) {
                return given;
            }
            if (program == null) {
                throw new UsageException("a pool of the kind script needs --start, --list and --stop, or --script; --"
                        + verb + " is missing");
            }
            return Shell.quote(OsPaths.text(OsPaths.of(program).normalize())) + " " + verb;
        }
    }
}
