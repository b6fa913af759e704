/** Runs the tasks that share a GPU under a private daemon of NVIDIA's Multi-Process Service. */
package dev.stoker.mps;
