/** The size and the modes of the user's terminal. */
package dev.stoker.os.terminal;
