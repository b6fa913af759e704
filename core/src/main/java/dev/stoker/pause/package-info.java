/** Moves a task's processes off their GPUs and back, through the checkpoint calls of NVIDIA's driver. */
package dev.stoker.pause;
