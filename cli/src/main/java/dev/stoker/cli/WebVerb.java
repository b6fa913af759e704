package dev.stoker.cli;

import picocli.CommandLine.Command;

@Command(name = "web", hidden = true)
final class WebVerb {}
