/** Calls into the CUDA driver, which only child processes make. */
package dev.stoker.os.cuda;
