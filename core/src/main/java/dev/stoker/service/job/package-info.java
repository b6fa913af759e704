/** Finds stored jobs, and reads, changes and removes them. */
package dev.stoker.service.job;
