/** What an agent needs from a place where tasks wait. */
package dev.stoker.source;
