/** Jobs in a shared directory, in Stoker's layout or OctoRun's. */
package dev.stoker.source.directory;
