/** Keeps agents running elsewhere, through a provider that starts, lists and stops allocations. */
package dev.stoker.pool;
