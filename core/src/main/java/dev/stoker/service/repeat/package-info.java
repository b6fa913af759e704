/** Repeating a stored job: the command that would submit it again, and doing so. */
@NullMarked
package dev.stoker.service.repeat;

import org.jspecify.annotations.NullMarked;
