/** The files through which a machine's users see who holds and who waits for each device. */
package dev.stoker.board;
