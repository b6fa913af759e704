/** The present and past state of the GPUs of this machine and of a lab. */
package dev.stoker.service.machine;
