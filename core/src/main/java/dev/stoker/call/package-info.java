/** The main class of a task that runs a Java function. It runs beside the user's classes, so it uses no other package. */
package dev.stoker.call;
