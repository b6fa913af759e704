package dev.stoker.cli;

import picocli.CommandLine.Command;

@Command(name = "top", hidden = true)
final class TopVerb {}
