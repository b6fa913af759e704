/** Reads GPUs through NVML, nvidia-smi or AMD's sysfs, in a child JVM. */
package dev.stoker.device;
