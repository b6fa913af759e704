/** Past GPU readings, in files of bounded size. */
package dev.stoker.history;
