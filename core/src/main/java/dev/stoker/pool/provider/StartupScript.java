package dev.stoker.pool.provider;

import dev.stoker.model.Placeholders;
import dev.stoker.model.Shell;
import dev.stoker.model.Units;
import dev.stoker.pool.Launch;
import java.util.Map;

/** The user data of an EC2 instance. However the agent ends, or if it never starts, the instance shuts itself down. */
final class StartupScript {
    private static final String TEMPLATE = """
            #!/bin/bash
            give_back() { shutdown -h now; }
            # cloud-init runs user data once, which would leave an instance that reboots with nothing to end it.
            [[ $0 != /var/lib/cloud/instance* ]] || install -D -m 700 "$0" /var/lib/cloud/scripts/per-boot/stoker
            export HOME=${HOME:-/root}
            (trap 'kill $!; exit' TERM; sleep {seconds} & wait $! && give_back) &
            stoker_timer=$!
            (
              {setup} || exit
              stoker_user=()
              if [[ -n {user} ]]; then
                IFS=: read -r USER _ stoker_uid stoker_gid _ HOME _ < <(getent passwd {user}) ||
                  { echo "stoker: this image has no user" {user} >&2; exit 1; }
                export USER HOME LOGNAME=$USER
                stoker_user=(setpriv --reuid "$stoker_uid" --regid "$stoker_gid" --init-groups)
              fi
              kill "$stoker_timer"
              {agent}
            )
            kill "$stoker_timer" 2>/dev/null
            give_back
            """;

    private StartupScript() {}

    /** The set-up runs as root. An empty {@code user} keeps the agent root too. */
    static String of(Launch launch, int number, String user) {
        return Placeholders.fill(
                TEMPLATE,
                Map.of(
                        "seconds", Long.toString(Math.ceilDiv(launch.startup().within(), Units.SECOND)),
                        "setup", launch.setupLine(),
                        "user", Shell.quoteAscii(user),
                        "agent", launch.agentLine(number, "\"${stoker_user[@]}\" ")));
    }
}
