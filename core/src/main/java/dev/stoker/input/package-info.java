/** Reads users' files: command lists, parameter tables and OctoRun configs. */
package dev.stoker.input;
