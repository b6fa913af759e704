/** Text and JSON forms of what the services return, for the command line and the web server. */
package dev.stoker.view;
