package dev.stoker.cli.config;

import java.util.List;
import java.util.Map;

/**
 * The settings from one place: the command line, a profile, or a file's defaults.
 *
 * @param source its name in messages
 * @param values for each flag's name without dashes, a value for each time that it is given; none to turn it off
 */
record Layer(String source, Map<String, List<String>> values) {}
