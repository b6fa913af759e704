/** The verbs that start, show and change jobs. */
package dev.stoker.cli.job;
