package dev.stoker.cli.base;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What comes before the verb, and the options that every verb inherits. */
@Command(
        name = "stoker",
        description = "Keeps GPUs busy: gives each task a free GPU, and starts the next the instant one ends.",
        versionProvider = Root.Version.class,
        synopsisSubcommandLabel = "VERB",
        commandListHeading = "%nVerbs:%n",
        footer = {
            "%nExamples:",
            "  stoker run --gpus 0,1,2 commands.txt",
            "  stoker run -p lr=1e-3,1e-4 -- python train.py --lr {lr}",
            "  stoker submit -g 4 -- torchrun --nproc-per-node 4 big.py"
        })
public final class Root {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = CommandLine.ScopeType.INHERIT,
            description = "Shows this help.")
    boolean help;

    @Option(
            names = "--verbose",
            scope = CommandLine.ScopeType.INHERIT,
            description = "Shows a stack trace with an error.")
    boolean verbose;

    @Option(
            names = "--queue",
            paramLabel = "URL",
            scope = CommandLine.ScopeType.INHERIT,
            description = "A lab's queue, like postgresql://db/lab. Default: STOKER_QUEUE.")
    public @Nullable String queue;

    @Option(
            names = {"-V", "--version"},
            versionHelp = true,
            description = "Shows the version.")
    boolean version;

    public static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"stoker " + Root.class.getPackage().getImplementationVersion()};
        }
    }
}
