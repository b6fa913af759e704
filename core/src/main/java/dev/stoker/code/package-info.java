/** Reads from git which code a directory holds. */
package dev.stoker.code;
