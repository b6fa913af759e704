package dev.stoker.service.home;

import dev.stoker.json.Json;
import dev.stoker.model.Text;
import dev.stoker.source.sqlite.SqliteDriver;

/** Loads the libraries whose first use is slow. */
public final class SlowLibraries {
    private SlowLibraries() {}

    /** Saves a later use that time. Any thread may call this, and none has to. */
    public static void load() {
        SqliteDriver.load();
        Text.sha256();
        Json.parse(new Json().put("version", 1).toString());
    }
}
