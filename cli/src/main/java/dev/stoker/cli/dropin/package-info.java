/** The commands of the tools that Stoker replaces. */
package dev.stoker.cli.dropin;
