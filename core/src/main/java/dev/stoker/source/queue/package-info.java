/** The SQL that both queues share. What differs is behind {@link dev.stoker.source.queue.Database}. */
package dev.stoker.source.queue;
