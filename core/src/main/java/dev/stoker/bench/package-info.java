/** Measures GPUs through CUDA's driver API, with kernels in PTX. */
package dev.stoker.bench;
