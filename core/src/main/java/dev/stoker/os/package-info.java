/** Files, processes and signals, through libc where Java offers too little. */
package dev.stoker.os;
