/** Reads and writes JSON, and the stored forms of jobs and attempts. */
package dev.stoker.json;
