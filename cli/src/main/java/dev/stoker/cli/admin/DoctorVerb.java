package dev.stoker.cli.admin;

import dev.stoker.cli.base.ExitCode;
import dev.stoker.cli.base.Invocation;
import dev.stoker.cli.base.Verb;
import dev.stoker.model.Text;
import dev.stoker.service.daemon.Doctor;
import dev.stoker.view.Style;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;

@Command(
        name = "doctor",
        description = "Checks the set-up, and exits with 1 if it finds a problem.",
        footer = {"%nExample:", "  stoker doctor"})
public final class DoctorVerb implements Verb {
    @Override
    public int run(Invocation call) {
        List<Doctor.Finding> findings = Doctor.examine(call.workspace());
        for (Doctor.Finding finding : findings) {
            call.console()
                    .line(Style.pad(finding.level().name().toLowerCase(Locale.ROOT), 9)
                            + Style.pad(finding.subject(), 7)
                            + Text.printable(finding.text()));
        }
        return ExitCode.of(findings.stream().noneMatch(finding -> finding.level() == Doctor.Level.PROBLEM));
    }
}
