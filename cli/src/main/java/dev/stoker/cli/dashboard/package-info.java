/** The verbs top and web. */
package dev.stoker.cli.dashboard;
