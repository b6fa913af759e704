/** Reads and checks a job's tasks, and stores the job in a queue or a shared directory. */
package dev.stoker.service.submit;
