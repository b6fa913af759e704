package dev.stoker.cli;

import dev.stoker.model.UsageException;
import dev.stoker.service.BusyException;
import picocli.CommandLine.ParameterException;

/** The exit codes that scripts rely on. */
final class ExitCode {
    static final int SUCCESS = 0;
    static final int UNSUCCESSFUL = 1;
    static final int USAGE = 2;
    static final int CANNOT_GO_ON = 3;
    static final int EXEC_FAILED = 125;

    private ExitCode() {}

    static int of(Throwable failure) {
        if (failure instanceof BusyException) {
            return UNSUCCESSFUL;
        }
        return failure instanceof UsageException || failure instanceof ParameterException ? USAGE : CANNOT_GO_ON;
    }

    static int of(boolean succeeded) {
        return succeeded ? SUCCESS : UNSUCCESSFUL;
    }
}
