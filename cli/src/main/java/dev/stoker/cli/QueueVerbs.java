package dev.stoker.cli;

import picocli.CommandLine.Command;

@Command(name = "queue", hidden = true)
final class QueueVerbs {}
