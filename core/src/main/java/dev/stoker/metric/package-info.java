/** Reads what a task reports, in its log or in its metrics file, into curves. */
package dev.stoker.metric;
