/** Serves the Python package over a pipe. It runs the command line's own verbs, many at once in one JVM. */
package dev.stoker.cli.bridge;
