/** Decides which task gets which device. Nothing here does I/O, reads a clock or starts a thread. */
package dev.stoker.plan;
