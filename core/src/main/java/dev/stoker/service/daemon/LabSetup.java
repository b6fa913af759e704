package dev.stoker.service.daemon;

import dev.stoker.os.ProcessTitle;
import dev.stoker.service.home.Workspace;
import dev.stoker.source.lab.Lab;
import dev.stoker.source.postgres.Address;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/** What concerns a lab's queue before any job does. */
public final class LabSetup {
    private LabSetup() {}

    /** Returns the URL that colleagues use. */
    public static String initialise(Workspace workspace) {
        Lab.initialise(workspace.address());
        return workspace.address().portable().replaceFirst("//[^@]*@", "//");
    }

    /** The environment with the URL of {@code --queue}. A password in it is wiped from the process list. */
    public static Map<String, String> withQueue(Map<String, String> environment, String url, Consumer<String> notes) {
        Map<String, String> changed = new LinkedHashMap<>(environment);
        changed.put(Address.VARIABLE, url);
        if (!url.isBlank() && !withoutPassword(url, environment).equals(url)) {
            ProcessTitle.replace(url, withoutPassword(url, environment));
            notes.accept("warning: others can see a password on the command line for a moment; put it in ~/.pgpass");
        }
        return changed;
    }

    public static String withoutPassword(String url, Map<String, String> environment) {
        Address address = new Address(url, environment);
        return address.isWrittenWithPassword() ? address.withoutPassword() : url;
    }
}
