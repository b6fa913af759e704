package dev.stoker.cli;

import picocli.CommandLine.Command;

@Command(name = "pool", hidden = true)
final class PoolVerb {}
