/** The full-screen view in a terminal. */
package dev.stoker.cli.top;
