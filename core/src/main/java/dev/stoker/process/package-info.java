/** Starts a task under a keeper, finds the task's processes and reads its log. */
package dev.stoker.process;
