/** The agent's side of a {@code submit} or {@code status} that the launcher hands over instead of starting a JVM. */
package dev.stoker.cli.handover;
