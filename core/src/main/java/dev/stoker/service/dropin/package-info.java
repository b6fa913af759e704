/** Translates the commands of OctoRun, simple_gpu_scheduler and slurmmy into jobs. */
package dev.stoker.service.dropin;
