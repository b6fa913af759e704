/** The embedded queue: one user's jobs in an SQLite file. */
package dev.stoker.source.sqlite;
