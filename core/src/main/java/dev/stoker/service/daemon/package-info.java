/** The background agent, and the operations that differ between the two queues. */
package dev.stoker.service.daemon;
