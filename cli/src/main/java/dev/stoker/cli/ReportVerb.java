package dev.stoker.cli;

import picocli.CommandLine.Command;

@Command(name = "report", hidden = true)
final class ReportVerb {}
