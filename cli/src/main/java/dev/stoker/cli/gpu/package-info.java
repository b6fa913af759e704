/** The verbs about GPUs: gpus, reserve, release, exec, bench and report. */
package dev.stoker.cli.gpu;
