package dev.stoker.cli.bridge;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.os.OsPaths;
import dev.stoker.service.home.ProgramFolders;
import java.nio.file.Path;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Makes a private folder for pickled calls and their results, and prints its path. */
@Command(name = "folder")
final class FolderVerb implements Verb {
    private final Set<Path> made;

    @Option(names = "--under")
    @Nullable
    String under;

    FolderVerb(Set<Path> made) {
        this.made = made;
    }

    @Override
    public int run(Invocation call) {
        Path folder = ProgramFolders.make(call.workspace(), under);
        made.add(folder);
        call.console().write(OsPaths.text(folder));
        return ExitCode.SUCCESS;
    }
}
