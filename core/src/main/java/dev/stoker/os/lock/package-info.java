/** Locks that other processes wait for: how to look at them without taking them, and how not to stop with one. */
package dev.stoker.os.lock;
