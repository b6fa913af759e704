/** A job as a table of parameters, measurements and metrics. */
package dev.stoker.service.results;
