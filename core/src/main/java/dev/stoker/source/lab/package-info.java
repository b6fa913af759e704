/** A lab's queue on PostgreSQL, which agents on many machines serve. */
package dev.stoker.source.lab;
