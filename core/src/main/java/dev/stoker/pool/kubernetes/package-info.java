/** Writes the Jobs of a pool on Kubernetes, and reads their state. It calls no cluster. */
package dev.stoker.pool.kubernetes;
