/** The command line's entry point and its list of verbs. */
package dev.stoker.cli;
