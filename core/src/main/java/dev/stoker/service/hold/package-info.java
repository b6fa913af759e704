/** Holds devices for something other than a job: exec, reserve and bench. */
package dev.stoker.service.hold;
