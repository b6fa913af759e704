/** What every verb is given, and the exit codes. */
package dev.stoker.cli.base;
