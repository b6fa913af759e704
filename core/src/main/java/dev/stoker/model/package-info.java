/** The values that all other packages share. Nothing here does I/O, reads a clock or starts a thread. */
package dev.stoker.model;
