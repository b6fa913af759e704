package dev.stoker.web;

import dev.stoker.json.Json;
import dev.stoker.model.Setting;
import dev.stoker.service.hold.Reservations;
import dev.stoker.service.home.Workspace;
import dev.stoker.service.job.Amendment;
import dev.stoker.service.submit.Extension;
import dev.stoker.service.submit.JobRequest;
import java.util.List;

/** Reads the bodies of requests. The command line implements this, since the fields are its flags. */
public interface RequestParser {
    JobRequest job(Json body);

    /** For a body that may hold only these settings, and {@code unset}. */
    Amendment amendment(Json body, List<Setting<?>> allowed);

    Extension.Request addition(Json body);

    /** Reserves at once or not at all. */
    List<Reservations.Reserved> reserve(Workspace workspace, Json body);
}
