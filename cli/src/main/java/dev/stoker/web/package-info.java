/** The web page, its JSON API and the metrics for Prometheus. */
package dev.stoker.web;
