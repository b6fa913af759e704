package dev.stoker.pool.provider;

import dev.stoker.os.Captured;
import dev.stoker.pool.Provider.Start;
import java.util.regex.Pattern;

/**
 * Tells from the words of a batch system's submit command whether it made a job.
 *
 * @param noAnswer matches errors after which the job may exist
 * @param passing matches errors that are worth another try, such as a submit limit
 */
record SubmitErrors(String noAnswer, String passing) {
    Start judge(Captured result) {
        if (result.succeeded()) {
            return new Start.Accepted();
        }
        if (result.code() == Captured.TIMED_OUT || says(result, noAnswer)) {
            return new Start.Unknown(result.complaint());
        }
        return says(result, passing) ? new Start.Later(result.complaint()) : new Start.Refused(result.complaint());
    }

    private static boolean says(Captured result, String words) {
        return Pattern.compile(words, Pattern.CASE_INSENSITIVE)
                .matcher(result.stderr())
                .find();
    }
}
