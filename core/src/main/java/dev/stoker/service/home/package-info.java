/** A user's state directory, and what a command opens from it: the queue, the board and an agent. */
package dev.stoker.service.home;
