/** The process that runs a pool, and the agent in each of the pool's allocations. */
package dev.stoker.service.pool;
