package dev.stoker.cli;

import picocli.CommandLine.Command;

@Command(name = "bench", hidden = true)
final class BenchVerb {}
