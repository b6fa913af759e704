/** Connects to PostgreSQL with the same addresses, variables and files as psql. */
package dev.stoker.source.postgres;
