/** The loop that takes tasks from a source, places them on devices and runs them. */
package dev.stoker.agent;
