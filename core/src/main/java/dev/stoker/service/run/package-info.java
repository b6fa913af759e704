/** Runs a job in the foreground, with an agent in the same process. */
package dev.stoker.service.run;
