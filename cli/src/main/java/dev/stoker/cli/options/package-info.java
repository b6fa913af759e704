/** Groups of flags that several verbs share. */
package dev.stoker.cli.options;
