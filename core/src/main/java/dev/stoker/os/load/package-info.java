/** How much of the cores and memory is in use, by the machine and by each task. */
package dev.stoker.os.load;
