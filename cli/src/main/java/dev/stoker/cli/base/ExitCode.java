package dev.stoker.cli.base;

import dev.stoker.model.UsageException;
import dev.stoker.service.hold.BusyException;
import picocli.CommandLine.ParameterException;

/** The exit codes that scripts rely on. */
public final class ExitCode {
    public static final int SUCCESS = 0;
    public static final int UNSUCCESSFUL = 1;
    public static final int USAGE = 2;
    static final int CANNOT_GO_ON = 3;
    public static final int EXEC_FAILED = 125;

    private ExitCode() {}

    public static int of(Throwable failure) {
        if (failure instanceof BusyException) {
            return UNSUCCESSFUL;
        }
        return failure instanceof UsageException || failure instanceof ParameterException ? USAGE : CANNOT_GO_ON;
    }

    public static int of(boolean succeeded) {
        return succeeded ? SUCCESS : UNSUCCESSFUL;
    }
}
